"""Who works in the office, and on a server, their logins."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

from sqlalchemy import Connection, text

from engine.errors import EarmarkError
from engine.workspace.database import Database
from engine.workspace.failures import Refused
from engine.workspace.log import Log
from engine.workspace.postgres import guards
from engine.workspace.records import NotFound

MAX_LOGIN_BYTES = 63
MIN_PASSWORD_LENGTH = 8

_UNRESTRAINED = text(
    "SELECT rolcreaterole OR pg_has_role(pg_roles.oid, relowner, 'MEMBER') FROM pg_roles, pg_class "
    "WHERE rolname = :login AND pg_class.oid = 'earmark_people'::regclass"
)


@dataclass(frozen=True)
class Person:
    name: str
    supervisor: bool

    @property
    def role(self) -> str:
        return "supervisor" if self.supervisor else "transcriptionist"


class People:
    def __init__(self, database: Database, author: str) -> None:
        self._database, self._author = database, author

    def all(self) -> list[Person]:
        """Those who were given a login. Without logins, everyone who has worked here."""
        if not self._database.standing.guarded:
            names = {self._author, *Log(self._database, self._author).authors()}
            return [Person(name, True) for name in sorted(names)]
        with self._database.reading() as connection:
            rows = connection.execute(text("SELECT login, supervisor FROM earmark_people ORDER BY login"))
            return [Person(*row) for row in rows]

    def names(self) -> list[str]:
        return [person.name for person in self.all()]

    def set_up(self) -> None:
        """From here on only the owner and those who are added can connect."""
        with self._administering(setting_up=True) as connection:
            guards.guard(connection)
        self._database.read_standing()

    def has_login(self, login: str) -> bool:
        with self._administering() as connection:
            return connection.scalar(_UNRESTRAINED, {"login": login}) is not None

    def add(self, login: str, supervisor: bool = False, password: str | None = None) -> None:
        """For someone already here, sets their role and, if one is given, their password."""
        if not (0 < len(login.encode(errors="replace")) <= MAX_LOGIN_BYTES and login.isprintable()):
            raise EarmarkError(f"A login has 1 to {MAX_LOGIN_BYTES} printable characters.")
        with self._administering() as connection:
            unrestrained = connection.scalar(_UNRESTRAINED, {"login": login})
            if unrestrained:
                raise EarmarkError(
                    f"{login} administers the server, so no role would bind. Use another login."
                )
            if unrestrained is None:
                guards.run(connection, f"CREATE ROLE {guards.quoted(login)} LOGIN")
            if password is not None:
                _set_password(connection, login, password)
            listed = text(
                "INSERT INTO earmark_people VALUES (:login, :supervisor) "
                "ON CONFLICT (login) DO UPDATE SET supervisor = excluded.supervisor"
            )
            connection.execute(listed, {"login": login, "supervisor": supervisor})
            guards.grant(connection, login)

    def remove(self, login: str) -> None:
        """At once, even in a window that is open. The login stays, as other databases may use it."""
        with self._administering() as connection:
            unlisted = text("DELETE FROM earmark_people WHERE login = :login")
            if not connection.execute(unlisted, {"login": login}).rowcount:
                raise NotFound(f"{login} is not one of this office's people.")
            if connection.scalar(_UNRESTRAINED, {"login": login}) is not None:
                guards.revoke(connection, login)

    def change_own_password(self, password: str) -> None:
        server = self._database.require_server()
        with self._database.writing() as connection:
            _set_password(connection, server.login, password)
        server.keep(password)

    @contextmanager
    def _administering(self, setting_up: bool = False) -> Iterator[Connection]:
        self._database.require_server()
        if not self._database.standing.owner:
            raise Refused("Only the login that owns the database can set it up and change its people.")
        if not (setting_up or self._database.standing.guarded):
            raise EarmarkError("This server has not been set up for people yet. Run `earmark server setup`.")
        with self._database.writing(alone=True) as connection:
            yield connection


def _set_password(connection: Connection, login: str, password: str) -> None:
    """Hashed here, so that it cannot reach the server's own log."""
    if len(password) < MIN_PASSWORD_LENGTH:
        raise EarmarkError(f"A password needs {MIN_PASSWORD_LENGTH} characters at least.")
    driver: Any = connection.connection.driver_connection
    hashed = driver.pgconn.encrypt_password(password.encode(), login.encode(), b"scram-sha-256").decode()
    guards.run(connection, f"ALTER ROLE {guards.quoted(login)} PASSWORD '{hashed}'")
