"""Changing the register: what feeds state, and what people add, correct, merge and remove.

Each field keeps the stamp of its latest statement, so statements may come twice and in any order.
"""

from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import asdict, dataclass, field, replace
from datetime import UTC, date, datetime
from typing import Any

from sqlalchemy import Connection, Row, delete, insert, select, update

from engine.errors import EarmarkError
from engine.workspace.database import Database
from engine.workspace.dictations import NUMBER_REFUSED, WITH_DOCTOR, as_dictation, job_columns
from engine.workspace.doctor_names import person_key
from engine.workspace.doctors import MAX_NAME_LENGTH
from engine.workspace.identity import are_strangers, names_differ, number_key
from engine.workspace.log import Action, record
from engine.workspace.patients import (
    NumberTaken,
    add_patient,
    as_patient,
    change_patient,
    holder_of,
    patient_row,
    search_words,
)
from engine.workspace.records import Patient, Status, Visit
from engine.workspace.reports import report_name
from engine.workspace.schema import (
    dictations,
    metadata,
    patient_numbers,
    patient_words,
    patients,
    reports,
    rights_of,
    visits,
)

_SOMEONE_ELSES = "The record number belongs to a patient with another name or date of birth."
_BLANK_VISIT = {name: value for name, value in asdict(Visit()).items() if name != "id"} | {"appointment": ""}


class BadStatement(EarmarkError):
    """A row or a message that the register does not take. The reason names nobody."""


@dataclass(frozen=True)
class Statement:
    """What a row or a message says of one patient. `person` and `visit` hold only the columns that it states.

    The record system's own statements are `authoritative`: unlike a schedule, they may rename a patient.
    `merged` is a record number that becomes this patient's, with its name if that is given.
    `replaced` is the record number and the visit number under which the visit stood before.
    """

    stamp: str
    record_number: str
    person: dict[str, Any]
    visit: dict[str, Any] = field(default_factory=dict)
    authoritative: bool = False
    merged: tuple[str, str] | None = None
    replaced: tuple[str, str] | None = None

    @property
    def name(self) -> str:
        return Patient(self.person.get("family", ""), self.person.get("given", ""), "").name


def stamp_of(moment: datetime, tie_breaker: str = "") -> str:
    """Stamps sort as their moments do."""
    return f"{moment.astimezone(UTC):%Y-%m-%dT%H:%M:%S.%f} {tie_breaker:0>20}"


