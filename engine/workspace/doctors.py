"""The office's doctors, known by name."""

from typing import Any

from sqlalchemy import ColumnElement, Connection, insert, select, true, update

from engine.errors import EarmarkError
from engine.workspace.database import Database
from engine.workspace.records import Status
from engine.workspace.schema import dictations, doctors
from engine.workspace.searching import name_key, tidy

UNASSIGNED = "Unassigned"  # The doctor of a recording that names none.
MAX_NAME_LENGTH = 200


class Doctors:
    """The stored doctors. Case and spacing do not tell two apart."""

    def __init__(self, database: Database) -> None:
        self._database = database

    def names(self) -> list[str]:
        with self._database.reading() as connection:
            return list(connection.scalars(select(doctors.c.name).order_by(doctors.c.key)))

    def find(self, name: str) -> str | None:
        """The stored spelling of the name."""
        with self._database.reading() as connection:
            return connection.scalar(select(doctors.c.name).where(doctors.c.key == name_key(name)))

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
    new = insert(doctors).values(name=checked_name(name, "doctor"), key=name_key(name))
    found = connection.scalar(select(doctors.c.id).where(doctors.c.key == name_key(name)))
    return found or connection.execute(new.returning(doctors.c.id)).scalar_one()


def by_doctor(column: ColumnElement[Any], name: str | None) -> ColumnElement[bool]:
    """Rows of this doctor, or with no name, of every doctor."""
    if name is None:
        return true()
    return column == select(doctors.c.id).where(doctors.c.key == name_key(name)).scalar_subquery()


def owned_by(column: ColumnElement[Any], name: str | None) -> ColumnElement[bool]:
    """Rows of this doctor, or with no name, of the office itself."""
    return column.is_(None) if name is None else by_doctor(column, name)


def request_new_drafts(connection: Connection, doctor: str | None) -> None:
    """A word list or a default model has changed, so drafts that nobody has edited are out of date."""
    unedited = dictations.c.status.in_([Status.WAITING, Status.READY])
    stale = update(dictations).where(unedited, by_doctor(dictations.c.doctor_id, doctor))
    connection.execute(stale.values(draft_requests=dictations.c.draft_requests + 1))
