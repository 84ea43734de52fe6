"""Copies one workspace into an empty one, whole or not at all."""

import hashlib
import json
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from datetime import date
from pathlib import Path
from typing import Any, BinaryIO

from sqlalchemy import Connection, Row, Select, Table, func, insert, select, text, update

from engine.progress import SILENT, Progress
from engine.workspace.blobs import PART_BYTES
from engine.workspace.database import MOVED_KEY, Database
from engine.workspace.emissions import expired
from engine.workspace.failures import Refused
from engine.workspace.records import WorkspaceError
from engine.workspace.schema import blob_parts, blobs, emissions, metadata, models, settings


def require_empty(target: Database) -> None:
    if not target.standing.owner:
        raise Refused(f"Only the login that owns {target.label} can fill it.")
    with target.reading() as connection:
        _require_empty(connection, target)


def copy_workspace(source: Database, target: Database, progress: Progress = SILENT) -> dict[str, int]:
    """As it was at one moment, with the models' files inside. Returns each table's number of rows."""
    with source.snapshot() as reader, target.writing(alone=True) as writer, ExitStack() as stack:
        _require_empty(writer, target)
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


def _require_empty(connection: Connection, target: Database) -> None:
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