class Register:
    """On a server, a transcriptionist may only correct a patient whom jobs brought in."""

    def __init__(self, database: Database, author: str) -> None:
        self._database, self._author = database, author

    @contextmanager
    def taking(self) -> Iterator[Connection]:
        """A transaction for `take`."""
        self._database.require_supervisor(rights_of(patients).what)
        with self._database.writing(alone=True) as connection:
            yield connection

    def save(self, patient: Patient) -> int:
        """Adds one, or with an `id` corrects one. A corrected number is free for someone else."""
        columns = {name: value for name, value in asdict(patient).items() if name != "id"}
        _check(patient.record_number, columns)
        stated = dict.fromkeys(columns, stamp_of(datetime.now()))
        with self._database.writing(alone=True) as connection:
            holder = holder_of(connection, patient.record_number)
            if holder and holder.id != patient.id:
                raise NumberTaken(patient.record_number, as_patient(holder))
            record(connection, self._author, Action.CHANGED, detail="a patient in the register")
            if not patient.id:
                return add_patient(connection, columns | {"listed": True, "stated": stated})
            row = patient_row(connection, patient.id)
            if not holder:
                if connection.scalar(_jobs(row.id).filter_by(status=Status.FINISHED).limit(1)):
                    raise EarmarkError(
                        "Reports were finished under this record number. If it was mistyped, correct it in "
                        "each job's details. If the patient has a new one, add that patient and merge."
                    )
                connection.execute(delete(patient_numbers).filter_by(key=number_key(row.record_number)))
                _add_number(connection, patient.record_number, row.id)
            changed = {name: stamp for name, stamp in stated.items() if columns[name] != getattr(row, name)}
            change_patient(connection, row, columns | {"stated": row.stated | changed})
            _follow(connection, row.id)
            return row.id

    def save_visit(self, patient_id: int, visit: Visit) -> None:
        """Adds one, or with an `id` corrects one."""
        columns = {name: value for name, value in asdict(visit).items() if name != "id"}
        _check_texts(columns)
        if not (visit.day or visit.number):
            raise BadStatement("A visit needs a date or a number.")
        columns["stated"] = dict.fromkeys(columns, stamp_of(datetime.now()))
        with self.taking() as connection:
            patient_row(connection, patient_id)
            if visit.id:
                connection.execute(
                    update(visits).filter_by(id=visit.id, patient_id=patient_id).values(columns)
                )
            else:
                connection.execute(insert(visits), _BLANK_VISIT | columns | {"patient_id": patient_id})
            record(connection, self._author, Action.CHANGED, detail="a visit in the register")

    def merge(self, patient_id: int, into: int) -> None:
        with self.taking() as connection:
            if patient_id == into:
                raise EarmarkError("These are one patient already.")
            kept = patient_row(connection, into)
            _merge(connection, patient_row(connection, patient_id), into)
            stated = kept.stated | {"record_number": stamp_of(datetime.now())}
            change_patient(connection, kept, {"stated": stated})
            record(connection, self._author, Action.CHANGED, detail="two patients into one")

    def remove(self, patient_id: int) -> None:
        with self.taking() as connection:
            if jobs := connection.scalars(_jobs(patient_id).order_by(dictations.c.id).limit(10)).all():
                listed = ", ".join(map(str, jobs))
                raise EarmarkError(f"This patient has jobs ({listed}). Delete those first.")
            connection.execute(delete(patients).filter_by(id=patient_id))
            record(connection, self._author, Action.DELETED, detail="a patient in the register")
        self._database.purge_log()


def take(connection: Connection, said: Statement) -> Counter[str]:
    """Counts what changed. A `BadStatement` is raised before anything has."""
    _check(said.record_number, said.person)
    _check_texts(said.visit)
    counts: Counter[str] = Counter()
    row = holder_of(connection, said.record_number)
    if row and row.listed and _is_another(row, said):
        raise BadStatement(_SOMEONE_ELSES)
    if row and not row.listed and names_differ(as_patient(row).name, said.name):
        _disown(connection, row)
        row = None
    prior = _prior(connection, said)
    if row is None and prior:  # A new number for a known patient.
        _add_number(connection, said.record_number, prior.id)
        row = prior
    if row is None:
        stated = dict.fromkeys(said.person, said.stamp)
        new = {
            "given": "",
            **said.person,
            "record_number": said.record_number,
            "listed": True,
            "stated": stated,
        }
        patient_id = add_patient(connection, new)
        counts["new patient"] += 1
    else:
        patient_id = row.id
        counts["changed patient"] += _restate(
            connection, row, said, renumber=bool(prior and prior.id == row.id)
        )
    if said.merged and not (prior and prior.id == patient_id):
        if prior:
            _merge(connection, prior, patient_id)
            counts["merge"] += 1
        elif not holder_of(connection, said.merged[0]):  # Its own messages may be still to come.
            _add_number(connection, said.merged[0], patient_id)
        kept = patient_row(connection, patient_id)
        since = max(said.stamp, kept.stated.get("record_number", ""))
        change_patient(connection, kept, {"stated": kept.stated | {"record_number": since}})
    if said.visit:
        visit_id = _take_visit(connection, patient_id, said, counts)
        if said.replaced:
            _replace_visit(connection, said, patient_id, visit_id)
    return +counts


