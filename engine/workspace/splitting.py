"""Replacing one dictation by its two parts, in one transaction."""

from dataclasses import dataclass
from typing import Any

from sqlalchemy import Connection, delete, insert, update

from engine.workspace import blobs
from engine.workspace.database import Database
from engine.workspace.deliveries import withdraw
from engine.workspace.dictations import (
    as_dictation,
    audio_columns,
    dictation_row,
    insert_dictation,
    release_audio,
    require_no_legal_hold,
)
from engine.workspace.drafts import pack
from engine.workspace.edits import EditSession, has_it
from engine.workspace.log import Action, record
from engine.workspace.productivity import divide_lines
from engine.workspace.records import Audio, Conflict, Job, Snapshot, Status, StoredDraft
from engine.workspace.schema import dictations, drafts, reports, versions
from engine.workspace.team import clear_for_split
from engine.workspace.versions import add_version, make_current


@dataclass(frozen=True)
class SplitPart:
    """What one part of a split dictation starts with."""

    audio: Audio
    draft: StoredDraft | None
    snapshot: Snapshot | None


def store_parts(
    database: Database, author: str, session: EditSession, first: SplitPart, second: SplitPart
) -> int:
    """Returns the second part's id. Earlier versions go, since each holds both patients' text."""
    store = blobs.Blobs(database)
    first_columns, second_columns = audio_columns(first.audio), audio_columns(second.audio)
    with (
        store.uploading(first.audio.data) as first_blob,
        store.uploading(second.audio.data) as second_blob,
        database.writing() as connection,
    ):
        row = dictation_row(connection, session.dictation_id, lock=True)
        require_no_legal_hold(row)
        if row.revision != session.revision:
            raise Conflict("Another window has changed this dictation. Open it again before splitting it.")
        if rival := session.claim.rival(connection):
            raise Conflict(has_it(rival.author, author))
        if row.version_id and first.snapshot is None and second.snapshot is None:
            raise Conflict("This dictation has saved text, which has to be split with it.")
        for table in (versions, drafts, reports):
            connection.execute(delete(table).filter_by(dictation_id=row.id))
        clear_for_split(connection, row.id)
        withdraw(connection, row.id)
        release_audio(connection, row)
        blobs.attach(connection, first_blob)
        afresh: dict[str, Any] = {"version_id": None, "cursor": 0, "audio_seconds": 0, "draft_requests": 1}
        afresh |= {"audio_id": first_blob, "revision": row.revision + 1, "status": Status.WAITING}
        connection.execute(update(dictations).filter_by(id=row.id).values(afresh | first_columns))
        job = as_dictation(row).job
        second_id = insert_dictation(
            connection,
            f"Split from job {row.id}",  # The recording may be named after the first patient.
            Job(work_type=job.work_type, due=job.due, priority=job.priority),
            split_from=row.id,
            doctor_id=row.doctor_id,
            dictated_on=row.dictated_on,
            arrived_at=row.arrived_at,
            model=row.model,
            audio_id=second_blob,
            **second_columns,
        )
        divide_lines(connection, row.id, second_id, second.snapshot.report if second.snapshot else "")
        record(connection, author, Action.SPLIT, row.id, f"the second part is job {second_id}")
        _fill(connection, row.id, author, first)
        _fill(connection, second_id, author, second)
    database.purge_log()
    return second_id


def _fill(connection: Connection, dictation_id: int, author: str, part: SplitPart) -> None:
    if part.draft:
        new = insert(drafts).values(dictation_id=dictation_id, model=part.draft.model)
        connection.execute(new.values(data=pack(part.draft.draft), provisional=part.draft.provisional))
        drafted = update(dictations).values(status=Status.READY, draft_requests=0)
        connection.execute(drafted.filter_by(id=dictation_id))
    if part.snapshot:
        version_id = add_version(connection, dictation_id, author, part.snapshot)
        make_current(connection, dictation_id, version_id, Status.EDITING)
