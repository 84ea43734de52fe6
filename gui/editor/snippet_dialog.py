"""Lists and edits the office's templates or its abbreviations."""

from PySide6.QtWidgets import QHBoxLayout, QListWidget, QPlainTextEdit, QPushButton

from engine.errors import EarmarkError
from engine.office.editing import TEMPLATES, change_snippets
from gui.context import Context
from gui.dialogs import Dialog, ask_text
from gui.widgets import label

_TEMPLATE_HELP = (
    "Write a field in double square brackets. [[patient]], [[record number]], [[date of service]], "
    "[[work type]], [[doctor]] and [[today]] fill themselves in; Tab goes to each of the others."
)
_ABBREVIATION_HELP = "An abbreviation expands when you type a space or a punctuation mark after it."


class SnippetDialog(Dialog):
    """`selected` is the text that a new entry starts with."""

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
