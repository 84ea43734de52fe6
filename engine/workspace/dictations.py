"""Dictations with their audio and their job fields."""

import hashlib
from dataclasses import asdict, replace
from datetime import date
from typing import Any

from sqlalchemy import Connection, Row, delete, func, insert, select, update

from engine.errors import EarmarkError
from engine.workspace import blobs, deliveries, profiles
from engine.workspace.amendments import follow_change
from engine.workspace.cache import purge_cache, purge_leftovers
from engine.workspace.database import Database
from engine.workspace.doctors import MAX_NAME_LENGTH, doctor_id
from engine.workspace.emissions import forget_emissions
from engine.workspace.evaluations import forget_results
from engine.workspace.failures import Refused
from engine.workspace.holds import hold_if_trainee
from engine.workspace.identity import names_another_patient
from engine.workspace.log import Action, record
from engine.workspace.originals import forget_originals
from engine.workspace.patients import NumberTaken, chart_of, forget_if_unused, patient_for, visit_of
from engine.workspace.provenance import reserve_stem
from engine.workspace.records import (
    Audio,
    Conflict,
    Dictation,
    Job,
    NoAudio,
    NotFound,
    Priority,
    Snapshot,
    Status,
)
from engine.workspace.reports import report_name, store_report
from engine.workspace.schema import dictations, doctors, line_counts, reports
from engine.workspace.searching import fold
from engine.workspace.versions import add_version, make_current, read_version

MAX_DICTATIONS = 500_000
MAX_COPIES = 20
NUMBER_REFUSED = (
    "The register has another name under the record number that this job was given. "
    "Choose the patient in Job details."
)

WITH_DOCTOR = select(dictations, doctors.c.name.label("doctor")).join(doctors)