def _check(record_number: str, person: dict[str, Any]) -> None:
    if not number_key(record_number):
        raise BadStatement("The patient has no record number.")
    if not search_words(person.get("family", "")):
        raise BadStatement("The patient has no family name.")
    if (born := person.get("born")) and born > date.today():
        raise BadStatement("The date of birth is in the future.")
    _check_texts({"number": record_number, "name": f"{person['family']}, {person.get('given', '')}"})


def _check_texts(columns: dict[str, Any]) -> None:
    if any(len(str(value)) > MAX_NAME_LENGTH for value in columns.values()):
        raise BadStatement(f"A field can have {MAX_NAME_LENGTH} characters at most.")
    if any(letter < " " for value in columns.values() for letter in str(value)):
        raise BadStatement("A field holds a control character.")


def _is_another(row: Row[Any], said: Statement) -> bool:
    """A message may change a name or a date of birth, but not both at once."""
    name, born = as_patient(row).name, said.person.get("born")
    same_birth = bool(born and row.born) and f"{born:%y%m%d}" == f"{row.born:%y%m%d}"
    other_birth = bool(born and row.born) and not same_birth
    if not said.authoritative:
        married = same_birth and row.given and not are_strangers(row.given, said.person.get("given", ""))
        return other_birth or (names_differ(name, said.name) and not married)
    if _is_former(row, said) and said.stamp <= row.stated.get("record_number", ""):
        return False  # From before a merge, as of a patient who came in unidentified.
    if not names_differ(name, said.name):
        return False
    other_sex = {row.sex, said.person.get("sex")} == {"F", "M"}
    return other_birth or (are_strangers(name, said.name) and (other_sex or not same_birth))


def _is_former(row: Row[Any], said: Statement) -> bool:
    return number_key(row.record_number) != number_key(said.record_number)


def _prior(connection: Connection, said: Statement) -> Row[Any] | None:
    """Who is merged away. Jobs that gave that number to someone else must not follow it."""
    prior = holder_of(connection, said.merged[0]) if said.merged else None
    if prior and said.merged and not prior.listed:
        name = as_patient(prior).name
        if all(names_differ(name, other) for other in (said.name, said.merged[1]) if other):
            _disown(connection, prior)
            return None
    return prior


def _restate(connection: Connection, row: Row[Any], said: Statement, renumber: bool) -> bool:
    if _is_former(row, said) and not renumber:
        return False
    columns = dict(said.person)
    if row.listed and not said.authoritative:  # A schedule only fills in, since it may be years old.
        columns = {name: value for name, value in columns.items() if not getattr(row, name)}
    newer = _newer(row, columns | ({"record_number": said.record_number} if renumber else {}), said.stamp)
    if not _is_former(row, said) and (not row.listed or len(said.record_number) > len(row.record_number)):
        newer["record_number"] = max(said.record_number, row.record_number, key=len)  # With its zeros.
    changed = {name for name, value in newer.items() if value != getattr(row, name)} - {"stated"}
    if newer or not row.listed:
        change_patient(connection, row, newer | {"listed": True})
    if changed & {"family", "given", "record_number"}:
        _follow(connection, row.id)
    return bool(changed)


def _newer(row: Row[Any], columns: dict[str, Any], stamp: str) -> dict[str, Any]:
    newer = {name: value for name, value in columns.items() if stamp > row.stated.get(name, "")}
    return newer and newer | {"stated": row.stated | dict.fromkeys(newer, stamp)}


def _take_visit(connection: Connection, patient_id: int, said: Statement, counts: Counter[str]) -> int:
    own = connection.execute(select(visits).filter_by(patient_id=patient_id).order_by(visits.c.id)).all()
    if not (row := _same_visit(own, said.visit)):
        new = (
            _BLANK_VISIT
            | said.visit
            | {"patient_id": patient_id, "stated": dict.fromkeys(said.visit, said.stamp)}
        )
        counts["new visit"] += 1
        return connection.execute(insert(visits).returning(visits.c.id), new).scalar_one()
    if newer := _newer(row, said.visit, said.stamp):
        connection.execute(update(visits).filter_by(id=row.id).values(newer))
        counts["changed visit"] += any(
            newer[name] != getattr(row, name) for name in newer.keys() - {"stated"}
        )
    return row.id


