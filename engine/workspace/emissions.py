"""The acoustic model's output, kept so that it runs once per recording."""

import hashlib
from contextlib import suppress
from datetime import date, timedelta

from sqlalchemy import ColumnElement, Connection, delete, exists, insert, select

from engine.files import write_private
from engine.workspace import blobs
from engine.workspace.database import Database
from engine.workspace.records import Conflict, NoAudio, NotFound, WorkspaceError
from engine.workspace.schema import dictations, emissions

# For recordings that were transcribed but never imported.
KEPT_WITHOUT_DICTATION = timedelta(days=30)
_PARTIAL = "-partial"  # Ends the acoustic key of an interrupted run's segments.
ENCODINGS = "-encodings"  # Ends that of a second opinion, which is kept and removed as emissions are.


class StoredEmissions:
    """Encoded emissions by recording, speech model and speaker adapter. `EmissionStore` is their user."""

    def __init__(self, database: Database) -> None:
        self._database = database
        self._blobs = blobs.Blobs(database)

    def get(
        self, audio_fingerprint: str, acoustic_key: str, profile: str, *, partial: bool = False
    ) -> bytes | None:
        key = acoustic_key + _PARTIAL * partial
        entry = select(emissions.c.blob_id).where(_keyed(audio_fingerprint, [key], profile))
        with self._database.reading() as connection:
            blob_id = connection.scalar(entry)
        with suppress(NotFound):
            return None if blob_id is None else self._read(blob_id, audio_fingerprint)
        return None

    def has(self, audio_fingerprint: str, acoustic_key: str, profile: str) -> bool:
        entry = exists().where(_keyed(audio_fingerprint, [acoustic_key], profile))
        with self._database.reading() as connection:
            return bool(connection.scalar(select(entry)))

    def latest(self, audio_fingerprint: str) -> bytes | None:
        """The last whole ones, by any model and adapter."""
        entry = select(*emissions.c["acoustic_key", "profile"]).filter_by(audio_fingerprint=audio_fingerprint)
        whole = entry.where(*(~emissions.c.acoustic_key.endswith(end) for end in (_PARTIAL, ENCODINGS)))
        with self._database.reading() as connection:
            key = connection.execute(whole.order_by(emissions.c.id.desc()).limit(1)).first()
        return None if key is None else self.get(audio_fingerprint, *key)

    def put(
        self,
        audio_fingerprint: str,
        acoustic_key: str,
        profile: str,
        data: bytes,
        *,
        dictation_id: int | None = None,
        partial: bool = False,
    ) -> None:
        """Refused if that dictation no longer has this recording, since they would outlive it."""
        key = acoustic_key + _PARTIAL * partial
        new = insert(emissions).values(audio_fingerprint=audio_fingerprint, acoustic_key=key, profile=profile)
        replaced = _keyed(audio_fingerprint, [key, acoustic_key + _PARTIAL], profile)
        try:
            with self._blobs.uploading(data) as blob_id, self._database.writing(alone=True) as connection:
                if dictation_id is not None:
                    _require_unchanged(connection, dictation_id, audio_fingerprint)
                _remove(connection, replaced | expired(date.today()))
                connection.execute(new.values(blob_id=blob_id, cached_on=date.today()))
                blobs.attach(connection, blob_id)
        except (NotFound, Conflict):
            self._database.purge_log()  # The discarded upload passed through it.
            raise

    def expire(self) -> None:
        """With what a process that died left of any large data. It writes only if there is some."""
        due = expired(date.today())
        with suppress(WorkspaceError):  # A workspace that is full or read-only must still open.
            with self._database.reading() as connection:
                found = connection.scalar(select(exists().where(due)))
            if found:
                with self._database.writing(alone=True) as connection:
                    _remove(connection, due)
            self._blobs.sweep()
            if found:
                self._database.purge_log()

    def _read(self, blob_id: int, audio_fingerprint: str) -> bytes:
        """From a server they are fetched once. A copy starts with its checksum."""
        if not self._database.on_server:
            return self._blobs.read(blob_id)
        copy = self._database.folder / "emissions" / f"{blob_id}.{audio_fingerprint[:16].encode().hex()}"
        with suppress(OSError):
            kept = copy.read_bytes()
            if hashlib.sha256(kept[32:]).digest() == kept[:32]:
                return kept[32:]
        data = self._blobs.read(blob_id)
        with suppress(OSError):
            copy.parent.mkdir(mode=0o700, exist_ok=True)
            write_private(copy, hashlib.sha256(data).digest() + data)
        return data


def expired(today: date) -> ColumnElement[bool]:
    owned = exists().where(dictations.c.audio_fingerprint == emissions.c.audio_fingerprint)
    owned = owned.where(dictations.c.audio_removed_on.is_(None))
    return ~owned & (emissions.c.cached_on <= today - KEPT_WITHOUT_DICTATION)


def forget_emissions(connection: Connection, audio_fingerprint: str) -> None:
    _remove(connection, emissions.c.audio_fingerprint == audio_fingerprint)


def _require_unchanged(connection: Connection, dictation_id: int, audio_fingerprint: str) -> None:
    """The row stays locked, so a deletion or a split comes either before this or after the commit."""
    current = select(*dictations.c["audio_fingerprint", "audio_removed_on"]).filter_by(id=dictation_id)
    if (found := connection.execute(current.with_for_update()).first()) is None:
        raise NotFound(f"There is no dictation {dictation_id} in this workspace. It may have been deleted.")
    if found.audio_removed_on:
        raise NoAudio
    if found.audio_fingerprint != audio_fingerprint:
        raise Conflict(f"Dictation {dictation_id} was split meanwhile. Run this again.")


def _keyed(audio_fingerprint: str, acoustic_keys: list[str], profile: str) -> ColumnElement[bool]:
    entry = emissions.c
    return (
        (entry.audio_fingerprint == audio_fingerprint)
        & entry.acoustic_key.in_(acoustic_keys)
        & (entry.profile == profile)
    )


def _remove(connection: Connection, which: ColumnElement[bool]) -> None:
    removed = connection.scalars(delete(emissions).where(which).returning(emissions.c.blob_id)).all()
    blobs.release(connection, removed)
