"""The text expander and report templates, their dialog, and the blanks and fields that are left to fill."""

import re
from functools import partial

from PySide6.QtCore import QObject, Qt
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import QHBoxLayout, QListWidget, QPlainTextEdit, QPushButton

from engine.document.snippets import expansion
from engine.document.unresolved_items import FIELD, blank, blanks, filled_template
from engine.errors import EarmarkError
from engine.office.editing import ABBREVIATIONS, TEMPLATES, change_snippets, job_values, stored_snippets
from gui.common.context import Context
from gui.common.dialogs import Dialog, ask_text
from gui.common.widgets import label
from gui.editor.context import EditorContext, OpenDictation
from gui.editor.doubts import Doubts
from gui.editor.mirror import plain

_TEMPLATE_HELP = (
    "Write a field in double square brackets. [[patient]], [[record number]], [[date of service]], "
    "[[work type]], [[doctor]] and [[today]] fill themselves in; Tab goes to each of the others."
)
_ABBREVIATION_HELP = "An abbreviation expands when you type a space or a punctuation mark after it."

_LAST_WORD = re.compile(r"(?<![^\s(])[^\s(]+$")
_ENDS_A_WORD = (" ", "\r", ".", ",", ";", ":", "?", "!", ")")

# A person presses the key a moment after the words that they could not make out.
REACTION_SECONDS = 1.0


class SnippetDialog(Dialog):
    """Edits the templates or the abbreviations. `selected` is the text that a new entry starts with."""

    def __init__(self, context: Context, kind: str, stored: dict[str, str], selected: str) -> None:
        self._templates = kind == TEMPLATES
        super().__init__(
            context.window, *(("Templates", "Insert") if self._templates else ("Abbreviations", "Save"))
        )
        self._workspace, self._kind, self._selected = context.workspace, kind, selected
        self._stored = stored
        self._snippets = dict(self._stored)
        self.names, self.text = QListWidget(sortingEnabled=True), QPlainTextEdit(tabChangesFocus=True)
        self.names.setAccessibleName("Names")
        self.text.setAccessibleName("Text")
        self.names.addItems(list(self._snippets))
        both = QHBoxLayout()
        both.addWidget(self.names, 1)
        both.addWidget(self.text, 3)
        self.body.addLayout(both, 1)
        self.body.addWidget(
            label(_TEMPLATE_HELP if self._templates else _ABBREVIATION_HELP, "muted", wrap=True)
        )
        for text, slot in (("&New…", self._ask_name), ("&Remove", self._remove)):
            button = QPushButton(text, autoDefault=False)
            button.clicked.connect(slot)
            self.buttons.addButton(button, self.buttons.ButtonRole.ActionRole)
        if self._templates:
            self.buttons.addButton("&Save only", self.buttons.ButtonRole.ApplyRole).clicked.connect(
                self._save_only
            )
        self.names.currentTextChanged.connect(self._show)
        self.text.textChanged.connect(self._note_text)
        self.names.setCurrentRow(0)
        self._show(self._name)
        self.names.setFocus()
        self.resize(720, 420)

    @property
    def chosen(self) -> str:
        return self._snippets.get(self._name, "")

    def add(self, name: str) -> None:
        name = " ".join(name.split())
        if not name or (" " in name and not self._templates):
            self.complain("A template needs a name." if self._templates else "An abbreviation is one word.")
            return
        self.complain("")
        if name not in self._snippets:
            self._snippets[name] = self._selected
            self.names.addItem(name)
        self.names.setCurrentRow(
            [self.names.item(row).text() for row in range(self.names.count())].index(name)
        )
        self.text.setFocus()

    def accept(self) -> None:
        if self._store():
            super().accept()

    @property
    def _name(self) -> str:
        return item.text() if (item := self.names.currentItem()) else ""

    def _store(self) -> bool:
        try:
            change_snippets(self._workspace, self._kind, self._stored, self._snippets)
        except EarmarkError as error:
            self.complain(error)
            return False
        return True

    def _save_only(self) -> None:
        if self._store():
            self.reject()

    def _ask_name(self) -> None:
        prompt = "Name of the template" if self._templates else "Abbreviation"
        if (name := ask_text(self, self.windowTitle(), prompt)) is not None:
            self.add(name)

    def _remove(self) -> None:
        self._snippets.pop(self._name, None)
        self.names.takeItem(self.names.currentRow())

    def _show(self, name: str) -> None:
        self.text.blockSignals(True)
        self.text.setPlainText(self._snippets.get(name, ""))
        self.text.blockSignals(False)
        self.text.setEnabled(name in self._snippets)

    def _note_text(self) -> None:
        self._snippets[self._name] = self.text.toPlainText()


