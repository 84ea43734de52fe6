"""What was done for each doctor, and how soon. It is read from the pay records, which outlive their jobs."""

from dataclasses import dataclass
from datetime import date, datetime
from typing import NamedTuple

from sqlalchemy import ColumnElement, extract, func, null, select

from engine.workspace.database import Database
from engine.workspace.productivity import LATE
from engine.workspace.schema import assignments, dictations, doctors, line_counts
from engine.workspace.searching import within
from engine.workspace.worklist import overdue_now

_counted = line_counts.c
_SECONDS = extract("epoch", _counted.finished_at) - extract("epoch", _counted.arrived_at)


@dataclass(frozen=True)
class Tally:
    """The reports of one doctor and work type. `timed` have a turnaround, and `promised` had a due time."""

    doctor: str
    work_type: str
    reports: int = 0
    characters: int = 0
    timed: int = 0
    seconds: int = 0
    longest_seconds: int = 0
    promised: int = 0
    late: int = 0
    overdue: int = 0  # Now, whatever the period.


class LateJob(NamedTuple):
    """A job that was finished after its due time, or is overdue now."""

    dictation_id: int
    doctor: str
    work_type: str
    person: str | None
    due: datetime
    finished_at: datetime | None


def tallies(database: Database, since: date | None, until: date | None) -> list[Tally]:
    """Of the reports first finished in this period. Overdue jobs come in tallies of their own."""
    ended = _counted.finished_at.is_not(None)
    done = (
        select(_counted.doctor_id, _counted.work_type, func.count(), func.sum(_counted.characters))
        .add_columns(func.count(_SECONDS), func.sum(_SECONDS), func.max(_SECONDS))
        .add_columns(func.count(_counted.due).filter(ended), func.count().filter(LATE))
        .where(within(_counted.day, since, until))
        .group_by(_counted.doctor_id, _counted.work_type)
    )
    groups = dictations.c["doctor_id", "work_type"]
    overdue = (
        select(dictations.c.doctor_id, dictations.c.work_type, func.count())
        .where(_still_owed())
        .group_by(*groups)
    )
    with database.snapshot() as connection:
        names: dict[int, str] = dict(connection.execute(select(*doctors.c["id", "name"])).all())
        return [
            Tally(names[doctor], kind, *(int(each or 0) for each in sums))
            for doctor, kind, *sums in connection.execute(done)
        ] + [Tally(names[doctor], kind, overdue=count) for doctor, kind, count in connection.execute(overdue)]


def late_jobs(database: Database, since: date | None, until: date | None) -> list[LateJob]:
    """Those overdue now, longest first; then this period's that were finished late, newest first."""
    job = dictations.c
    overdue = (
        select(job.id, doctors.c.name, job.work_type)
        .add_columns(func.coalesce(_counted.author, assignments.c.assignee), job.due, null())
        .select_from(dictations.join(doctors).outerjoin(assignments))
        .outerjoin(line_counts, _counted.dictation_id == job.id)
        .where(_still_owed())
        .order_by(job.due, job.id)
    )
    finished = (
        select(_counted.dictation_id, doctors.c.name, *_counted["work_type", "author", "due", "finished_at"])
        .join_from(line_counts, doctors)
        .where(LATE, within(_counted.day, since, until))
        .order_by(_counted.finished_at.desc())
    )
    with database.snapshot() as connection:
        return [LateJob(*row) for query in (overdue, finished) for row in connection.execute(query)]


def _still_owed() -> ColumnElement[bool]:
    """Overdue, and not merely open again after it was finished."""
    done = line_counts.alias()
    ended = select(done).where(done.c.dictation_id == dictations.c.id, done.c.finished_at.is_not(None))
    return overdue_now() & ~ended.exists()
