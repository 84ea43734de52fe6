"""Editing whose dictation it is, and when it is due."""

from dataclasses import replace
from datetime import date

from PySide6.QtWidgets import QLineEdit

from engine.errors import EarmarkError
from engine.office.date_order import puts_day_first
from engine.office.delivery.presenting import correction_note, moving_question
from engine.office.due_times import rescheduled
from engine.office.job_fields import WORK_TYPES
from engine.text.dates import parse_day, parse_moment, written_day
from engine.workspace.records import Dictation, Job, Priority, Visit
from gui.common.context import Context
from gui.common.dialogs import Dialog, confirm
from gui.common.fields import choice, open_choice, with_reading
from gui.common.widgets import label
from gui.patients.picker import CopiesField, PatientPicker


def edit_job(context: Context, dictation_id: int) -> bool:
    try:
        return JobDialog(context, context.workspace.dictations.get(dictation_id)).ask()
    except EarmarkError as error:
        context.notices.error(error)
        return False


class JobDialog(Dialog):
    """A form with one job's details."""

    def __init__(self, context: Context, dictation: Dictation, dictated: Job | None = None) -> None:
        super().__init__(context.window, f"Job {dictation.id}", ok="Save")
        self._context, self._dictation, job = context, dictation, dictation.job
        self.setMinimumWidth(780)
        self._day_first = puts_day_first(context.workspace)
        self.picker = picker = PatientPicker(self, context, dictation, dictated or Job(), self._day_first)
        self.patient, self.record_number = picker.name, picker.number
        self.copies = CopiesField(job.copies, [each.name for each in context.workspace.address_book.all()])
        example = written_day(date(2026, 3, 14), self._day_first)
        served = written_day(job.service_date, self._day_first) if job.service_date else ""
        self.service_date = QLineEdit(served, placeholderText=f"{example}, Mar 14 or today")
        due = f"{job.due:%Y-%m-%d %H:%M}" if job.due else ""
        self.due = QLineEdit(due, placeholderText="2026-03-14 17:00, or tomorrow 9:00")
        self.work_type = open_choice(list(WORK_TYPES), job.work_type)
        self.doctor = open_choice(context.workspace.doctors.active(), dictation.doctor)
        self.priority = choice("Priority", [(each.label, each.value) for each in Priority], job.priority)
        self.form.addRow(
            "Recording", label(f"{dictation.name}, dictated {dictation.dictated_on}", "muted", wrap=True)
        )
        self.form.addRow("&Patient", self.patient)
        self.form.addRow("&Record number", self.record_number)
        self.form.addRow("", picker.table)
        self.form.addRow("", picker.standing)
        self.form.addRow("&Visit", picker.visit)
        self.form.addRow("Date of &service", with_reading(self.service_date, self._day_first))
        self.form.addRow("&Work type", self.work_type)
        self.form.addRow("&Doctor", self.doctor)
        self.form.addRow("Pr&iority", self.priority)
        self.form.addRow("D&ue", self.due)
        self.form.addRow("&Copies to", self.copies)
        picker.visit_chosen.connect(self._follow_visit)
        for field in self.patient, self.record_number:
            field.textChanged.connect(lambda: self.complain(""))
        if dictation.problem:
            self.body.addWidget(label(dictation.problem, "warning", wrap=True))
        self.priority.currentIndexChanged.connect(self._reschedule)
        self.patient.setFocus()
        self.patient.selectAll()

    def _follow_visit(self, visit: Visit) -> None:
        """A stay in hospital has many days of service, so one that the job has stays."""
        if visit.day and not (self._dictation.job.service_date or self.service_date.isModified()):
            self.service_date.setText(written_day(visit.day, self._day_first))

    def _reschedule(self) -> None:
        """Shown at once, so that it can be changed. A time that was typed here stays."""
        if not self.due.isModified():
            job = replace(self._dictation.job, priority=Priority(self.priority.currentData()))
            due = rescheduled(self._context.workspace, self._dictation, job).due
            self.due.setText(f"{due:%Y-%m-%d %H:%M}" if due else "")

    def accept(self) -> None:
        dictation = self._dictation
        try:
            job = Job(
                self.patient.text().strip(),
                self.record_number.text().strip(),
                parse_day(self.service_date.text(), self._day_first),
                self.work_type.currentText().strip(),
                parse_moment(self.due.text(), self._day_first),
                Priority(self.priority.currentData()),
                self.picker.visit.currentData(),
                self.copies.names(),
            )
            question = moving_question(self._context.workspace, dictation, job)
            if question and not confirm(self, question, "Move"):
                return
            self._context.workspace.dictations.update(
                dictation.id, job, self.doctor.currentText(), was=dictation.job
            )
        except EarmarkError as error:
            self.complain(error)
        else:
            if note := correction_note(self._context.workspace, dictation.id):
                self._context.notices.info(note)
            self._context.dictations_changed.emit()
            super().accept()
