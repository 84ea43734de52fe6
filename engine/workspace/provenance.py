"""Which recording a file name, a path or a text file belongs to.

Recorders use their names again, so a name alone ties nothing together. What is noted here outlives its
dictation, and is kept as digests, since names and texts identify patients.
"""

import hashlib
import os
import re
from pathlib import Path

from sqlalchemy import Connection, insert, select

from engine.workspace.database import Database
from engine.workspace.schema import dictations, provenance, watched_files
from engine.workspace.searching import fold, name_key

_UNSAFE_IN_STEMS = re.compile(
    r'[<>:"/\\|?*\x00-\x1f]|^[. ]|^(?=(?:con|prn|aux|nul|com\d|lpt\d)(?:\.|$))|\.(?=(?:final|truth)$)', re.I
)
_MAX_STEM_BYTES = 200


class Provenance:
    """The record of which recording a name, a path or a text belongs to.

    Recordings are named by the fingerprint of their stored audio.
    """

    def __init__(self, database: Database) -> None:
        self._database = database

    def note_path(self, path: Path, recording: str) -> None:
        self._note(_path_digest(path), recording)

    def recordings_at(self, path: Path) -> set[str]:
        """Those that were imported from this path."""
        return self._recordings(_path_digest(path))

    def recordings_named(self, stem: str) -> set[str]:
        """The one that was first to have this name, if any."""
        return self._recordings(_stem_digest(stem))

    def note_sound(self, sound_digest: str, recording: str) -> None:
        self._note(sound_digest, recording)

    def recordings_sounding(self, sound_digest: str) -> set[str]:
        """Those whose decoded samples have this digest, whatever their files' formats and tags."""
        return self._recordings(sound_digest)

    def note_text(self, stem: str, text: str, recording: str) -> None:
        """A file with this stem held this recording's report or truth."""
        self._note(text_digest(stem, text), recording)

    def recordings_with(self, stem: str, text: str) -> set[str]:
        """Those whose report or truth has been read from, or written to, such a file."""
        return self._recordings(text_digest(stem, text))

    def job_with(self, recordings: set[str]) -> int | None:
        """A dictation that still holds one of them."""
        query = select(dictations.c.id).where(dictations.c.audio_fingerprint.in_(recordings))
        with self._database.reading() as connection:
            return connection.scalar(query.order_by(dictations.c.id))

    def _note(self, digest: str, recording: str) -> None:
        new = self._database.upsert(provenance).values(digest=digest, audio_fingerprint=recording)
        with self._database.writing() as connection:
            connection.execute(new.on_conflict_do_nothing())

    def _recordings(self, digest: str) -> set[str]:
        with self._database.reading() as connection:
            return _recordings(connection, digest)


def reserve_stem(connection: Connection, name: str, dictation_id: int, recording: str) -> str:
    """A name for a dictation's files that no other has had or will have."""
    stem = _UNSAFE_IN_STEMS.sub("_", name).encode(errors="replace")[:_MAX_STEM_BYTES].decode(errors="ignore")
    stem = stem.replace("?", "_") or "_"
    while _recordings(connection, digest := _stem_digest(stem)):
        stem = f"{stem}-{dictation_id}"
    connection.execute(insert(provenance).values(digest=digest, audio_fingerprint=recording))
    return stem


def text_digest(stem: str, text: str) -> str:
    """By its words, which stay when another program saves the file again."""
    return _digest("text", name_key(stem), *re.findall(r"\w+", fold(text)))


def _stem_digest(stem: str) -> str:
    return _digest("stem", name_key(stem))


def _path_digest(path: Path) -> str:
    return _digest("path", os.path.normcase(path.resolve()))


def _digest(*parts: str) -> str:
    return hashlib.sha256("\n".join(parts).encode(errors="replace")).hexdigest()


def _recordings(connection: Connection, digest: str) -> set[str]:
    return set(connection.scalars(select(provenance.c.audio_fingerprint).filter_by(digest=digest)))


class WatchedFiles:
    """The files that were imported from the watched folder.

    A file is known by a hash of its path, as names can name patients, and a stamp of its state.
    """

    def __init__(self, database: Database) -> None:
        self._database = database

    def stamps(self) -> dict[str, str]:
        with self._database.reading() as connection:
            return dict(connection.execute(select(*watched_files.c["path_fingerprint", "stamp"])).all())

    def dictation(self, path_fingerprint: str) -> int | None:
        query = select(watched_files.c.dictation_id).filter_by(path_fingerprint=path_fingerprint)
        with self._database.reading() as connection:
            return connection.scalar(query)

    def note(self, path_fingerprint: str, stamp: str, dictation_id: int | None) -> None:
        taken = {"stamp": stamp, "dictation_id": dictation_id}
        first = self._database.upsert(watched_files).values(path_fingerprint=path_fingerprint, **taken)
        with self._database.writing() as connection:
            connection.execute(first.on_conflict_do_update(index_elements=["path_fingerprint"], set_=taken))
