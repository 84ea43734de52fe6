"""Who works in the office, and on a server, their logins."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from sqlalchemy import Connection

from engine.errors import EarmarkError
from engine.workspace.database import Database
from engine.workspace.failures import Refused
from engine.workspace.log import Log
from engine.workspace.postgres import guards


@dataclass(frozen=True)
class Person:
    """Someone who works in the office, and their role."""

    name: str
    supervisor: bool

    @property
    def role(self) -> str:
        return "supervisor" if self.supervisor else "transcriptionist"


class People:
    """The office's people. Only a server that was set up gives them roles."""

    def __init__(self, database: Database, author: str) -> None:
        self._database, self._author = database, author

    def all(self) -> list[Person]:
        """Those who were given a login. Without logins, everyone who has worked here."""
        if not self._database.standing.guarded:
            names = {self._author, *Log(self._database, self._author).authors()}
            return [Person(name, True) for name in sorted(names)]
        with self._database.reading() as connection:
            return [Person(*row) for row in guards.logins(connection)]

    def names(self) -> list[str]:
        return [person.name for person in self.all()]

    def set_up(self) -> None:
        """From here on only the owner and those who are added can connect."""
        with self._administering(setting_up=True) as connection:
            guards.guard(connection)
        self._database.read_standing()

    def has_login(self, login: str) -> bool:
        with self._administering() as connection:
            return guards.has_login(connection, login)

    def add(self, login: str, supervisor: bool = False, password: str | None = None) -> None:
        """For someone already here, sets their role and, if one is given, their password."""
        with self._administering() as connection:
            guards.add_login(connection, login, supervisor, password)

    def remove(self, login: str) -> None:
        """At once, even in a window that is open. The login stays, as other databases may use it."""
        with self._administering() as connection:
            guards.remove_login(connection, login)

    def change_own_password(self, password: str) -> None:
        server = self._database.require_server()
        with self._database.writing() as connection:
            guards.set_password(connection, server.login, password)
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
