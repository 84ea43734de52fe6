"""A dictation's text as it is typed: its sessions, which never overwrite each other, and its versions."""

import secrets
import threading
from collections.abc import Sequence
from contextlib import suppress
from datetime import date
from time import monotonic
from typing import Any

from sqlalchemy import Connection, Row, delete, select, update

from engine.workspace.amendments import awaits_finish, settle_amendments
from engine.workspace.claims import Claim
from engine.workspace.database import Database
from engine.workspace.deliveries import queue
from engine.workspace.dictations import dictation_row
from engine.workspace.doctors import by_doctor
from engine.workspace.log import Action, record
from engine.workspace.records import (
    Conflict,
    NotFound,
    Position,
    Snapshot,
    Status,
    TruthKind,
    Version,
    VersionKind,
    WorkspaceError,
)
from engine.workspace.reports import store_report
from engine.workspace.review_scores import ErrorClass
from engine.workspace.schema import dictations, editing_time, reports, versions
from engine.workspace.searching import within
from engine.workspace.team import Review, settle_on_finishing
from engine.workspace.unsent import Unsent, UnsentFile, unsent_files
from engine.workspace.versions import add_version, keep_version, make_current, read_version, thin_autosaves

# Autosaves replace one another for this long; then the last one stays as a version.
AUTOSAVE_SPAN_SECONDS = 300

# A longer silence between two saves is a break, not editing time.
IDLE_SECONDS = 60


class EditSession:
    """One window's hold on one dictation. `snapshot` and `position` are what it last read or saved."""

    def __init__(self, database: Database, author: str, dictation_id: int, token: str = "") -> None:
        self._database, self._author, self.dictation_id = database, author, dictation_id
        self.file = UnsentFile(database.folder, dictation_id, token or secrets.token_hex(8))
        self.claim = Claim(database, author, dictation_id, self.file.token)
        self.claimed = False
        self.holder: str | None = None  # Who has it instead, as last seen.
        self.revision = -1
        self.snapshot: Snapshot | None = None
        self._turn = threading.Lock()
        self._own_version: int | None = None  # An autosave or conflict copy that the next save replaces.
        self._own_since = self._active_at = monotonic()
        self._taking_over = False

    def begin(self, claim: bool = False, force: bool = False) -> None:
        """Reads the dictation. A `claim` yields to another window's, unless by `force`."""
        with self._database.writing() as connection:
            row = dictation_row(connection, self.dictation_id, lock=True)
            self._read(connection, row)
            self.position, self._audio_fingerprint = (
                Position(row.cursor, row.audio_seconds),
                row.audio_fingerprint,
            )
            if not claim:
                return
            record(connection, self._author, Action.OPENED, row.id)
            rival = self.claim.rival(connection)
            if rival and not (force or self._left_behind(rival)):
                self.holder = rival.author
            else:
                self.claim.take(connection, row.revision)
                self.file.hold()
                self.claimed = True

    def renew(self) -> str | None:
        """Keeps the claim, if it has one, from lapsing. Returns who has the dictation instead."""
        with self._turn, self._database.writing() as connection:
            self._locked_row(connection)
            if self.claimed and not self.holder:
                self.claim.take(connection, self.revision)
        return self.holder

    def close(self) -> None:
        """A claim that cannot be given up lapses. One with unsent edits stays until they are sent."""
        if self.claimed and not self.file.path.exists():
            with suppress(WorkspaceError), self._database.writing() as connection:
                self.claim.release(connection)
        self.claimed = False
        self.file.let_go()

    def save(self, snapshot: Snapshot | None, position: Position, keep: bool = False) -> None:
        """Raises `Conflict` if another window has it or has saved since; the text is stored beside theirs."""
        self._save(snapshot, position, VersionKind.SAVED if keep else VersionKind.AUTOSAVE)

    def finish(
        self,
        snapshot: Snapshot,
        position: Position,
        comment: str | None = None,
        classes: Sequence[ErrorClass] | None = None,
    ) -> None:
        """With a `comment`, even an empty one, this is a supervisor's review. `classes` score its changes."""
        self._save(
            snapshot, position, VersionKind.SAVED, True, None if comment is None else Review(comment, classes)
        )

    def take_over(self) -> None:
        """After a conflict, let the next save win. The other window's text stays in the history."""
        self._taking_over = True

    def set_aside(self, snapshot: Snapshot, position: Position, keep: bool = False) -> None:
        """Writes the edits to this PC, without waiting for a save that is under way."""
        self.file.write(
            Unsent(self._author, self.revision, self._audio_fingerprint, snapshot, position, keep)
        )

    def resume(self, edits: Unsent) -> None:
        """Saves what a window set aside, as that window would have."""
        self.revision, self._audio_fingerprint, self.claimed = edits.revision, edits.audio_fingerprint, True
        self.save(edits.snapshot, edits.position, edits.keep)

    def _left_behind(self, rival: Row[Any]) -> bool:
        """One's own claim counts only while its window runs on this PC."""
        file = UnsentFile(self._database.folder, self.dictation_id, rival.token)
        return rival.author == self._author and file.abandoned()

    def _read(self, connection: Connection, row: Row[Any]) -> None:
        self.snapshot = read_version(connection, row.version_id) if row.version_id else None
        self.revision = row.revision

    def _locked_row(self, connection: Connection) -> Row[Any]:
        row = dictation_row(connection, self.dictation_id, lock=True)
        rival = self.claim.rival(connection)
        self.holder = rival.author if rival else None
        if row.revision != self.revision and self.claim.revision(connection) == row.revision:
            self._read(connection, row)  # Our own save arrived, though its answer was lost.
        return row

    def _save(
        self,
        snapshot: Snapshot | None,
        position: Position,
        kind: VersionKind,
        finish: bool = False,
        review: Review | None = None,
    ) -> None:
        with self._turn:
            with self._database.writing() as connection:
                row = self._locked_row(connection)
                changed = snapshot is not None and (snapshot != self.snapshot or self._taking_over)
                obstacle = self._obstacle(row)
                if changed or position != self.position:
                    self._count_time(connection)
                own = self._own_version
                if snapshot and changed:
                    own = self._write(connection, row, snapshot, VersionKind.CONFLICT if obstacle else kind)
                if kind is VersionKind.SAVED:
                    own = None
                    if not (obstacle or changed):
                        keep_version(connection, row.version_id)
                if not obstacle:
                    place = {"cursor": position.cursor, "audio_seconds": position.seconds}
                    connection.execute(update(dictations).filter_by(id=row.id).values(place))
                    if snapshot and finish:
                        self._finish(connection, row, snapshot.report, review)
                    if self.claimed:
                        self.claim.take(connection, row.revision + changed)
            if own != self._own_version and self._span_over():
                self._own_since = monotonic()
            self._own_version, self.position = own, position
            self._taking_over &= not changed
            if obstacle and (changed or (snapshot and kind is VersionKind.SAVED)):
                raise Conflict(f"{obstacle} Your text is kept in its history.")
            if changed:
                self.snapshot, self.revision = snapshot, row.revision + 1

    def _obstacle(self, row: Row[Any]) -> str:
        if row.audio_fingerprint != self._audio_fingerprint:
            return "Another window has split this dictation."
        if self.holder:
            return has_it(self.holder, self._author)
        behind = row.revision != self.revision and not self._taking_over
        return "Another window has changed this dictation." if behind else ""

    def _finish(self, connection: Connection, row: Row[Any], report: str, review: Review | None) -> None:
        author = settle_on_finishing(connection, row.id, self._author, report, review)
        store_report(connection, row, report, author)
        connection.execute(update(dictations).filter_by(id=row.id).values(status=Status.FINISHED))
        record(connection, self._author, Action.FINISHED, row.id, "review" if review else "")
        settle_amendments(connection, row.id)
        queue(connection, row.id)

    def _write(self, connection: Connection, row: Row[Any], snapshot: Snapshot, kind: VersionKind) -> int:
        conflict = kind is VersionKind.CONFLICT
        if self._own_version and (conflict or not self._span_over()):
            replaced = VersionKind.CONFLICT if conflict or self._taking_over else VersionKind.AUTOSAVE
            connection.execute(delete(versions).filter_by(id=self._own_version, kind=replaced))
        version_id = add_version(connection, row.id, self._author, snapshot, kind)
        record(connection, self._author, Action.CHANGED, row.id)
        if not conflict:
            if self._taking_over:
                keep_version(connection, row.version_id)
            finished = select(reports.c.text).filter_by(dictation_id=row.id)
            still_finished = connection.scalar(finished) == snapshot.report and not awaits_finish(
                connection, row.id
            )
            make_current(
                connection, row.id, version_id, Status.FINISHED if still_finished else Status.EDITING
            )
            thin_autosaves(connection, row.id, self._author)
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


