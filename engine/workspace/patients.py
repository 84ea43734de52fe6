"""Looking patients and visits up, and tying a job to its patient. `register.py` makes the other changes."""

import re
from collections.abc import Sequence
from dataclasses import fields
from datetime import date
from typing import Any

from sqlalchemy import ColumnElement, Connection, Row, Select, delete, exists, func, insert, select, update

from engine.errors import EarmarkError
from engine.workspace.address_book import contacts_named
from engine.workspace.database import Database
from engine.workspace.identity import are_strangers, family_and_given, names_differ, number_key
from engine.workspace.records import Chart, Job, NotFound, Patient, Visit
from engine.workspace.schema import dictations, patient_numbers, patient_words, patients, visits
from engine.workspace.searching import fold

MOST_FOUND = 20
_MOST_WORDS = 6
_COUNTED = 5000  # Past this many patients, one word of a search is as common as another.


class NumberTaken(EarmarkError):
    """A record number was given with another name than its patient's."""

    def __init__(self, number: str, holder: Patient) -> None:
        super().__init__(
            f"Record number {number} belongs to {holder.name}. "
            "Check the number, or correct that patient in Patients."
        )


class Patients:
    """The register, for reading."""

    def __init__(self, database: Database) -> None:
        self._database = database

    def chart(self, dictation_id: int) -> Chart:
        with self._database.reading() as connection:
            return chart_of(connection, dictation_id)

    def get(self, patient_id: int) -> Patient:
        with self._database.reading() as connection:
            return as_patient(patient_row(connection, patient_id))

    def with_number(self, record_number: str) -> Patient | None:
        """Who has it, or had it before a merge."""
        with self._database.reading() as connection:
            row = holder_of(connection, record_number)
        return as_patient(row) if row else None

    def count(self) -> int:
        with self._database.reading() as connection:
            return connection.execute(select(func.count()).select_from(patients)).scalar_one()

    def search(self, text: str, born: date | None = None, limit: int = MOST_FOUND) -> list[Patient]:
        """By the starts of a name's words in any order, the start of a record number, or a visit number."""
        words = list(dict.fromkeys(search_words(text)))[:_MOST_WORDS]
        query = select(patients).limit(limit)
        query = query.filter_by(born=born) if born else query
        rows: list[Row[Any]] = []
        with self._database.reading() as connection:
            if key := number_key(text):
                numbered = query.join(patient_numbers).where(_begins(patient_numbers.c.key, key))
                rows += connection.execute(numbered.order_by(patient_numbers.c.key))
                rows += connection.execute(query.join(visits).where(visits.c.number == text.strip()))
            if born:
                rows += connection.execute(query.where(*map(_has_word, words)).order_by(patients.c.family))
            elif words:
                rarest = min(words, key=lambda word: _frequency(connection, word)) if words[1:] else words[0]
                named = query.join(patient_words).where(_begins(patient_words.c.word, rarest))
                named = named.where(*(_has_word(word) for word in words if word != rarest))
                found = connection.execute(named.order_by(*patient_words.c["word", "patient_id"]))
                rows += sorted(found, key=lambda row: _rank(row, words))
        return list(dict.fromkeys(map(as_patient, rows)))[:limit]

    def visits(self, patient_id: int) -> list[Visit]:
        """The latest first."""
        order = visits.c.day.desc().nulls_last(), visits.c.time.desc()
        with self._database.reading() as connection:
            rows = connection.execute(select(visits).filter_by(patient_id=patient_id).order_by(*order))
            return list(map(as_visit, rows))

    def seen(self, since: date, until: date) -> list[tuple[Patient, Visit]]:
        """The visits of these days that were not cancelled, in order."""
        wanted = visits.c.day.between(since, until) & ~visits.c.cancelled
        with self._database.reading() as connection:
            rows = connection.execute(
                select(visits).where(wanted).order_by(*visits.c["day", "time", "id"])
            ).all()
            people = select(patients).where(patients.c.id.in_(select(visits.c.patient_id).where(wanted)))
            known = {row.id: as_patient(row) for row in connection.execute(people)}
        return [(known[row.patient_id], as_visit(row)) for row in rows if row.patient_id in known]

    def jobs(self, patient_id: int) -> Sequence[int]:
        with self._database.reading() as connection:
            return connection.scalars(_jobs(patient_id).order_by(dictations.c.id)).all()


def chart_of(connection: Connection, dictation_id: int) -> Chart:
    job = connection.execute(
        select(*dictations.c["patient_id", "visit_id", "copies"]).filter_by(id=dictation_id)
    ).first()
    if job is None:
        return Chart()
    patient = job.patient_id and connection.execute(select(patients).filter_by(id=job.patient_id)).first()
    visit = job.visit_id and connection.execute(select(visits).filter_by(id=job.visit_id)).first()
    return Chart(
        as_patient(patient) if patient else None,
        as_visit(visit) if visit else None,
        contacts_named(connection, job.copies),
    )


