"""The text expander, report templates, and the blanks and fields that are left to fill in."""

import re
from functools import partial

from PySide6.QtCore import QObject, Qt
from PySide6.QtGui import QKeyEvent

from engine.document.loose_ends import FIELD, blank, blanks, filled_template
from engine.document.snippets import expansion
from engine.office.editing import ABBREVIATIONS, TEMPLATES, job_values, stored_snippets
from gui.editor.desk import EditorContext
from gui.editor.doubts import Doubts
from gui.editor.mirror import plain
from gui.editor.snippet_dialog import SnippetDialog
from gui.editor.work import OpenDictation

_LAST_WORD = re.compile(r"(?<![^\s(])[^\s(]+$")
_ENDS_A_WORD = (" ", "\r", ".", ",", ";", ":", "?", "!", ")")

# A person presses the key a moment after the words that they could not make out.
REACTION_SECONDS = 1.0


class Snippets(QObject):
    def __init__(self, editor: EditorContext, doubts: Doubts) -> None:
        super().__init__(editor)
        # Read ahead, so that they are there while the workspace is not.
        self.stored: dict[str, dict[str, str]] = {ABBREVIATIONS: {}, TEMPLATES: {}}
        self._editor, self._view, self._doubts = editor, editor.view, doubts
        editor.view.key_handlers += [self._expand, self._tab]
        editor.opened.connect(self._load)
        editor.action(
            "blank", "Leave a &blank", "Ctrl+B", self._leave_blank, "Edit", icon="blank", changes=True
        ).setIconText("Blank")
        editor.action("next_blank", "Next blank or field", "F11", partial(self._go, 1), "Edit")
        editor.action("previous_blank", "Previous blank or field", "Shift+F11", partial(self._go, -1), "Edit")
        editor.action(
            "template", "Te&mplates…", "Ctrl+T", self._templates, "Edit", icon="template", changes=True
        )
        editor.action("abbreviations", "Abbreviat&ions…", "Ctrl+Shift+T", self._edit_abbreviations, "Edit")

    def insert_template(self, work: OpenDictation, template: str) -> None:
        self._editor.show_verbatim(work, False)
        start, end = self._view.selection
        text = filled_template(
            plain(template), job_values(work.dictation), work.document.passage_near(start, end)
        )
        self._view.put(text)
        if field := FIELD.search(work.document.text, start, start + len(text)):
            self._view.select(*field.span())

    def _load(self) -> None:
        if work := self._editor.work:
            context = self._editor.context
            context.background.run(
                lambda: {kind: stored_snippets(context.workspace, kind) for kind in self.stored},
                done=self.stored.update,
                failed=lambda _: None,
                owner=work,
            )

    def _expand(self, event: QKeyEvent) -> bool:
        """Only a word that was just typed. Undo brings the abbreviation back."""
        end = self._view.typed_to
        if end is None or event.text() not in _ENDS_A_WORD or self._editor.verbatim:
            return False
        text = self._view.mirror.text
        word = _LAST_WORD.search(text, max(0, end - 50), end)
        expanded = (
            word and not text[end : end + 1].isalnum() and expansion(word[0], self.stored[ABBREVIATIONS])
        )
        if not (word and expanded):
            return False
        self._view.put(expanded + event.text(), word.span())
        return True

    def _tab(self, event: QKeyEvent) -> bool:
        direction = {Qt.Key.Key_Tab: 1, Qt.Key.Key_Backtab: -1}.get(Qt.Key(event.key()))
        work = self._editor.work
        if not (direction and work and not self._editor.verbatim and FIELD.search(work.document.text)):
            return False
        self._go(direction, work)
        return True

    def _leave_blank(self, work: OpenDictation) -> None:
        self._editor.show_verbatim(work, False)
        player, (start, end) = self._editor.context.player, self._view.selection
        time = work.report.time_at(start) if start < end else None
        if time is None:
            time = max(0.0, player.position - REACTION_SECONDS * player.playing)
        self._view.put(blank(time))

    def _go(self, direction: int, work: OpenDictation) -> None:
        self._editor.show_verbatim(work, False)
        if place := self._doubts.neighbour(list(blanks(work.document)), direction):
            self._doubts.visit(place.start, place.end, place.time, place.time and place.time + 2)

    def _templates(self, work: OpenDictation) -> None:
        dialog = SnippetDialog(self._editor.context, TEMPLATES, self.stored[TEMPLATES], self._selected())
        if dialog.ask() and dialog.chosen and self._editor.work is work:
            self.insert_template(work, dialog.chosen)
        self._load()

    def _edit_abbreviations(self, work: OpenDictation) -> None:
        SnippetDialog(self._editor.context, ABBREVIATIONS, self.stored[ABBREVIATIONS], self._selected()).ask()
        self._load()

    def _selected(self) -> str:
        return self._view.mirror.text[slice(*self._view.selection)]
