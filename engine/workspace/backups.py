"""Moving, backing up and restoring a workspace. Each returns what to tell the user.

A plain backup is an SQLite workspace in one file. An encrypted one is a locked key and the workspace's
pieces. Each is followed by its mark and its SHA-256.
"""

import hashlib
import os
import shutil
import sqlite3
import tempfile
import uuid
from collections import Counter
from collections.abc import Iterator
from contextlib import closing, suppress
from datetime import datetime
from pathlib import Path
from typing import BinaryIO
from urllib.parse import quote

from sqlalchemy import Connection, select

from engine.errors import EarmarkError
from engine.files import private_file
from engine.progress import SILENT, Progress
from engine.workspace import encryption
from engine.workspace.cache import purge_partials
from engine.workspace.claims import LIVE
from engine.workspace.copying import Piece, copy_workspace, filling, pieces_of, refuse_rows
from engine.workspace.database import FILE_NAME, Database
from engine.workspace.encryption import BackupKey, Undecipherable, WrongPassphrase
from engine.workspace.failures import Refused, moved
from engine.workspace.log import Action
from engine.workspace.records import WorkspaceError
from engine.workspace.routes import pause_routes
from engine.workspace.schema import claims, log
from engine.workspace.store import Workspace

SUFFIX = ".backup"

_PLAIN, _ENCRYPTED = b"Earmark backup 1", b"Earmark backup 2"
_PAUSED = " Its routes are paused, so that a copy sends nothing. Resume them if it replaces the old one."
_TRAILER_BYTES = len(_PLAIN) + hashlib.sha256().digest_size


def move(location: str | None, destination: str, *, progress: Progress = SILENT) -> str:
    """The source becomes read-only, in windows that are already open too."""
    with Workspace(location, create=False, to_copy=True) as source:
        source.database.require_supervisor("move the workspace")
        source.database.require_unmoved()
        if not (source.doctors.names() or source.models.all() or source.words.spellings()):
            raise EarmarkError(f"{source.label} holds nothing to move. Name the workspace with --workspace.")
        source.edits.send_unsent()
        with source.database.reading() as connection:
            _require_no_editor(connection)
        with Workspace(destination) as target:
            _require_empty(target.database)
            _record_export(source, "whole workspace, moved")
            counts, fate = None, f"{source.label} is now read-only: delete it once everyone has switched."
            try:
                with source.database.moving_to(target.label) as connection:
                    _require_no_editor(connection)
                    counts = copy_workspace(source.database, target.database, progress)
            except WorkspaceError as error:
                if counts is None:
                    raise
                fate = f"The old one could not be made read-only, so let nobody work in it. {error}"
            if (unsent := source.folder / "unsent").is_dir():
                shutil.copytree(unsent, target.folder / "unsent", dirs_exist_ok=True)
    return f"Copied {_contents(counts)} to {target.label}, and checked every row. {fate}"


def back_up(
    location: str | None,
    file: Path,
    overwrite: bool = False,
    passphrase: str | None = None,
    *,
    progress: Progress = SILENT,
) -> str:
    """Others can go on working. In a folder, the file is named after the time."""
    if passphrase is not None:
        encryption.check_passphrase(passphrase)
    if file.is_dir():
        file /= f"earmark-{datetime.now():%Y-%m-%d-%H%M%S}{SUFFIX}"
    if file.exists() and not _trailer(file)[0]:
        raise EarmarkError(f"{file} exists and is not a backup, so it was left alone. Name another file.")
    if file.exists() and not overwrite:
        raise EarmarkError(f"{file} exists. Name another file, or replace it with --overwrite.")
    if not file.parent.is_dir():
        raise EarmarkError(f"There is no folder {file.parent}. Create it, or connect its drive.")
    with Workspace(location, create=False, to_copy=True) as source:
        source.database.require_supervisor("back up the workspace")
        destination = source.database.moved_to()
        if file.exists() and destination:  # It may be a backup of the new one by now.
            raise moved(source.label, destination)
        if file.exists() and _origin_of_backup(file, passphrase) not in ("", _origin(source)):
            raise EarmarkError(
                f"{file} is a backup of another workspace than {source.label}, so it was left alone. "
                "Check --workspace, or name another file."
            )
        with suppress(WorkspaceError):
            source.edits.send_unsent()
        purge_partials(file.parent)
        _record_export(source, "whole workspace, backed up" + ", encrypted" * bool(passphrase))
        try:
            if passphrase:
                counts = _write_encrypted(source, file, passphrase, progress)
            else:
                counts = _write_plain(source, file, progress)
        except OSError as error:
            raise EarmarkError(f"Cannot write {file}: {error.strerror}.") from None
        except Undecipherable:
            raise EarmarkError(f"{file} did not read back as it was written. Check its drive.") from None
    stale = f" That is the old copy: the workspace was moved to {destination}." if destination else ""
    return f"Backed up {_contents(counts)} to {file}{', encrypted' * bool(passphrase)}.{stale}"


