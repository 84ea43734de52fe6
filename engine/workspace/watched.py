"""Which files of the watched folder have been taken in."""

from sqlalchemy import select

from engine.workspace.database import Database
from engine.workspace.schema import watched_files


class WatchedFiles:
    """A file is known by a hash of its path, as names can name patients, and a stamp of its state."""

    def __init__(self, database: Database) -> None:
        self._database = database

    def stamps(self) -> dict[str, str]:
        with self._database.reading() as connection:
            return dict(connection.execute(select(*watched_files.c["path_fingerprint", "stamp"])).all())

    def dictation(self, path_fingerprint: str) -> int | None:
        query = select(watched_files.c.dictation_id).filter_by(path_fingerprint=path_fingerprint)
        with self._database.reading() as connection:
            return connection.scalar(query)

    def note(self, path_fingerprint: str, stamp: str, dictation_id: int) -> None:
        taken = {"stamp": stamp, "dictation_id": dictation_id}
        first = self._database.upsert(watched_files).values(path_fingerprint=path_fingerprint, **taken)
        with self._database.writing() as connection:
            connection.execute(first.on_conflict_do_update(index_elements=["path_fingerprint"], set_=taken))
