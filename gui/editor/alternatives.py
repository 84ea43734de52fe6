"""Offers other words for the one at the cursor: the recognizer's alternatives, and spellings."""

from collections.abc import Callable, Iterator
from functools import partial

from PySide6.QtCore import QObject, QPoint, Qt
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import QMenu

from engine.document.pages import Spot
from engine.draft import Alternative
from gui.editor.context import EditorContext, OpenDictation
from gui.editor.spelling import SpellCheck

MOST_CHOICES = 9


class AlternativesMenu(QObject):
    """The numbered menu of other words, and the context menu that begins with them."""

    def __init__(self, editor: EditorContext, spelling: SpellCheck) -> None:
        super().__init__(editor)
        self._editor, self._view, self._spelling = editor, editor.view, spelling
        self.menu = _NumberedMenu(editor.view)
        self.menu.setAccessibleName("Alternatives")
        editor.action("alternatives", "&Alternatives", "Alt+Down", self._show, "Review", icon="list")
        editor.altered.connect(self._close_if_stale)
        editor.opened.connect(self.menu.close)
        self._view.setContextMenuPolicy(Qt.ContextMenuPolicy.CustomContextMenu)
        self._view.customContextMenuRequested.connect(self._show_context)
        self._listed_at = -1

    def _fill(self, dictation: OpenDictation) -> int:
        self.menu.clear()
        self._listed_at = dictation.document.revision
        offers = [*self._alternatives(dictation), *self._spellings()][:MOST_CHOICES]
        for number, (text, take) in enumerate(offers, 1):
            self.menu.addAction(f"&{number}  {text.replace('&', '&&')}", take)
        return len(offers)

    def _show(self, dictation: OpenDictation) -> None:
        if not self._fill(dictation):
            self._editor.context.notices.status("The recognizer has no alternatives here.")
            return
        self.menu.popup(self._view.viewport().mapToGlobal(self._view.cursorRect().bottomLeft()))
        self.menu.setActiveAction(self.menu.actions()[0])

    def _show_context(self, point: QPoint) -> None:
        if not (dictation := self._editor.dictation):
            return
        if not self._view.textCursor().hasSelection():
            self._view.select(self._view.position_at(point), by_user=True)
        self._fill(dictation)
        for group in (("play_here",), ("undo", "redo"), ("cut", "copy", "paste"), ("term", "office_term")):
            self.menu.addSeparator()
            self.menu.addActions([self._editor.context.actions[f"editor.{name}"] for name in group])
        self.menu.popup(self._view.viewport().mapToGlobal(point))

    def _close_if_stale(self) -> None:
        if self._editor.dictation and self._editor.dictation.document.revision != self._listed_at:
            self.menu.close()

    def _alternatives(self, dictation: OpenDictation) -> Iterator[tuple[str, Callable[[], None]]]:
        start, end = self._view.selection
        spots = list(self._editor.page.spots(start, end))
        spots = [spot for spot in spots if spot.start < end and spot.end > start] or spots
        spots += [
            spot for spot in self._editor.page.spots(start, end, marked=True) if spot.start == spot.end == end
        ]
        for spot in spots:
            for form in spot.passage.other_forms:
                yield f"{form}\tsame words", partial(self._take_form, dictation, form, spot)
        found = {other: spot for spot in spots for word in spot.passage.words for other in word.alternatives}
        for other in found:
            if covered := dictation.verbatim.covered_by(other):
                drafted = " ".join(spot.passage.spoken for spot in covered)
                instead = f"  (for “{drafted}”)" if drafted != found[other].passage.spoken else ""
                likelihood = f"{other.probability:.0%}" if other.probability >= 0.01 else "<1%"
                text = f"{other.text or 'Nothing'}{instead}\t{likelihood}"
                yield text, partial(self._take, dictation, other, found[other])

    def _take(self, dictation: OpenDictation, alternative: Alternative, spot: Spot) -> None:
        dictation.verbatim.take(alternative)
        self._move_past(spot)

    def _take_form(self, dictation: OpenDictation, form: str, spot: Spot) -> None:
        dictation.verbatim.take_form(spot.number, form)
        self._move_past(spot)

    def _move_past(self, spot: Spot) -> None:
        place = self._editor.page.range_at(spot.passage.start)
        self._view.select(place[1] if place else spot.start, by_user=True)

    def _spellings(self) -> Iterator[tuple[str, Callable[[], None]]]:
        for span, word in self._spelling.suggestions():
            yield f"{word}\tspelling", partial(self._view.put, word, span)


class _NumberedMenu(QMenu):
    def keyPressEvent(self, event: QKeyEvent) -> None:
        """Not every platform lets a menu's underlined keys choose."""
        chosen = [action for action in self.actions() if action.text().startswith(f"&{event.text()} ")]
        if chosen:
            self.close()
            chosen[0].trigger()
        else:
            super().keyPressEvent(event)
