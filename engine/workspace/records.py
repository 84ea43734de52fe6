"""What a workspace holds, as plain values. Dates and times are the office's local ones."""

from dataclasses import dataclass
from datetime import date, datetime
from enum import IntEnum, StrEnum
from typing import Any

from engine.draft import Draft
from engine.errors import EarmarkError

SEXES = {"F": "Female", "M": "Male", "O": "Other"}


class WorkspaceError(EarmarkError):
    """The workspace could not be opened, read or written."""


class NotFound(EarmarkError):
    """It was deleted, or never there."""


class NoAudio(NotFound):
    """Retention has removed a dictation's recording."""

    def __init__(self, message: str = "This job's audio was removed by age. Its report can still be edited."):
        super().__init__(message)


class Conflict(EarmarkError):
    """Another window changed the dictation first."""


class Status(StrEnum):
    """How far a dictation has come."""

    FAILED = "failed"
    WAITING = "waiting"
    READY = "ready"
    EDITING = "editing"
    FINISHED = "finished"

    @property
    def label(self) -> str:
        return self.capitalize()


class Priority(IntEnum):
    """How urgent a job is. The most urgent sorts first."""

    STAT = 0
    HIGH = 1
    ROUTINE = 2

    @property
    def label(self) -> str:
        return "STAT" if self is Priority.STAT else self.name.capitalize()


class TruthKind(StrEnum):
    """How far a truth can be trusted."""

    DERIVED = "derived"  # Worked out from the corrected report.
    VERIFIED = "verified"  # Checked word for word by a person.


class VersionKind(StrEnum):
    """Why a version was stored."""

    AUTOSAVE = "autosave"
    SAVED = "saved"
    CONFLICT = "conflict"  # Typed in a window that had fallen behind another.


@dataclass(frozen=True, slots=True)
class Job:
    """A dictation's details, as the office enters them. `copies` are names, as in the address book."""

    patient: str = ""
    record_number: str = ""
    service_date: date | None = None
    work_type: str = ""
    due: datetime | None = None
    priority: Priority = Priority.ROUTINE
    visit_id: int | None = None
    copies: tuple[str, ...] = ()


@dataclass(frozen=True, slots=True)
class Patient:
    """A person in the register. `sex` is a key of `SEXES`, or empty."""

    family: str
    given: str
    record_number: str
    born: date | None = None
    sex: str = ""
    id: int = 0

    @property
    def name(self) -> str:
        return ", ".join(filter(None, (self.family, self.given)))


@dataclass(frozen=True, slots=True)
class Visit:
    """An appointment or an admission. `time` is HH:MM, or empty."""

    number: str = ""
    day: date | None = None
    time: str = ""
    doctor: str = ""
    facility: str = ""
    referring_doctor: str = ""
    cancelled: bool = False
    id: int = 0


@dataclass(frozen=True, slots=True)
class Contact:
    """Someone who gets copies. `identifier` is theirs in the record system, such as an NPI."""

    name: str
    practice: str = ""
    address: str = ""
    fax: str = ""
    identifier: str = ""


@dataclass(frozen=True, slots=True)
class Chart:
    """Whom a job is about, as the register has them now, and who gets copies."""

    patient: Patient | None = None
    visit: Visit | None = None
    copies: tuple[Contact, ...] = ()


@dataclass(frozen=True, slots=True)
class Hands:
    """Whose a dictation is, who has it open, and whether it has a question or is held for review."""

    assignee: str | None = None
    holder: str | None = None
    asked: bool = False
    answered: bool = False
    held: bool = False


@dataclass(frozen=True, slots=True)
class Dictation:
    """One recording by one doctor.

    `file_stem` names the files that are written for it, and is never given to another. `model` is the one
    chosen for it, or None for the doctor's default. The worklist fills in `hands`, and `get` the
    `chart`. `patient_id` is set
    once the job's name and record number are those of one patient in the register.
    """

    id: int
    name: str
    file_stem: str
    doctor: str
    job: Job
    status: Status
    duration: float
    dictated_on: date
    model: str | None
    problem: str
    draft_requests: int
    audio_fingerprint: str
    hands: Hands = Hands()
    arrived_at: datetime | None = None
    patient_id: int | None = None
    chart: Chart = Chart()
    has_audio: bool = True
    legal_hold: bool = False
    delivery: str = ""  # The worklist fills in these two as well.
    delivery_reason: str = ""

    @property
    def stage(self) -> str:
        """Its status, or how its question or its hold stands."""
        if self.hands.held and self.status is Status.FINISHED:
            return "Held"
        if self.status is Status.FINISHED or not (self.hands.asked or self.hands.answered):
            return self.status.label
        return "Question" if self.hands.asked else "Answered"

    @property
    def needs_draft(self) -> bool:
        """It has no draft yet, or a word list or a model has changed since."""
        return self.draft_requests > 0


@dataclass(frozen=True, slots=True)
class Audio:
    """A recording as it is stored: any format that opens without a password."""

    data: bytes
    duration: float


@dataclass(frozen=True, slots=True)
class StoredDraft:
    """A dictation's draft, with the name of the model that made it."""

    dictation_id: int
    model: str
    draft: Draft
    provisional: bool = False  # A second pass is still to come.


@dataclass(frozen=True, slots=True)
class Snapshot:
    """A dictation's text at one moment. `state` is the editor's own; imported text has none.

    `source_model` is the model whose draft was corrected into the truth, or None for imported truth.
    `covered_seconds` is how much of the recording the truth covers, from its start, or None for all of it.
    """

    state: bytes | None
    report: str
    truth: str
    truth_kind: TruthKind | None = TruthKind.DERIVED
    source_model: str | None = None
    covered_seconds: float | None = None


@dataclass(frozen=True, slots=True)
class Position:
    """Where a person left off, in the text and in the audio."""

    cursor: int = 0
    seconds: float = 0.0


@dataclass(frozen=True, slots=True)
class Version:
    """An entry in a dictation's history."""

    id: int
    author: str
    saved_at: datetime
    kind: VersionKind
    finished: bool = False  # It has the text that was last finished.


@dataclass(frozen=True, slots=True)
class Report:
    """A finished report, or an imported one, which may have no dictation."""

    id: int
    doctor: str
    name: str
    written_on: date
    text: str
    dictation_id: int | None


@dataclass(frozen=True, slots=True)
class StoredModel:
    """A model in the workspace's library."""

    name: str
    created_at: datetime
    size: int
    details: dict[str, Any]
