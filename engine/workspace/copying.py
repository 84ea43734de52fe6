"""The one checked copy of a workspace: it is read as a series of pieces, and another is filled from them."""

import hashlib
import json
from collections import Counter
from collections.abc import Generator, Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager
from datetime import date
from pathlib import Path
from typing import Any, BinaryIO

from sqlalchemy import (
    Connection,
    DateTime,
    MetaData,
    Row,
    Select,
    Table,
    delete,
    exists,
    func,
    insert,
    select,
    text,
    type_coerce,
    update,
)

from engine.progress import SILENT, Progress
from engine.workspace import schema
from engine.workspace.blobs import PART_BYTES
from engine.workspace.database import MOVED_KEY, TRUSTED_DAY_KEY, Database
from engine.workspace.emissions import expired
from engine.workspace.migrating import migrate, start_again_at
from engine.workspace.postgres import guards
from engine.workspace.records import WorkspaceError
from engine.workspace.schema import (
    Moment,
    blob_parts,
    blobs,
    emissions,
    log,
    metadata,
    models,
    settings,
    staff,
)

# Encrypted backups store these, so a change needs a new mark in `backups.py`.
#   "start", the schema's revision, each table's number of rows
#   "table", its name, its columns; then "rows", some of them; then "end", their checksum, the last id given
#   "model", its id; then "part", some of its file
#   "done"
Piece = Sequence[Any]

_SEQUENCE = "CAST(pg_get_serial_sequence(quote_ident(:table), :column) AS regclass)"


def copy_workspace(source: Database, target: Database, progress: Progress = SILENT) -> Counter[str]:
    """Returns each table's number of rows."""
    with filling(target, progress) as filler, closing(pieces_of(source)) as pieces:
        for piece in pieces:
            filler.add(piece)
    return filler.counts


def pieces_of(source: Database) -> Generator[Piece, None, None]:
    """The workspace as it was at one moment, with the models' files."""
    with source.snapshot() as reader, ExitStack() as stack:
        # Opened now, since a model that is replaced meanwhile loses its file.
        in_files = reader.execute(select(models).filter_by(blob_id=None)).all()
        files = {row.id: stack.enter_context(_model_file(source, row)) for row in in_files}
        today = date.today()
        wanted = {table: _rows(table, today) for table in metadata.sorted_tables}
        yield "start", schema.REVISION, {table.name: _count(reader, query) for table, query in wanted.items()}
        for table, query in wanted.items():
            yield "table", table.name, table.c.keys()
            checksum = 0  # A sum, because two databases need not sort text alike.
            for rows in _batches(reader, table, query):
                checksum += sum(map(_checksum, rows))
                yield "rows", [tuple(row) for row in rows]
            yield "end", hex(checksum), _last_id(reader, table)
        for model_id, file in files.items():
            yield "model", model_id
            while part := file.read(PART_BYTES):
                yield "part", part
        yield ("done",)


@contextmanager
def filling(target: Database, progress: Progress = SILENT) -> Iterator["Filler"]:
    """One transaction, which keeps nothing unless the last piece was added."""
    with target.writing(alone=True) as writer:
        refuse_rows(writer, target)
        target.allow_pauses(writer)
        people = writer.execute(delete(staff).returning(staff)).all()
        entries = sorted(writer.execute(delete(log).returning(log)).all())
        yield (filler := Filler(target, writer, progress))
        if not filler.done:
            raise WorkspaceError("The copy is incomplete, so nothing was kept.")
        for person in people:
            writer.execute(delete(staff).filter_by(name=person.name))
            writer.execute(insert(staff), person._asdict())
        for entry in entries:
            writer.execute(insert(log), {key: cell for key, cell in entry._asdict().items() if key != "id"})