class Snippets(QObject):
    """Expands abbreviations, inserts templates and blanks, and goes to the open ones."""

    def __init__(self, editor: EditorContext, doubts: Doubts) -> None:
        super().__init__(editor)
        # Read ahead, so that they are there while the workspace is not.
        self.stored: dict[str, dict[str, str]] = {ABBREVIATIONS: {}, TEMPLATES: {}}
        self._editor, self._view, self._doubts = editor, editor.view, doubts
        editor.view.key_handlers += [self._expand, self._tab]
        editor.opened.connect(self._load)
        editor.action(
            "blank",
            "Leave a &blank",
            ("Ctrl+[", "Shift+F8"),
            self._leave_blank,
            "Edit",
            icon="blank",
            changes=True,
        ).setIconText("Blank")
        editor.action("next_blank", "Next blank or field", "F11", partial(self._go, 1), "Edit")
        editor.action("previous_blank", "Previous blank or field", "Shift+F11", partial(self._go, -1), "Edit")
        editor.action(
            "template", "Te&mplates…", "Ctrl+T", self._templates, "Edit", icon="template", changes=True
        )
        editor.action("abbreviations", "Abbreviat&ions…", "Ctrl+Shift+T", self._edit_abbreviations, "Edit")

    def insert_template(self, dictation: OpenDictation, template: str) -> None:
        self._editor.show_verbatim(dictation, False)
        start, end = self._view.selection
        text = filled_template(
            plain(template), job_values(dictation.record), dictation.document.passage_near(start, end)
        )
        self._view.put(text)
        if field := FIELD.search(dictation.document.text, start, start + len(text)):
            self._view.select(*field.span())

    def _load(self) -> None:
        if dictation := self._editor.dictation:
            context = self._editor.context
            context.background.run(
                lambda: {kind: stored_snippets(context.workspace, kind) for kind in self.stored},
                done=self.stored.update,
                failed=lambda _: None,
                owner=dictation,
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
        dictation = self._editor.dictation
        if not (
            direction and dictation and not self._editor.verbatim and FIELD.search(dictation.document.text)
        ):
            return False
        self._go(direction, dictation)
        return True

    def _leave_blank(self, dictation: OpenDictation) -> None:
        self._editor.show_verbatim(dictation, False)
        player, (start, end) = self._editor.context.player, self._view.selection
        time = dictation.report.time_at(start) if start < end else None
        if time is None:
            time = max(0.0, player.position - REACTION_SECONDS * player.playing)
        self._view.put(blank(time))

    def _go(self, direction: int, dictation: OpenDictation) -> None:
        self._editor.show_verbatim(dictation, False)
        if place := self._doubts.neighbour(list(blanks(dictation.document)), direction):
            self._doubts.visit(place.start, place.end, place.time, place.time and place.time + 2)

    def _templates(self, dictation: OpenDictation) -> None:
        dialog = SnippetDialog(
            self._editor.context, TEMPLATES, self.stored[TEMPLATES], self._view.selected_text
        )
        if dialog.ask() and dialog.chosen and self._editor.dictation is dictation:
            self.insert_template(dictation, dialog.chosen)
        self._load()

    def _edit_abbreviations(self, dictation: OpenDictation) -> None:
        SnippetDialog(
            self._editor.context, ABBREVIATIONS, self.stored[ABBREVIATIONS], self._view.selected_text
        ).ask()
        self._load()
