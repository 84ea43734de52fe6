"""The Patients screen: the register, and the address book."""

from collections.abc import Callable, Sequence
from dataclasses import astuple
from datetime import date
from functools import partial
from pathlib import Path
from typing import Generic, TypeVar

from PySide6.QtWidgets import QFileDialog, QTabWidget, QVBoxLayout, QWidget

from engine.errors import EarmarkError
from engine.office.date_order import puts_day_first
from engine.office.register.feeds import Intake, import_contacts, import_patients_at
from engine.office.register.offers import look_up, patient_line, short_date
from engine.workspace.log import Action
from engine.workspace.records import Contact, Patient, Visit
from engine.workspace.register import Register
from engine.workspace.searching import fold
from gui.common.context import Context
from gui.common.dialogs import Dialog, ask_text, confirm, show_lines
from gui.common.screen import Screen
from gui.common.tables import Cells, RowTable, SearchField
from gui.common.widgets import label
from gui.patients.dialogs import ContactDialog, FeedsDialog, PatientDialog, VisitDialog

_MOST_LISTED = 200
_FILES = "Tables and HL7 messages (*.csv *.tsv *.txt *.xlsx *.hl7);;All files (*)"
_Record = TypeVar("_Record")


class _RecordTable(RowTable, Generic[_Record]):
    """A table with a record in each row. `columns` gives each heading's width."""

    def __init__(
        self,
        name: str,
        parent: QWidget,
        columns: dict[str, int],
        cells: Callable[[_Record], Sequence[object]],
    ):
        self._cells = Cells(parent)
        super().__init__(name, self._cells)
        self._headings, self._widths, self._row = tuple(columns), list(columns.values()), cells
        self.records: Sequence[_Record] = []
        self.setSelectionMode(self.SelectionMode.SingleSelection)
        self.fill([])

    @property
    def current(self) -> _Record | None:
        return next((self.records[row] for row in self.selected_rows()), None)

    def fill(self, records: Sequence[_Record]) -> None:
        """The same record stays selected."""
        keys = [getattr(each, "id", each) for each in (*records, self.current)]
        self.records = records
        self._cells.show([self._headings, *map(self._row, records)])
        self.set_widths(self._widths)
        if records:
            self.go_to_row(keys.index(keys[-1]) % len(records))