class Dictations:
    """The workspace's dictations."""

    def __init__(self, database: Database, author: str) -> None:
        self._database = database
        self._author = author
        self._blobs = blobs.Blobs(database)

    def get(self, dictation_id: int) -> Dictation:
        with self._database.reading() as connection:
            row = dictation_row(connection, dictation_id)
            return replace(as_dictation(row), chart=chart_of(connection, row.id))

    def find(self, source_fingerprint: str) -> int | None:
        """The dictation that was made from the file with this SHA-256."""
        with self._database.reading() as connection:
            return _find(connection, source_fingerprint)

    def audio(self, dictation_id: int) -> bytes:
        with self._database.reading() as connection:
            row = dictation_row(connection, dictation_id)
        if row.audio_removed_on:
            raise NoAudio(f"The audio of job {row.id} was removed by age on {row.audio_removed_on}.")
        return self._blobs.read(row.audio_id)

    def add(
        self,
        name: str,
        doctor: str,
        audio: Audio,
        *,
        job: Job | None = None,
        dictated_on: date | None = None,
        model: str | None = None,
        source_fingerprint: str | None = None,
    ) -> int:
        """The id of the new dictation, or of the one that already holds this recording."""
        self._check_room()
        stored = audio_columns(audio)
        source = source_fingerprint or stored["audio_fingerprint"]
        with self._blobs.uploading(audio.data) as blob_id, self._database.writing(alone=True) as connection:
            if known := _find(connection, source):
                return known
            job, patient_id, problem = job or Job(), None, ""
            try:
                patient_id = patient_for(connection, job)
            except NumberTaken:  # The recording must not be lost for it.
                job, problem = replace(job, record_number=""), NUMBER_REFUSED
            dictation_id = insert_dictation(
                connection,
                name,
                replace(job, visit_id=visit_of(connection, patient_id, job.visit_id)),
                patient_id=patient_id,
                problem=problem,
                doctor_id=doctor_id(connection, doctor),
                dictated_on=dictated_on or date.today(),
                model=model,
                source_fingerprint=source,
                audio_id=blob_id,
                **stored,
            )
            record(connection, self._author, Action.IMPORTED, dictation_id)
            return dictation_id

    def add_texts(self, dictation_id: int, texts: Snapshot) -> bool:
        """Give it a report or a truth made elsewhere. False if it has been edited here."""
        with self._database.writing() as connection:
            row = dictation_row(connection, dictation_id, lock=True)
            if row.version_id:
                earlier = read_version(connection, row.version_id)
                if earlier.state is not None:
                    return False
                kind = texts.truth_kind or earlier.truth_kind
                texts = Snapshot(None, texts.report or earlier.report, texts.truth or earlier.truth, kind)
                if texts == earlier:
                    return True
            version_id = add_version(connection, dictation_id, self._author, texts)
            make_current(connection, dictation_id, version_id, Status.FINISHED)
            if texts.report:
                hold_if_trainee(connection, dictation_id, self._author)
                store_report(connection, row, texts.report, finished_by=None)
            record(connection, self._author, Action.IMPORTED, dictation_id, "text")
            return True

    def update(
        self, dictation_id: int, job: Job, doctor: str | None = None, *, was: Job | None = None
    ) -> None:
        """With `was`, the fields as they were shown, another window's change since is not overwritten.

        A dictation that was named after one patient loses that name when it is given to another.
        A record number that is someone else's raises `NumberTaken`.
        """
        if len(job.copies) > MAX_COPIES:
            raise EarmarkError(f"A report can have {MAX_COPIES} copies at most.")
        if max(map(len, (job.patient, job.record_number, job.work_type, *job.copies))) > MAX_NAME_LENGTH:
            raise EarmarkError(f"A job's fields can have {MAX_NAME_LENGTH} characters each at most.")
        with self._database.writing(alone=True) as connection:
            row = dictation_row(connection, dictation_id, lock=True)
            if was and as_dictation(row).job not in (was, job):
                raise Conflict("Another window has changed this job's details. Open them again.")
            owner = row.doctor_id if doctor is None else doctor_id(connection, doctor)
            unedited = row.status in (Status.WAITING, Status.READY)
            was_for = row.doctor_id, row.patient, row.record_number
            redraft = unedited and (owner, job.patient, job.record_number) != was_for
            name, stem = row.name, row.file_stem
            if names_another_patient(name, as_dictation(row).job, job):
                name = f"Job {row.id}"
                stem = reserve_stem(connection, name, row.id, row.audio_fingerprint)
            patient_id = _patient_after(connection, row, job)
            job = replace(job, visit_id=visit_of(connection, patient_id, job.visit_id))
            columns = job_columns(name, job) | {
                "file_stem": stem,
                "doctor_id": owner,
                "patient_id": patient_id,
            }
            if (patient_id or not job.record_number) and row.problem == NUMBER_REFUSED:
                columns["problem"] = ""
            columns["draft_requests"] = row.draft_requests + redraft
            connection.execute(update(dictations).filter_by(id=row.id).values(columns))
            forget_if_unused(connection, row.patient_id)
            renamed = update(reports).values(doctor_id=owner, **report_name(name, job))
            connection.execute(renamed.filter_by(dictation_id=row.id))
            billed = update(line_counts).values(doctor_id=owner, work_type=job.work_type)
            connection.execute(billed.filter_by(dictation_id=row.id))
            record(connection, self._author, Action.CHANGED, row.id, "job details")
            follow_change(connection, self._author, row, dictation_row(connection, row.id))
        if row.patient_id not in (None, patient_id):
            self._database.purge_log()

    def choose_model(self, dictation_id: int, model: str | None) -> None:
        with self._database.writing() as connection:
            connection.execute(update(dictations).filter_by(id=dictation_id).values(model=model))

    def note_problem(self, dictation_id: int, problem: str) -> None:
        with self._database.writing() as connection:
            connection.execute(update(dictations).filter_by(id=dictation_id).values(problem=problem))

    def delete(self, dictation_id: int, *, withdraw: bool = False) -> list[str]:
        """Removes its audio, drafts, versions, report and caches. Returns the profiles that keep a trace.

        With `withdraw`, its report is cancelled wherever it was delivered.
        """
        with self._database.writing(alone=True) as connection:
            row = dictation_row(connection, dictation_id, lock=True)
            if withdraw:
                deliveries.withdraw(connection, dictation_id)
            voices = delete_row(connection, row)
            record(connection, self._author, Action.DELETED, dictation_id)
        clear_away(self._database)
        return voices

    def _check_room(self) -> None:
        with self._database.reading() as connection:
            # The highest number is quick to find, and no less than the count.
            for measure in (func.max, func.count):
                if (connection.scalar(select(measure(dictations.c.id))) or 0) < MAX_DICTATIONS:
                    return
        raise EarmarkError(
            f"A workspace holds {MAX_DICTATIONS:,} dictations at most. Delete old ones, or start another."
        )


