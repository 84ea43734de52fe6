"""Finished reports: those finished here, and the office's imported archive."""

import hashlib
from collections.abc import Iterable
from datetime import date
from typing import Any

from sqlalchemy import Connection, Row, delete, func, insert, or_, select, update

from engine.workspace.cache import purge_cache
from engine.workspace.database import Database
from engine.workspace.doctors import by_doctor, doctor_id
from engine.workspace.log import Action, record
from engine.workspace.productivity import count_characters, count_lines
from engine.workspace.profiles import forget_reports
from engine.workspace.records import Job, Report
from engine.workspace.schema import dictations, doctors, line_counts, reports, versions
from engine.workspace.searching import fold, query_words, within

MAX_FOUND = 100


class Reports:
    """The finished reports, by doctor."""

    def __init__(self, database: Database, author: str) -> None:
        self._database, self._author = database, author

    def add(self, doctor: str, archive: Iterable[tuple[str, date, str]]) -> list[bool]:
        """Store each (name, date, text), and say which were new for this doctor."""
        rows = [
            {"written_on": day, **_name_columns(name), **_text_columns(text)} for name, day, text in archive
        ]
        with self._database.writing(alone=True) as connection:
            owner = doctor_id(connection, doctor)
            same = reports.c.fingerprint.in_([row["fingerprint"] for row in rows])
            # The doctor is matched here: in SQL it draws SQLite to the index that reads all their reports.
            stored = connection.execute(select(*reports.c["fingerprint", "doctor_id"]).where(same))
            known = {found.fingerprint for found in stored if found.doctor_id == owner}
            new = []
            for row in rows:
                new.append(row["fingerprint"] not in known)
                known.add(row["fingerprint"])
            if fresh := [row for row, is_new in zip(rows, new, strict=True) if is_new]:
                connection.execute(insert(reports).values(doctor_id=owner), fresh)
                record(connection, self._author, Action.IMPORTED, detail=f"earlier reports: {len(fresh):,}")
        return new

    def latest(self, doctor: str, most: int, *, edited: bool) -> list[Report]:
        """The doctor's last reports, oldest first: those finished in the editor, or those imported."""
        columns = (reports.c.id, doctors.c.name, *reports.c["name", "written_on", "text", "dictation_id"])
        query = (
            select(*columns)
            .join(doctors, doctors.c.id == reports.c.doctor_id)
            .outerjoin(dictations, dictations.c.id == reports.c.dictation_id)
            .outerjoin(versions, versions.c.id == dictations.c.version_id)
            .where(by_doctor(reports.c.doctor_id, doctor), versions.c.state.is_(None) != edited)
            .order_by((versions.c.id if edited else reports.c.written_on).desc(), reports.c.id.desc())
        )
        with self._database.reading() as connection:
            return [Report(*row) for row in connection.execute(query.limit(most))][::-1]

    def remove(self, report_id: int) -> None:
        """For an imported report. A dictation's report goes with the dictation."""
        with self._database.writing() as connection:
            removal = (
                delete(reports).filter_by(id=report_id, dictation_id=None).returning(reports.c.doctor_id)
            )
            if owner := connection.scalar(removal):
                forget_reports(connection, owner)
                record(connection, self._author, Action.DELETED, detail=f"earlier report {report_id}")
        self._database.purge_log()
        purge_cache(self._database)

    def note_read(self, report: Report) -> None:
        detail = "its report" if report.dictation_id else f"earlier report {report.id}"
        with self._database.writing() as connection:
            record(connection, self._author, Action.READ, report.dictation_id, detail)

    def finisher(self, dictation_id: int) -> tuple[str | None, date | None]:
        """Who first finished this dictation's report, and when."""
        query = select(*line_counts.c["author", "day"]).filter_by(dictation_id=dictation_id)
        with self._database.reading() as connection:
            row = connection.execute(query).first()
        return (row.author, row.day) if row else (None, None)

    def count(self, doctor: str | None = None) -> int:
        query = select(func.count()).select_from(reports).where(by_doctor(reports.c.doctor_id, doctor))
        with self._database.reading() as connection:
            return connection.execute(query).scalar_one()

    def extent(self, up_to: int | None = None) -> tuple[int, int]:
        """How many reports there are and the highest id, among ids up to this one."""
        query = select(func.count(), func.coalesce(func.max(reports.c.id), 0))
        with self._database.reading() as connection:
            count, last = connection.execute(
                query if up_to is None else query.where(reports.c.id <= up_to)
            ).one()
        return count, last

    def texts(
        self,
        doctor: str | None = None,
        since: date | None = None,
        until: date | None = None,
        newest: int | None = None,
    ) -> list[str]:
        """In the order they were added; with `newest`, only that many of the last."""
        wanted = by_doctor(reports.c.doctor_id, doctor) & within(reports.c.written_on, since, until)
        query = select(reports.c.text).where(wanted).order_by(reports.c.id.desc()).limit(newest)
        with self._database.reading() as connection:
            return list(connection.scalars(query))[::-1]

    def search(self, doctor: str | None, query: str) -> list[Report]:
        """The newest reports that hold every word of the query, in their text or their name."""
        columns = (reports.c.id, doctors.c.name, *reports.c["name", "written_on", "text", "dictation_id"])
        found = select(*columns).join(doctors).where(by_doctor(reports.c.doctor_id, doctor))
        for word in query_words(query):
            held = (
                column.contains(word, autoescape=True) for column in reports.c["search_name", "search_text"]
            )
            found = found.where(or_(*held))
        newest = found.order_by(reports.c.written_on.desc(), reports.c.id.desc()).limit(MAX_FOUND)
        with self._database.reading() as connection:
            return [Report(*row) for row in connection.execute(newest)]


