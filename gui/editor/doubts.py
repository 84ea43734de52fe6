"""Marks what the recognizer was unsure of, and takes the cursor and the audio there."""

import math
from collections.abc import Iterator
from functools import partial
from typing import TypeVar

from PySide6.QtCore import QObject

from engine.document.timeline import Passage
from engine.document.unresolved_items import UnresolvedItem, blanks, gap_position, open_gaps
from engine.draft import clock
from engine.report.safety import unsafe_forms
from gui.editor.context import EditorContext, OpenDictation
from gui.editor.painting import Look, Mark

Place = TypeVar("Place", Mark, UnresolvedItem)

CONTEXT_SECONDS = 0.7
_CONTEXT_CHARACTERS = 100
_DOUBTS = (Look.DOUBT, Look.MUST_CHECK, Look.FACT, Look.CHECKED, Look.GAP)
_MUST_CHECKS = (Look.MUST_CHECK, Look.UNSAFE, Look.GAP)


class Doubts(QObject):
    """The marks in the text, and the actions that go from one to the next."""

    def __init__(self, editor: EditorContext) -> None:
        super().__init__(editor)
        self._editor, self._view = editor, editor.view
        editor.painter.layers += [self._word_marks, self._gap_marks, self._typed_marks]
        for name, text, key, looks in (
            ("doubt", "mark", "F2", _DOUBTS),
            ("must_check", "loud mark", "F4", _MUST_CHECKS),
        ):
            icon = "next" if looks is _DOUBTS else "flag"
            forward = editor.action(
                f"next_{name}", f"Next {text}", key, partial(self._go, looks, 1), "Review", icon=icon
            )
            forward.setIconText("Doubt" if looks is _DOUBTS else "Must check")
            editor.action(
                f"previous_{name}", f"Previous {text}", f"Shift+{key}", partial(self._go, looks, -1), "Review"
            )

    def visit(self, start: int, end: int, first: float | None, last: float | None = None) -> None:
        """Select a stretch of text and play it with a little on either side."""
        self._view.select(start, end, by_user=True)
        self._view.taken_over.emit()
        self._view.setFocus()
        if first is not None:
            self._editor.context.player.play_span(
                first - CONTEXT_SECONDS, (last or first + 1) + CONTEXT_SECONDS
            )

    def neighbour(self, places: list[Place], direction: int) -> Place | None:
        """The one after the selection, or before it, going round at the ends of the text."""
        order, here = sorted(places, key=lambda place: place[:2])[::direction], self._view.selection
        if not order:
            self._editor.context.notices.status("Nothing of that kind is left in the text.")
            return None
        ahead = (place for place in order if (place[:2] > here if direction > 0 else place[:2] < here))
        return next(ahead, order[0])

    def _word_marks(self, start: int, end: int) -> Iterator[Mark]:
        timeline = self._editor.page.document.timeline
        for first, last, index, passage in self._editor.page.spots(start, end, marked=True):
            look = Look.DOUBT
            if passage.must_check:
                unheard = Look.MUST_CHECK if passage.loud else Look.FACT
                look = Look.CHECKED if timeline.played[index] else unheard
            yield Mark(first, last, look, _why(passage), passage.start, passage.end)

    def _gap_marks(self, start: int, end: int) -> Iterator[Mark]:
        dictation, page = self._editor.dictation, self._editor.page
        if not (dictation and page.document.draft.gaps):
            return
        around = page.spots(max(0, start - _CONTEXT_CHARACTERS), end + _CONTEXT_CHARACTERS)
        times = [spot.passage.start for spot in around] or [0.0, math.inf]
        first, last = min(times) if start else 0.0, max(times) if end < len(page.text) else math.inf
        near = [gap for gap in page.document.draft.gaps if first <= gap.end and gap.start <= last + 5]
        for gap in open_gaps(dictation.truth_builder.truth, near):
            position = gap_position(page, gap)
            yield Mark(position, position, Look.GAP, page.document.draft.describe(gap), gap.start, gap.end)

    def _typed_marks(self, start: int, end: int) -> Iterator[Mark]:
        if self._editor.verbatim or not (dictation := self._editor.dictation):
            return
        document = dictation.document
        start, end = max(0, start - _CONTEXT_CHARACTERS), end + _CONTEXT_CHARACTERS
        for unsafe in unsafe_forms(document.text[start:end], dictation.ismp):
            yield Mark(start + unsafe.start, start + unsafe.end, Look.UNSAFE, unsafe.reason)
        for blank in blanks(document, start, end):
            why = blank.why if blank.time is None else f"{blank.why}, at {clock(blank.time)}"
            yield Mark(blank.start, blank.end, Look.BLANK, why, blank.time)

    def _go(self, looks: tuple[Look, ...], direction: int, dictation: OpenDictation) -> None:
        layers, length = (self._word_marks, self._gap_marks, self._typed_marks), len(self._view.mirror.text)
        marks = [mark for layer in layers for mark in layer(0, length) if mark.look in looks]
        if mark := self.neighbour(marks, direction):
            self.visit(mark.start, mark.end, mark.time, mark.until)


def _why(passage: Passage) -> str:
    likely = f"{passage.confidence:.0%} likely to be right"
    if passage.must_check:
        left_out = "" if passage.text else f" Left out here: “{passage.spoken}”."
        reason = passage.must_check.rstrip(".")
        return f"Must {'' if reason.startswith('check ') else 'check: '}{reason}.{left_out}"
    return f"Doubtful: {likely}."
