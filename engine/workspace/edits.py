"""A dictation's saved text: opening it for editing, its versions, and edits that are still on this PC."""

import threading
from datetime import date

from sqlalchemy import select

from engine.workspace.database import Database
from engine.workspace.doctors import by_doctor
from engine.workspace.records import Conflict, NotFound, Snapshot, Status, TruthKind, Version, VersionKind
from engine.workspace.schema import dictations, versions
from engine.workspace.searching import within
from engine.workspace.session import EditSession
from engine.workspace.unsent import UnsentFile, unsent_files
from engine.workspace.versions import read_version


class Edits:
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