def store_report(connection: Connection, dictation: Row[Any], text: str, finished_by: str | None) -> None:
    """An imported report has no `finished_by`, and counts toward nobody's lines, even if finished again."""
    columns = _text_columns(text)
    again = connection.execute(update(reports).filter_by(dictation_id=dictation.id).values(columns)).rowcount
    count_lines(connection, dictation, text, None if again else finished_by)
    if not again:
        new = insert(reports).values(
            doctor_id=dictation.doctor_id,
            dictation_id=dictation.id,
            written_on=dictation.dictated_on,
            **report_name(dictation.name, dictation),
            **columns,
        )
        connection.execute(new)


def report_name(name: str, job: Job | Row[Any]) -> dict[str, str]:
    """The columns that name a dictation's report."""
    return _name_columns(" · ".join(filter(None, (job.patient or name, job.record_number, job.work_type))))


def _name_columns(name: str) -> dict[str, str]:
    return {"name": name, "search_name": fold(name)}


def _text_columns(text: str) -> dict[str, Any]:
    flat = " ".join(text.split())
    return {
        "text": text,
        "search_text": fold(flat),
        "characters": count_characters(text),
        "fingerprint": hashlib.sha256(flat.encode(errors="replace")).hexdigest(),
    }


def newest_reports(database: Database, characters: int) -> list[Report]:
    """As many as fit in `characters`, and one more. Oldest first."""
    newest_first = reports.c.written_on.desc(), reports.c.id.desc()
    before = func.sum(reports.c.characters).over(order_by=newest_first) - reports.c.characters
    sized = select(reports.c.id, before.label("before")).subquery()
    query = (
        select(reports.c.id, doctors.c.name, *reports.c["name", "written_on", "text", "dictation_id"])
        .join(doctors)
        .where(reports.c.id.in_(select(sized.c.id).where(sized.c.before < characters)))
        .order_by(reports.c.written_on, reports.c.id)
    )
    with database.reading() as connection:
        return [Report(*row) for row in connection.execute(query)]
