"""The list of doctors as a supervisor keeps it: renaming, merging and retiring."""

from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import date
from itertools import count
from typing import Any

from sqlalchemy import Connection, Row, Table, delete, func, insert, select, update

from engine.errors import EarmarkError
from engine.workspace.cache import purge_cache
from engine.workspace.database import Database
from engine.workspace.doctor_names import person_key
from engine.workspace.doctors import UNASSIGNED, add_name, by_doctor, checked_name, request_new_drafts
from engine.workspace.log import Action, record
from engine.workspace.records import NotFound
from engine.workspace.schema import (
    default_models,
    dictations,
    doctor_names,
    doctors,
    metadata,
    profiles,
    reports,
    snippets,
    terms,
)
from engine.workspace.searching import name_key


@dataclass(frozen=True)
class RosterEntry:
    """A doctor, and how much of their work the workspace holds. `twins` look like the same person."""

    name: str
    retired: bool
    dictations: int
    seconds: float
    latest: date | None
    reports: int
    former_names: tuple[str, ...]
    twins: tuple[str, ...]


class Roster:
    """Each change is logged, is a supervisor's to make, and returns a sentence that says what was done."""

    def __init__(self, database: Database, author: str) -> None:
        self._database, self._author = database, author

    def entries(self) -> list[RosterEntry]:
        """By name, with the retired last."""
        sums = func.count(), func.sum(dictations.c.duration), func.max(dictations.c.dictated_on)
        dictated = select(dictations.c.doctor_id, *sums).group_by(dictations.c.doctor_id)
        written = select(reports.c.doctor_id, func.count()).group_by(reports.c.doctor_id)
        names, people = defaultdict(list), defaultdict(list)
        with self._database.reading() as connection:
            rows = connection.execute(select(doctors).order_by(doctors.c.retired, doctors.c.key)).all()
            work = {row[0]: row[1:] for row in connection.execute(dictated)}
            archive: dict[int, int] = dict(connection.execute(written).all())
            for each in connection.execute(select(doctor_names).order_by(doctor_names.c.id)):
                names[each.doctor_id].append(each.name)
        for row in rows:
            people[person_key(row.name)].append(row.name)
        entries = []
        for row in rows:
            number, seconds, latest = work.get(row.id, (0, 0.0, None))
            former, twins = (
                tuple(name for name in found if name != row.name)
                for found in (names[row.id], people[person_key(row.name)])
            )
            written_by = archive.get(row.id, 0)
            entries.append(
                RosterEntry(row.name, row.retired, number, seconds, latest, written_by, former, twins)
            )
        return entries

    def rename(self, doctor: str, name: str) -> str:
        """The old name goes on finding the doctor."""
        name = checked_name(name, "doctor")
        with self._changing("a doctor's name") as connection:
            old, person = _person(connection, doctor), person_key(name)
            if person == person_key(UNASSIGNED):
                raise EarmarkError(
                    f"{UNASSIGNED} stands for recordings that name no doctor. Choose another name."
                )
            for other in connection.execute(select(doctors).where(doctors.c.id != old.id)).all():
                if other.key == name_key(name) or person_key(other.name) == person != person_key(old.name):
                    raise EarmarkError(
                        f"There is a doctor named {other.name} already. "
                        "Merge the two, or tell them apart with an initial."
                    )
            connection.execute(delete(doctor_names).filter_by(key=name_key(name)))
            add_name(connection, old.id, name)
            connection.execute(update(doctors).filter_by(id=old.id).values(name=name, key=name_key(name)))
        return f"{old.name} is now {name}."

    def merge(self, doctor: str, into: str) -> str:
        """All of `doctor`'s, names included, becomes `into`'s. That one's model and profile prevail."""
        with self._changing("two doctors into one") as connection:
            gone, kept = _person(connection, doctor), _doctor(connection, into)
            if gone.id == kept.id:
                raise EarmarkError(f"{doctor} and {into} are one doctor already.")
            _merge_terms(connection, gone, kept)
            _move_snippets(connection, gone, kept)
            both = [
                what
                for table, what in ((default_models, "default model"), (profiles, "profile"))
                if _give_way(connection, table, gone, kept)
            ]
            for table in metadata.sorted_tables:
                for link in table.foreign_keys:
                    if link.references(doctors) and table is not snippets:
                        moved = update(table).where(link.parent == gone.id)
                        connection.execute(moved.values({link.parent: kept.id}))
            connection.execute(delete(doctors).filter_by(id=gone.id))
            retired = gone.retired and kept.retired
            connection.execute(update(doctors).filter_by(id=kept.id).values(retired=retired))
            request_new_drafts(connection, kept.name)
        purge_cache(self._database)
        stays = f" Each had a {' and a '.join(both)}, and {kept.name}'s is used." if both else ""
        return f"{gone.name} is merged into {kept.name}.{stays}"

    def retire(self, doctor: str, retired: bool = True) -> str:
        """Nothing is deleted, so that the doctor can be brought back."""
        with self._changing(f"a doctor, {'retired' if retired else 'brought back'}") as connection:
            row = _doctor(connection, doctor)
            connection.execute(update(doctors).filter_by(id=row.id).values(retired=retired))
        return (
            f"{row.name} is retired. Their dictations and reports stay."
            if retired
            else f"{row.name} is back."
        )

    @contextmanager
    def _changing(self, detail: str) -> Iterator[Connection]:
        self._database.require_supervisor("rename, merge or retire doctors")
        with self._database.writing(alone=True) as connection:
            yield connection
            record(connection, self._author, Action.CHANGED, detail=detail)


