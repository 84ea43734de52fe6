"""Connections and transactions: the only module that knows how SQLite and PostgreSQL differ."""

import hashlib
import importlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from sqlalchemy import URL, Connection, Engine, Table, create_engine, event, exc, make_url

from engine.paths import cache_folder
from engine.workspace.failures import Offline
from engine.workspace.migrating import migrate, migration_due
from engine.workspace.records import WorkspaceError

FILE_NAME = "earmark.sqlite"
LOCK_WAIT_SECONDS = 30
PURGE_WAIT_MILLISECONDS = 250
_OFFICE_LOCK = 0x4541524D


class Database:
    """`folder` holds the SQLite file and the models; for a server, this PC's copies of the models."""

    def __init__(self, location: str) -> None:
        url = _parse(location)
        self.on_server = url.get_backend_name() != "sqlite"
        if self.on_server:
            self.location = location
            self.label = url.set(query={}).render_as_string(hide_password=True)
            self.folder = cache_folder() / "servers" / hashlib.sha256(self.label.encode()).hexdigest()[:16]
        else:
            file = Path(url.database or "")
            self.folder = file.parent
            self.location = self.label = str(self.folder if file.name == FILE_NAME else url)
        try:
            _make_private(self.folder)
            self._engine = _server_engine(url) if self.on_server else _sqlite_engine(url)
            self._prepare()
        except OSError as error:
            raise WorkspaceError(f"Cannot open the workspace {self.label}: {error.strerror}.") from None

    def close(self) -> None:
        self._engine.dispose()

    @contextmanager
    def reading(self) -> Iterator[Connection]:
        try:
            with self._engine.connect() as connection:
                yield connection
        except exc.DBAPIError as error:
            # Further lines can quote the data.
            cause = str(error.orig).partition("\n")[0]
            kind = Offline if self.on_server and not getattr(error.orig, "sqlstate", "") else WorkspaceError
            raise kind(f"Cannot use the workspace {self.label}: {cause}.") from None

    @contextmanager
    def writing(self, *, alone: bool = False) -> Iterator[Connection]:
        """A transaction. Those that are `alone` take turns, as all do on SQLite."""
        with self.reading() as connection, connection.begin():
            if not self.on_server:
                connection.exec_driver_sql("BEGIN IMMEDIATE")
            elif alone:
                connection.exec_driver_sql(f"SELECT pg_advisory_xact_lock({_OFFICE_LOCK})")
            yield connection

    def upsert(self, table: Table) -> Any:
        """An insert that has `on_conflict_do_update` and `on_conflict_do_nothing`."""
        return importlib.import_module(f"sqlalchemy.dialects.{self._engine.name}").insert(table)

    def purge_log(self) -> None:
        """Empty SQLite's write-ahead log, which still holds copies of deleted text."""
        if not self.on_server:
            with self.reading() as connection:
                # Saves wait meanwhile. If a long read is in the way, closing the workspace empties it.
                connection.exec_driver_sql(f"PRAGMA busy_timeout = {PURGE_WAIT_MILLISECONDS}")
                connection.exec_driver_sql("PRAGMA wal_checkpoint(TRUNCATE)").close()
                connection.exec_driver_sql(f"PRAGMA busy_timeout = {LOCK_WAIT_SECONDS * 1000}")

    def _prepare(self) -> None:
        with self.reading() as connection:
            if not migration_due(connection):
                return
        if not self.on_server:
            from filelock import FileLock

            # SQLite fails at once, without waiting, when two processes change the journal mode.
            with FileLock(self.folder / "earmark.lock", mode=0o600), self.reading() as connection:
                connection.exec_driver_sql("PRAGMA journal_mode = WAL").close()
        with self.writing(alone=True) as connection:
            if migration_due(connection):
                migrate(connection)


def _parse(location: str) -> URL:
    file = Path(location).expanduser() / FILE_NAME
    if "://" in location:
        try:
            url = make_url(location)
        except (exc.ArgumentError, ValueError):
            raise WorkspaceError("The workspace's URL should read postgresql://USER@HOST/DATABASE.") from None
        if url.get_backend_name() in ("postgresql", "postgres"):
            return url.set(drivername="postgresql+psycopg")
        if url.get_backend_name() != "sqlite" or url.database in (None, "", ":memory:"):
            raise WorkspaceError("A workspace is a folder, a sqlite:///FILE URL or a postgresql:// URL.")
        file = Path(url.database or "")
    return URL.create("sqlite", database=str(file.absolute()))


def _make_private(folder: Path) -> None:
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    # A folder that holds other things is not ours to lock; our files in it are private all the same.
    if not any(folder.iterdir()):
        folder.chmod(0o700)


def _sqlite_engine(url: URL) -> Engine:
    # SQLite gives its log files this file's permissions. Closing the file while it is in use would
    # drop this process's locks on it, so it is touched only when new.
    if not (file := Path(url.database or "")).exists():
        file.touch(mode=0o600)
    options = {"timeout": LOCK_WAIT_SECONDS, "isolation_level": None}
    engine = create_engine(url, connect_args=options, hide_parameters=True, max_overflow=-1)

    @event.listens_for(engine, "connect")
    def configure(connection: Any, _: object) -> None:
        for pragma in (
            "foreign_keys = ON",
            "secure_delete = ON",
            "synchronous = FULL",
            "temp_store = MEMORY",
        ):
            connection.execute(f"PRAGMA {pragma}")

    return engine


def _server_engine(url: URL) -> Engine:
    options = {"connect_timeout": "10", "client_encoding": "utf8"}
    host = str(url.query.get("hostaddr") or url.query.get("host") or url.host or "")
    if host not in ("", "localhost", "127.0.0.1", "::1") and not host.startswith("/"):
        options["sslmode"] = "verify-full"  # Patient data is about to leave this machine.
    try:
        return create_engine(url, connect_args=options, hide_parameters=True, pool_pre_ping=True)
    except ImportError:
        raise WorkspaceError("PostgreSQL needs its driver. Install earmark[postgres].") from None
