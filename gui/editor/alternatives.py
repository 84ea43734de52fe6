"""Offers other words for the one at the cursor: the recognizer's alternatives, and spellings."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import NamedTuple

from PySide6.QtCore import QObject, QPoint, Qt
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import QMenu

from engine.document.capitals import with_capitals_settled
from engine.document.pages import Spot
from engine.office.suggestions import alternatives_for
from gui.editor.context import EditorContext, OpenDictation
from gui.editor.spelling import SpellCheck

MOST_CHOICES = 9

_NONE = "The recognizer has no alternatives here."
DELETION = "(delete it)"


class Offer(NamedTuple):
    """One entry of the menu."""

    name: str
    note: str
    take: Callable[[], None]
    instead: str = ""  # What it replaces, where that is more than the word at the cursor.


class AlternativesMenu(QObject):
    """The numbered menu of other words, and the context menu that begins with them."""

    def __init__(self, editor: EditorContext, spelling: SpellCheck) -> None:
        super().__init__(editor)
        self._editor, self._view, self._spelling = editor, editor.view, spelling
        self.menu = _NumberedMenu(editor.view)
        self.menu.setAccessibleName("Alternatives")
        editor.action("alternatives", "&Alternatives", "Alt+Down", self._show, "Review", icon="list")
        editor.action(
            "best_alternative",
            "Take the &first alternative",
            "Alt+Up",
            self._take_best,
            "Review",
            changes=True,
        )
        editor.altered.connect(self._close_if_stale)
        editor.opened.connect(self.menu.close)
        self._view.setContextMenuPolicy(Qt.ContextMenuPolicy.CustomContextMenu)
        self._view.customContextMenuRequested.connect(self._show_context)
        self._listed_at = -1

    def _fill(self, dictation: OpenDictation) -> int:
        self.menu.clear()
        self._listed_at = dictation.document.revision
        offers = [*self.offers(dictation), *self._spellings()][:MOST_CHOICES]
        for number, (name, note, take, instead) in enumerate(offers, 1):
            self.menu.addAction(f"&{number}  {(name + instead).replace('&', '&&')}\t{note}", take)
        return len(offers)

    def _show(self, dictation: OpenDictation) -> None:
        if not self._fill(dictation):
            self._editor.context.notices.status(_NONE)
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

    def offers(self, dictation: OpenDictation) -> list[Offer]:
        """For the word at the cursor, the best first."""
        page, (start, end) = self._editor.page, self._view.selection
        spots = list(page.spots(start, end))
        spots = [spot for spot in spots if spot.start < end and spot.end > start] or spots
        spots += [spot for spot in page.spots(start, end, marked=True) if spot.start == spot.end == end]
        verbatim, own = dictation.verbatim, {spot.passage.spoken for spot in spots}
        offers = [
            Offer(form, "same words", self._taking(dictation, [spot], verbatim.take_form, spot.number, form))
            for spot in spots
            for form in spot.passage.other_forms
        ]
        for other, covered in alternatives_for(dictation.report, verbatim, spots, dictation.suggester):
            drafted = " ".join(spot.passage.spoken for spot in covered)
            instead = "" if drafted in own else f" (for “{drafted}”)"
            likelihood = f"{other.probability:.0%}" if other.probability >= 0.01 else "<1%"
            take = self._taking(dictation, covered, verbatim.take, other)
            offers.append(Offer(other.text or DELETION, likelihood, take, instead))
        return offers

    def _take_best(self, dictation: OpenDictation) -> None:
        if offers := self.offers(dictation):
            offers[0].take()
        else:
            self._editor.context.notices.status(_NONE)

    def _taking(
        self, dictation: OpenDictation, covered: list[Spot], change: Callable[..., None], *arguments: object
    ) -> Callable[[], None]:
        def take() -> None:
            if self._view.locked:
                return
            page, earlier = self._editor.page, dictation.document.text
            place = page.range_at(covered[-1].passage.start)
            following = len(page.text) - (place[1] if place else self._view.selection[1])
            with dictation.document.step():
                change(*arguments)
                with_capitals_settled(dictation.document.text, earlier, dictation.usual_case).apply(
                    dictation.document
                )
            self._view.select(max(0, len(page.text) - following), by_user=True)
            self._view.taken_over.emit()
            self._editor.corrected.emit(True)

        return take

    def _spellings(self) -> Iterator[Offer]:
        for span, word in self._spelling.suggestions():
            yield Offer(word, "spelling", partial(self._view.put, word, span))


class _NumberedMenu(QMenu):
    def keyPressEvent(self, event: QKeyEvent) -> None:
        """Not every platform lets a menu's underlined keys choose."""
        chosen = [action for action in self.actions() if action.text().startswith(f"&{event.text()} ")]
        if chosen:
            self.close()
            chosen[0].trigger()
        else:
            super().keyPressEvent(event)
