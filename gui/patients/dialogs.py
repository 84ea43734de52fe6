"""The forms for a patient, a visit, a contact and the feeds."""

from collections.abc import Callable
from dataclasses import replace
from datetime import date
from typing import Any

from PySide6.QtWidgets import QCheckBox, QLineEdit, QSpinBox

from engine.errors import EarmarkError
from engine.hl7.messages import MAX_MESSAGE_BYTES
from engine.office.date_order import puts_day_first
from engine.office.register.feeds import MAX_DIGITS, feed_settings, save_feed_settings
from engine.text.dates import parse_birth_day, parse_day, parse_moment, written_day
from engine.workspace.records import SEXES, Contact, Patient, Visit
from engine.workspace.register import Register
from engine.workspace.searching import tidy
from gui.common.context import Context
from gui.common.dialogs import Dialog
from gui.common.fields import FolderField, choice, open_choice, with_reading
from gui.common.widgets import label


class _Form(Dialog):
    """A form that stays open, with the reason, if it cannot be saved."""

    def __init__(self, context: Context, title: str) -> None:
        super().__init__(context.window, title, ok="Save")
        self.setMinimumWidth(520)
        self.workspace, self.day_first = context.workspace, puts_day_first(context.workspace)
        self.register = Register(self.workspace.database, self.workspace.author)

    def line(self, name: str, text: str, hint: str = "") -> QLineEdit:
        self.form.addRow(name, field := QLineEdit(text, placeholderText=hint))
        return field

    def day(self, name: str, day: date | None, read: Callable[[str, bool], date | None]) -> QLineEdit:
        field = QLineEdit(written_day(day, self.day_first) if day else "")
        self.form.addRow(name, with_reading(field, self.day_first, read))
        return field

    def save(self) -> None:
        raise NotImplementedError

    def accept(self) -> None:
        try:
            self.save()
        except EarmarkError as error:
            self.complain(error)
        else:
            super().accept()


class PatientDialog(_Form):
    """Adds or corrects a patient."""

    def __init__(self, context: Context, patient: Patient | None) -> None:
        super().__init__(context, "Correct a patient" if patient else "Add a patient")
        self.patient = patient = patient or Patient("", "", "")
        self.family, self.given = (
            self.line("&Family name", patient.family),
            self.line("&Given names", patient.given),
        )
        self.number = self.line("&Record number", patient.record_number)
        self.born = self.day("Date of &birth", patient.born, parse_birth_day)
        self.sex = choice(
            "Sex", [("Not stated", ""), *((name, code) for code, name in SEXES.items())], patient.sex
        )
        self.form.addRow("Se&x", self.sex)
        if patient.id:
            note = "Unfinished jobs follow. A finished report keeps the name that it was written with."
            self.body.addWidget(label(note, "muted", wrap=True))
        self.family.setFocus()

    def save(self) -> None:
        family, given, number = (tidy(each.text()) for each in (self.family, self.given, self.number))
        born = parse_birth_day(self.born.text(), self.day_first)
        patient = Patient(family, given, number, born, self.sex.currentData(), self.patient.id)
        self.patient = replace(patient, id=self.register.save(patient))


class VisitDialog(_Form):
    """Adds or corrects a visit."""

    def __init__(self, context: Context, patient: Patient, visit: Visit | None) -> None:
        super().__init__(context, "Correct a visit" if visit else "Add a visit")
        self._patient, self._visit = patient, (visit := visit or Visit(day=date.today()))
        self.form.addRow("Patient", label(patient.name))
        self.date, self.time = self.day("D&ate", visit.day, parse_day), self.line("&Time", visit.time, "9:30")
        self.number = self.line("Visit &number", visit.number)
        self.doctor = open_choice(self.workspace.doctors.active(), visit.doctor)
        self.form.addRow("&Doctor", self.doctor)
        self.facility = self.line("&Facility", visit.facility)
        contacts = [each.name for each in self.workspace.address_book.all()]
        self.referring, self.cancelled = (
            open_choice(contacts, visit.referring_doctor),
            QCheckBox("Cance&lled"),
        )
        self.cancelled.setChecked(visit.cancelled)
        self.form.addRow("&Referring doctor", self.referring)
        self.form.addRow("", self.cancelled)
        self.date.setFocus()

    def save(self) -> None:
        begins = parse_moment(self.time.text())
        visit = Visit(
            tidy(self.number.text()),
            parse_day(self.date.text(), self.day_first),
            f"{begins:%H:%M}" if begins else "",
            tidy(self.doctor.currentText()),
            tidy(self.facility.text()),
            tidy(self.referring.currentText()),
            self.cancelled.isChecked(),
            self._visit.id,
        )
        self.register.save_visit(self._patient.id, visit)


