"""The truth as a page that can be edited. The report follows wherever it still stands as drafted."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from engine.document.anchors import Fragment, Origin, anchor, origins
from engine.document.document import MAX_CHARACTERS, TOO_LONG, Document
from engine.document.history import Edit
from engine.document.pages import Spot
from engine.document.timeline import Passage, Timeline, middle, respoken, spoken
from engine.document.truth import Truth, TruthBuilder
from engine.draft import Alternative, Word
from engine.errors import EarmarkError
from engine.report.formatter import format_words
from engine.report.style import Style
from engine.scoring.counts import literal_words
from engine.unspaced import joined

_LEAD = ("treated", "with")  # Keeps the formatter from seeing a heading or the start of a sentence.

_WORD = re.compile(r"\S+")


def written_form(timeline: Timeline, index: int, words: Sequence[Word], style: Style) -> str:
    """What follows the words has a say too: "5 mg", but "five sisters"."""
    if any(word.written is not None for word in timeline[index].words):  # Not English.
        return joined(word.text for word in words)
    ours = [*_LEAD, *(word.text for word in words)]
    after = [word.text for other in timeline.passages[index + 1 : index + 3] for word in other.words]
    for following in (after, []):
        spans = format_words([Word(text, 0, 0) for text in (*ours, *following)], style)
        inside = [span for span in spans if len(_LEAD) <= span.first < min(span.last, len(ours))]
        if not inside or inside[-1].last <= len(ours):
            break
    text = "".join(span.before + span.text for span in inside).strip(" ")
    later = (other.text for other in timeline.passages[index + 1 : index + 8] if other.text)
    if timeline[index].text.isupper() and next((other for other in later if not other.isupper()), "") == ":":
        return text.upper()
    before = next((timeline[at].text for at in range(index - 1, 0, -1) if timeline[at].text), ".")
    starts_sentence = before in (".", "?", "!", ":") or "\n" in timeline[index].before
    return text[:1].upper() + text[1:] if starts_sentence else text


def rewrite(document: Document, index: int, old: str, new: str) -> None:
    """Passage `index` stands in the report as `old`, which is empty for a filler."""
    content, own = document.content, anchor(Origin.DRAFTED, index)
    written = Fragment.of(new, Origin.DRAFTED, index)
    if old:
        start, *copies = np.flatnonzero(content.anchors == own)[:: len(old)].tolist()
        end = start + len(old)
        for copy in copies:
            typed = content.fitted(copy, copy + len(old), Fragment.of(old, Origin.TYPED, index))
            document.change(Edit(copy, content[copy : copy + len(old)], typed))
        if not new and content.text[start - 1 : start] == " ":
            start -= 1
        elif not new and content.text[end : end + 1] == " ":
            end += 1
    else:
        earlier = content.anchors[(origins(content.anchors) == Origin.DRAFTED) & (content.anchors < own)]
        start = end = int(np.flatnonzero(content.anchors == earlier.max())[-1]) + 1 if len(earlier) else 0
        space = Fragment.of(" " if new[0].isalnum() else "", Origin.SPACING, index)
        written = space + written if start else written + space
    document.change(Edit(start, document.content[start:end], document.content.fitted(start, end, written)))


class VerbatimPage:
    """The truth as a `Page`."""

    def __init__(self, truth_builder: TruthBuilder, style: Callable[[], Style]) -> None:
        self.document = truth_builder.document
        self._truth_builder, self._style = truth_builder, style
        self._measured: tuple[Truth, NDArray[np.intp]] | None = None

    @property
    def text(self) -> str:
        return self._truth_builder.truth.text

    def replace(self, start: int, end: int, new: str | Fragment) -> None:
        """The passage where the edit begins takes the new text, and any word that it runs into."""
        new = new if isinstance(new, str) else new.text
        if len(self.text) + len(new) > MAX_CHARACTERS:
            raise EarmarkError(TOO_LONG)
        truth, edges = self._truth_builder.truth, self._edges()
        first = self._owner(start)
        last = self._owner(end - 1) if end > start else first
        said = self.text[edges[first] : start] + new + self.text[end : edges[last + 1]]
        while said and not said[-1].isspace() and edges[last + 1] < len(self.text):
            last += 1
            said += truth.pieces[last]
        pieces = {index: "" for index in range(first + 1, last + 1) if truth.pieces[index]}
        pieces[first] = said
        with self.document.step():
            for index, piece in pieces.items():
                if index and index not in truth.derived:
                    self._respeak(index, piece)
            # What is left lies in a correction of the report, or beside one that has now shifted.
            earlier, truth = truth, self._truth_builder.truth
            for index in {*pieces, *truth.derived, *earlier.derived}:
                wanted = pieces.get(index, earlier.pieces[index])
                if truth.pieces[index] != wanted:
                    passage = truth.timeline[index]
                    derived = spoken(truth.derived.get(index, passage.words))
                    self.document.swap(index, replace(passage, said=wanted, instead_of=derived))

    def covered_by(self, alternative: Alternative) -> list[Spot]:
        """The words that it would replace. None, if a person has corrected any of them."""
        timeline, truth = self.document.timeline, self._truth_builder.truth
        first, last = timeline.nearest(np.array([alternative.start, alternative.end])).tolist()
        nearby = self.spots(*self._edges()[[first, last + 1]].tolist())
        covered = [spot for spot in nearby if alternative.start <= middle(spot.passage) <= alternative.end]
        return [] if any(truth.edited[spot.number] for spot in covered) else covered

    def take(self, alternative: Alternative) -> None:
        if covered := self.covered_by(alternative):
            self.replace(covered[0].start, covered[-1].end + (not alternative.text), alternative.text)

    def take_form(self, index: int, text: str) -> None:
        """Write a standing passage in another of its forms. What was said stays as it is."""
        old = self.document.timeline[index]
        others = (old.text, *(form for form in old.other_forms if form != text))
        with self.document.step():
            self.document.swap(index, replace(old, text=text, other_forms=others, chosen=True))
            rewrite(self.document, index, old.text, text)

    def spots(self, start: int, end: int, marked: bool = False) -> Iterator[Spot]:
        truth, edges = self._truth_builder.truth, self._edges()
        indices = np.arange(self._owner(max(0, start - 1)), self._owner(end) + 1)
        for index in (indices[truth.timeline.marked[indices]] if marked else indices).tolist():
            passage, offset = truth.timeline[index], int(edges[index])
            for found, word in zip(_WORD.finditer(truth.pieces[index]), truth.words_of(index), strict=False):
                alone = Passage(word.text, "", (word,), word.start, word.end, passage.ambiguity)
                if passage.corrected:
                    alone = replace(alone, said=passage.said, chosen=passage.chosen)
                touches = offset + found.end() >= start and offset + found.start() <= end
                if touches and (alone.doubtful or alone.must_check or not marked):
                    yield Spot(offset + found.start(), offset + found.end(), index, alone)

    def time_at(self, position: int) -> float | None:
        spots = list(self.spots(position, position))
        return spots[-1].passage.start if spots else None

    def range_at(self, time: float) -> tuple[int, int] | None:
        edges = self._edges()
        index = self.document.timeline.latest(time)
        begun = [
            spot for spot in self.spots(edges[index] - 1, edges[index + 1]) if spot.passage.start <= time
        ]
        return (begun[-1].start, begun[-1].end) if begun else None

    def _edges(self) -> NDArray[np.intp]:
        truth = self._truth_builder.truth
        if self._measured is None or self._measured[0] is not truth:
            self._measured = truth, np.append(0, np.fromiter(map(len, truth.pieces), np.intp).cumsum())
        return self._measured[1]

    def _owner(self, position: int) -> int:
        edges = self._edges()
        if not edges[-1]:  # All was deleted: go on with the passage that was emptied first.
            return int(np.argmax(self.document.timeline.entered))
        return int(np.searchsorted(edges, min(position, edges[-1] - 1), "right")) - 1

    def _respeak(self, index: int, said: str) -> None:
        old = self.document.timeline[index]
        words = respoken(old.words, literal_words(said), old.start, old.end)
        new = replace(old, words=words, said=said, instead_of=None)
        if new.spoken != old.spoken:
            text = written_form(self.document.timeline, index, words, self._style())
            certain = tuple(Word(word.text, word.start, word.end) for word in words)
            new = replace(new, text=text, words=certain, ambiguity=None, other_forms=(), chosen=False)
        self.document.swap(index, new)
        if new.text != old.text:
            rewrite(self.document, index, old.text, new.text)
