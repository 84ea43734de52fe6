"""Abbreviations and normals: the office's, and each person's own."""

from collections.abc import Iterable, Sequence
from enum import StrEnum
from typing import NamedTuple

from sqlalchemy import ColumnElement, Connection, bindparam, delete, func, insert, select

from engine.errors import EarmarkError
from engine.workspace.database import Database
from engine.workspace.doctors import doctor_id
from engine.workspace.log import Action, record
from engine.workspace.schema import doctors, snippets
from engine.workspace.searching import name_key

OFFICE = ""  # The owner of what everyone shares.
MAX_SNIPPETS = 50_000  # Of one kind and owner.


class SnippetKind(StrEnum):
    """An abbreviation expands as it is typed; a normal is chosen from a list."""

    ABBREVIATION = "abbreviation"
    NORMAL = "normal"


class Snippet(NamedTuple):
    """A named text. A normal may be meant for one doctor, one work type or both."""

    name: str
    text: str
    owner: str = OFFICE
    doctor: str = ""
    work_type: str = ""

    @property
    def key(self) -> tuple[str, str, str, str]:
        """Names keep their case, since "pt" and "PT" are two abbreviations."""
        doctor, work_type = self.doctor, self.work_type
        return self.owner, self.name, doctor and name_key(doctor), work_type and name_key(work_type)


class StoredSnippets:
    """A row for each snippet, so that two people's changes to one list are both kept."""

    def __init__(self, database: Database, author: str) -> None:
        self._database, self._author = database, author

    def of(self, kind: SnippetKind, *owners: str) -> list[Snippet]:
        with self._database.reading() as connection:
            return list(_read(connection, kind, owners).values())

    def stamp(self, kind: SnippetKind, *owners: str) -> tuple[int, int]:
        """Differs after any change, because a changed snippet is a new row and ids are never reused."""
        query = select(func.count(), func.max(snippets.c.id)).where(_among(kind, owners))
        with self._database.reading() as connection:
            count, latest = connection.execute(query).one()
        return count, latest or 0

    def change(
        self, kind: SnippetKind, put: Sequence[Snippet] = (), remove: Sequence[Snippet] = ()
    ) -> list[Snippet | None]:
        """All or nothing. Returns, for each of `put`, what was stored under its key before."""
        owners = {snippet.owner for snippet in (*put, *remove)}
        with self._database.writing(alone=True) as connection:
            stored = _read(connection, kind, owners)
            ids = {snippet.key: number for number, snippet in stored.items()}
            before = [stored.get(ids.get(snippet.key, 0)) for snippet in put]
            gone = {snippet.key for snippet in remove}
            new = {
                snippet.key: snippet
                for snippet, old in zip(put, before, strict=True)
                if old is None or old.text != snippet.text or snippet.key in gone
            }
            for owner in {key[0] for key in new.keys() - ids.keys()}:
                if sum(key[0] == owner for key in (ids.keys() - gone) | new.keys()) > MAX_SNIPPETS:
                    raise EarmarkError(f"A list can have {MAX_SNIPPETS:,} {kind}s at most.")
            if old_rows := [{"old": ids[key]} for key in (gone | new.keys()) & ids.keys()]:
                connection.execute(delete(snippets).where(snippets.c.id == bindparam("old")), old_rows)
            named = {name: doctor_id(connection, name) for name in {s.doctor for s in new.values()} if name}
            rows = [
                {"kind": kind.value, "doctor_id": named.get(doctor), "work_type": work_type}
                | {"owner": owner, "name": name, "text": text}
                for name, text, owner, doctor, work_type in new.values()
            ]
            if rows:
                connection.execute(insert(snippets), rows)
            if OFFICE in owners and (old_rows or rows):
                record(connection, self._author, Action.CHANGED, detail=f"the office's {kind}s")
        return before


def _among(kind: SnippetKind, owners: Iterable[str]) -> ColumnElement[bool]:
    return (snippets.c.kind == kind.value) & snippets.c.owner.in_(list(owners))


def _read(connection: Connection, kind: SnippetKind, owners: Iterable[str]) -> dict[int, Snippet]:
    columns = *snippets.c["id", "name", "text", "owner"], func.coalesce(doctors.c.name, "")
    query = select(*columns, snippets.c.work_type).select_from(snippets.outerjoin(doctors))
    rows = connection.execute(query.where(_among(kind, owners)).order_by(snippets.c.id))
    return {number: Snippet(*fields) for number, *fields in rows}
