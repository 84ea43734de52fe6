"""Connections and transactions: the only module that knows how SQLite and PostgreSQL differ."""

import hashlib
import importlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout
from sqlalchemy import (
    URL,
    Connection,
    Engine,
    Table,
    create_engine,
    event,
    exc,
    func,
    inspect,
    make_url,
    select,
)

from engine.access_lists import keep_to_owner
from engine.paths import server_cache_folder
from engine.workspace.failures import (
    Refused,
    busy,
    database_failure,
    file_failure,
    moved,
    no_workspace,
    not_local,
    only_supervisors,
)
from engine.workspace.local_disk import why_not_local
from engine.workspace.migrating import migrate, migration_due
from engine.workspace.postgres import guards
from engine.workspace.postgres.server import LOCK_WAIT_SECONDS, Server, names_a_server
from engine.workspace.records import WorkspaceError
from engine.workspace.schema import settings

FILE_NAME = "earmark.sqlite"
PURGE_WAIT_MILLISECONDS = 250
MOVED_KEY = "workspace.moved_to"  # In the settings of a workspace that was moved, and never in a copy.
TRUSTED_DAY_KEY = "retention.trusted_day"  # Never in a copy either, or what is restored would expire at once.

_OFFICE_LOCK, _MOVE_LOCK, _ROUTE_LOCK = 0x4541524D, 0x4541524E, 0x4541524F
_TURN_POLL_SECONDS = 0.001


