"""Ties long typed text, such as a report typed on an empty page, to the audio word by word."""

import re
from bisect import bisect_right
from typing import NamedTuple

from engine.document.pages import ReportPage
from engine.document.truth import Truth, TruthBuilder
from engine.document.word_times import partners

# A shorter correction plays well enough from its start.
SHORTEST = 4

_WORD = re.compile(r"\w+(?:'\w+)*")


class _Tie(NamedTuple):
    start: int
    end: int
    time: float


class TimedReport(ReportPage):
    """Looks for each typed word among the words of the truth."""

    def __init__(self, truth_builder: TruthBuilder) -> None:
        super().__init__(truth_builder.document)
        self._truth_builder = truth_builder
        self._found: tuple[Truth, int, list[_Tie]] | None = None

    def time_at(self, position: int) -> float | None:
        for (first, last), (start, end) in self._truth_builder.truth.changes.places.items():
            if start <= position <= end and (ties := self._ties(first, last)):
                at = bisect_right(ties, position, key=lambda tie: tie.start)
                if at and (position < end or end == len(self.text)):
                    return ties[at - 1].time
        return super().time_at(position)

    def range_at(self, time: float) -> tuple[int, int] | None:
        index = self.document.timeline.latest(time)
        if not self._truth_builder.truth.changes.standing[index]:
            for first, last in self._truth_builder.truth.changes.places:
                if first <= index < last and (ties := self._ties(first, last)):
                    return ties[max(0, bisect_right(ties, time, key=lambda tie: tie.time) - 1)][:2]
        return super().range_at(time)

    def _ties(self, first: int, last: int) -> list[_Tie]:
        truth = self._truth_builder.truth
        if last - first < SHORTEST:
            return []
        if not (self._found and self._found[0] is truth and self._found[1] == first):
            said = [word for index in range(first, last) for word in truth.words_of(index)]
            typed = list(_WORD.finditer(self.text, *truth.changes.places[first, last]))
            found = partners([word[0].lower() for word in typed], [word.text for word in said])
            pairs = zip(typed, found, strict=True)
            ties = [_Tie(*word.span(), said[at].start) for word, at in pairs if at is not None]
            self._found = truth, first, ties
        return self._found[2]
