"""The office's doctors, known by name."""

from typing import Any

from sqlalchemy import ColumnElement, Connection, Select, insert, select, true, update

from engine.errors import EarmarkError
from engine.workspace.database import Database
from engine.workspace.doctor_names import person_key
from engine.workspace.records import Status
from engine.workspace.schema import dictations, doctor_names, doctors
from engine.workspace.searching import name_key, tidy

UNASSIGNED = "Unassigned"  # The doctor of a recording that names none.
MAX_NAME_LENGTH = 200


class Doctors:
    """The stored doctors. Each is found by any name that it has had, with or without a title."""

    def __init__(self, database: Database) -> None:
        self._database = database

    def names(self) -> list[str]:
        with self._database.reading() as connection:
            return list(connection.scalars(select(doctors.c.name).order_by(doctors.c.key)))

    def active(self) -> list[str]:
        """Those who have not retired."""
        query = select(doctors.c.name).filter_by(retired=False).order_by(doctors.c.key)
        with self._database.reading() as connection:
            return list(connection.scalars(query))

    def find(self, name: str) -> str | None:
        """The stored spelling of the name."""
        with self._database.reading() as connection:
            return connection.scalar(select(doctors.c.name).where(by_doctor(doctors.c.id, name)))

    def existing(self, name: str) -> str:
        """Like `find`, for a doctor who must be there."""
        if not (stored := self.find(name)):
            raise EarmarkError(f"There is no doctor named {name} in this workspace.")
        return stored

    def add(self, name: str) -> str:
        with self._database.writing(alone=True) as connection:
            return connection.execute(
                select(doctors.c.name).where(doctors.c.id == doctor_id(connection, name))
            ).scalar_one()


def checked_name(name: str, what: str) -> str:
    if not 0 < len(tidy(name)) <= MAX_NAME_LENGTH:
        raise EarmarkError(f"A {what} needs a name of 1 to {MAX_NAME_LENGTH} characters.")
    return tidy(name)


def doctor_id(connection: Connection, name: str) -> int:
    """Adds the doctor if new, so the transaction must be `alone`."""
    name = checked_name(name, "doctor")
    if found := connection.scalar(_named(name)):
        return found
    new = insert(doctors).values(name=name, key=name_key(name)).returning(doctors.c.id)
    number = connection.execute(new).scalar_one()
    add_name(connection, number, name)
    return number


def add_name(connection: Connection, number: int, name: str) -> None:
    keys = {"key": name_key(name), "person": person_key(name)}
    connection.execute(insert(doctor_names).values(doctor_id=number, name=name, **keys))


def by_doctor(column: ColumnElement[Any], name: str | None) -> ColumnElement[bool]:
    """Rows of this doctor, or with no name, of every doctor."""
    if name is None:
        return true()
    return column == _named(name).scalar_subquery()


def owned_by(column: ColumnElement[Any], name: str | None) -> ColumnElement[bool]:
    """Rows of this doctor, or with no name, of the office itself."""
    return column.is_(None) if name is None else by_doctor(column, name)


def request_new_drafts(connection: Connection, doctor: str | None) -> None:
    """A word list or a default model has changed, so drafts that nobody has edited are out of date."""
    unedited = dictations.c.status.in_([Status.WAITING, Status.READY])
    stale = update(dictations).where(unedited, by_doctor(dictations.c.doctor_id, doctor))
    connection.execute(stale.values(draft_requests=dictations.c.draft_requests + 1))


def _named(name: str) -> Select:
    """The very spelling comes first, since an older workspace may hold one person as several doctors."""
    exact = doctor_names.c.key == name_key(name)
    alike = select(doctor_names.c.doctor_id).where(exact | (doctor_names.c.person == person_key(name)))
    return alike.order_by(exact.desc(), doctor_names.c.id).limit(1)