class Filler:
    """Writes pieces into an empty workspace, and reads each table back. An older schema is then migrated."""

    def __init__(self, target: Database, writer: Connection, progress: Progress) -> None:
        self._target, self._writer, self._progress = target, writer, progress
        self._tables = MetaData()  # As they are in the database, which is not always as in `schema`.
        self._rows_done, self.done = 0, False
        self.counts: Counter[str] = Counter()

    def add(self, piece: Piece) -> None:
        getattr(self, f"_take_{piece[0]}")(*piece[1:])

    def _take_start(self, revision: int, counts: dict[str, int]) -> None:
        if revision > schema.REVISION:
            raise WorkspaceError("This backup was made by a newer Earmark. Upgrade Earmark to restore it.")
        self.counts.update(counts)
        self._older = revision < schema.REVISION
        if self._older:
            start_again_at(self._writer, revision)

    def _take_table(self, name: str, columns: list[str]) -> None:
        self._table, self._columns = self._stored(name), columns

    def _take_rows(self, rows: list[Sequence[Any]]) -> None:
        self._writer.execute(insert(self._table), [dict(zip(self._columns, r, strict=True)) for r in rows])
        self._advance(len(rows))

    def _take_end(self, checksum: str, last_id: int) -> None:
        table, balance, count = self._table, int(checksum, 16), 0
        for rows in _batches(self._writer, table, select(*table.c[tuple(self._columns)])):
            balance -= sum(map(_checksum, rows))
            count += len(rows)
            self._advance(len(rows))
        if balance or count != self.counts[table.name]:
            raise _mismatch(table)
        if last_id:
            _continue_numbering(self._writer, table, last_id)

    def _take_model(self, model_id: int) -> None:
        held = self._stored(blobs.name)
        self._blob_id = self._writer.scalar(insert(held).values(loose_since=None).returning(held.c.id))
        named = update(self._stored(models.name)).filter_by(id=model_id)
        self._writer.execute(named.values(blob_id=self._blob_id))

    def _take_part(self, part: bytes) -> None:
        parts = self._stored(blob_parts.name)
        new = insert(parts).values(blob_id=self._blob_id, data=part).returning(parts.c.data)
        if self._writer.scalar(new) != part:
            raise _mismatch(models)

    def _take_done(self) -> None:
        if self._older:
            migrate(self._writer)
            if self._target.standing.guarded:
                guards.guard(self._writer)
        self.done = True

    def _stored(self, name: str) -> Table:
        return Table(name, self._tables, autoload_with=self._writer)

    def _advance(self, rows: int) -> None:
        self._rows_done += rows
        self._progress.update("Copying and checking", self._rows_done, 2 * self.counts.total())


def refuse_rows(connection: Connection, target: Database) -> None:
    """People may be added to a server before it is filled. `filling` keeps them and their log."""
    found = {table: select(1).select_from(table) for table in metadata.sorted_tables if table is not staff}
    found[log] = found[log].where(~log.c.detail.startswith("people: "))
    if any(connection.scalar(query.limit(1)) for query in found.values()):
        raise WorkspaceError(f"{target.label} is not empty, so it was left alone. Name a new workspace.")


def _rows(table: Table, today: date) -> Select[Any]:
    """Without unfinished uploads, nor what is deleted or expired and not yet swept. Times stay in UTC."""
    stored = select(*(type_coerce(c, DateTime) if isinstance(c.type, Moment) else c for c in table.c))
    kept = blobs.c.loose_since.is_(None) & blobs.c.id.not_in(
        select(emissions.c.blob_id).where(expired(today))
    )
    narrowed = {
        # With a join, SQLite would sort every recording in memory.
        blob_parts: stored.where(exists().where(blobs.c.id == blob_parts.c.blob_id + 0, kept)),
        blobs: stored.where(kept),
        emissions: stored.where(~expired(today)),
        settings: stored.where(settings.c.key.not_in([MOVED_KEY, TRUSTED_DAY_KEY])),
    }
    return narrowed.get(table, stored)


def _count(connection: Connection, query: Select[Any]) -> int:
    return connection.execute(select(func.count()).select_from(query.subquery())).scalar_one()


def _batches(connection: Connection, table: Table, query: Select[Any]) -> Iterator[Sequence[Row[Any]]]:
    query = query.order_by(*table.primary_key)
    size = 8 if table.name == blob_parts.name else 200
    with connection.execute(query.execution_options(yield_per=size)) as result:
        yield from result.partitions()


def _checksum(row: Row[Any]) -> int:
    cells = [hashlib.sha256(cell).hexdigest() if isinstance(cell, bytes) else cell for cell in row]
    return int.from_bytes(hashlib.sha256(json.dumps(cells, default=str, sort_keys=True).encode()).digest())


def _last_id(reader: Connection, table: Table) -> int:
    """The last ever given, so that the log's deleted jobs keep their numbers to themselves."""
    if (column := table.autoincrement_column) is None:
        return 0
    names = {"table": table.name, "column": column.name}
    if reader.dialect.name == "sqlite":
        given = reader.scalar(text("SELECT seq FROM sqlite_sequence WHERE name = :table"), names)
    else:
        given = reader.scalar(text(f"SELECT pg_sequence_last_value({_SEQUENCE})"), names)
    return max(given or 0, reader.scalar(select(func.max(column))) or 0)


def _continue_numbering(writer: Connection, table: Table, last: int) -> None:
    names = {"table": table.name, "column": table.primary_key.columns[0].name, "last": last}
    if writer.dialect.name == "sqlite":
        writer.execute(text("DELETE FROM sqlite_sequence WHERE name = :table"), names)
        writer.execute(text("INSERT INTO sqlite_sequence VALUES (:table, :last)"), names)
    else:
        writer.execute(text(f"SELECT setval({_SEQUENCE}, :last)"), names)


def _model_file(source: Database, row: Row[Any]) -> BinaryIO:
    try:
        return (source.folder / "models" / Path(row.file_name).name).open("rb")
    except FileNotFoundError:
        raise WorkspaceError(
            f"The file of the model {row.name} is missing. Train it again or remove it, then try again."
        ) from None


def _mismatch(table: Table) -> WorkspaceError:
    return WorkspaceError(
        f"The copy of the table {table.name} differs from the original, so nothing was kept."
    )
