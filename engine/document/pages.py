"""The two views of a document, as the window sees them: text, and the audio behind each part."""

import re
from bisect import bisect_right
from collections.abc import Iterator
from typing import NamedTuple, Protocol

import numpy as np

from engine.document.anchors import Fragment, Origin, anchor, numbers, origins, runs, unpack
from engine.document.document import Document
from engine.document.timeline import Passage
from engine.document.truth import Truth, TruthBuilder
from engine.document.word_times import partners

_LONGEST_PASSAGE = 200  # Characters.
_LOOK_BACK = 8  # Passages with no text, before nothing counts as being played.
_SHORTEST_TIED = 4  # Passages. A shorter correction plays well enough from its start.

_WORD = re.compile(r"\w+(?:'\w+)*")


class Spot(NamedTuple):
    """A stretch of a page that stands as the recognizer wrote it. `number` is its passage's index."""

    start: int
    end: int
    number: int
    passage: Passage


class Page(Protocol):
    """One view of a document, which can be edited."""

    document: Document

    @property
    def text(self) -> str: ...

    def replace(self, start: int, end: int, new: str | Fragment) -> None: ...

    def spots(self, start: int, end: int, marked: bool = False) -> Iterator[Spot]:
        """Those that touch the range; with `marked`, only the doubtful and must-check ones."""

    def time_at(self, position: int) -> float | None: ...

    def range_at(self, time: float) -> tuple[int, int] | None:
        """The text for what is being said at `time`, or was said last."""


class ReportPage:
    """The report as a `Page`."""

    def __init__(self, document: Document) -> None:
        self.document = document

    @property
    def text(self) -> str:
        return self.document.text

    def replace(self, start: int, end: int, new: str | Fragment) -> None:
        self.document.replace(start, end, new)

    def spots(self, start: int, end: int, marked: bool = False) -> Iterator[Spot]:
        timeline, offset = self.document.timeline, max(0, start - _LONGEST_PASSAGE)
        starts, ends, values = runs(self.document.content.anchors[offset : end + _LONGEST_PASSAGE])
        wanted = (origins(values) == Origin.DRAFTED) & (ends + offset >= start) & (starts + offset <= end)
        if marked:
            yield from self._unwritten_checks(ends[wanted] + offset, numbers(values[wanted]))
            wanted[wanted] = timeline.marked[numbers(values[wanted])]
        columns = starts[wanted] + offset, ends[wanted] + offset, numbers(values[wanted])
        for first, last, index in zip(*(column.tolist() for column in columns), strict=True):
            yield Spot(first, last, index, timeline[index])

    def _unwritten_checks(self, ends: np.ndarray, indices: np.ndarray) -> Iterator[Spot]:
        """A must-check word with no text, such as a filler that may be a "no", follows its neighbour."""
        timeline = self.document.timeline
        for index in np.flatnonzero(timeline.marked & ~timeline.written).tolist():
            if timeline[index].must_check:
                before = next(
                    (at for at in range(index, 0, -1) if timeline.written[at]), timeline.written.argmax()
                )
                for end in ends[indices == before][:1].tolist():
                    yield Spot(end, end, index, timeline[index])

    def time_at(self, position: int) -> float | None:
        if not self.text:
            return None
        if position and (position >= len(self.text) or not self.text[position].isalnum()):
            position -= not self.text[position - 1].isspace() or position >= len(self.text)
        origin, number = unpack(int(self.document.content.anchors[position]))
        return number / 100 if origin == Origin.BLANK else self.document.timeline[number].start

    def range_at(self, time: float) -> tuple[int, int] | None:
        timeline, anchors = self.document.timeline, self.document.content.anchors
        latest = timeline.latest(time)
        for index in range(latest, max(0, latest - _LOOK_BACK), -1):
            if not (timeline[index].words and timeline[index].text):
                continue
            for origin in (Origin.DRAFTED, Origin.TYPED):
                found = np.flatnonzero(anchors == anchor(origin, index))
                if len(found):
                    length = np.count_nonzero(found - np.arange(len(found)) == found[0])
                    return int(found[0]), int(found[0] + length)
        return None


class _Tie(NamedTuple):
    start: int
    end: int
    time: float


class TimedReport(ReportPage):
    """A report page that ties long typed text, as on an empty page, to the audio word by word."""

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
        if last - first < _SHORTEST_TIED:
            return []
        if not (self._found and self._found[0] is truth and self._found[1] == first):
            said = [word for index in range(first, last) for word in truth.words_of(index)]
            typed = list(_WORD.finditer(self.text, *truth.changes.places[first, last]))
            found = partners([word[0].lower() for word in typed], [word.text for word in said])
            pairs = zip(typed, found, strict=True)
            ties = [_Tie(*word.span(), said[at].start) for word, at in pairs if at is not None]
            self._found = truth, first, ties
        return self._found[2]