def patient_for(connection: Connection, job: Job, dictation_id: int | None = None) -> int | None:
    """The patient with a job's name and number, who is added if new. The transaction must be `alone`.

    Either alone identifies nobody: a name may be two people's, and a number may be mistyped.
    """
    if not (search_words(job.patient) and number_key(job.record_number)):
        return None
    family, given = family_and_given(job.patient)
    if holder := holder_of(connection, job.record_number):
        known = as_patient(holder)
        differs = names_differ(known.name, job.patient)
        if holder.listed or connection.scalars(_jobs(holder.id).limit(2)).all() != [dictation_id]:
            if differs:
                raise NumberTaken(job.record_number, known)
            if holder.listed or len(search_words(job.patient)) <= len(search_words(known.name)):
                return holder.id
        if not are_strangers(known.name, job.patient):  # Its spelling is corrected, or it is given in full.
            change_patient(connection, holder, {"family": family, "given": given})
            return holder.id
        connection.execute(delete(patient_numbers).filter_by(patient_id=holder.id))
    return add_patient(connection, {"family": family, "given": given, "record_number": job.record_number})


def visit_of(connection: Connection, patient_id: int | None, visit_id: int | None) -> int | None:
    """The visit, if it is this patient's."""
    return visit_id and connection.scalar(select(visits.c.id).filter_by(id=visit_id, patient_id=patient_id))


def forget_if_unused(connection: Connection, patient_id: int | None) -> None:
    """A patient whom only jobs brought in goes with the last of them."""
    if patient_id:
        unused = delete(patients).filter_by(id=patient_id, listed=False)
        connection.execute(unused.where(~_jobs(patient_id).exists()))


def add_patient(connection: Connection, columns: dict[str, Any]) -> int:
    columns = {"sex": "", "listed": False, "stated": {}, **columns}
    new = connection.execute(insert(patients).returning(patients.c.id), columns).scalar_one()
    connection.execute(
        insert(patient_numbers), {"key": number_key(columns["record_number"]), "patient_id": new}
    )
    _index_name(connection, new, columns)
    return new


def change_patient(connection: Connection, row: Row[Any], columns: dict[str, Any]) -> None:
    connection.execute(update(patients).filter_by(id=row.id).values(columns))
    now = row._asdict() | columns
    if (now["family"], now["given"]) != (row.family, row.given):
        connection.execute(delete(patient_words).filter_by(patient_id=row.id))
        _index_name(connection, row.id, now)


def holder_of(connection: Connection, record_number: str) -> Row[Any] | None:
    query = select(patients).join(patient_numbers).where(patient_numbers.c.key == number_key(record_number))
    return connection.execute(query).first()


def patient_row(connection: Connection, patient_id: int) -> Row[Any]:
    if row := connection.execute(select(patients).filter_by(id=patient_id)).first():
        return row
    raise NotFound("That patient is no longer in the register. They may have been merged or deleted.")


def as_patient(row: Row[Any]) -> Patient:
    return Patient(row.family, row.given, row.record_number, row.born, row.sex, row.id)


def as_visit(row: Row[Any]) -> Visit:
    return Visit(*(getattr(row, field.name) for field in fields(Visit)))


def search_words(name: str) -> list[str]:
    """The register stores these, so a change needs a migration."""
    return re.findall(r"[^\W_]+", fold(name).replace("'", ""))


def _index_name(connection: Connection, patient_id: int, columns: dict[str, Any]) -> None:
    words = set(search_words(f"{columns['family']} {columns['given']}"))
    connection.execute(insert(patient_words), [{"word": word, "patient_id": patient_id} for word in words])


def _jobs(patient_id: int) -> Select[Any]:
    return select(dictations.c.id).filter_by(patient_id=patient_id)


def _begins(column: ColumnElement[str], start: str) -> ColumnElement[bool]:
    return (column >= start) & (column < f"{start}\U0010ffff")


def _has_word(start: str) -> ColumnElement[bool]:
    other = patient_words.alias()
    return exists().where(other.c.patient_id == patients.c.id, _begins(other.c.word, start))


def _frequency(connection: Connection, start: str) -> int:
    some = select(patient_words.c.word).where(_begins(patient_words.c.word, start)).limit(_COUNTED)
    return connection.execute(select(func.count()).select_from(some.subquery())).scalar_one() - len(start)


def _rank(row: Row[Any], words: list[str]) -> tuple[int, str]:
    """Whole words first, then by name."""
    own = search_words(f"{row.family} {row.given}")
    return sum(word not in own for word in words), " ".join(own)