def is_encrypted(file: Path) -> bool:
    return _trailer(file)[0] == _ENCRYPTED


def restore(
    location: str | None, file: Path, passphrase: str | None = None, *, progress: Progress = SILENT
) -> str:
    """The backup is checked, and unlocked, before a workspace is made for it."""
    mark, digest = _trailer(file)
    if not mark:
        raise EarmarkError(f"{file} is not a backup made by Earmark, or it was cut short.")
    damaged = EarmarkError(f"{file} is damaged. Restore another backup.")
    end = file.stat().st_size - _TRAILER_BYTES
    with file.open("rb") as stream:
        progress.update("Checking the backup")
        if _digest(stream, end) != digest:
            raise damaged
        key = _unlock(file, stream, passphrase) if mark == _ENCRYPTED else None
        with Workspace(location) as target:
            _require_empty(target.database)
            if key:
                try:
                    with filling(target.database, progress) as filler:
                        encryption.decrypt(stream, end, key, filler.add)
                except Undecipherable:
                    raise damaged from None
                counts = filler.counts
            else:
                counts = _read_plain(file, end, target, progress)
            with target.database.writing() as connection:
                paused = _PAUSED if pause_routes(connection) else ""
            target.log.add(Action.IMPORTED, detail="whole workspace, restored")
    return f"Restored {_contents(counts)} to {target.label}.{paused}"


def _write_plain(source: Workspace, file: Path, progress: Progress) -> Counter[str]:
    with tempfile.TemporaryDirectory(".partial", "earmark-", file.parent) as folder:
        with closing(Database(folder, label=f"backup {file}", to_copy=True)) as copy:
            counts = copy_workspace(source.database, copy, progress)
            with copy.reading() as connection:  # Closing does this too, but hides a failure.
                connection.exec_driver_sql("PRAGMA journal_mode = DELETE").close()
        _seal(Path(folder, FILE_NAME))
        Path(folder, FILE_NAME).replace(file)
    return counts


def _read_plain(file: Path, end: int, target: Workspace, progress: Progress) -> Counter[str]:
    """Opening an older backup migrates it, so a copy is opened."""
    with (
        target.database.using_files(),
        tempfile.TemporaryDirectory(".partial", "earmark-", target.folder) as folder,
    ):
        os.truncate(shutil.copyfile(file, Path(folder, FILE_NAME)), end)
        with closing(Database(folder, label=f"backup {file}", to_copy=True)) as copy:
            return copy_workspace(copy, target.database, progress)


def _write_encrypted(source: Workspace, file: Path, passphrase: str, progress: Progress) -> Counter[str]:
    counts: Counter[str] = Counter()

    def counted(pieces: Iterator[Piece]) -> Iterator[Piece]:
        done = 0
        for piece in pieces:
            if piece[0] == "start":
                counts.update(piece[2])
            done += len(piece[1]) if piece[0] == "rows" else 0
            progress.update("Encrypting", done, counts.total())
            yield piece
        progress.update("Checking the backup")

    key, unfinished = BackupKey.new(_origin(source)), file.with_name(f"earmark-{uuid.uuid4().hex}.partial")
    with private_file(file, unfinished=unfinished), unfinished.open("r+b") as stream:
        stream.write(key.locked(passphrase))
        with closing(pieces_of(source.database)) as pieces:
            encryption.encrypt(counted(pieces), stream, key)
        stream.flush()
        _seal(unfinished, _ENCRYPTED)
    return counts


