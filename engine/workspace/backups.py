"""Moving a workspace, backing it up and restoring it. Each returns what to tell the user.

A backup is an SQLite workspace in one file, followed by a mark and its SHA-256.
"""

import hashlib
import os
import shutil
import tempfile
from contextlib import closing, suppress
from datetime import datetime
from pathlib import Path

from engine.errors import EarmarkError
from engine.progress import SILENT, Progress
from engine.workspace.cache import purge_partials
from engine.workspace.copying import copy_workspace, require_empty
from engine.workspace.database import FILE_NAME, Database
from engine.workspace.log import Action
from engine.workspace.records import WorkspaceError
from engine.workspace.store import Workspace

SUFFIX = ".backup"

_MARK = b"Earmark backup 1"
_TRAILER_BYTES = len(_MARK) + hashlib.sha256().digest_size


def move(location: str | None, destination: str, *, progress: Progress = SILENT) -> str:
    with Workspace(location) as source, Workspace(destination) as target:
        source.database.require_supervisor("move the workspace")
        if not (source.doctors.names() or source.models.all() or source.words.spellings()):
            raise EarmarkError(f"{source.label} holds nothing to move. Name the workspace with --workspace.")
        require_empty(target.database)
        source.edits.send_unsent()
        _record_export(source, "whole workspace, moved")
        counts = copy_workspace(source.database, target.database, progress)
        if (unsent := source.folder / "unsent").is_dir():
            shutil.copytree(unsent, target.folder / "unsent", dirs_exist_ok=True)
    return (
        f"Copied {_contents(counts)} to {target.label}, and checked every row. {source.label} is unchanged, "
        "and later work there will not follow: delete it once everyone has switched."
    )


def back_up(location: str | None, file: Path, overwrite: bool = False, *, progress: Progress = SILENT) -> str:
    """Others can go on working. In a folder, the file is named after the time."""
    if file.is_dir():
        file /= f"earmark-{datetime.now():%Y-%m-%d-%H%M%S}{SUFFIX}"
    if file.exists() and not _stored_digest(file):
        raise EarmarkError(f"{file} exists and is not a backup, so it was left alone. Name another file.")
    if file.exists() and not overwrite:
        raise EarmarkError(f"{file} exists. Name another file, or replace it with --overwrite.")
    with Workspace(location) as source:
        source.database.require_supervisor("back up the workspace")
        with suppress(WorkspaceError):
            source.edits.send_unsent()
        purge_partials(file.parent)
        try:
            with tempfile.TemporaryDirectory(".partial", "earmark-", file.parent) as folder:
                _record_export(source, "whole workspace, backed up")
                with closing(Database(folder, label=f"backup {file}")) as copy:
                    counts = copy_workspace(source.database, copy, progress)
                    with copy.reading() as connection:  # Closing does this too, but hides a failure.
                        connection.exec_driver_sql("PRAGMA journal_mode = DELETE").close()
                _seal(Path(folder, FILE_NAME))
                Path(folder, FILE_NAME).replace(file)
        except OSError as error:
            raise EarmarkError(f"Cannot write {file}: {error.strerror}.") from None
    return f"Backed up {_contents(counts)} to {file}."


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
            with closing(Database(folder, label=f"backup {file}")) as copy:
                counts = copy_workspace(copy, target.database, progress)
        target.log.add(Action.IMPORTED, detail="whole workspace, restored")
    return f"Restored {_contents(counts)} to {target.label}."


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
