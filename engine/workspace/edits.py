"""Saving text as it is typed, without one window ever overwriting another."""

import threading
from datetime import date
from time import monotonic
from typing import Any

from sqlalchemy import Connection, Row, delete, select, update

from engine.workspace.database import Database
from engine.workspace.dictations import dictation_row
from engine.workspace.doctors import by_doctor
from engine.workspace.records import Conflict, Position, Snapshot, Status, TruthKind, Version, VersionKind
from engine.workspace.reports import store_report
from engine.workspace.schema import dictations, editing_time, reports, versions
from engine.workspace.searching import within
from engine.workspace.versions import add_version, make_current, read_version, thin_autosaves

# Autosaves replace one another for this long; then the last one stays as a version.
AUTOSAVE_SPAN_SECONDS = 300

# A longer silence between two saves is a break, not editing time.
IDLE_SECONDS = 60


class EditSession:
    """One window's hold on one dictation. `snapshot` and `position` are what it last read or saved."""

    def __init__(self, database: Database, author: str, dictation_id: int) -> None:
        self._database, self._author, self.dictation_id = database, author, dictation_id
        with database.writing() as connection:
            row = dictation_row(connection, dictation_id, lock=True)
            self.snapshot = read_version(connection, row.version_id) if row.version_id else None
        self.position = Position(row.cursor, row.audio_seconds)
        self.revision: int = row.revision
        self._audio_fingerprint = row.audio_fingerprint
        self._turn = threading.Lock()
        self._own_version: int | None = None  # An autosave or conflict copy that the next save replaces.
        self._own_since = self._active_at = monotonic()
        self._taking_over = False

    def save(self, snapshot: Snapshot | None, position: Position, keep: bool = False) -> None:
        """Raises `Conflict` if another window has saved since; the text is then stored beside theirs."""
        self._save(snapshot, position, VersionKind.SAVED if keep else VersionKind.AUTOSAVE, finish=False)

    def finish(self, snapshot: Snapshot, position: Position) -> None:
        self._save(snapshot, position, VersionKind.SAVED, finish=True)

    def take_over(self) -> None:
        """After a conflict, let the next save win. The other window's text stays in the history."""
        self._taking_over = True

    def _save(self, snapshot: Snapshot | None, position: Position, kind: VersionKind, finish: bool) -> None:
        with self._turn:
            changed = snapshot is not None and (snapshot != self.snapshot or self._taking_over)
            with self._database.writing() as connection:
                row = dictation_row(connection, self.dictation_id, lock=True)
                split = row.audio_fingerprint != self._audio_fingerprint
                behind = split or (row.revision != self.revision and not self._taking_over)
                if changed or position != self.position:
                    self._count_time(connection)
                own = self._own_version
                if snapshot and changed:
                    own = self._write(connection, row, snapshot, VersionKind.CONFLICT if behind else kind)
                if not behind:
                    if kind is VersionKind.SAVED:
                        _keep(connection, row.version_id if not changed else None)
                        own = None
                    if snapshot and finish:
                        store_report(connection, row, snapshot.report, self._author)
                    place = {"cursor": position.cursor, "audio_seconds": position.seconds}
                    status = {"status": Status.FINISHED} if finish else {}
                    connection.execute(update(dictations).filter_by(id=row.id).values(place | status))
            if own != self._own_version and self._span_over():
                self._own_since = monotonic()
            self._own_version, self.position = own, position
            if behind and (changed or (snapshot and kind is VersionKind.SAVED)):
                done = "split" if split else "changed"
                raise Conflict(f"Another window has {done} this dictation. Your text is kept in its history.")
            if changed:
                self.snapshot, self.revision, self._taking_over = snapshot, row.revision + 1, False

    def _write(self, connection: Connection, row: Row[Any], snapshot: Snapshot, kind: VersionKind) -> int:
        conflict = kind is VersionKind.CONFLICT
        if self._own_version and (conflict or not self._span_over()):
            replaced = VersionKind.CONFLICT if conflict or self._taking_over else VersionKind.AUTOSAVE
            connection.execute(delete(versions).filter_by(id=self._own_version, kind=replaced))
        version_id = add_version(connection, row.id, self._author, snapshot, kind)
        if not conflict:
            if self._taking_over:
                _keep(connection, row.version_id)
            finished = select(reports.c.text).filter_by(dictation_id=row.id)
            still_finished = connection.scalar(finished) == snapshot.report
            make_current(
                connection, row.id, version_id, Status.FINISHED if still_finished else Status.EDITING
            )
            thin_autosaves(connection, row.id)
        return version_id

    def _span_over(self) -> bool:
        return self._own_version is None or monotonic() - self._own_since >= AUTOSAVE_SPAN_SECONDS

    def _count_time(self, connection: Connection) -> None:
        before, self._active_at = self._active_at, monotonic()
        if (seconds := self._active_at - before) <= IDLE_SECONDS:
            key = {"dictation_id": self.dictation_id, "author": self._author, "day": date.today()}
            first = self._database.upsert(editing_time).values(seconds=seconds, **key)
            more = {"seconds": editing_time.c.seconds + seconds}
            connection.execute(first.on_conflict_do_update(index_elements=list(key), set_=more))


class Edits:
    def __init__(self, database: Database, author: str) -> None:
        self._database, self._author = database, author

    def open(self, dictation_id: int) -> EditSession:
        return EditSession(self._database, self._author, dictation_id)

    def current(self, dictation_id: int) -> Snapshot | None:
        return self.open(dictation_id).snapshot

    def history(self, dictation_id: int) -> list[Version]:
        """Newest first."""
        query = select(*versions.c["id", "author", "saved_at", "kind"]).filter_by(dictation_id=dictation_id)
        with self._database.reading() as connection:
            rows = connection.execute(query.order_by(versions.c.id.desc()))
            return [Version(row.id, row.author, row.saved_at, VersionKind(row.kind)) for row in rows]

    def version(self, version_id: int) -> Snapshot:
        with self._database.reading() as connection:
            return read_version(connection, version_id)

    def truths(
        self,
        doctor: str | None = None,
        since: date | None = None,
        until: date | None = None,
        verified_only: bool = False,
    ) -> list[str]:
        """The truth of each dictation that is verified or, unless `verified_only`, finished."""
        verified = versions.c.truth_kind == TruthKind.VERIFIED
        query = (
            select(versions.c.truth)
            .join(dictations, dictations.c.version_id == versions.c.id)
            .where(verified if verified_only else verified | (dictations.c.status == Status.FINISHED))
            .where(by_doctor(dictations.c.doctor_id, doctor), within(dictations.c.dictated_on, since, until))
            .where(versions.c.truth != "")
        )
        with self._database.reading() as connection:
            return list(connection.scalars(query.order_by(dictations.c.id)))


def _keep(connection: Connection, version_id: int | None) -> None:
    connection.execute(update(versions).filter_by(id=version_id).values(kind=VersionKind.SAVED))