def has_it(holder: str, me: str) -> str:
    return (
        "You have this dictation open in another window."
        if holder == me
        else f"{holder} has this dictation open."
    )


class Edits:
    """The workspace's edit sessions and saved versions."""

    def __init__(self, database: Database, author: str) -> None:
        self._database, self._author = database, author
        self._sending = threading.Lock()

    def open(self, dictation_id: int, claim: bool = False, force: bool = False) -> EditSession:
        """One that claims is to be closed. If its `holder` is set, that person has the dictation instead."""
        session = EditSession(self._database, self._author, dictation_id)
        session.begin(claim, force)
        return session

    def send_unsent(self, only: int | None = None) -> dict[int, bool]:
        """Saves what closed and dead windows set aside. False for a dictation where it met a conflict."""
        sent: dict[int, bool] = {}
        with self._sending:
            for file in unsent_files(self._database.folder):
                if only in (None, file.dictation_id) and file.hold():
                    try:
                        sent |= self._send(file)
                    except NotFound:
                        file.discard()
                    finally:
                        file.let_go()
        return sent

    def _send(self, file: UnsentFile) -> dict[int, bool]:
        if not (edits := file.read()):
            file.discard()
        if not edits or edits.author != self._author:
            return {}
        session, clean = EditSession(self._database, self._author, file.dictation_id, file.token), True
        session.begin()
        try:
            session.resume(edits)
        except Conflict:
            clean = False
        file.discard()
        session.close()
        return {file.dictation_id: clean}

    def current(self, dictation_id: int) -> Snapshot | None:
        return self.open(dictation_id).snapshot

    def history(self, dictation_id: int) -> list[Version]:
        """Newest first."""
        text = select(reports.c.text).filter_by(dictation_id=dictation_id).scalar_subquery()
        finished = ((versions.c.kind == VersionKind.SAVED) & (versions.c.report == text)).label("finished")
        query = select(*versions.c["id", "author", "saved_at", "kind"], finished)
        query = query.where(versions.c.dictation_id == dictation_id)
        with self._database.reading() as connection:
            rows = connection.execute(query.order_by(versions.c.id.desc()))
            return [
                Version(row.id, row.author, row.saved_at, VersionKind(row.kind), bool(row.finished))
                for row in rows
            ]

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
