"""Pay records: lines and editing time, per report and per day."""

from collections import defaultdict
from dataclasses import dataclass
from datetime import date, datetime
from operator import add
from typing import Any

from sqlalchemy import ColumnElement, Connection, Row, Table, func, insert, select, update

from engine.workspace.database import Database
from engine.workspace.holds import is_held
from engine.workspace.schema import dictations, doctors, editing_time, line_counts, reports
from engine.workspace.searching import within

LINE_CHARACTERS = 65

LATE = line_counts.c.finished_at > line_counts.c.due

_SPENT = select(func.sum(editing_time.c.seconds)).filter_by(dictation_id=line_counts.c.dictation_id)
_TYPING = _SPENT.filter_by(author=line_counts.c.author).scalar_subquery()


@dataclass
class WorkDone:
    """An amount of work: reports, characters and editing time.

    `typing_seconds` is the time that these reports took their authors, on whatever day.
    """

    reports: int = 0
    characters: int = 0
    seconds: float = 0.0
    typing_seconds: float = 0.0
    late: int = 0

    def __add__(self, other: "WorkDone") -> "WorkDone":
        return WorkDone(*map(add, vars(self).values(), vars(other).values()))

    @property
    def lines(self) -> float:
        return self.characters / LINE_CHARACTERS

    @property
    def lines_per_hour(self) -> float | None:
        return self.lines * 3600 / self.typing_seconds if self.typing_seconds >= 1 else None


@dataclass(frozen=True)
class ReportWork:
    """The work that went into one report."""

    day: date
    author: str
    dictation_id: int
    name: str
    doctor: str
    work: WorkDone


@dataclass(frozen=True)
class DayWork:
    """One person's work on one day."""

    day: date
    author: str
    work: WorkDone


class Productivity:
    """The pay records.

    Lines count on the day a report was first finished, and time on the day it was spent.
    """

    def __init__(self, database: Database) -> None:
        self._database = database

    def per_report(
        self, since: date | None = None, until: date | None = None, author: str | None = None
    ) -> list[ReportWork]:
        counted = line_counts.c
        title = func.coalesce(reports.c.name, dictations.c.name, "(deleted)")
        query = (
            select(counted.day, counted.author, counted.dictation_id, title, doctors.c.name)
            .add_columns(counted.characters, _SPENT.scalar_subquery(), _TYPING, LATE)
            .join_from(line_counts, doctors)
            .outerjoin(dictations, dictations.c.id == counted.dictation_id)
            .outerjoin(reports, reports.c.dictation_id == counted.dictation_id)
            .where(_among(line_counts, since, until, author))
            .order_by(counted.day.desc(), reports.c.id.desc().nulls_last(), counted.dictation_id.desc())
        )
        with self._database.reading() as connection:
            return [
                ReportWork(
                    day, author, dictation_id, name, doctor, WorkDone(1, *(each or 0 for each in work))
                )
                for day, author, dictation_id, name, doctor, *work in connection.execute(query)
            ]

    def per_day(
        self, since: date | None = None, until: date | None = None, author: str | None = None
    ) -> list[DayWork]:
        counted, spent = line_counts.c, editing_time.c
        lines = (
            select(counted.day, counted.author, func.count(), func.sum(counted.characters))
            .add_columns(func.sum(_TYPING), func.count().filter(LATE))
            .where(_among(line_counts, since, until, author))
            .group_by(counted.day, counted.author)
        )
        time = (
            select(spent.day, spent.author, func.sum(spent.seconds))
            .where(_among(editing_time, since, until, author))
            .group_by(spent.day, spent.author)
        )
        days: dict[tuple[date, str], WorkDone] = defaultdict(WorkDone)
        with self._database.reading() as connection:
            for day, name, count, characters, typing, late in connection.execute(lines):
                days[day, name] = WorkDone(count, characters, 0.0, typing or 0.0, late)
            for day, name, seconds in connection.execute(time):
                days[day, name].seconds = seconds
        return [DayWork(day, author, days[day, author]) for day, author in sorted(days, reverse=True)]

    def total(
        self, since: date | None = None, until: date | None = None, author: str | None = None
    ) -> WorkDone:
        return sum((day.work for day in self.per_day(since, until, author)), WorkDone())


def _among(table: Table, since: date | None, until: date | None, author: str | None) -> ColumnElement[bool]:
    period = within(table.c.day, since, until)
    return period if author is None else period & (table.c.author == author)


def count_characters(text: str) -> int:
    """As lines are billed: spaces count, line breaks and the blanks around them do not."""
    return sum(len(line.strip()) for line in text.splitlines())


def lines_in(text: str) -> float:
    return count_characters(text) / LINE_CHARACTERS


def count_lines(connection: Connection, dictation: Row[Any], report: str, author: str | None) -> None:
    """Finishing again changes the count; the lines stay with who first finished it, on that day.

    Its turnaround ends the first time that it is finished and not held.
    """
    counted = {"characters": count_characters(report)}
    recount = update(line_counts).filter_by(dictation_id=dictation.id).values(counted)
    if not connection.execute(recount).rowcount and author:
        earned = {"doctor_id": dictation.doctor_id, "author": author, "day": date.today()}
        earned |= {"work_type": dictation.work_type, "arrived_at": dictation.arrived_at, "due": dictation.due}
        connection.execute(insert(line_counts).values(dictation_id=dictation.id, **earned, **counted))
    if not is_held(connection, dictation.id):
        ended = update(line_counts).filter_by(dictation_id=dictation.id, finished_at=None)
        connection.execute(ended.values(finished_at=datetime.now()))


def divide_lines(connection: Connection, first_id: int, second_id: int, second_report: str) -> None:
    """A split leaves the total as it was, and finishing the parts does not earn it again."""
    if whole := connection.execute(select(line_counts).filter_by(dictation_id=first_id)).first():
        moved = min(count_characters(second_report), whole.characters)
        second = whole._asdict() | {"dictation_id": second_id, "characters": moved, "reviewed": False}
        connection.execute(insert(line_counts).values(second))
        first = update(line_counts).filter_by(dictation_id=first_id)
        connection.execute(first.values(characters=whole.characters - moved))
