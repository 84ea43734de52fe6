"""Each dictation's drafts, one per model, and which dictations are waiting for one."""

import zlib
from typing import Any

from sqlalchemy import ColumnElement, Connection, Row, Select, delete, insert, select, update

from engine.draft import Draft
from engine.workspace.database import Database
from engine.workspace.dictations import dictation_row
from engine.workspace.records import Conflict, Dictation, Status, StoredDraft
from engine.workspace.schema import dictations, drafts


class Drafts:
    """The stored drafts."""

    def __init__(self, database: Database) -> None:
        self._database = database

    def latest(self, dictation_id: int) -> StoredDraft | None:
        with self._database.reading() as connection:
            row = connection.execute(latest_draft(dictation_id)).first()
        return (
            None if row is None else StoredDraft(dictation_id, row.model, unpack(row.data), row.provisional)
        )

    def add(self, dictation: Dictation, model: str, draft: Draft, provisional: bool = False) -> StoredDraft:
        """`dictation` is as it was read when drafting began."""
        data = pack(draft)
        with self._database.writing() as connection:
            row = _unchanged_row(connection, dictation)
            connection.execute(delete(drafts).filter_by(dictation_id=row.id, model=model))
            new = insert(drafts).values(dictation_id=row.id, model=model, data=data, provisional=provisional)
            connection.execute(new)
            change = update(dictations).filter_by(id=row.id)
            # A request made meanwhile, by a new word for instance, still stands.
            connection.execute(
                change.values(draft_requests=max(0, row.draft_requests - dictation.draft_requests))
            )
            if row.status in (Status.WAITING, Status.FAILED):
                problem = "" if row.status == Status.FAILED else row.problem
                connection.execute(change.values(status=Status.READY, problem=problem))
        return StoredDraft(dictation.id, model, draft, provisional)

    def settle(self, dictation: Dictation, model: str, draft: Draft) -> None:
        """Replaces `model`'s provisional draft, unless a finished report was corrected from that."""
        data = pack(draft)
        change = update(drafts).filter_by(dictation_id=dictation.id, model=model, provisional=True)
        with self._database.writing() as connection:
            if _unchanged_row(connection, dictation).status != Status.FINISHED:
                connection.execute(change.values(data=data, provisional=False))

    def fail(self, dictation_id: int, problem: str) -> None:
        """Take it out of the queue, for a fault of its own that trying again would not cure."""
        change = update(dictations).filter_by(id=dictation_id)
        with self._database.writing() as connection:
            connection.execute(change.values(draft_requests=0))
            connection.execute(update(drafts).filter_by(dictation_id=dictation_id).values(provisional=False))
            connection.execute(
                change.filter_by(status=Status.WAITING).values(status=Status.FAILED, problem=problem)
            )


def latest_draft(dictation_id: int | ColumnElement[int]) -> Select[Any]:
    return select(drafts).where(drafts.c.dictation_id == dictation_id).order_by(drafts.c.id.desc()).limit(1)


def _unchanged_row(connection: Connection, dictation: Dictation) -> Row[Any]:
    row = dictation_row(connection, dictation.id, lock=True)
    if row.audio_fingerprint != dictation.audio_fingerprint:
        raise Conflict("The recording was split while it was being drafted.")
    return row


def pack(draft: Draft) -> bytes:
    return zlib.compress(draft.to_json().encode(), 1)


def unpack(data: bytes) -> Draft:
    return Draft.from_json(zlib.decompress(data).decode())
