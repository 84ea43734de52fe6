"""Changing the details of a report that has been reviewed, exported or delivered, which is a correction."""

from dataclasses import dataclass
from datetime import datetime
from typing import Any

from sqlalchemy import Connection, Row, insert, select, update

from engine.workspace.deliveries import is_delivered, queue, withdraw
from engine.workspace.identity import number_key, patients_differ
from engine.workspace.log import Action, record
from engine.workspace.records import Job, Status
from engine.workspace.schema import amendments, dictations, line_counts, log, reports, visits

_ON_THE_PAGE = {
    "patient": "Patient",
    "record_number": "Record number",
    "service_date": "Date of service",
    "work_type": "Work type",
    "doctor": "Doctor",
    "visit_id": "Visit",
    "copies": "Copies",
}


@dataclass(frozen=True)
class Amendment:
    """A correction of a job's details. `was` has the old value of each that changed, by its label."""

    at: datetime
    author: str
    was: dict[str, str]
    settled: bool

    def __str__(self) -> str:
        old = "; ".join(f"{name} was {value or 'empty'}" for name, value in self.was.items())
        return f"Corrected by {self.author}, {self.at:%Y-%m-%d %H:%M}. {old}."


def follow_change(connection: Connection, author: str, old: Row[Any], new: Row[Any]) -> None:
    """Keeps the old values, and has the report finished again. Another patient's chart loses it at once."""
    changed = [name for name in _ON_THE_PAGE if getattr(old, name) != getattr(new, name)]
    if not (changed and connection.scalar(select(reports.c.id).filter_by(dictation_id=old.id))):
        return
    counted = connection.execute(select(line_counts).filter_by(dictation_id=old.id)).first()
    renamed = any(getattr(old, name) for name in changed if name in ("patient", "record_number"))
    left = select(log.c.id).filter_by(dictation_id=old.id)
    left = left.where(log.c.action.in_([Action.EXPORTED, Action.PRINTED]))
    if is_delivered(connection, old.id) or (
        renamed and ((counted and counted.reviewed) or connection.scalar(left))
    ):
        was = {_ON_THE_PAGE[name]: _in_words(connection, name, getattr(old, name)) for name in changed}
        kept = insert(amendments).values(dictation_id=old.id, author=author, at=datetime.now(), was=was)
        connection.execute(kept)
        connection.execute(update(dictations).filter_by(id=old.id).values(status=Status.EDITING))
        record(connection, author, Action.CHANGED, old.id, "job details, as a correction")
        if _moved(old, new):
            withdraw(connection, old.id)
    elif counted and new.status == Status.FINISHED:
        queue(connection, old.id, counted.day)


def awaits_finish(connection: Connection, dictation_id: int) -> bool:
    """Its details were corrected, so it is not finished, though its text be the finished one."""
    return bool(
        connection.scalar(select(amendments.c.id).filter_by(dictation_id=dictation_id, settled=False))
    )


def settle_amendments(connection: Connection, dictation_id: int) -> None:
    unsettled = update(amendments).filter_by(dictation_id=dictation_id, settled=False)
    connection.execute(unsettled.values(settled=True))


def amendments_of(connection: Connection, dictation_id: int) -> list[Amendment]:
    query = select(*amendments.c["at", "author", "was", "settled"]).filter_by(dictation_id=dictation_id)
    return [Amendment(*row) for row in connection.execute(query.order_by(amendments.c.id))]


def _moved(old: Row[Any], new: Row[Any]) -> bool:
    """A corrected spelling, and a merge in the register, leave it the same patient's."""
    if old.patient_id:
        return bool(old.patient_id != new.patient_id)
    lost_number = number_key(old.record_number) and not number_key(new.record_number)
    one, other = (Job(row.patient, row.record_number) for row in (old, new))
    return bool(lost_number or not new.patient or patients_differ(one, other))


def _in_words(connection: Connection, name: str, value: Any) -> str:
    if name == "visit_id" and value:
        visit = connection.execute(select(*visits.c["number", "day"]).filter_by(id=value)).one()
        return " ".join(str(each) for each in visit if each)
    return "; ".join(value) if name == "copies" else str(value or "")
