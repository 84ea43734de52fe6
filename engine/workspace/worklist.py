"""Finding and ordering dictations, in SQL."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import date, datetime
from enum import Enum, auto
from typing import Any

from sqlalchemy import ColumnElement, case, func, select

from engine.workspace.claims import LIVE
from engine.workspace.database import Database
from engine.workspace.deliveries import UNDELIVERED
from engine.workspace.dictations import WITH_DOCTOR, as_dictation
from engine.workspace.doctors import by_doctor
from engine.workspace.drafts import latest_draft
from engine.workspace.holds import HELD
from engine.workspace.outbox import URGENCY, standings
from engine.workspace.records import Dictation, Hands, Priority, Status
from engine.workspace.schema import (
    assignments,
    claims,
    deliveries,
    dictations,
    doctors,
    drafts,
    line_counts,
    referrals,
)
from engine.workspace.searching import fold, query_words, within
from engine.workspace.team import OPEN, ReferralKind

UNFINISHED = tuple(status for status in Status if status is not Status.FINISHED)


class Order(Enum):
    """A column that the worklist can be sorted by."""

    PRIORITY = auto()
    DUE = auto()
    STATUS = auto()
    DELIVERY = auto()
    ASSIGNEE = auto()
    DOCTOR = auto()
    PATIENT = auto()
    RECORD_NUMBER = auto()
    SERVICE_DATE = auto()
    WORK_TYPE = auto()
    DURATION = auto()
    DICTATED_ON = auto()
    NUMBER = auto()
    NAME = auto()


@dataclass(frozen=True)
class Listing:
    """Which dictations, in what order. No `statuses` means all. `since` and `until` are dictation dates."""

    search: str = ""
    doctor: str | None = None
    statuses: tuple[Status, ...] = ()
    order: Order = Order.PRIORITY
    descending: bool = False
    since: date | None = None
    until: date | None = None
    also_finished_on: date | None = None
    assignee: str | None = None
    overdue: bool = False
    with_question: bool = False
    undelivered: bool = False


_field = dictations.c
_URGENCY = (_field.priority, _field.due.nulls_last(), _field.id)
_ASSIGNEE = select(assignments.c.assignee).where(assignments.c.dictation_id == _field.id).scalar_subquery()
_HOLDER = select(claims.c.author).where(claims.c.dictation_id == _field.id, LIVE).scalar_subquery()
_QUESTIONS = select(referrals.c.dictation_id).filter_by(kind=ReferralKind.QUESTION)
_ASKED = _field.id.in_(_QUESTIONS.where(OPEN))
_ANSWERED = _QUESTIONS.where(referrals.c.dictation_id == _field.id, ~OPEN).exists()
_SORT_KEYS: dict[Order, ColumnElement[Any]] = {
    Order.PRIORITY: case((_field.status == Status.FINISHED, len(Priority)), else_=_field.priority),
    Order.DUE: _field.due,
    Order.STATUS: case({status.value: rank for rank, status in enumerate(Status)}, value=_field.status),
    Order.DELIVERY: select(func.min(URGENCY)).where(deliveries.c.dictation_id == _field.id).scalar_subquery(),
    Order.ASSIGNEE: func.lower(_ASSIGNEE),
    Order.DOCTOR: select(doctors.c.key).where(doctors.c.id == _field.doctor_id).scalar_subquery(),
    Order.PATIENT: func.nullif(func.lower(_field.patient), ""),
    Order.RECORD_NUMBER: func.nullif(_field.record_number, ""),
    Order.SERVICE_DATE: _field.service_date,
    Order.WORK_TYPE: func.nullif(func.lower(_field.work_type), ""),
    Order.DURATION: _field.duration,
    Order.DICTATED_ON: _field.dictated_on,
    Order.NUMBER: _field.id,
    Order.NAME: func.lower(_field.name),
}


def overdue_now() -> ColumnElement[bool]:
    """A report that is held before it was ever released has not reached its doctor either."""
    unreleased = HELD.join(line_counts, line_counts.c.dictation_id == referrals.c.dictation_id)
    waiting = _field.status.in_(UNFINISHED) | _field.id.in_(
        unreleased.where(line_counts.c.finished_at.is_(None))
    )
    return waiting & (_field.due < datetime.now())


class Worklist:
    """Queries over all dictations: listings, counts, and which comes next."""

    def __init__(self, database: Database) -> None:
        self._database = database

    def ids(self, listing: Listing, limit: int | None = None) -> list[int]:
        """Every match in order. Paging through these, unlike an OFFSET, is steady while others work."""
        key = _SORT_KEYS[listing.order]
        ordering = (key.desc() if listing.descending else key.asc()).nulls_last()
        query = select(_field.id).where(by_doctor(_field.doctor_id, listing.doctor))
        if listing.since or listing.until:
            query = query.where(within(_field.dictated_on, listing.since, listing.until))
        if listing.assignee:
            query = query.where(
                _field.id.in_(select(assignments.c.dictation_id).filter_by(assignee=listing.assignee))
            )
        if listing.overdue:
            query = query.where(overdue_now())
        if listing.with_question:
            query = query.where(_ASKED)
        if listing.undelivered:
            query = query.where(_field.id.in_(UNDELIVERED))
        if listing.statuses and not listing.overdue:
            wanted: ColumnElement[bool] = _field.status.in_(listing.statuses)
            if listing.also_finished_on:
                wanted |= _field.id.in_(
                    select(line_counts.c.dictation_id).filter_by(day=listing.also_finished_on)
                ) | _field.id.in_(UNDELIVERED)
            query = query.where(wanted)
        with self._database.reading() as connection:
            words = query_words(listing.search)
            names = connection.execute(select(*doctors.c["id", "name"])).all() if words else []
            for word in words:
                named = _field.doctor_id.in_([row.id for row in names if word in fold(row.name)])
                query = query.where(_field.search_text.contains(word, autoescape=True) | named)
            return list(connection.scalars(query.order_by(ordering, *_URGENCY).limit(limit)).all())

    def page(self, ids: Sequence[int]) -> dict[int, Dictation]:
        """Those of these dictations that still exist."""
        query = WITH_DOCTOR.add_columns(
            _ASSIGNEE, _HOLDER, _ASKED.label("asked"), _ANSWERED, _field.id.in_(HELD).label("held")
        )
        with self._database.reading() as connection:
            rows = connection.execute(query.where(_field.id.in_(ids)))
            found = {row.id: replace(as_dictation(row), hands=Hands(*row[-5:])) for row in rows}
            for job, (state, reason) in standings(connection, list(found)).items():
                found[job] = replace(found[job], delivery=state, delivery_reason=reason)
        return found

    def loads(self) -> dict[str | None, tuple[int, int]]:
        """For each assignee, and for None: how many dictations are unfinished, and how many overdue."""
        unfinished = _field.status.in_(UNFINISHED)
        query = select(
            assignments.c.assignee, func.count().filter(unfinished), func.count().filter(overdue_now())
        )
        query = query.select_from(dictations.outerjoin(assignments)).where(unfinished | _field.id.in_(HELD))
        with self._database.reading() as connection:
            rows = connection.execute(query.group_by(assignments.c.assignee))
            return {assignee: (unfinished, overdue) for assignee, unfinished, overdue in rows}

    def names(self) -> Sequence[tuple[int, str]]:
        """Every dictation's id and name, oldest first."""
        with self._database.reading() as connection:
            return connection.execute(select(_field.id, _field.name).order_by(_field.id)).all()

    def patients(self) -> list[str]:
        """Every patient that a job names."""
        with self._database.reading() as connection:
            return list(connection.scalars(select(_field.patient).where(_field.patient != "").distinct()))

    def file_stems(self) -> dict[int, str]:
        with self._database.reading() as connection:
            return dict(connection.execute(select(_field.id, _field.file_stem)).all())

    def counts(self) -> dict[Status, int]:
        query = select(_field.status, func.count()).group_by(_field.status)
        with self._database.reading() as connection:
            return {Status(status): count for status, count in connection.execute(query)}

    def next_open(self, after: int | None = None, person: str = "") -> int | None:
        """A STAT job, else this person's most urgent, else nobody's. Not `after`, nor one open or sent up."""
        workable = _field.status.in_([Status.WAITING, Status.READY, Status.EDITING]) & (_field.id != after)
        own_hold = (referrals.c.kind == ReferralKind.HOLD) & (referrals.c.author == person)
        sent_up = _field.id.in_(select(referrals.c.dictation_id).where(OPEN, ~own_hold))
        free = _HOLDER.is_(None) & ~sent_up & (func.coalesce(_ASSIGNEE, person) == person)
        can_wait = _ASSIGNEE.is_(None) & (_field.priority != Priority.STAT)
        return next(iter(self._ordered(workable & free, can_wait, 1)), None)

    def to_draft(self, but: Sequence[int] = (), limit: int | None = None) -> list[int]:
        """By urgency: those with no draft, then those whose draft is out of date."""
        wanted = (_field.draft_requests > 0) & _field.id.not_in(but)
        return self._ordered(wanted, _field.status != Status.WAITING, limit)

    def to_improve(self, but: Sequence[int] = (), limit: int | None = None) -> list[int]:
        """By urgency: those that nobody has worked on, whose draft is up to date but for the second pass."""
        provisional = latest_draft(_field.id).with_only_columns(drafts.c.provisional).scalar_subquery()
        untouched = (_field.status == Status.READY) & (_field.draft_requests == 0) & _field.id.not_in(but)
        return self._ordered(untouched & provisional, _field.priority, limit)

    def _ordered(
        self, wanted: ColumnElement[bool], later: ColumnElement[Any], limit: int | None
    ) -> list[int]:
        with self._database.reading() as connection:
            return list(
                connection.scalars(select(_field.id).where(wanted).order_by(later, *_URGENCY).limit(limit))
            )