class Database:
    """A workspace's database: an SQLite file, or one on a PostgreSQL server.

    `folder` holds the SQLite file and the models; for a server, it is this PC's private cache.

    A folder that is on a network share or is synced is opened only `to_copy` from or into it.
    """

    def __init__(self, location: str, label: str = "", *, create: bool = True, to_copy: bool = False) -> None:
        self.server = Server(location) if names_a_server(location) else None
        self.on_server = self.server is not None
        self.standing = guards.Standing()
        if self.server:
            self.location, self.label = self.server.location, self.server.label
            self.folder = server_cache_folder() / hashlib.sha256(self.label.encode()).hexdigest()[:16]
        else:
            file = _sqlite_file(location)
            url, self.folder = URL.create("sqlite", database=str(file)), file.parent
            self.location = str(self.folder if file.name == FILE_NAME else url)
            self.label = label or self.location
            self._lock_file = file.with_name(f"{file.name.removesuffix('.sqlite')}.lock")
        with self.using_files():
            if not self.server:
                if not (create or file.is_file()):
                    raise no_workspace(self.label)
                if not to_copy and (place := why_not_local(file)):
                    raise not_local(self.label, place, file.is_file())
                _make_private(self.folder, ours=False)
            self._engine = self.server.engine() if self.server else _sqlite_engine(url)
            event.listen(self._engine, "handle_error", self._own_error)
            try:
                self._prepare(create)
                if self.server:
                    _make_private(self.folder, ours=True)
            except BaseException:
                self.close()
                raise

    def close(self) -> None:
        self._engine.dispose()

    @contextmanager
    def using_files(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            raise file_failure(error, self.label) from None

    @contextmanager
    def reading(self) -> Iterator[Connection]:
        try:
            with self._engine.connect() as connection:
                yield connection
        except exc.DBAPIError as error:
            raise database_failure(error.orig or error, getattr(error, "workspace", self.label)) from None

    @contextmanager
    def snapshot(self) -> Iterator[Connection]:
        """Sees the workspace as it was at one moment, and holds nobody up."""
        with self.reading() as connection:
            if self.on_server:
                connection.exec_driver_sql("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ")
                self.allow_pauses(connection)
            else:
                connection.exec_driver_sql("BEGIN")
            yield connection

    @contextmanager
    def writing(self, *, alone: bool = False) -> Iterator[Connection]:
        """A transaction. Those that are `alone` take turns, as all do on SQLite."""
        with self._transaction(alone) as connection:
            if destination := _destination(connection):
                event.listen(connection, "before_execute", partial(self._refuse_change, destination))
            yield connection

    @contextmanager
    def moving_to(self, destination: str) -> Iterator[Connection]:
        """Holds up every writer. If the block ends well, they and all later ones are refused."""
        with self._transaction(exclusive=True) as connection:
            self.allow_pauses(connection)
            if earlier := _destination(connection):
                raise moved(self.label, earlier)
            yield connection
            value = destination.encode(errors="replace")
            connection.execute(settings.insert().values(key=MOVED_KEY, revision=1, value=value))

    @contextmanager
    def sole_use(self, route_id: int) -> Iterator[Callable[[], object] | None]:
        """Keeps a route from all other processes, or gives None if one has it. It dies with its process.

        A server takes it from a PC that is silent for a minute. Calling what is given renews it, or raises.
        """
        if self.on_server:
            with self.reading() as connection:
                taken = connection.scalar(select(func.pg_try_advisory_xact_lock(_ROUTE_LOCK, route_id)))
                yield partial(connection.scalar, select(1)) if taken else None
            return
        lock = FileLock(self._lock_file.with_suffix(f".route-{route_id}.lock"), mode=0o600)
        with self.using_files(), suppress(Timeout):
            lock.acquire(0)
        try:
            yield (lambda: None) if lock.is_locked else None
        finally:
            lock.release()

    def moved_to(self) -> str | None:
        with self.reading() as connection:
            return _destination(connection)

    def require_unmoved(self) -> None:
        if destination := self.moved_to():
            raise moved(self.label, destination)

    def reopen(self) -> None:
        """Lets a workspace that was moved be changed again."""
        self.require_supervisor("reopen a workspace that was moved")
        with self._transaction() as connection:
            connection.execute(settings.delete().filter_by(key=MOVED_KEY))

    def allow_pauses(self, connection: Connection) -> None:
        """The server otherwise ends a transaction that falls silent."""
        if self.on_server:
            connection.exec_driver_sql("SET LOCAL idle_in_transaction_session_timeout = 0")

    def read_standing(self, trainee: bool = False) -> None:
        """Where there are no logins, a `trainee` is the only one who does not supervise."""
        if self.on_server:
            with self.reading() as connection:
                self.standing = guards.standing(connection)
        if trainee:
            self.standing = replace(self.standing, supervisor=False)
        self._engine.update_execution_options(supervisor=self.standing.supervisor)

    def require_supervisor(self, what: str) -> None:
        """To refuse before long work. It is the server that enforces."""
        if not self.standing.supervisor:
            raise Refused(only_supervisors(what))

    def require_server(self) -> Server:
        if not self.server:
            raise WorkspaceError(
                f"{self.label} is a folder. Name a postgresql:// workspace with --workspace."
            )
        return self.server

    def upsert(self, table: Table) -> Any:
        """An insert that has `on_conflict_do_update` and `on_conflict_do_nothing`."""
        return importlib.import_module(f"sqlalchemy.dialects.{self._engine.name}").insert(table)

    def purge_log(self) -> None:
        """Empty SQLite's write-ahead log, which still holds copies of deleted text."""
        if not self.on_server:
            with (
                suppress(WorkspaceError),
                self._turn(PURGE_WAIT_MILLISECONDS / 1000),
                self.reading() as connection,
            ):
                # Saves wait meanwhile. If a long read is in the way, closing the workspace empties it.
                connection.exec_driver_sql(f"PRAGMA busy_timeout = {PURGE_WAIT_MILLISECONDS}")
                connection.exec_driver_sql("PRAGMA wal_checkpoint(TRUNCATE)").close()
                connection.exec_driver_sql(f"PRAGMA busy_timeout = {LOCK_WAIT_SECONDS * 1000}")

    @contextmanager
    def _transaction(self, alone: bool = False, exclusive: bool = False) -> Iterator[Connection]:
        with self._turn(), self.reading() as connection, connection.begin():
            if self.on_server:
                locks = [f"pg_advisory_xact_lock{'' if exclusive else '_shared'}({_MOVE_LOCK})"]
                locks += [f"pg_advisory_xact_lock({_OFFICE_LOCK})"] * alone
                connection.exec_driver_sql(f"SELECT {', '.join(locks)}")
            else:
                connection.exec_driver_sql("BEGIN IMMEDIATE")
            yield connection

    @contextmanager
    def _turn(self, wait_seconds: float = LOCK_WAIT_SECONDS) -> Iterator[None]:
        """On SQLite, keeps every commit apart from every checkpoint, in all threads and processes.

        Before 3.51.3, a commit that meets another connection's checkpoint can corrupt the file (sqlite.org's
        "WAL-reset bug"). SQLite's own lock is not enough: a commit lets go of it before it checkpoints.
        """
        if self.on_server:
            yield
            return

        lock = FileLock(self._lock_file, mode=0o600)
        with self.using_files():
            try:
                lock.acquire(wait_seconds, poll_interval=_TURN_POLL_SECONDS)
            except Timeout:
                raise busy(self.label) from None
        try:
            yield
        finally:
            lock.release()

    def _refuse_change(self, destination: str, _connection: Connection, statement: Any, *_: Any) -> None:
        """Reading a moved workspace is still logged, and its emissions still expire."""
        if getattr(statement, "is_dml", False):
            table = statement.table.name
            expiring = table in ("emissions", "blobs", "blob_parts") and not statement.is_insert
            if not (expiring or table == "log"):
                raise moved(self.label, destination)

    def _own_error(self, context: Any) -> None:
        """While one workspace is copied to another, an error must name the right one."""
        if context.sqlalchemy_exception:
            context.sqlalchemy_exception.workspace = self.label

    def _prepare(self, create: bool) -> None:
        self.read_standing()
        with self.reading() as connection:
            if not migration_due(connection):
                return
            if not (create or inspect(connection).has_table("alembic_version")):
                raise no_workspace(self.label)
        if not self.standing.owner:
            raise Refused(
                f"{self.label} is from an older Earmark. The login that owns it must open it first."
            )
        if not self.on_server:
            # SQLite fails at once, without waiting, when two processes change the journal mode.
            with self._turn(), self.reading() as connection:
                connection.exec_driver_sql("PRAGMA journal_mode = WAL").close()
        with self._transaction(alone=True) as connection:
            if migration_due(connection):
                migrate(connection)
                if self.standing.guarded:
                    guards.guard(connection)


def _destination(connection: Connection) -> str | None:
    value = connection.scalar(select(settings.c.value).filter_by(key=MOVED_KEY))
    return value.decode(errors="replace") if value else None


def _sqlite_file(location: str) -> Path:
    if "://" not in location:
        return (Path(location).expanduser() / FILE_NAME).absolute()
    with suppress(exc.ArgumentError, ValueError):
        url = make_url(location)
        if url.get_backend_name() == "sqlite" and url.database and url.database != ":memory:":
            return Path(url.database).absolute()
    raise WorkspaceError("A workspace is a folder, a sqlite:///FILE URL or a postgresql:// URL.")


def _make_private(folder: Path, ours: bool) -> None:
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    # A folder that holds other things is not ours to lock; our files in it are private all the same.
    if ours or not any(folder.iterdir()):
        folder.chmod(folder.stat().st_mode & 0o700)
        keep_to_owner(folder)


def _sqlite_engine(url: URL) -> Engine:
    # SQLite gives its log files this file's permissions. Closing the file while it is in use would
    # drop this process's locks on it, so it is touched only when new.
    if not (file := Path(url.database or "")).exists():
        file.touch(mode=0o600)
        keep_to_owner(file)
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