def _unlock(file: Path, stream: BinaryIO, passphrase: str | None) -> BackupKey:
    if not passphrase:
        raise WrongPassphrase(f"{file} is encrypted. Give its passphrase.")
    stream.seek(0)
    if not (key := BackupKey.unlock(stream, passphrase)):
        raise WrongPassphrase(f"That is not the passphrase of {file}.")
    return key


def _require_no_editor(connection: Connection) -> None:
    """What is being typed would have nowhere to be saved."""
    if held := connection.execute(select(claims).where(LIVE).order_by(claims.c.dictation_id)).all():
        who = ", ".join(f"{claim.author} has job {claim.dictation_id} open" for claim in held)
        raise EarmarkError(
            f"Nothing was moved, because {who}. Close Earmark there and try again. "
            "A window that was killed counts for another minute."
        )


def _origin(workspace: Workspace) -> str:
    """The log's first entry tells workspaces apart: it is never removed, and every copy takes it along."""
    with workspace.database.reading() as connection:
        return str(connection.scalar(select(log.c.at).order_by(log.c.id).limit(1)) or "")


def _origin_of_backup(file: Path, passphrase: str | None) -> str:
    """An encrypted one says it only to its passphrase, so no slip replaces it by a plain or a lost one."""
    if is_encrypted(file):
        try:
            with file.open("rb") as stream:
                return _unlock(file, stream, passphrase).origin
        except WrongPassphrase as error:
            raise WrongPassphrase(f"{error} It was left alone, and another file can be named.") from None
    # Not `as_uri`, which makes a share's server the URI's host, and SQLite refuses that.
    uri = f"file:{quote(os.fsencode(file.absolute()), safe='')}?immutable=1"
    try:
        with closing(sqlite3.connect(uri, uri=True)) as backup:
            first = backup.execute("SELECT at FROM log ORDER BY id LIMIT 1").fetchone()
    except sqlite3.DatabaseError as error:
        raise EarmarkError(f"Cannot tell what {file} is a backup of ({error}). Name another file.") from None
    return str(datetime.fromisoformat(first[0])) if first else ""


def _record_export(source: Workspace, detail: str) -> None:
    with suppress(WorkspaceError):  # A workspace whose disk is full is the one most in need of a copy.
        source.log.add(Action.EXPORTED, detail=detail)


def _seal(file: Path, mark: bytes = _PLAIN) -> None:
    with file.open("r+b") as stream:
        stream.write(mark + hashlib.file_digest(stream, "sha256").digest())
        stream.flush()
        os.fsync(stream.fileno())


def _trailer(file: Path) -> tuple[bytes, bytes]:
    """The mark and the digest, which are empty unless it ends as a backup does."""
    with file.open("rb") as stream:
        stream.seek(max(0, file.stat().st_size - _TRAILER_BYTES))
        mark = stream.read(len(_PLAIN))
        return (mark, stream.read()) if mark in (_PLAIN, _ENCRYPTED) else (b"", b"")


def _digest(stream: BinaryIO, end: int) -> bytes:
    digest = hashlib.sha256()
    while part := stream.read(min(1 << 20, max(0, end - stream.tell()))):
        digest.update(part)
    return digest.digest()


def _contents(counts: dict[str, int]) -> str:
    kinds = {kind: counts[f"{kind}s"] for kind in ("dictation", "report", "model")}
    dictations, reports, models = (f"{count:,} {kind}{'s' * (count != 1)}" for kind, count in kinds.items())
    return f"{dictations}, {reports} and {models}"


def _require_empty(target: Database) -> None:
    if not target.standing.owner:
        raise Refused(f"Only the login that owns {target.label} can fill it.")
    with target.reading() as connection:
        refuse_rows(connection, target)
