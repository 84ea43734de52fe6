"""Tables for spreadsheets."""

import csv
import io
from collections.abc import Iterable, Sequence
from datetime import date

from engine.draft import Term
from engine.office.team import overseen
from engine.workspace.log import LogEntry
from engine.workspace.productivity import WorkDone
from engine.workspace.records import Dictation
from engine.workspace.store import Workspace

Table = list[Sequence[object]]

_JOB_HEADINGS = (
    "Job",
    "Priority",
    "Due",
    "Status",
    "Doctor",
    "Patient",
    "Record number",
    "Date of service",
    "Work type",
    "Seconds",
    "Name",
)
_WORK_HEADINGS = ("Lines", "Minutes", "Lines per hour")


def csv_text(table: Iterable[Sequence[object]]) -> str:
    """A spreadsheet would run a cell that starts like a formula, so such a cell gets an apostrophe."""
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows(
        [
            f"'{cell}" if isinstance(cell, str) and cell.lstrip().startswith(tuple("=+-@")) else cell
            for cell in row
        ]
        for row in table
    )
    return text.getvalue()


def csv_bytes(table: Iterable[Sequence[object]]) -> bytes:
    """With the byte order mark that Excel needs to read UTF-8."""
    return csv_text(table).encode("utf-8-sig")


def xlsx_bytes(table: Iterable[Sequence[object]]) -> bytes:
    """Text stays text. From a CSV file, Excel takes a record number for a number, and drops its zeros."""
    from xlsxwriter import Workbook

    file = io.BytesIO()
    with Workbook(file, {"in_memory": True, "default_date_format": "yyyy-mm-dd"}) as book:
        sheet = book.add_worksheet()
        for number, row in enumerate(table):
            for column, cell in enumerate(row):
                # `write` would make a formula or a link of some text.
                (sheet.write_string if isinstance(cell, str) else sheet.write)(number, column, cell)
        sheet.autofit()
    return file.getvalue()


def terms_table(terms: Iterable[Term]) -> Table:
    return [("Term", "Sounds like"), *((term.text, "; ".join(term.sounds_like)) for term in terms)]


def jobs_table(dictations: Iterable[Dictation]) -> Table:
    table: Table = [_JOB_HEADINGS]
    for dictation in dictations:
        job = dictation.job
        state = (
            dictation.id,
            job.priority.label,
            job.due and f"{job.due:%Y-%m-%d %H:%M}",
            "Held" if dictation.hands.held else dictation.status.label,
        )
        patient = (job.patient, job.record_number, job.service_date, job.work_type)
        table.append((*state, dictation.doctor, *patient, round(dictation.duration), dictation.name))
    return table


def log_table(entries: Iterable[LogEntry]) -> Table:
    rows = (
        (f"{each.at:%Y-%m-%d %H:%M:%S}", each.author, each.action, each.dictation_id, each.detail)
        for each in entries
    )
    return [("Time", "Person", "Action", "Job", "Detail"), *rows]


def work_table(workspace: Workspace, per_report: bool, since: date | None, until: date | None) -> Table:
    """A transcriptionist's has only their own work."""
    table: Table
    if per_report:
        table = [("Day", "Transcriptionist", "Job", "Report", "Doctor", *_WORK_HEADINGS)]
        for done in workspace.productivity.per_report(since, until, overseen(workspace)):
            table.append(
                (done.day, done.author, done.dictation_id, done.name, done.doctor, *_work_cells(done.work))
            )
    else:
        table = [("Day", "Transcriptionist", "Reports", *_WORK_HEADINGS)]
        for day in workspace.productivity.per_day(since, until, overseen(workspace)):
            table.append((day.day, day.author, day.work.reports, *_work_cells(day.work)))
    return table


def _work_cells(work: WorkDone) -> tuple[float, float, int | None]:
    pace = work.lines_per_hour
    return round(work.lines, 1), round(work.seconds / 60, 1), None if pace is None else round(pace)
