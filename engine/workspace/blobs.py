"""Large data, written a part at a time so that it never holds up someone's autosave."""

import io
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from typing import BinaryIO

from sqlalchemy import Connection, delete, insert, select, update

from engine.workspace.database import Database
from engine.workspace.records import NotFound, WorkspaceError
from engine.workspace.schema import blob_parts, blobs

PART_BYTES = 1 << 20

# An upload this old belongs to a process that died.
ABANDONED_SECONDS = 3600


class Blobs:
    """The workspace's large values: audio, emissions and models."""

    def __init__(self, database: Database) -> None:
        self._database = database

    @contextmanager
    def uploading(self, source: bytes | BinaryIO) -> Iterator[int]:
        """Yields the new blob's id. It is discarded unless the block commits a call of `attach`."""
        stream = io.BytesIO(source) if isinstance(source, bytes) else source
        with self._database.writing() as connection:
            new = insert(blobs).values(loose_since=time.time()).returning(blobs.c.id)
            blob_id = connection.execute(new).scalar_one()
        try:
            while part := stream.read(PART_BYTES):
                with self._taking_turns() as connection:
                    connection.execute(insert(blob_parts).values(blob_id=blob_id, data=part))
            yield blob_id
        finally:
            with suppress(WorkspaceError):  # It must not hide how the upload went. A later sweep will do.
                self.sweep(blob_id)

    def read(self, blob_id: int) -> bytes:
        whole = io.BytesIO()
        self.copy(blob_id, whole)
        return whole.getvalue()

    def copy(self, blob_id: int, target: BinaryIO) -> None:
        with self._database.reading() as connection:
            for part_id in _part_ids(connection, blob_id):
                part = connection.scalar(select(blob_parts.c.data).where(blob_parts.c.id == part_id))
                target.write(part or b"")
            if not connection.scalar(select(blobs.c.id).filter_by(id=blob_id, loose_since=None)):
                raise NotFound("It was deleted while it was being read.")

    def sweep(self, upload_id: int | None = None) -> None:
        """Remove the blobs that were released or abandoned, and this upload if it was not attached."""
        loose = blobs.c.loose_since
        unwanted = (loose < time.time() - ABANDONED_SECONDS) | ((blobs.c.id == upload_id) & (loose > 0))
        with self._database.reading() as connection:
            found = connection.scalars(select(blobs.c.id).where(unwanted)).all()
            parts = [part_id for blob_id in found for part_id in _part_ids(connection, blob_id)]
        for part_id in parts:
            with self._taking_turns() as connection:
                connection.execute(delete(blob_parts).where(blob_parts.c.id == part_id))
        if found:
            with self._database.writing() as connection:
                connection.execute(delete(blobs).where(blobs.c.id.in_(found)))

    @contextmanager
    def _taking_turns(self) -> Iterator[Connection]:
        with self._database.writing() as connection:
            yield connection
        time.sleep(0.003)  # SQLite has no queue for its lock: a waiting writer has to find it free.


def empty(connection: Connection) -> int:
    return connection.execute(insert(blobs).values(loose_since=None).returning(blobs.c.id)).scalar_one()


def attach(connection: Connection, blob_id: int) -> None:
    connection.execute(update(blobs).where(blobs.c.id == blob_id).values(loose_since=None))


def release(connection: Connection, blob_ids: Iterable[int]) -> None:
    """The next sweep removes them, even if this process dies first."""
    connection.execute(update(blobs).where(blobs.c.id.in_(list(blob_ids))).values(loose_since=0))


def _part_ids(connection: Connection, blob_id: int) -> list[int]:
    parts = select(blob_parts.c.id).where(blob_parts.c.blob_id == blob_id).order_by(blob_parts.c.id)
    return list(connection.scalars(parts))
