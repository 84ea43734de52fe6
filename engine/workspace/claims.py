"""Which window has a dictation. A claim that is not renewed lapses, by the database's clock."""

from datetime import datetime
from typing import Any

from sqlalchemy import Connection, Row, extract, func, select, update

from engine.workspace.database import Database
from engine.workspace.schema import claims

LAPSE_SECONDS = 60

NOW = extract("epoch", func.now())
LIVE = claims.c.until > NOW


def database_time(connection: Connection) -> datetime:
    return datetime.fromtimestamp(float(connection.execute(select(NOW)).scalar_one()))


class Claim:
    """One window's claim. The caller locks the dictation's row, so that two cannot take it at once."""

    def __init__(self, database: Database, author: str, dictation_id: int, token: str) -> None:
        self._database, self._author, self._token = database, author, token
        self._key = {"dictation_id": dictation_id}

    def rival(self, connection: Connection) -> Row[Any] | None:
        query = select(claims).filter_by(**self._key).where(LIVE, claims.c.token != self._token)
        return connection.execute(query).first()

    def revision(self, connection: Connection) -> int | None:
        """How far this window had come, unless another has had the dictation since."""
        return connection.scalar(select(claims.c.revision).filter_by(token=self._token, **self._key))

    def take(self, connection: Connection, revision: int) -> None:
        held = {"author": self._author, "token": self._token, "revision": revision}
        held["until"] = NOW + LAPSE_SECONDS
        first = self._database.upsert(claims).values(self._key | held)
        connection.execute(first.on_conflict_do_update(index_elements=list(self._key), set_=held))

    def release(self, connection: Connection) -> None:
        connection.execute(update(claims).filter_by(token=self._token, **self._key).values(until=0))