def _same_visit(own: Sequence[Row[Any]], said: dict[str, Any]) -> Row[Any] | None:
    """By its appointment or its number; failing those, by when it is and with whom."""

    def agrees(row: Row[Any], name: str) -> bool:
        return not (getattr(row, name) and said.get(name)) or number_key(getattr(row, name)) == number_key(
            said[name]
        )

    for name in ("appointment", "number"):
        for row in own if said.get(name) else ():
            if getattr(row, name) and agrees(row, name) and agrees(row, "appointment"):
                return row
    doctor = person_key(said.get("doctor", ""))
    for row in own if said.get("day") else ():
        alike = row.day == said["day"] and all(
            agrees(row, name) for name in ("appointment", "number", "time")
        )
        if alike and not names_differ(person_key(row.doctor), doctor):
            return row
    return None


def _replace_visit(connection: Connection, said: Statement, patient_id: int, visit_id: int) -> None:
    """The old one stays as cancelled, so that its late messages do not bring it back."""
    assert said.replaced
    if owner := holder_of(connection, said.replaced[0]):
        if (owner.id, said.replaced[1]) == (patient_id, said.visit.get("number")):
            return
        ended = replace(said, visit={"number": said.replaced[1], "cancelled": True})
        old = connection.execute(
            select(visits).filter_by(id=_take_visit(connection, owner.id, ended, Counter()))
        ).one()
        for name in old.stated.keys() - {"number", "appointment", "cancelled"}:
            kept = {name: getattr(old, name)}
            row = connection.execute(select(visits).filter_by(id=visit_id)).one()
            if newer := _newer(row, kept, old.stated[name]):
                connection.execute(update(visits).filter_by(id=visit_id).values(newer))
        successor = visit_id if owner.id == patient_id else None
        connection.execute(update(dictations).filter_by(visit_id=old.id).values(visit_id=successor))


def _merge(connection: Connection, gone: Row[Any], kept: int) -> None:
    for table in metadata.sorted_tables:
        for link in table.foreign_keys:
            if link.references(patients) and table is not patient_words:
                connection.execute(update(table).where(link.parent == gone.id).values({link.parent: kept}))
    connection.execute(delete(patients).filter_by(id=gone.id))
    if gone.listed:
        connection.execute(update(patients).filter_by(id=kept).values(listed=True))
    _follow(connection, kept)


def _disown(connection: Connection, row: Row[Any]) -> None:
    """Jobs gave this number to someone whom the record system does not have under it."""
    lost = {"patient_id": None, "visit_id": None, "problem": NUMBER_REFUSED}
    connection.execute(update(dictations).filter_by(patient_id=row.id).values(lost))
    connection.execute(delete(patients).filter_by(id=row.id))


def _follow(connection: Connection, patient_id: int) -> None:
    """Unfinished jobs take the patient's name and number. A finished report keeps its own."""
    patient = as_patient(patient_row(connection, patient_id))
    unfinished = WITH_DOCTOR.where(
        dictations.c.patient_id == patient_id, dictations.c.status != Status.FINISHED
    )
    for row in connection.execute(unfinished.with_for_update(of=dictations)).all():
        job = replace(as_dictation(row).job, patient=patient.name, record_number=patient.record_number)
        connection.execute(update(dictations).filter_by(id=row.id).values(job_columns(row.name, job)))
        connection.execute(update(reports).filter_by(dictation_id=row.id).values(report_name(row.name, job)))


def _add_number(connection: Connection, record_number: str, patient_id: int) -> None:
    connection.execute(insert(patient_numbers), {"key": number_key(record_number), "patient_id": patient_id})


def _jobs(patient_id: int) -> Any:
    return select(dictations.c.id).filter_by(patient_id=patient_id)