def _doctor(connection: Connection, name: str) -> Row[Any]:
    if row := connection.execute(select(doctors).where(by_doctor(doctors.c.id, name))).first():
        return row
    raise NotFound(f"There is no doctor named {name} in this workspace.")


def _person(connection: Connection, name: str) -> Row[Any]:
    """With `UNASSIGNED` for an old name, a doctor would get every later recording that names nobody."""
    row = _doctor(connection, name)
    if row.key == name_key(UNASSIGNED):
        raise EarmarkError(f"{UNASSIGNED} is not one doctor. Give each of its jobs a doctor in Job details.")
    return row


def _rows(connection: Connection, table: Table, doctor: Row[Any]) -> list[Row[Any]]:
    return list(connection.execute(select(table).filter_by(doctor_id=doctor.id).order_by(table.c.id)))


def _give_way(connection: Connection, table: Table, gone: Row[Any], kept: Row[Any]) -> bool:
    """Whether both had what a doctor has only one of."""
    if connection.scalar(select(table.c.id).filter_by(doctor_id=kept.id).limit(1)) is None:
        return False
    return bool(connection.execute(delete(table).filter_by(doctor_id=gone.id)).rowcount)


def _merge_terms(connection: Connection, gone: Row[Any], kept: Row[Any]) -> None:
    """A term on both lists keeps the sounds-like spellings of both."""
    held = {row.key: row for row in _rows(connection, terms, kept)}
    for row in _rows(connection, terms, gone):
        if same := held.get(row.key):
            sounds = list(dict.fromkeys([*same.sounds_like, *row.sounds_like]))
            connection.execute(update(terms).filter_by(id=same.id).values(sounds_like=sounds))
            connection.execute(delete(terms).filter_by(id=row.id))


def _move_snippets(connection: Connection, gone: Row[Any], kept: Row[Any]) -> None:
    """Of two texts under one name, the newcomer gets a number. Rows are replaced, never changed."""

    def place(row: Row[Any], name: str) -> tuple[str, ...]:
        return row.kind, row.owner, name_key(row.work_type), name

    held = {place(row, row.name): row.text for row in _rows(connection, snippets, kept)}
    for row in _rows(connection, snippets, gone):
        name, numbers = row.name, count(2)
        while held.get(place(row, name), row.text) != row.text:
            name = f"{row.name} ({next(numbers)})"
        connection.execute(delete(snippets).filter_by(id=row.id))
        if place(row, name) not in held:
            held[place(row, name)] = row.text
            columns = {key: value for key, value in row._asdict().items() if key != "id"}
            connection.execute(insert(snippets).values(columns | {"doctor_id": kept.id, "name": name}))