class PatientsScreen(Screen):
    """The screen where patients, their visits and contacts are looked up, added and corrected."""

    def __init__(self, context: Context) -> None:
        super().__init__(context)
        self._workspace = workspace = context.workspace
        self._register, self._searches = Register(workspace.database, workspace.author), 0
        self._contacts: list[Contact] = []
        self.patients = _RecordTable[Patient](
            "Patients",
            self,
            {"Patient": 36, "Record no.": 16, "Born": 16, "Sex": 5},
            lambda each: (each.name, each.record_number, short_date(each.born), each.sex),
        )
        self.visits = _RecordTable[Visit](
            "Visits",
            self,
            {
                "Date": 14,
                "Time": 7,
                "Visit no.": 14,
                "Doctor": 22,
                "Facility": 24,
                "Referring doctor": 24,
                "": 10,
            },
            lambda each: (
                short_date(each.day),
                each.time,
                each.number,
                *astuple(each)[3:6],
                "Cancelled" * each.cancelled,
            ),
        )
        columns = {"Name": 26, "Practice": 26, "Address": 44, "Fax": 16, "Identifier": 12}
        self.contacts = _RecordTable[Contact]("Contacts", self, columns, astuple)
        self.contacts.empty_text = (
            "Those who get copies of reports are listed here. Add one, or import a list."
        )
        self.search = SearchField(
            "Search by name, record number, visit number or date of birth", self.patients
        )
        self.contact_search = SearchField("Search the address book", self.contacts)
        self.caption, self.whose, self.tabs = label(role="muted"), label(role="heading"), QTabWidget()
        pages = {
            "Patients": (
                (self.search, 0),
                (self.caption, 0),
                (self.patients, 3),
                (self.whose, 0),
                (self.visits, 2),
            ),
            "Address book": ((self.contact_search, 0), (self.contacts, 1)),
        }
        for title, parts in pages.items():
            column = QVBoxLayout(page := QWidget())
            column.setContentsMargins(0, 8, 0, 0)
            for part in parts:
                column.addWidget(*part)
            self.tabs.addTab(page, title)
        self.tabs.tabBar().setAccessibleName("Pages")
        commands = [
            ("add", "&Add…", "Ctrl+Shift+A", self.add, "add"),
            ("correct", "&Correct…", "Ctrl+R", self.correct, "edit"),
            ("visit", "Add a &visit…", "Ctrl+K", self.add_visit, "add"),
            ("merge", "&Merge…", "Ctrl+Shift+M", self.merge, "office"),
            ("remove", "&Remove…", "Ctrl+Shift+D", self.remove, "remove"),
            ("import", "&Import…", "Ctrl+Shift+S", self.import_files, "open"),
            (
                "book",
                "Address &book",
                "Ctrl+T",
                lambda: self.tabs.setCurrentIndex(not self._in_book),
                "verbatim",
            ),
            ("feeds", "&Feeds…", "Ctrl+Shift+K", self.set_up_feeds, "settings"),
        ]
        for name, text, keys, slot, icon in commands:
            context.actions.add(
                f"patients.{name}", text, keys, slot, menu="Edit", screen="patients", icon=icon
            )
        layout, body = QVBoxLayout(self), QVBoxLayout()
        layout.setContentsMargins(0, 0, 0, 0)
        layout.setSpacing(0)
        body.setContentsMargins(12, 4, 12, 4)
        body.addWidget(self.tabs)
        layout.addWidget(context.actions.toolbar(*(f"patients.{name}" for name, *_ in commands)))
        layout.addLayout(body, 1)
        self.search.textChanged.connect(self._look_up)
        self.contact_search.textChanged.connect(self._filter_contacts)
        for opened in (self.search.returnPressed, self.contact_search.returnPressed):
            opened.connect(self.correct)
        for table in (self.patients, self.visits, self.contacts):
            table.activated.connect(self.correct)
        self.patients.selectionModel().selectionChanged.connect(self._show_visits)
        self.tabs.currentChanged.connect(self._focus)
        context.patients_changed.connect(self._refresh)
        self._enable()

    def activated(self) -> None:
        read = partial(self._workspace.log.add, Action.READ, detail="the register of patients")
        self.context.background.run(read)
        self._refresh()
        self._focus()

    def add(self) -> None:
        if self._in_book:
            self._ask(ContactDialog(self.context, None))
        elif self._ask(dialog := PatientDialog(self.context, None)):
            self.search.setText(dialog.patient.record_number)

    def correct(self) -> None:
        patient = self.patients.current
        if self._in_book:
            if self.contacts.current:
                self._ask(ContactDialog(self.context, self.contacts.current))
        elif patient and self.visits.hasFocus() and self.visits.current:
            self._ask(VisitDialog(self.context, patient, self.visits.current))
        elif patient:
            self._ask(PatientDialog(self.context, patient))

    def add_visit(self) -> None:
        if self.patients.current:
            self._ask(VisitDialog(self.context, self.patients.current, None))

    def merge(self) -> None:
        gone = self.patients.current
        if not (
            gone and (number := ask_text(self, "Merge", f"The record number that {gone.name} is to keep."))
        ):
            return
        if not (kept := self._workspace.patients.with_number(number)):
            self.context.notices.error("No patient has that record number. Add them first.", key="patients")
        elif confirm(
            self,
            f"Merge\n{patient_line(gone)}\ninto\n{patient_line(kept)}?\n\n"
            "Jobs and visits move, and nothing is sent to the record system. This cannot be undone.",
            "Merge",
        ):
            self._change(self._register.merge, gone.id, kept.id)

    def remove(self) -> None:
        contact, patient = self.contacts.current, self.patients.current
        if self._in_book:
            if contact and confirm(self, f"Remove {contact.name} from the address book?", "Remove"):
                self._change(self._workspace.address_book.remove, contact.name)
        elif patient and confirm(self, f"Remove {patient_line(patient)}, with all visits?", "Remove"):
            self._change(self._register.remove, patient.id)

    def import_files(self) -> None:
        title = "Import into the address book" if self._in_book else "Import patients"
        files = list(map(Path, QFileDialog.getOpenFileNames(self, title, filter=_FILES)[0]))
        if self._in_book:
            for file in files:
                self._change(import_contacts, self._workspace, file)
        elif files:
            arguments = import_patients_at, self._workspace.location, files
            self.context.engine.submit(
                *arguments, done=self._imported, owner=self, apart=True, label="Importing patients"
            )

    def set_up_feeds(self) -> None:
        if FeedsDialog(self.context).ask():
            self.context.office_settings_changed.emit()

    @property
    def _in_book(self) -> bool:
        return self.tabs.currentIndex() == 1

    def _imported(self, intake: Intake) -> None:
        self._changed()
        if intake.problems:
            show_lines(self, "Import patients", intake.summary, intake.problems)
        else:
            self.context.notices.info(intake.summary, key="patients")

    def _ask(self, dialog: Dialog) -> bool:
        if saved := dialog.ask():
            self._changed()
        return saved

    def _change(self, function: Callable[..., str | None], *arguments: object) -> None:
        def failed(error: EarmarkError) -> None:
            self.context.notices.error(error, key="patients")

        self.context.background.run(function, *arguments, done=self._changed, failed=failed, owner=self)

    def _changed(self, said: str | None = None) -> None:
        if said:
            self.context.notices.info(said, key="patients")
        self.context.patients_changed.emit()
        self.context.dictations_changed.emit()

    def _refresh(self) -> None:
        def show(contacts: list[Contact]) -> None:
            self._contacts = contacts
            self._filter_contacts()

        if self.context.current_screen == "patients":
            self.context.background.run(self._workspace.address_book.all, done=show, owner=self)
            self._look_up()

    def _focus(self) -> None:
        (self.contact_search if self._in_book else self.search).setFocus()
        self._enable()

    def _look_up(self) -> None:
        workspace, typed = self._workspace, self.search.text().strip()
        search = self._searches = self._searches + 1

        def find() -> list[Patient]:
            if typed:
                return look_up(workspace, typed, puts_day_first(workspace), _MOST_LISTED)
            return list(
                dict.fromkeys(each for each, _ in workspace.patients.seen(date.today(), date.today()))
            )

        def show(found: list[Patient]) -> None:
            if search == self._searches:
                many = (
                    f"The first {_MOST_LISTED} who match" if len(found) == _MOST_LISTED else "Those who match"
                )
                self.caption.setText(many if typed else "Today's schedule")
                self.patients.empty_text = (
                    "No patient matches."
                    if typed
                    else "Nobody is scheduled today. Search, or import a schedule."
                )
                self.patients.fill(found)
                self._show_visits()

        self.context.background.run(find, done=show, owner=self)

    def _show_visits(self) -> None:
        def show(patient: Patient, visits: list[Visit]) -> None:
            if self.patients.current == patient:
                self.visits.fill(visits)

        patient = self.patients.current
        if self.whose.text() != (
            title := f"Visits of {patient.name}, {patient.record_number}" if patient else "Visits"
        ):
            self.whose.setText(title)
            self.visits.fill([])
        if patient:
            read = self._workspace.patients.visits
            self.context.background.run(read, patient.id, done=partial(show, patient), owner=self)
        self._enable()

    def _filter_contacts(self) -> None:
        words = fold(self.contact_search.text()).split()
        self.contacts.fill(
            [each for each in self._contacts if all(word in fold(" ".join(astuple(each))) for word in words)]
        )
        self._enable()

    def _enable(self) -> None:
        supervisor, book = self._workspace.is_supervisor, self._in_book
        chosen = self.contacts.current if book else self.patients.current
        possible = {
            "add": book or supervisor,
            "correct": chosen,
            "visit": supervisor and chosen and not book,
            "merge": supervisor and chosen and not book,
            "remove": chosen and (book or supervisor),
            "import": book or supervisor,
            "feeds": supervisor,
        }
        for name, allowed in possible.items():
            self.context.actions[f"patients.{name}"].setEnabled(bool(allowed))
        self.context.actions["patients.book"].setIconText("Patients" if book else "Address book")
