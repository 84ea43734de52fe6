"""Moving a workspace, backing it up and restoring it. Each returns what to tell the user.

A backup is an SQLite workspace in one file, followed by a mark and its SHA-256.
"""

import hashlib
import os
import shutil
import sqlite3
import tempfile
from contextlib import closing, suppress
from datetime import datetime
from pathlib import Path
from urllib.parse import quote

from sqlalchemy import Connection, select

from engine.errors import EarmarkError
from engine.progress import SILENT, Progress
from engine.workspace.cache import purge_partials
from engine.workspace.claims import LIVE
from engine.workspace.copying import copy_workspace, require_empty
from engine.workspace.database import FILE_NAME, Database
from engine.workspace.failures import moved
from engine.workspace.log import Action
from engine.workspace.records import WorkspaceError
from engine.workspace.schema import claims, log
from engine.workspace.store import Workspace

SUFFIX = ".backup"

_MARK = b"Earmark backup 1"
_TRAILER_BYTES = len(_MARK) + hashlib.sha256().digest_size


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
            require_empty(target.database)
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


def back_up(location: str | None, file: Path, overwrite: bool = False, *, progress: Progress = SILENT) -> str:
    """Others can go on working. In a folder, the file is named after the time."""
    if file.is_dir():
        file /= f"earmark-{datetime.now():%Y-%m-%d-%H%M%S}{SUFFIX}"
    if file.exists() and not _stored_digest(file):
        raise EarmarkError(f"{file} exists and is not a backup, so it was left alone. Name another file.")
    if file.exists() and not overwrite:
        raise EarmarkError(f"{file} exists. Name another file, or replace it with --overwrite.")
    with Workspace(location, create=False, to_copy=True) as source:
        source.database.require_supervisor("back up the workspace")
        destination = source.database.moved_to()
        if file.exists() and destination:  # It may be a backup of the new one by now.
            raise moved(source.label, destination)
        if file.exists() and _of_another_workspace(file, source):
            raise EarmarkError(
                f"{file} is a backup of another workspace than {source.label}, so it was left alone. "
                "Check --workspace, or name another file."
            )
        with suppress(WorkspaceError):
            source.edits.send_unsent()
        purge_partials(file.parent)
        try:
            with tempfile.TemporaryDirectory(".partial", "earmark-", file.parent) as folder:
                _record_export(source, "whole workspace, backed up")
                with closing(Database(folder, label=f"backup {file}", to_copy=True)) as copy:
                    counts = copy_workspace(source.database, copy, progress)
                    with copy.reading() as connection:  # Closing does this too, but hides a failure.
                        connection.exec_driver_sql("PRAGMA journal_mode = DELETE").close()
                _seal(Path(folder, FILE_NAME))
                Path(folder, FILE_NAME).replace(file)
        except OSError as error:
            raise EarmarkError(f"Cannot write {file}: {error.strerror}.") from None
    stale = f" That is the old copy: the workspace was moved to {destination}." if destination else ""
    return f"Backed up {_contents(counts)} to {file}.{stale}"


def restore(location: str | None, file: Path, *, progress: Progress = SILENT) -> str:
    if not (digest := _stored_digest(file)):
        raise EarmarkError(f"{file} is not a backup made by Earmark, or it was cut short.")
    with Workspace(location) as target:
        require_empty(target.database)
        # Opening an older backup migrates it, so a copy is opened.
        with (
            target.database.using_files(),
            tempfile.TemporaryDirectory(".partial", "earmark-", target.folder) as folder,
        ):
            progress.update("Checking the backup")
            with shutil.copyfile(file, Path(folder, FILE_NAME)).open("r+b") as stream:
                stream.truncate(file.stat().st_size - _TRAILER_BYTES)
                if hashlib.file_digest(stream, "sha256").digest() != digest:
                    raise EarmarkError(f"{file} is damaged. Restore another backup.")
            with closing(Database(folder, label=f"backup {file}", to_copy=True)) as copy:
                counts = copy_workspace(copy, target.database, progress)
        target.log.add(Action.IMPORTED, detail="whole workspace, restored")
    return f"Restored {_contents(counts)} to {target.label}."


def _require_no_editor(connection: Connection) -> None:
    """What is being typed would have nowhere to be saved."""
    if held := connection.execute(select(claims).where(LIVE).order_by(claims.c.dictation_id)).all():
        who = ", ".join(f"{claim.author} has job {claim.dictation_id} open" for claim in held)
        raise EarmarkError(
            f"Nothing was moved, because {who}. Close Earmark there and try again. "
            "A window that was killed counts for another minute."
        )


def _of_another_workspace(file: Path, source: Workspace) -> bool:
    """The log's first entry tells workspaces apart: it is never removed, and every copy takes it along."""
    # Not `as_uri`, which makes a share's server the URI's host, and SQLite refuses that.
    uri = f"file:{quote(os.fsencode(file.absolute()), safe='')}?immutable=1"
    try:
        with closing(sqlite3.connect(uri, uri=True)) as backup:
            first = backup.execute("SELECT at FROM log ORDER BY id LIMIT 1").fetchone()
    except sqlite3.DatabaseError as error:
        raise EarmarkError(f"Cannot tell what {file} is a backup of ({error}). Name another file.") from None
    with source.database.reading() as connection:
        ours = connection.scalar(select(log.c.at).order_by(log.c.id).limit(1))
    return first is not None and datetime.fromisoformat(first[0]) != ours


def _record_export(source: Workspace, detail: str) -> None:
    with suppress(WorkspaceError):  # A workspace whose disk is full is the one most in need of a copy.
        source.log.add(Action.EXPORTED, detail=detail)


def _seal(file: Path) -> None:
    with file.open("r+b") as stream:
        stream.write(_MARK + hashlib.file_digest(stream, "sha256").digest())
        stream.flush()
        os.fsync(stream.fileno())


def _stored_digest(file: Path) -> bytes:
    with file.open("rb") as stream:
        stream.seek(max(0, file.stat().st_size - _TRAILER_BYTES))
        trailer = stream.read()
    return trailer[len(_MARK) :] if trailer.startswith(_MARK) else b""


def _contents(counts: dict[str, int]) -> str:
    kinds = {kind: counts[f"{kind}s"] for kind in ("dictation", "report", "model")}
    dictations, reports, models = (f"{count:,} {kind}{'s' * (count != 1)}" for kind, count in kinds.items())
    return f"{dictations}, {reports} and {models}"
