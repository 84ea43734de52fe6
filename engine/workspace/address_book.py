"""The people who get copies of reports."""

from collections.abc import Iterable, Sequence
from dataclasses import asdict, astuple, fields

from sqlalchemy import Connection, delete, select

from engine.errors import EarmarkError
from engine.workspace.database import Database
from engine.workspace.doctor_names import person_key
from engine.workspace.doctors import MAX_NAME_LENGTH, checked_name
from engine.workspace.log import Action, record
from engine.workspace.records import Contact
from engine.workspace.schema import contacts
from engine.workspace.searching import tidy

_CONTACTS = select(*(contacts.c[field.name] for field in fields(Contact)))


class AddressBook:
    """The office's contacts. Names that differ only in titles, degrees and order are one contact."""

    def __init__(self, database: Database, author: str) -> None:
        self._database, self._author = database, author

    def all(self) -> list[Contact]:
        with self._database.reading() as connection:
            return [Contact(*row) for row in connection.execute(_CONTACTS.order_by(contacts.c.key))]

    def put(self, entries: Iterable[Contact]) -> None:
        """Adds each, or replaces the one of its name."""
        with self._database.writing() as connection:
            for entry in entries:
                new = self._database.upsert(contacts).values(columns := _columns(entry))
                connection.execute(new.on_conflict_do_update(index_elements=["key"], set_=columns))
            record(connection, self._author, Action.CHANGED, detail="address book")

    def save(self, entry: Contact, was: Contact | None = None) -> None:
        """Adds one, or corrects `was`. It never replaces another."""
        with self._database.writing() as connection:
            if was:
                connection.execute(delete(contacts).filter_by(key=person_key(was.name)))
            new = self._database.upsert(contacts).values(_columns(entry)).on_conflict_do_nothing()
            if not connection.scalar(new.returning(contacts.c.id)):
                raise EarmarkError(
                    f"{entry.name} is in the address book already. Tell the two apart with an initial."
                )
            record(connection, self._author, Action.CHANGED, detail="address book")

    def remove(self, name: str) -> None:
        with self._database.writing() as connection:
            connection.execute(delete(contacts).filter_by(key=person_key(name)))
            record(connection, self._author, Action.CHANGED, detail="address book")


def contacts_named(connection: Connection, names: Sequence[str]) -> tuple[Contact, ...]:
    """A name that the book lacks is a contact with nothing else."""
    rows = connection.execute(_CONTACTS.where(contacts.c.key.in_(map(person_key, names)))) if names else ()
    known = {person_key(row.name): Contact(*row) for row in rows}
    return tuple(known.get(person_key(name), Contact(name)) for name in names)


def _columns(entry: Contact) -> dict[str, str]:
    if max(map(len, astuple(entry))) > MAX_NAME_LENGTH or ";" in entry.name:
        raise EarmarkError(
            f"A contact's fields can have {MAX_NAME_LENGTH} characters each at most, and a name no semicolon."
        )
    columns = {name: tidy(value) for name, value in asdict(entry).items()}
    return columns | {"key": person_key(checked_name(entry.name, "contact"))}
