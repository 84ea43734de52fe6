"""The fields of the job form that complete from the register and the address book."""

from functools import partial

from PySide6.QtCore import QEvent, QObject, Qt, Signal
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import QComboBox, QCompleter, QLineEdit, QWidget

from engine.office.register.offers import (
    PatientOffer,
    likeliest_visit,
    matching_offers,
    named_patients,
    offers_for,
    patient_line,
    short_date,
    visit_line,
)
from engine.workspace.identity import names_differ, number_key
from engine.workspace.records import Dictation, Job, Patient, Visit
from gui.common.context import Context
from gui.common.tables import Cells, Index, RowTable, SearchField
from gui.common.widgets import label, set_role

_HEADINGS = "Patient", "Record no.", "Born", "Sex", "Visit"
_SHOWN_ROWS = 5


class PatientPicker(QObject):
    """A name, a record number, the patients who fit them, and the chosen one's visits.

    Enter or a click takes the highlighted patient into the fields. Only the form's Save changes the job.
    """

    visit_chosen = Signal(object)

    def __init__(
        self, parent: QWidget, context: Context, dictation: Dictation, dictated: Job, day_first: bool
    ):
        super().__init__(parent)
        self._context, self._dictation, self._day_first = context, dictation, day_first
        self._likely: list[PatientOffer] = []
        self._shown: list[PatientOffer] = []
        self._searches = 0
        self._holder: Patient | None = None
        self._cells = Cells(parent)
        self._cells.show([_HEADINGS])
        self.table = RowTable(
            "Patients who fit", self._cells, "Patients in the register appear here as you type."
        )
        self.table.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.table.set_widths((22, 11, 13, 4))
        self.table.setFixedHeight((_SHOWN_ROWS + 1) * self.table.verticalHeader().defaultSectionSize() + 12)
        self.name = SearchField("Name, date of birth or number", self.table)
        self.number = SearchField("Record number", self.table)
        self.standing, self.visit = label(role="muted", wrap=True), QComboBox()
        self.visit.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
        self._visits: list[Visit] = []
        for field, text in ((self.name, dictation.job.patient), (self.number, dictation.job.record_number)):
            field.setText(text)
            field.installEventFilter(self)
            field.textEdited.connect(self._search)
            field.textChanged.connect(self._check)
        self.table.clicked.connect(lambda index: self._take(self._shown[index.row()]))
        self.visit.activated.connect(lambda row: self.visit_chosen.emit([Visit(), *self._visits][row]))
        self._check()
        context.background.run(
            offers_for, context.workspace, dictation, dictated, done=self._offer, owner=self
        )

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        enter = isinstance(event, QKeyEvent) and event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter)
        if enter and event.type() == QEvent.Type.KeyPress and (rows := self.table.selected_rows()):
            self._take(self._shown[rows[0]])
            return True
        return False

    def _offer(self, offers: list[PatientOffer]) -> None:
        self._likely = offers
        if not self._searches:
            alone = len(named_patients(offers)) == 1
            self._show(offers, alone and offers[0].named and not self._dictation.patient_id)

    def _search(self, typed: str) -> None:
        self._searches += 1
        self.table.clearSelection()  # Enter must not take a row that answered other letters.
        done = partial(self._found, self._searches)
        arguments = self._context.workspace, typed, self._day_first, self._likely
        self._context.background.run(matching_offers, *arguments, done=done, owner=self)

    def _found(self, search: int, offers: list[PatientOffer]) -> None:
        if search == self._searches:
            numbered = bool(offers and self._holder and offers[0].patient.id == self._holder.id)
            self._show(offers, numbered and not self.name.text().strip())

    def _show(self, offers: list[PatientOffer], highlight: bool) -> None:
        self._shown = offers
        rows = (
            (
                each.patient.name,
                each.patient.record_number,
                short_date(each.patient.born),
                each.patient.sex,
                visit_line(each.visit) if each.visit else "",
            )
            for each in offers
        )
        self._cells.show([_HEADINGS, *rows])
        if highlight:
            self.table.go_to_row(0)

    def _take(self, offer: PatientOffer) -> None:
        self._searches += 1
        self.table.clearSelection()
        self.name.setText(offer.patient.name)
        self.number.setText(offer.patient.record_number)
        if visit := offer.visit or likeliest_visit(self._visits, self._dictation):
            self.visit.setCurrentIndex(max(0, self.visit.findData(visit.id)))
            self.visit_chosen.emit(visit)

    def _check(self) -> None:
        """Says whose the number is, before anyone saves."""
        patients, job = self._context.workspace.patients, self._dictation.job
        name, number = self.name.text().strip(), self.number.text().strip()
        holder = patients.with_number(number) if number_key(number) else None
        own = bool(holder and holder.id == self._dictation.patient_id)
        fits = holder and name and (not names_differ(holder.name, name) or (own and name == job.patient))
        if holder and not fits:
            said, role = (
                f"This number belongs to {patient_line(holder)}.",
                "error" if name and not own else "warning",
            )
        elif holder:
            said, role = f"In the register: {patient_line(holder)}", "muted"
        elif name and number_key(number):
            said, role = "Not in the register. Saving adds this patient.", "warning"
        else:
            said, role = "Down and Enter take a patient from the list.", "muted"
        self.standing.setText(said)
        set_role(self.standing, role)
        if holder != self._holder or not self.visit.count():
            self._holder, self._visits = holder, patients.visits(holder.id) if holder else []
            self.visit.clear()
            for text, visit_id in (("None", None), *((visit_line(each), each.id) for each in self._visits)):
                self.visit.addItem(text, visit_id)
            self.visit.setCurrentIndex(max(0, self.visit.findData(job.visit_id)))
            self.visit.setEnabled(bool(self._visits))


class CopiesField(QLineEdit):
    """Names between semicolons. The last completes from the address book."""

    def __init__(self, copies: tuple[str, ...], known: list[str]) -> None:
        super().__init__("; ".join(copies), placeholderText="Names from the address book, with ; between")
        completer = _LastName(known, self)
        completer.setCaseSensitivity(Qt.CaseSensitivity.CaseInsensitive)
        completer.setFilterMode(Qt.MatchFlag.MatchContains)
        self.textEdited.connect(completer.follow)
        self.setCompleter(completer)

    def names(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(filter(None, map(str.strip, self.text().split(";")))))


class _LastName(QCompleter):
    """Completes what follows the last semicolon."""

    _before = ""

    def follow(self, text: str) -> None:
        self._before = f"{text.rpartition(';')[0]}; " if ";" in text else ""

    def splitPath(self, path: str) -> list[str]:
        return [path.rpartition(";")[2].strip()]

    def pathFromIndex(self, index: Index) -> str:
        return self._before + super().pathFromIndex(index)
