"""What the server kept when a transcriptionist split a dictation."""

from dataclasses import dataclass

from sqlalchemy import Connection, delete, select

from engine.workspace import blobs
from engine.workspace.database import Database
from engine.workspace.schema import dictations, originals


@dataclass(frozen=True)
class Original:
    """A dictation's audio and texts as they were before a split."""

    id: int
    audio: bytes
    texts: list[str]


def originals_of(database: Database, dictation_id: int) -> list[Original]:
    with database.reading() as connection:
        held = select(originals).where(originals.c.id.in_(_holding(connection, dictation_id)))
        rows = connection.execute(held.order_by(originals.c.id)).all()
    return [Original(row.id, blobs.Blobs(database).read(row.audio_id), row.texts) for row in rows]


def forget_originals(connection: Connection, dictation_id: int) -> None:
    """But for those with a part on legal hold, which go with that part."""
    if not (found := _holding(connection, dictation_id)):
        return
    for held in connection.scalars(select(dictations.c.id).where(dictations.c.legal_hold)).all():
        found = list(set(found) - set(_holding(connection, held)))
    removal = delete(originals).where(originals.c.id.in_(found))
    blobs.release(connection, connection.scalars(removal.returning(originals.c.audio_id)).all())


def _holding(connection: Connection, dictation_id: int) -> list[int]:
    """Its own, and those of the dictations that it was split from."""
    found: list[int] = []
    part: int | None = dictation_id
    while part:
        found += connection.scalars(select(originals.c.id).filter_by(dictation_id=part))
        part = connection.scalar(select(originals.c.dictation_id).filter_by(second_id=part))
    return found