class ContactDialog(_Form):
    """Adds or corrects an entry of the address book."""

    def __init__(self, context: Context, contact: Contact | None) -> None:
        super().__init__(context, "Correct a contact" if contact else "Add a contact")
        self._was, shown = contact, contact or Contact("")
        self.fields = [
            self.line("&Name", shown.name),
            self.line("&Practice", shown.practice),
            self.line("&Address", shown.address),
            self.line("&Fax", shown.fax),
            self.line("&Identifier", shown.identifier, "In the record system, such as an NPI"),
        ]
        self.fields[0].setFocus()

    def save(self) -> None:
        self.workspace.address_book.save(Contact(*(each.text() for each in self.fields)), self._was)


class FeedsDialog(_Form):
    """Sets up the watched folder and the listener, and how their files and messages are read."""

    def __init__(self, context: Context) -> None:
        super().__init__(context, "Patient feeds")
        self.setMinimumWidth(640)
        self._was = was = feed_settings(self.workspace)
        self.folder = FolderField("Watched folder", was.folder)
        self.form.addRow(label("Schedules and HL7 files", "heading"))
        self.form.addRow("Watched &folder", self.folder)
        orders = (
            ("Ask, if a file does not tell", ""),
            ("Month first", "month-first"),
            ("Day first", "day-first"),
        )
        self.dates = choice("Dates", orders, was.dates)
        self.form.addRow("&Dates", self.dates)
        self.digits = QSpinBox(maximum=MAX_DIGITS, suffix=" figures, with zeros before", value=was.digits)
        self.digits.setSpecialValueText("As they stand")
        self.form.addRow("Record &numbers", self.digits)
        self.assigning = self.line("Assigning a&uthority", was.assigning_authority, "If PID-3 has several")
        self.form.addRow(label("MLLP listener, for ADT and SIU", "heading"))
        self.port = QSpinBox(maximum=65535, value=was.port)
        self.port.setSpecialValueText("Off")
        self.form.addRow("&Port", self.port)
        self.host = self.line("&Address", was.host)
        self.certificate = self.line("Ce&rtificate", was.certificate, "A PEM file")
        self.key = self.line("&Key", was.key, "If the certificate's file lacks it")
        self.authority = self.line(
            "Sender's authorit&y", was.client_authority, "The PEM file of who signed theirs"
        )
        where = f", now {was.computer}" if was.computer else ""
        note = (
            "Any address but 127.0.0.1 needs TLS: a certificate, and the sender's authority. "
            f"A message may have {MAX_MESSAGE_BYTES >> 20} MB. "
            f"The feeds run on the computer where they were set{where}."
        )
        self.body.addWidget(label(note, "muted", wrap=True))
        self.folder.setFocus()

    def save(self) -> None:
        files = {"certificate": self.certificate, "key": self.key, "client_authority": self.authority}
        settings = replace(
            self._was,
            folder=self.folder.text(),
            port=self.port.value(),
            host=self.host.text().strip(),
            dates=self.dates.currentData(),
            digits=self.digits.value(),
            assigning_authority=self.assigning.text().strip(),
        )
        paths: dict[str, Any] = {name: field.text().strip().strip('"') for name, field in files.items()}
        save_feed_settings(self.workspace, replace(settings, **paths))
