"""The office's word list and each doctor's. With no doctor named, a call means the office's."""

from collections.abc import Iterable

from sqlalchemy import Connection, bindparam, delete, insert, select

from engine.draft import Term
from engine.workspace.database import Database
from engine.workspace.doctors import doctor_id, owned_by, request_new_drafts
from engine.workspace.log import Action, record
from engine.workspace.schema import terms
from engine.workspace.searching import name_key, tidy


class WordLists:
    """The terms of the office and of each doctor."""

    def __init__(self, database: Database, author: str) -> None:
        self._database, self._author = database, author

    def terms(self, doctor: str | None = None) -> list[Term]:
        with self._database.reading() as connection:
            return _read(connection, doctor)

    def in_effect(self, doctor: str | None) -> tuple[Term, ...]:
        """The office's terms with the doctor's. Where both have one, the doctor's spelling wins."""
        return tuple(_merged([*self.terms(), *(self.terms(doctor) if doctor else [])]).values())

    def spellings(self) -> tuple[str, ...]:
        """How every list writes its terms."""
        with self._database.reading() as connection:
            return tuple(connection.scalars(select(terms.c.text).order_by(terms.c.id)))

    def add(self, new: Iterable[Term], doctor: str | None = None, *, replacing: Iterable[str] = ()) -> None:
        """A term that is already there takes the new spelling and gains the new sounds-like spellings."""
        added, gone = _merged(new), {name_key(text) for text in replacing}
        with self._database.writing(alone=True) as connection:
            stored = _merged(_read(connection, doctor))
            earlier = [stored[key] for key in added if key in stored and key not in gone]
            owner = None if doctor is None else doctor_id(connection, doctor)
            ids: dict[str, int] = dict(
                connection.execute(select(*terms.c["key", "id"]).filter_by(doctor_id=owner)).all()
            )
            if old := [{"old": ids[key]} for key in (gone | added.keys()) & ids.keys()]:
                connection.execute(delete(terms).where(terms.c.id == bindparam("old")), old)
            rows = [
                {"doctor_id": owner, "key": key, "text": term.text, "sounds_like": term.sounds_like}
                for key, term in _merged([*earlier, *added.values()]).items()
            ]
            if rows:
                connection.execute(insert(terms), rows)
            if old or rows:
                whose = "the office's" if doctor is None else "a doctor's"
                record(connection, self._author, Action.CHANGED, detail=f"{whose} word list")
            request_new_drafts(connection, doctor)

    def remove(self, texts: Iterable[str], doctor: str | None = None) -> None:
        self.add((), doctor, replacing=texts)


def _read(connection: Connection, doctor: str | None) -> list[Term]:
    query = select(*terms.c["text", "sounds_like"]).where(owned_by(terms.c.doctor_id, doctor))
    return [Term(text, tuple(sounds)) for text, sounds in connection.execute(query.order_by(terms.c.key))]


def _merged(entries: Iterable[Term]) -> dict[str, Term]:
    merged: dict[str, Term] = {}
    for term in entries:
        if key := name_key(term.text):
            earlier = merged[key].sounds_like if key in merged else ()
            sounds = dict.fromkeys(filter(None, (*earlier, *map(name_key, term.sounds_like))))
            merged[key] = Term(tidy(term.text), tuple(sounds))
    return merged
