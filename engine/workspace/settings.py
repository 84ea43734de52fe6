"""Named values that belong to the whole office. Whoever stores one owns its format."""

from sqlalchemy import select

from engine.workspace.database import Database
from engine.workspace.log import Action, record
from engine.workspace.schema import OPEN_SETTINGS, rights_of, settings


class Settings:
    """The office's stored values, by key. All but `OPEN_SETTINGS` are a supervisor's to change."""

    def __init__(self, database: Database, author: str) -> None:
        self._database, self._author = database, author

    def get(self, key: str) -> bytes | None:
        with self._database.reading() as connection:
            return connection.scalar(select(settings.c.value).filter_by(key=key))

    def revision(self, key: str) -> int:
        """How often it has been stored: a cheap way to see that a large value has not changed."""
        with self._database.reading() as connection:
            return connection.scalar(select(settings.c.revision).filter_by(key=key)) or 0

    def put(self, key: str, value: bytes) -> None:
        if chosen := not key.startswith(OPEN_SETTINGS):
            self._database.require_supervisor(rights_of(settings).what)
        first = self._database.upsert(settings).values(key=key, revision=1, value=value)
        later = {"revision": settings.c.revision + 1, "value": first.excluded.value}
        with self._database.writing() as connection:
            if chosen and value != (connection.scalar(select(settings.c.value).filter_by(key=key)) or b""):
                record(connection, self._author, Action.CHANGED, detail=f"setting {key}")
            connection.execute(first.on_conflict_do_update(index_elements=["key"], set_=later))
