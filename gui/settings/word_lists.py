"""The office's word list and each doctor's. Every change is stored at once."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from PySide6.QtWidgets import QFileDialog, QHBoxLayout, QLineEdit

from engine.draft import Term
from engine.errors import EarmarkError
from engine.office.export.tables import terms_table
from engine.office.word_lists import MAX_TERM_CHARACTERS, make_term, read_terms
from engine.workspace.searching import name_key
from gui.common.context import Context
from gui.common.dialogs import Dialog, confirm
from gui.common.fields import choice, side_button
from gui.common.tables import Cells, RowTable, SearchField
from gui.common.widgets import label
from gui.export.dialog import save_table

_PURPOSE = (
    "A word list teaches drafts the drugs, names and terms that they get wrong.\n"
    "Type one above and press Enter, or import a list."
)


def edit_words(context: Context, doctor: str | None = None, new_word: str = "") -> bool:
    """Whether a list was changed."""
    dialog = WordListDialog(context, doctor, new_word)
    dialog.ask()
    if dialog.changed:
        context.models_changed.emit()
    return dialog.changed


class WordListDialog(Dialog):
    """Edits one word list at a time."""

    def __init__(self, context: Context, doctor: str | None = None, new_word: str = "") -> None:
        super().__init__(context.window, "Word lists", ok="&Add", cancel="Close")
        self.changed = False
        self._context, self._lists = context, context.workspace.words
        self._terms: list[Term] = []
        self._shown: list[Term] = []
        self._editing: list[str] = []
        owners = [(name or "The whole office", name) for name in (None, *context.workspace.doctors.names())]
        self.owner = choice("List", owners, doctor)
        self._cells = Cells(self)
        self.table = RowTable("Terms", self._cells)
        self.term = SearchField("As it is written, such as Xarelto", self.table)
        self.term.setText(" ".join(new_word.split())[:MAX_TERM_CHARACTERS])
        self.sounds = QLineEdit(placeholderText="Optional, such as: za rel toe; zuh relto")
        self.count = label(role="muted")
        self._lay_out()
        self.owner.currentIndexChanged.connect(self._load)
        self.term.textChanged.connect(self._filter)
        self.table.delete_pressed.connect(self._remove)
        self.table.doubleClicked.connect(self._edit)
        self._load()
        self.term.setFocus()

    def accept(self) -> None:
        if self.table.hasFocus():
            self._edit()
        elif self.term.text().strip():
            with self._complaining():
                self._store([make_term(self.term.text(), [self.sounds.text()])], self._editing)
                self.term.clear()
                self.sounds.clear()
                self.term.setFocus()

    def import_file(self, file: Path) -> None:
        with self._complaining():
            self._store(read_terms(file))

    def _lay_out(self) -> None:
        self.form.addRow("&List", self.owner)
        self.form.addRow("&Term", self.term)
        self.form.addRow("&Sounds like", self.sounds)
        self.body.addWidget(self.table, 1)
        row = QHBoxLayout()
        row.addWidget(self.count, 1)
        slots = {
            "&Edit": self._edit,
            "&Remove": self._remove,
            "&Import…": self._import,
            "E&xport…": self._export,
        }
        for text, slot in slots.items():
            button = side_button(text)
            button.clicked.connect(slot)
            row.addWidget(button)
        self.body.addLayout(row)
        self.body.addWidget(label("Drafts that nobody has edited are made again with these words.", "muted"))
        self.resize(620, 540)

    @contextmanager
    def _complaining(self) -> Iterator[None]:
        self.complain("")
        try:
            yield
        except EarmarkError as error:
            self.complain(error)

    def _store(self, terms: Sequence[Term], replacing: Sequence[str] = ()) -> None:
        self._lists.add(terms, self.owner.currentData(), replacing=replacing)
        self.changed = True
        self._load()

    def _load(self) -> None:
        with self._complaining():
            self._terms = self._lists.terms(self.owner.currentData())
        self._set_editing([])
        self._filter()

    def _filter(self) -> None:
        if not (typed := name_key(self.term.text())):
            self._set_editing([])
        self._shown = [term for term in self._terms if typed in term.text.casefold()]
        self.table.empty_text = "No term matches. Enter adds it." if self._terms else _PURPOSE
        self._cells.show(terms_table(self._shown))
        self.table.set_widths([30])
        self.count.setText(f"{len(self._shown):,} of {len(self._terms):,} terms")

    def _set_editing(self, texts: list[str]) -> None:
        self._editing = texts
        self.ok_button.setText("Ch&ange" if texts else "&Add")

    def _edit(self) -> None:
        for term in [self._shown[row] for row in self.table.selected_rows()[:1]]:
            self.term.setText(term.text)
            self.sounds.setText("; ".join(term.sounds_like))
            self._set_editing([term.text])
            self.sounds.setFocus()

    def _remove(self) -> None:
        texts = [self._shown[row].text for row in self.table.selected_rows()]
        if len(texts) == 1 or (texts and confirm(self, f"Remove {len(texts):,} terms?", "Remove")):
            with self._complaining():
                self._store([], texts)

    def _import(self) -> None:
        kinds = "Word lists (*.txt *.csv *.tsv *.xlsx *.docx *.rtf *.dic);;All files (*)"
        if file := QFileDialog.getOpenFileName(self, "Import a word list", filter=kinds)[0]:
            self.import_file(Path(file))

    def _export(self) -> None:
        save_table(self, "words.csv", terms_table(self._terms))
