"""Lines and editing time, per report and per day."""

from collections import defaultdict
from dataclasses import dataclass
from datetime import date

from sqlalchemy import func, select

from engine.workspace.database import Database
from engine.workspace.schema import dictations, doctors, editing_time, reports
from engine.workspace.searching import within

LINE_CHARACTERS = 65


@dataclass
class Work:
    reports: int = 0
    characters: int = 0
    seconds: float = 0.0

    def __add__(self, other: "Work") -> "Work":
        return Work(
            self.reports + other.reports, self.characters + other.characters, self.seconds + other.seconds
        )

    @property
    def lines(self) -> float:
        return self.characters / LINE_CHARACTERS

    @property
    def lines_per_hour(self) -> float | None:
        return self.lines * 3600 / self.seconds if self.seconds >= 1 and self.reports else None


@dataclass(frozen=True)
class ReportWork:
    day: date
    author: str
    dictation_id: int
    name: str
    doctor: str
    work: Work


@dataclass(frozen=True)
class DayWork:
    day: date
    author: str
    work: Work


class Productivity:
    """Lines count on the day a report was first finished, and time on the day it was spent."""

    def __init__(self, database: Database) -> None:
        self._database = database

    def per_report(self, since: date | None = None, until: date | None = None) -> list[ReportWork]:
        spent = select(func.sum(editing_time.c.seconds)).where(editing_time.c.dictation_id == dictations.c.id)
        query = (
            select(*reports.c["finished_on", "finished_by", "dictation_id", "name"], doctors.c.name)
            .add_columns(reports.c.characters, spent.scalar_subquery())
            .join(dictations, dictations.c.id == reports.c.dictation_id)
            .join(doctors, doctors.c.id == reports.c.doctor_id)
            .where(within(reports.c.finished_on, since, until))
            .order_by(reports.c.finished_on.desc(), reports.c.id.desc())
        )
        with self._database.reading() as connection:
            return [
                ReportWork(day, author, dictation_id, name, doctor, Work(1, characters, seconds or 0.0))
                for day, author, dictation_id, name, doctor, characters, seconds in connection.execute(query)
            ]

    def per_day(self, since: date | None = None, until: date | None = None) -> list[DayWork]:
        report, spent = reports.c, editing_time.c
        lines = (
            select(report.finished_on, report.finished_by, func.count(), func.sum(report.characters))
            .where(within(report.finished_on, since, until))
            .group_by(report.finished_on, report.finished_by)
        )
        time = (
            select(spent.day, spent.author, func.sum(spent.seconds))
            .where(within(spent.day, since, until))
            .group_by(spent.day, spent.author)
        )
        days: dict[tuple[date, str], Work] = defaultdict(Work)
        with self._database.reading() as connection:
            for day, author, count, characters in connection.execute(lines):
                days[day, author] = Work(count, characters)
            for day, author, seconds in connection.execute(time):
                days[day, author].seconds = seconds
        return [DayWork(day, author, days[day, author]) for day, author in sorted(days, reverse=True)]

    def total(self, since: date | None = None, until: date | None = None) -> Work:
        return sum((day.work for day in self.per_day(since, until)), Work())