def dictation_row(connection: Connection, dictation_id: int, *, lock: bool = False) -> Row[Any]:
    query = WITH_DOCTOR.where(dictations.c.id == dictation_id)
    row = connection.execute(query.with_for_update(of=dictations) if lock else query).first()
    if row is None:
        raise NotFound(f"There is no dictation {dictation_id} in this workspace. It may have been deleted.")
    return row


def as_dictation(row: Row[Any]) -> Dictation:
    job = Job(
        row.patient,
        row.record_number,
        row.service_date,
        row.work_type,
        row.due,
        Priority(row.priority),
        row.visit_id,
        tuple(row.copies),
    )
    return Dictation(
        row.id,
        row.name,
        row.file_stem,
        row.doctor,
        job,
        Status(row.status),
        row.duration,
        row.dictated_on,
        row.model,
        row.problem,
        row.draft_requests,
        row.audio_fingerprint,
        patient_id=row.patient_id,
        has_audio=row.audio_removed_on is None,
        legal_hold=row.legal_hold,
        arrived_at=row.arrived_at,
    )


def insert_dictation(connection: Connection, name: str, job: Job, **columns: Any) -> int:
    blobs.attach(connection, columns["audio_id"])
    columns |= job_columns(name, job) | {"status": Status.WAITING, "draft_requests": 1}
    new = connection.execute(insert(dictations).values(columns).returning(dictations.c.id)).scalar_one()
    stem = reserve_stem(connection, name, new, columns["audio_fingerprint"])
    connection.execute(update(dictations).filter_by(id=new).values(file_stem=stem))
    return new


def audio_columns(audio: Audio) -> dict[str, Any]:
    return {"audio_fingerprint": hashlib.sha256(audio.data).hexdigest(), "duration": audio.duration}


def job_columns(name: str, job: Job) -> dict[str, Any]:
    searched = (name, job.patient, job.record_number, job.work_type, str(job.service_date or ""))
    return asdict(job) | {
        "name": name,
        "priority": int(job.priority),
        "search_text": fold("\n".join(searched)),
    }


def require_no_legal_hold(dictation: Dictation | Row[Any]) -> None:
    if dictation.legal_hold:
        raise Refused(f"Job {dictation.id} is on legal hold, so it cannot be deleted or split.")


def delete_row(connection: Connection, row: Row[Any]) -> list[str]:
    """Of a locked row. Returns the profiles that keep a trace. `clear_away` follows the commit."""
    require_no_legal_hold(row)
    voices = profiles.forget(connection, row.id)
    connection.execute(delete(dictations).filter_by(id=row.id))
    deliveries.forget_deliveries(connection, row.id)
    forget_if_unused(connection, row.patient_id)
    release_audio(connection, row)
    return voices


def remove_audio(connection: Connection, row: Row[Any], today: date) -> None:
    """The fingerprint stays, so that the recording is known if it is offered again."""
    change = {"audio_id": blobs.empty(connection), "audio_removed_on": today, "draft_requests": 0}
    connection.execute(update(dictations).filter_by(id=row.id).values(change))
    release_audio(connection, row)


def clear_away(database: Database) -> None:
    """What a deletion has left in loose blobs, SQLite's log and this PC's cache."""
    blobs.Blobs(database).sweep()
    database.purge_log()
    purge_cache(database)
    purge_leftovers(database)


def release_audio(connection: Connection, row: Row[Any]) -> None:
    blobs.release(connection, [row.audio_id])
    forget_emissions(connection, row.audio_fingerprint)
    forget_results(connection, row.id)
    if connection.get_execution_options()["supervisor"]:
        forget_originals(connection, row.id)


def _patient_after(connection: Connection, row: Row[Any], job: Job) -> int | None:
    """A job whose name and number stay keeps its patient, who may since have been renamed or merged."""
    if (job.patient, job.record_number) != (row.patient, row.record_number):
        return patient_for(connection, job, row.id)
    try:
        return row.patient_id or patient_for(connection, job, row.id)
    except NumberTaken:  # From before the register. The job stays without a patient.
        return None


def _find(connection: Connection, source_fingerprint: str) -> int | None:
    return connection.scalar(select(dictations.c.id).filter_by(source_fingerprint=source_fingerprint))
