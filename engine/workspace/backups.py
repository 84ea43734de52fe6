"""Moving, backing up and restoring a workspace, by one checked copy. Each returns what to tell the user.

A backup is an SQLite workspace in one file, followed by a mark and its SHA-256.
"""

import hashlib
import json
import os
import shutil
import sqlite3
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, closing, suppress
from datetime import date, datetime
from pathlib import Path
from typing import Any, BinaryIO
from urllib.parse import quote

from sqlalchemy import Connection, Row, Select, Table, func, insert, select, text, update

from engine.errors import EarmarkError
from engine.progress import SILENT, Progress
from engine.workspace.blobs import PART_BYTES
from engine.workspace.cache import purge_partials
from engine.workspace.claims import LIVE
from engine.workspace.database import FILE_NAME, MOVED_KEY, Database
from engine.workspace.emissions import expired
from engine.workspace.failures import Refused, moved
from engine.workspace.log import Action
from engine.workspace.records import WorkspaceError
from engine.workspace.schema import blob_parts, blobs, claims, emissions, log, metadata, models, settings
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
        _require_empty(target.database)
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


def _require_empty(target: Database) -> None:
    if not target.standing.owner:
        raise Refused(f"Only the login that owns {target.label} can fill it.")
    with target.reading() as connection:
        _refuse_rows(connection, target)


def copy_workspace(source: Database, target: Database, progress: Progress = SILENT) -> dict[str, int]:
    """As it was at one moment, with the models' files inside. Returns each table's number of rows."""
    with source.snapshot() as reader, target.writing(alone=True) as writer, ExitStack() as stack:
        _refuse_rows(writer, target)
        target.allow_pauses(writer)
        # Opened now, since a model that is replaced meanwhile loses its file.
        in_files = reader.execute(select(models).filter_by(blob_id=None)).all()
        files = {row.id: stack.enter_context(_model_file(source, row)) for row in in_files}
        today = date.today()
        wanted = {table: _rows(table, today) for table in metadata.sorted_tables}
        counts = {table.name: _count(reader, query) for table, query in wanted.items()}
        done, total = 0, 2 * sum(counts.values())
        for table, query in wanted.items():
            balance = 0  # A sum, because the two databases need not sort text alike.
            for connection, sign in ((reader, 1), (writer, -1)):
                for rows in _batches(connection, table, query):
                    if connection is reader:
                        writer.execute(insert(table), [row._asdict() for row in rows])
                    balance += sign * sum(map(_checksum, rows))
                    done += len(rows)
                    progress.update("Copying and checking", done, total)
            if balance or _count(writer, query) != counts[table.name]:
                raise _mismatch(table)
            _continue_numbering(reader, writer, table)
        for model_id, file in files.items():
            _take_in(writer, model_id, file)
    return counts


def _refuse_rows(connection: Connection, target: Database) -> None:
    if any(connection.scalar(select(1).select_from(table).limit(1)) for table in metadata.sorted_tables):
        raise WorkspaceError(f"{target.label} is not empty, so it was left alone. Name a new workspace.")


def _rows(table: Table, today: date) -> Select[Any]:
    """Without unfinished uploads, nor what is deleted or expired and has yet to be swept."""
    kept = blobs.c.loose_since.is_(None) & blobs.c.id.not_in(
        select(emissions.c.blob_id).where(expired(today))
    )
    narrowed = {
        blob_parts: select(blob_parts).join(blobs).where(kept),
        blobs: select(blobs).where(kept),
        emissions: select(emissions).where(~expired(today)),
        settings: select(settings).where(settings.c.key != MOVED_KEY),
    }
    return narrowed.get(table, select(table))


def _count(connection: Connection, query: Select[Any]) -> int:
    return connection.execute(select(func.count()).select_from(query.subquery())).scalar_one()


def _batches(connection: Connection, table: Table, query: Select[Any]) -> Iterator[Sequence[Row[Any]]]:
    query = query.order_by(*table.primary_key)
    size = 8 if table is blob_parts else 200
    with connection.execute(query.execution_options(yield_per=size)) as result:
        yield from result.partitions()


def _checksum(row: Row[Any]) -> int:
    cells = [hashlib.sha256(cell).hexdigest() if isinstance(cell, bytes) else cell for cell in row]
    return int.from_bytes(hashlib.sha256(json.dumps(cells, default=str, sort_keys=True).encode()).digest())


def _continue_numbering(reader: Connection, writer: Connection, table: Table) -> None:
    """From the last id ever given, so that the log's deleted jobs keep their numbers to themselves."""
    if (column := table.autoincrement_column) is None:
        return
    names = {"table": table.name, "column": column.name}
    sequence = "CAST(pg_get_serial_sequence(quote_ident(:table), :column) AS regclass)"
    if reader.dialect.name == "sqlite":
        given = reader.scalar(text("SELECT seq FROM sqlite_sequence WHERE name = :table"), names)
    else:
        given = reader.scalar(text(f"SELECT pg_sequence_last_value({sequence})"), names)
    if not (last := max(given or 0, writer.scalar(select(func.max(column))) or 0)):
        return
    if writer.dialect.name == "sqlite":
        writer.execute(text("DELETE FROM sqlite_sequence WHERE name = :table"), names)
        writer.execute(text("INSERT INTO sqlite_sequence VALUES (:table, :last)"), names | {"last": last})
    else:
        writer.execute(text(f"SELECT setval({sequence}, :last)"), names | {"last": last})


def _model_file(source: Database, row: Row[Any]) -> BinaryIO:
    try:
        return (source.folder / "models" / Path(row.file_name).name).open("rb")
    except FileNotFoundError:
        raise WorkspaceError(
            f"The file of the model {row.name} is missing. Train it again or remove it, then try again."
        ) from None


def _take_in(writer: Connection, model_id: int, file: BinaryIO) -> None:
    blob_id = writer.execute(insert(blobs).values(loose_since=None).returning(blobs.c.id)).scalar_one()
    while part := file.read(PART_BYTES):
        new = insert(blob_parts).values(blob_id=blob_id, data=part).returning(blob_parts.c.data)
        if writer.scalar(new) != part:
            raise _mismatch(models)
    writer.execute(update(models).filter_by(id=model_id).values(blob_id=blob_id))


def _mismatch(table: Table) -> WorkspaceError:
    return WorkspaceError(
        f"The copy of the table {table.name} differs from the original, so nothing was kept."
    )
