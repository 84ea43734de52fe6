"""A report as it goes on the page, the same for every format and for the printer."""

import re
from dataclasses import dataclass, replace
from datetime import date

import numpy as np

from engine.document.job_details import outdated_identifier
from engine.document.serialization import stored_emphasis
from engine.draft import clock
from engine.errors import EarmarkError
from engine.office.date_order import puts_day_first
from engine.office.job_values import job_values
from engine.office.patients import is_someone_else, patient_in_report
from engine.office.settings import logo, office_settings
from engine.text.emphasis import Emphases
from engine.text.layout import Line, TabbedTable, layout
from engine.text.placeholders import filled_lines
from engine.workspace.doctors import UNASSIGNED
from engine.workspace.identity import patient_label
from engine.workspace.records import SEXES, Contact, Dictation, Patient, Snapshot, Status, Visit
from engine.workspace.store import Workspace

PRELIMINARY = "PRELIMINARY: this report has not been finished."
NOT_SIGNED = "Not yet signed by the doctor."

# In points.
MARGIN = 72
TEXT_SIZE = 10.5
LOGO_BOX = (400, 54)

RULE_COLOR = "#BBBBBB"  # Under a table's rows.

_NOT_TEXT = re.compile("[\x00-\x08\x0b-\x1f\x7f\u200b\ufeff\ufffc\ufffe\uffff]")


@dataclass(frozen=True)
class Letter:
    """A report with its letterhead, patient's fields and signature block.

    `footer` goes on every page, so that a loose one finds its patient. `emphasis` is that of the
    body's lines, joined.
    """

    logo: bytes
    letterhead: list[str]
    title: str
    fields: list[tuple[str, str]]
    notices: list[str]
    body: list[str]
    signature: list[str]
    footer: str
    paper: str
    emphasis: Emphases | None = None

    def layout(self) -> list[Line | TabbedTable]:
        return layout("\n".join(self.body), self.emphasis)

    def logo_size(self, width: float, height: float) -> tuple[float, float]:
        scale = min(LOGO_BOX[0] / width, LOGO_BOX[1] / height)
        return width * scale, height * scale

    def as_text(self) -> str:
        fields = [f"{name}: {value}" for name, value in self.fields]
        body = [line.rstrip() for line in (self.body[0].lstrip("\t"), *self.body[1:])]
        blocks = (self.letterhead, [self.title], fields, self.notices, body, self.signature)
        return "\n\n".join("\n".join(block) for block in blocks if any(block)) + "\n"


def edited_snapshot(workspace: Workspace, dictation: Dictation) -> Snapshot:
    """Never the bare draft: nobody has checked that."""
    snapshot = workspace.edits.current(dictation.id)
    if snapshot is None or not snapshot.report.strip():
        raise EarmarkError(
            f"{dictation.name} has no report yet. Open it in the editor, check it and save it."
        )
    patient = patient_label(dictation.job)
    if patient and is_someone_else(named := patient_in_report(snapshot.report), dictation.job):
        raise EarmarkError(
            f"Job {dictation.id} is for {patient}, but its report names {patient_label(named)}. "
            "Correct the job's details or the report."
        )
    details = job_values(
        replace(dictation, chart=workspace.patients.chart(dictation.id)), puts_day_first(workspace)
    )
    if old := outdated_identifier(snapshot.state, details):
        raise EarmarkError(
            f"Job {dictation.id}'s details have changed, but its report still says {old}. "
            "Open it in the editor, which brings its fields up to date."
        )
    return snapshot


def letter_for(workspace: Workspace, dictation: Dictation) -> Letter:
    settings, job = office_settings(workspace), dictation.job
    doctor = "" if dictation.doctor == UNASSIGNED else dictation.doctor
    transcriptionist, transcribed = workspace.reports.finisher(dictation.id)
    chart = workspace.patients.chart(dictation.id)
    patient, visit = chart.patient or Patient("", "", ""), chart.visit or Visit()
    fields = {
        "Patient": job.patient,
        "Record number": job.record_number,
        "Date of birth": _long_date(patient.born),
        "Sex": SEXES.get(patient.sex, ""),
        "Date of service": _long_date(job.service_date),
        "Visit number": visit.number,
        "Facility": visit.facility,
        "Doctor": doctor,
        "Referring doctor": visit.referring_doctor,
    }
    signed = {
        "doctor": doctor,
        "dictated": _long_date(dictation.dictated_on),
        "transcribed": _long_date(transcribed),
        "transcriptionist": transcriptionist or "",
    }
    notices = [] if dictation.status is Status.FINISHED else [PRELIMINARY]
    body, emphasis = _body(snapshot := edited_snapshot(workspace, dictation))
    if snapshot.covered_seconds is not None:
        part, whole = clock(snapshot.covered_seconds), clock(dictation.duration)
        notices.append(f"INCOMPLETE: this report covers only the first {part} of a dictation of {whole}.")
    return Letter(
        logo=logo(workspace),
        letterhead=_lines(settings.letterhead),
        title=_line(job.work_type).upper(),
        fields=[(name, _line(value)) for name, value in fields.items() if value],
        notices=notices + _lines(dictation.problem),
        body=body,
        signature=_lines("\n".join(filled_lines(settings.signature, signed))) + _copy_lines(chart.copies),
        footer=_line(" · ".join(filter(None, (job.patient, job.record_number, f"Job {dictation.id}")))),
        paper=settings.paper,
        emphasis=emphasis,
    )


def _body(snapshot: Snapshot) -> tuple[list[str], Emphases]:
    """The report's lines without what cannot be printed, and the emphasis of what is left."""
    report, text, lines, kept = snapshot.report, snapshot.report.strip(), [], []
    at = first = report.index(text)
    for whole in text.splitlines(keepends=True):
        line = whole.splitlines()[0]
        printable = _NOT_TEXT.sub("", line)
        # A row whose last cells are empty is still one of its table's.
        lines.append(printable if printable.strip() and printable.endswith("\t") else printable.rstrip())
        printed = np.delete(np.arange(len(line)), [found.start() for found in _NOT_TEXT.finditer(line)])
        kept.append(at + np.append(printed[: len(lines[-1])], 0))
        at += len(whole)
    emphasis = stored_emphasis(snapshot.state, report)[np.concatenate(kept)[:-1]]
    # Tabs before the first word may be a table's empty corner.
    tabs = "\t" * report[:first].rpartition("\n")[2].count("\t")
    return [tabs + lines[0], *lines[1:]], np.pad(emphasis, (len(tabs), 0))


def _copy_lines(copies: tuple[Contact, ...]) -> list[str]:
    addressed = ((each.name, each.practice, each.address, each.fax and f"fax {each.fax}") for each in copies)
    return [""] * bool(copies) + [_line(f"cc: {', '.join(filter(None, parts))}") for parts in addressed]


def _long_date(day: date | None) -> str:
    """With the month in words, since 01/02 is two different days."""
    return f"{day:%B} {day.day}, {day.year}" if day else ""


def _lines(text: str) -> list[str]:
    return [_NOT_TEXT.sub("", line).rstrip() for line in text.strip().splitlines()]


def _line(text: str) -> str:
    return " ".join(_lines(text))
