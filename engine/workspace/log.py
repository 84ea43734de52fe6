"""Who opened, read, changed, exported or deleted what. A dictation appears by its number alone."""

from dataclasses import dataclass
from datetime import UTC, date, datetime, time, timedelta
from enum import StrEnum

from sqlalchemy import Connection, insert, select

from engine.workspace.database import Database
from engine.workspace.schema import BULK, log

# A run of autosaves, or of looks at one report, is one entry for this long.
REPEAT_SPAN = timedelta(minutes=15)


class Action(StrEnum):
    """What a log entry says was done."""

    IMPORTED = "imported"
    OPENED = "opened"
    READ = "read"
    CHANGED = "changed"
    FINISHED = "finished"
    SPLIT = "split"
    EXPORTED = "exported"
    PRINTED = "printed"
    DELETED = "deleted"
    LEGAL_HOLD = "legal-hold"


@dataclass(frozen=True)
class LogEntry:
    """One line of the access log."""

    at: datetime
    author: str
    action: str
    dictation_id: int | None
    detail: str


def record(
    connection: Connection, author: str, action: Action, dictation_id: int | None = None, detail: str = ""
) -> None:
    """Within the caller's transaction. `detail` is Earmark's own wording, never a patient's name or text."""
    now = datetime.now(UTC).replace(tzinfo=None)
    if action in (Action.CHANGED, Action.READ) and dictation_id is not None:
        latest = select(*log.c["at", "author", "action", "detail"]).filter_by(dictation_id=dictation_id)
        last = connection.execute(latest.order_by(log.c.id.desc()).limit(1)).first()
        if last and last[1:] == (author, action, detail) and now - last.at < REPEAT_SPAN:
            return
    entry = {"at": now, "author": author, "action": action, "dictation_id": dictation_id, "detail": detail}
    connection.execute(insert(log).values(entry))


class Log:
    """The access log."""

    def __init__(self, database: Database, author: str) -> None:
        self._database, self._author = database, author

    def add(self, action: Action, *dictation_ids: int, detail: str = "") -> None:
        """One entry for each dictation; with none, one about the workspace."""
        with self._database.writing() as connection:
            for dictation_id in dictation_ids or [None]:
                record(connection, self._author, action, dictation_id, detail)

    def add_bulk_export(self, what: str) -> None:
        """Before anything is written, since this is what a server refuses a transcriptionist."""
        self._database.require_supervisor(f"export {what}")
        self.add(Action.EXPORTED, detail=BULK + what)

    def authors(self) -> list[str]:
        with self._database.reading() as connection:
            return sorted(connection.scalars(select(log.c.author).distinct()))

    def entries(
        self,
        dictation_id: int | None = None,
        author: str | None = None,
        action: Action | None = None,
        since: date | None = None,
        limit: int | None = None,
    ) -> list[LogEntry]:
        """Newest first, in local time."""
        wanted = {"dictation_id": dictation_id, "author": author, "action": action}
        query = select(*log.c["at", "author", "action", "dictation_id", "detail"]).filter_by(
            **{column: value for column, value in wanted.items() if value is not None}
        )
        if since:
            query = query.where(
                log.c.at >= datetime.combine(since, time()).astimezone(UTC).replace(tzinfo=None)
            )
        with self._database.reading() as connection:
            rows = connection.execute(query.order_by(log.c.id.desc()).limit(limit))
            return [LogEntry(at.replace(tzinfo=UTC).astimezone(), *rest) for at, *rest in rows]
