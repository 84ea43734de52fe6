"""Who works in the office, and on a server, their logins."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from sqlalchemy import Connection, delete, select, update

from engine.errors import EarmarkError
from engine.workspace.database import Database
from engine.workspace.doctors import checked_name
from engine.workspace.failures import Refused
from engine.workspace.holds import is_trainee
from engine.workspace.log import Action, Log, record
from engine.workspace.postgres import guards
from engine.workspace.records import NotFound, Status
from engine.workspace.schema import assignments, claims, dictations, rights_of, staff


@dataclass(frozen=True)
class Person:
    """Someone who works in the office, and their role."""

    name: str
    supervisor: bool
    trainee: bool = False

    @property
    def role(self) -> str:
        return "trainee" if self.trainee else "supervisor" if self.supervisor else "transcriptionist"


class People:
    """The office's people. Without a server that was set up, all but trainees are supervisors."""

    def __init__(self, database: Database, author: str) -> None:
        self._database, self._author = database, author

    def all(self) -> list[Person]:
        """Those who were given a login. Without logins, everyone who has worked here or was added."""
        with self._database.reading() as connection:
            marked = connection.execute(select(staff)).all()
            trainees = {row.name for row in marked if row.trainee}
            if self._database.standing.guarded:
                return [Person(*row, row[0] in trainees) for row in guards.logins(connection)]
        names = {*Log(self._database, self._author).authors(), *(row.name for row in marked)}
        names = names - {row.name for row in marked if row.removed} | {self._author}
        return [Person(name, name not in trainees, name in trainees) for name in sorted(names)]

    def is_trainee(self) -> bool:
        """Whether this person is."""
        with self._database.reading() as connection:
            return is_trainee(connection, self._author)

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

    def add(
        self,
        login: str,
        supervisor: bool = False,
        password: str | None = None,
        *,
        trainee: bool | None = None,
    ) -> None:
        """A login. For someone already here, sets their role and, if one is given, their password.

        A trainee stays one, unless they become a supervisor or `trainee` is False.
        """
        with self._administering() as connection:
            if trainee is None:
                trainee = not supervisor and is_trainee(connection, login)
            guards.add_login(connection, login, supervisor and not trainee, password)
            self._mark(connection, login, trainee=trainee)
            self._record(connection, f"{login} is a {Person(login, supervisor, trainee).role}")
            if password is not None:
                self._record(connection, f"{login}'s password")

    def set_trainee(self, name: str, trainee: bool) -> None:
        """Any supervisor may. Without logins, this also adds the person. What is held stays held."""
        self._database.require_supervisor(rights_of(staff).what)
        name, guarded = checked_name(name, "person"), self._database.standing.guarded
        if trainee and name == self._author:
            raise EarmarkError("You cannot make yourself a trainee. Another supervisor can.")
        with self._database.writing(alone=True) as connection:
            if guarded and dict(guards.logins(connection)).get(name, True):
                raise EarmarkError(f"{name} is not one of this office's transcriptionists.")
            self._mark(connection, name, trainee=trainee)
            self._record(connection, f"{name} is a {Person(name, not guarded, trainee).role}")

    def remove(self, name: str) -> int:
        """Returns how many unfinished jobs went back to the pool.

        On a server, access ends at once. The login stays, as other databases may use it.
        """
        guarded = self._database.standing.guarded
        self._database.require_supervisor(rights_of(staff).what)
        if name not in self.names():
            raise NotFound(f"{name} is not one of this office's people.")
        if name == self._author:
            raise EarmarkError("You cannot remove yourself.")
        with self._administering() if guarded else self._database.writing(alone=True) as connection:
            if guarded:
                guards.remove_login(connection, name)
            # A folder cannot shut anyone out, so removing a trainee must not promote them.
            self._mark(connection, name, trainee=is_trainee(connection, name), removed=True)
            unfinished = select(dictations.c.id).where(dictations.c.status != Status.FINISHED)
            theirs = delete(assignments).filter_by(assignee=name)
            freed = connection.execute(theirs.where(assignments.c.dictation_id.in_(unfinished))).rowcount
            connection.execute(theirs)
            connection.execute(update(claims).filter_by(author=name).values(until=0))
            self._record(connection, f"{name} is removed")
        return freed

    def change_own_password(self, password: str) -> None:
        server = self._database.require_server()
        with self._database.writing() as connection:
            guards.set_password(connection, server.login, password)
            self._record(connection, f"{server.login}'s password")
        server.keep(password)

    def _mark(self, connection: Connection, name: str, trainee: bool, removed: bool = False) -> None:
        marks = {"trainee": trainee, "removed": removed}
        first = self._database.upsert(staff).values(name=name, **marks)
        connection.execute(first.on_conflict_do_update(index_elements=["name"], set_=marks))

    def _record(self, connection: Connection, detail: str) -> None:
        record(connection, self._author, Action.CHANGED, detail=f"people: {detail}")

    @contextmanager
    def _administering(self, setting_up: bool = False) -> Iterator[Connection]:
        self._database.require_server()
        if not self._database.standing.owner:
            raise Refused("Only the login that owns the database can set it up and change its people.")
        if not (setting_up or self._database.standing.guarded):
            raise EarmarkError("This server has not been set up for people yet. Run `earmark server setup`.")
        with self._database.writing(alone=True) as connection:
            yield connection
