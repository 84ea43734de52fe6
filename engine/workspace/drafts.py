"""Each dictation's drafts, one per model, and which dictations are waiting for one."""

import zlib

from sqlalchemy import delete, insert, select, update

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
        query = select(drafts).filter_by(dictation_id=dictation_id).order_by(drafts.c.id.desc()).limit(1)
        with self._database.reading() as connection:
            row = connection.execute(query).first()
        return None if row is None else StoredDraft(dictation_id, row.model, unpack(row.data))

    def add(self, dictation: Dictation, model: str, draft: Draft) -> StoredDraft:
        """`dictation` is as it was read when drafting began."""
        data = pack(draft)
        with self._database.writing() as connection:
            row = dictation_row(connection, dictation.id, lock=True)
            if row.audio_fingerprint != dictation.audio_fingerprint:
                raise Conflict("The recording was split while it was being drafted.")
            connection.execute(delete(drafts).filter_by(dictation_id=row.id, model=model))
            connection.execute(insert(drafts).values(dictation_id=row.id, model=model, data=data))
            change = update(dictations).filter_by(id=row.id)
            # A request made meanwhile, by a new word for instance, still stands.
            connection.execute(
                change.values(draft_requests=max(0, row.draft_requests - dictation.draft_requests))
            )
            if row.status in (Status.WAITING, Status.FAILED):
                problem = "" if row.status == Status.FAILED else row.problem
                connection.execute(change.values(status=Status.READY, problem=problem))
        return StoredDraft(dictation.id, model, draft)

    def fail(self, dictation_id: int, problem: str) -> None:
        """Take it out of the queue, for a fault of its own that trying again would not cure."""
        change = update(dictations).filter_by(id=dictation_id)
        with self._database.writing() as connection:
            connection.execute(change.values(draft_requests=0))
            connection.execute(
                change.filter_by(status=Status.WAITING).values(status=Status.FAILED, problem=problem)
            )


def pack(draft: Draft) -> bytes:
    return zlib.compress(draft.to_json().encode(), 1)


def unpack(data: bytes) -> Draft:
    return Draft.from_json(zlib.decompress(data).decode())
