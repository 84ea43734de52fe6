"""The lists of abbreviations and normals. Every change is stored at once."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QFileDialog, QHBoxLayout, QLineEdit, QPlainTextEdit, QWidget

from engine.errors import EarmarkError
from engine.office.snippets import (
    SnippetImport,
    SnippetIndex,
    current_index,
    export_table,
    import_snippets,
    save_snippet,
)
from engine.text.wording import counted
from engine.workspace.doctors import UNASSIGNED
from engine.workspace.records import Dictation
from engine.workspace.snippets import OFFICE, Snippet, SnippetKind
from engine.workspace.store import Workspace
from gui.common.context import Context
from gui.common.dialogs import Dialog, confirm, show_lines
from gui.common.fields import choice, open_choice, side_button
from gui.common.tables import Cells, RowTable, SearchField
from gui.common.widgets import label
from gui.export.dialog import save_table

_FIELDS = (
    "Write a field in double square brackets. [[patient]], [[record number]], [[date of service]], "
    "[[work type]], [[doctor]] and [[today]] fill themselves in; Tab goes to each of the others."
)
_PURPOSES = {
    SnippetKind.ABBREVIATION: "An abbreviation, such as sob, expands at a space or a punctuation mark.\n"
    "New adds one. Import takes a list from Excel, Word, AutoHotkey or another expander.",
    SnippetKind.NORMAL: "A normal is a standard text, such as a doctor's usual examination.\n"
    "New adds one, from the text that is selected in the report. Import takes a list.",
}
_LISTS = "Lists (*.csv *.txt *.tsv *.xlsx *.docx *.doc *.rtf *.ahk *.glo *.prd);;All files (*)"


class SnippetDialog(Dialog):
    """Searches the person's and the office's lists. With a `job`, the `chosen` one can be inserted."""

    reloaded = Signal(object)

    def __init__(
        self, context: Context, kind: SnippetKind, index: SnippetIndex, job: Dictation | None, selected: str
    ) -> None:
        super().__init__(context.window, f"{kind.capitalize()}s", ok="Insert", cancel="Close")
        self._context, self._workspace, self._kind = context, context.workspace, kind
        self._index, self._selected, self._inserting = index, selected, job is not None
        self._normals = kind is SnippetKind.NORMAL
        self._job = (job.doctor, job.job.work_type) if job and self._normals else ("", "")
        self.shown: list[Snippet] = []
        self._cells = _SnippetCells(self, self._normals)
        self.table = RowTable(self.windowTitle(), self._cells)
        self.search = SearchField("Search names and texts", self.table)
        self.owner = choice("Lists", [("Mine and the office's", None), *_owners(self._workspace)])
        self.text = QPlainTextEdit(readOnly=True, tabChangesFocus=True)
        self.text.setMaximumHeight(130)
        self.text.setAccessibleName("Text")
        self.text.setPlaceholderText("The whole text of the one that is chosen")
        self.count = label(role="muted")
        self._buttons: dict[str, QWidget] = {}
        self._lay_out()
        self.search.textChanged.connect(lambda: self._list())
        self.owner.currentIndexChanged.connect(lambda: self._list())
        self.table.selectionModel().currentRowChanged.connect(self._show_text)
        self.table.delete_pressed.connect(self._remove)
        self.table.doubleClicked.connect(self.accept)
        self._list()
        self._reload()
        self.search.setFocus()

    @property
    def chosen(self) -> Snippet | None:
        row = self.table.currentIndex().row()
        return self.shown[row] if 0 <= row < len(self.shown) else None

    def accept(self) -> None:
        if not self._inserting:
            self._edit()
        elif self.chosen:
            super().accept()

    def import_file(self, file: Path, owner: str) -> None:
        def tell(outcome: SnippetImport) -> None:
            self._reload()
            show_lines(self, "Import", str(outcome), outcome.details)

        self.count.setText(f"Importing {file.name}…")
        self._run(partial(import_snippets, self._workspace, self._kind, file, owner), tell)

    def _lay_out(self) -> None:
        top, row = QHBoxLayout(), QHBoxLayout()
        top.addWidget(self.search, 1)
        top.addWidget(self.owner)
        row.addWidget(self.count, 1)
        slots = {"&New…": self._add, "&Edit…": self._edit, "&Remove": self._remove}
        for text, slot in (slots | {"&Import…": self._import, "E&xport…": self._export}).items():
            button = self._buttons[text] = side_button(text)
            button.clicked.connect(slot)
            row.addWidget(button)
        self.body.addLayout(top)
        self.body.addWidget(self.table, 1)
        self.body.addWidget(self.text)
        self.body.addLayout(row)
        if not self._inserting:
            self.ok_button.setText("Edit")
        self.resize(860, 580)

    def _run(self, work: Callable[[], object], done: Callable[..., object]) -> None:
        def failed(error: EarmarkError) -> None:
            self.complain(error)
            self._list(self.chosen)

        self.complain("")
        self._context.background.run(work, done=done, failed=failed, owner=self)

    def _reload(self, chosen: Snippet | None = None) -> None:
        def show(index: SnippetIndex) -> None:
            self._index = index
            self.reloaded.emit(index)
            self._list(chosen or self.chosen)

        self._run(partial(current_index, self._workspace, self._kind, self._index), show)

    def _list(self, chosen: Snippet | None = None) -> None:
        found, owner = self._index.search(self.search.text(), *self._job), self.owner.currentData()
        self.shown = found if owner is None else [each for each in found if each.owner == owner]
        total = len(self._index.snippets)
        self.table.empty_text = "Nothing here matches." if total else _PURPOSES[self._kind]
        self._cells.show_snippets(self.shown, self._index)
        self.table.set_widths([24, 18, 16, 14] if self._normals else [16, 18])
        self.table.go_to_row(self.shown.index(chosen) if chosen in self.shown else 0)
        self.count.setText(f"{len(self.shown):,} of {counted(total, self._kind)}")
        self._show_text()

    def _show_text(self) -> None:
        self.text.setPlainText(self.chosen.text if self.chosen else "")
        for button in (self.ok_button, self._buttons["&Edit…"], self._buttons["&Remove"]):
            button.setEnabled(self.chosen is not None)

    def _add(self) -> None:
        owner, (doctor, work_type) = self.owner.currentData(), self._job
        owner = self._workspace.author if owner is None else owner
        name = "" if self.shown else self.search.text()
        self._ask(Snippet(name, self._selected, owner, doctor * (doctor != UNASSIGNED), work_type), None)

    def _edit(self) -> None:
        if self.chosen:
            self._ask(self.chosen, self.chosen)

    def _ask(self, shown: Snippet, old: Snippet | None) -> None:
        work_types = {each.work_type for each in self._index.snippets} | {self._job[1], ""}
        form = SnippetForm(self, self._workspace, self._kind, shown, old, sorted(work_types))
        if form.ask():
            if old is None:
                self.search.clear()
            self._reload(form.saved)
        self.search.setFocus()

    def _remove(self) -> None:
        if gone := [self.shown[row] for row in self.table.selected_rows()]:
            what = f'"{gone[0].name}"' if len(gone) == 1 else counted(len(gone), self._kind)
            shared = " The whole office loses what is in its list." * any(s.owner == OFFICE for s in gone)
            if confirm(self, f"Remove {what}?{shared}", "Remove"):
                remove = partial(self._workspace.snippets.change, self._kind, remove=gone)
                self._run(remove, lambda _: self._reload())

    def _import(self) -> None:
        file = QFileDialog.getOpenFileName(self, f"Import {self._kind}s", filter=_LISTS)[0]
        note = "An entry whose name is in that list already takes its place."
        if file and (owner := self._ask_owner("Import", note)) is not None:
            self.import_file(Path(file), owner)

    def _export(self) -> None:
        if (owner := self._ask_owner("Export", "The list is saved as CSV, which Excel opens.")) is not None:
            save = partial(save_table, self, f"{self._kind}s.csv")
            self._run(partial(export_table, self._workspace, self._kind, owner), save)

    def _ask_owner(self, verb: str, note: str) -> str | None:
        dialog = Dialog(self, verb, ok=verb)
        owner = choice("List", _owners(self._workspace), self.owner.currentData())
        dialog.form.addRow("&List", owner)
        dialog.body.addWidget(label(note, "muted", wrap=True))
        owner.setFocus()
        return owner.currentData() if dialog.ask() else None


class SnippetForm(Dialog):
    """Adds a snippet, or changes `old`."""

    def __init__(
        self,
        parent: QWidget,
        workspace: Workspace,
        kind: SnippetKind,
        shown: Snippet,
        old: Snippet | None,
        work_types: list[str],
    ) -> None:
        super().__init__(parent, f"{'Edit' if old else 'New'} {kind}", ok="&Save")
        self._save = partial(save_snippet, workspace, kind, old=old)
        self.saved: Snippet | None = None
        self.name, self.text = QLineEdit(shown.name), QPlainTextEdit(tabChangesFocus=True)
        self.text.setPlainText(shown.text)
        self.owner = choice("List", _owners(workspace), shown.owner)
        self.form.addRow("&Name" if kind is SnippetKind.NORMAL else "&Abbreviation", self.name)
        self.form.addRow("&Text", self.text)
        self.form.addRow("", label(_FIELDS, "muted", wrap=True))
        self.form.addRow("&List", self.owner)
        doctors = [(name, name) for name in workspace.doctors.names() if name != UNASSIGNED]
        self.doctor = choice("Doctor", [("Any doctor", ""), *doctors], shown.doctor)
        self.work_type = open_choice(work_types, shown.work_type)
        if kind is SnippetKind.NORMAL:
            self.form.addRow("&Doctor", self.doctor)
            self.form.addRow("&Work type", self.work_type)
            if line := self.work_type.lineEdit():
                line.setPlaceholderText("Any work type")
        self.resize(680, 440)
        (self.text if shown.name else self.name).setFocus()

    def accept(self) -> None:
        whose = self.owner.currentData(), self.doctor.currentData(), self.work_type.currentText()
        try:
            self.saved = self._save(Snippet(self.name.text(), self.text.toPlainText(), *whose))
        except EarmarkError as error:
            self.complain(error)
        else:
            super().accept()


class _SnippetCells(Cells):
    """Makes only the cells that are in view."""

    def __init__(self, parent: QWidget, normals: bool) -> None:
        super().__init__(parent)
        self._normals, self._index = normals, SnippetIndex()

    def show_snippets(self, snippets: list[Snippet], index: SnippetIndex) -> None:
        self._index = index
        name = ("Name", "List", "Doctor", "Work type") if self._normals else ("Abbreviation", "List")
        self.show([(*name, "Text"), *snippets])

    def cell(self, row: int, column: int) -> object:
        each = Snippet._make(self.table[row + 1])
        whose = (
            "Mine" if each.owner else "Office (mine wins)" if self._index.is_overridden(each) else "Office"
        )
        meant_for = (each.doctor, each.work_type) if self._normals else ()
        return (each.name, whose, *meant_for, " ".join(each.text[:200].split()))[column]


def _owners(workspace: Workspace) -> list[tuple[str, str]]:
    return [(f"Mine ({workspace.author})", workspace.author), ("The office's", OFFICE)]
