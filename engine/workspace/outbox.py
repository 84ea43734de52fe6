"""The outbox, as people and the sender use it. `deliveries.py` fills it."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from operator import attrgetter
from typing import Any

from sqlalchemy import ColumnElement, Connection, case, delete, func, select, update

from engine.errors import EarmarkError
from engine.hl7.ids import new_id
from engine.workspace.amendments import Amendment, amendments_of
from engine.workspace.claims import NOW
from engine.workspace.database import Database
from engine.workspace.deliveries import (
    AFRESH,
    IS_CANCELLATION,
    NEVER_LEFT,
    ON_FILE,
    PENDING,
    DeliveryKind,
    DeliveryState,
    forget_deliveries,
    queue,
)
from engine.workspace.dictations import as_dictation, dictation_row
from engine.workspace.holds import HELD, is_held
from engine.workspace.log import Action, record
from engine.workspace.records import Dictation, Status
from engine.workspace.schema import deliveries, dictations, routes

MOST_LISTED = 1000
MAX_REASON_LENGTH = 500

_row, _other = deliveries.c, deliveries.alias().c
_OTHERS = select(_other.id).where(_other.dictation_id == _row.dictation_id, _other.route_id == _row.route_id)
_ON_THE_PAGE = attrgetter("status", "job", "doctor", "patient_id")
_WAITING = _row.state == DeliveryState.WAITING
_IS_HELD = ~IS_CANCELLATION & _row.dictation_id.in_(HELD)
_REOPENED = NEVER_LEFT & (dictations.c.status != Status.FINISHED)
# One job's deliveries keep their order. A cancellation that was refused need not hold up another patient's.
_IS_BEHIND = (
    _OTHERS.where(_other.id < _row.id)
    .where(
        (_other.state + "" == DeliveryState.WAITING)  # As a sum, so that SQLite takes the job's index.
        | ((_other.state + "" == DeliveryState.REJECTED) & (_other.kind != DeliveryKind.CANCELLATION))
    )
    .exists()
)
_DUE = _WAITING & ~routes.c.paused & ~_IS_HELD & ~_REOPENED & ~_IS_BEHIND
_CURRENT = (_row.state != DeliveryState.WITHDRAWN) & (
    PENDING
    | IS_CANCELLATION
    | ~_OTHERS.where(_other.id > _row.id)
    .where(_other.kind == DeliveryKind.CORRECTION, _other.sendings > 0)
    .exists()
)
_REASON = case(
    (~_WAITING, _row.reason),
    (routes.c.paused, "The route is paused."),
    (_IS_HELD, "It is held for review."),
    (_REOPENED, "It has been reopened, and leaves when it is finished again."),
    (_IS_BEHIND, "It follows an earlier delivery of this job."),
    ((_row.reason == "") & (routes.c.pc != ""), "It leaves from the PC " + routes.c.pc + "."),
    else_=_row.reason,
)
_DELIVERIES = (
    select(_row.id, _row.dictation_id, routes.c.name, *_row["kind", "state"], _REASON)
    .add_columns(*_row["changed_at", "document_id", "message_id", "sendings", "refusals"])
    .add_columns(dictations.c.revision)
    .join_from(deliveries, routes)
    .outerjoin(dictations, dictations.c.id == _row.dictation_id)
)
URGENCY = case({state.value: rank for rank, state in enumerate(DeliveryState)}, value=_row.state)


@dataclass(frozen=True)
class Delivery:
    """One document or cancellation on one route. `revision` is that of its job's text, unless deleted."""

    id: int
    dictation_id: int
    route: str
    kind: str
    state: str
    reason: str
    changed_at: datetime
    document_id: str
    message_id: str
    sendings: int
    refusals: int
    revision: int | None

    @property
    def pending(self) -> bool:
        return self.state in (DeliveryState.WAITING, DeliveryState.REJECTED)


@dataclass(frozen=True)
class Parcel:
    """What leaves, and what a later correction or cancellation must know of it."""

    kind: str
    document_id: str
    filing: dict[str, Any]
    content: bytes


def standings(connection: Connection, dictation_ids: Sequence[int]) -> dict[int, tuple[str, str]]:
    """For each job that has deliveries, a word for the most pressing one, and its reason."""
    query = _DELIVERIES.where(_row.dictation_id.in_(dictation_ids), _row.state != DeliveryState.WITHDRAWN)
    # The last to be read stays: the first that is rejected, else the first that waits, else the latest.
    order = (
        case((PENDING, URGENCY), else_=len(DeliveryState)).desc(),
        case((PENDING, -_row.id), else_=_row.id),
    )
    found = {}
    for each in (Delivery(*row) for row in connection.execute(query.order_by(*order))):
        cancelled = (each.kind, each.state) == (DeliveryKind.CANCELLATION, DeliveryState.SENT)
        reason = each.reason and f"{each.route}: {each.reason}"
        found[each.dictation_id] = "Cancelled" if cancelled else each.state.capitalize(), reason
    return found


class Outbox:
    """What is to be delivered, and what has been."""

    def __init__(self, database: Database, author: str) -> None:
        self._database, self._author = database, author

    def entries(
        self, dictation_ids: Sequence[int] = (), *, everything: bool = False, limit: int | None = MOST_LISTED
    ) -> list[Delivery]:
        """Those of these jobs, or else what is waiting or rejected, or `everything`."""
        if dictation_ids:
            query = _DELIVERIES.where(_row.dictation_id.in_(dictation_ids)).order_by(_row.id)
        elif everything:
            query = _DELIVERIES.order_by(_row.id.desc())
        else:
            query = _DELIVERIES.where(PENDING).order_by(URGENCY, _row.id)
        with self._database.reading() as connection:
            return [Delivery(*row) for row in connection.execute(query.limit(limit))]

    def counts(self) -> tuple[int, int]:
        """How many are waiting, and how many rejected."""
        query = select(func.count().filter(_WAITING), func.count().filter(~_WAITING)).where(PENDING)
        with self._database.reading() as connection:
            waiting, rejected = connection.execute(query).one()
        return waiting, rejected

    def delivered(self, dictation_ids: Sequence[int]) -> set[int]:
        """Those whose report may be on file somewhere."""
        query = select(_row.dictation_id).where(ON_FILE)
        with self._database.reading() as connection:
            few = query.where(_row.dictation_id.in_(dictation_ids)) if len(dictation_ids) < 1000 else query
            return set(connection.scalars(few)) & set(dictation_ids)

    def amendments(self, dictation_id: int) -> list[Amendment]:
        with self._database.reading() as connection:
            return amendments_of(connection, dictation_id)

    def send_job(self, dictation_id: int) -> None:
        """As Finish does: for a report that was finished before its route was made."""
        with self._database.writing() as connection:
            row = dictation_row(connection, dictation_id, lock=True)
            if row.status != Status.FINISHED or is_held(connection, row.id):
                raise EarmarkError(f"Job {row.id} is not finished, or is held for review.")
            queue(connection, row.id)
            if not connection.scalar(select(_row.id).filter_by(dictation_id=row.id).where(PENDING)):
                raise EarmarkError(f"No route takes job {row.id}. Check its doctor and its work type.")

    def resend(self, delivery: Delivery) -> None:
        """Under the same document id. What has been replaced or withdrawn never leaves again."""
        with self._database.writing() as connection:
            connection.execute(select(dictations.c.id).filter_by(id=delivery.dictation_id).with_for_update())
            if not connection.scalar(select(_row.id).filter_by(id=delivery.id).where(_CURRENT)):
                raise EarmarkError(f"That delivery of job {delivery.dictation_id} is replaced or withdrawn.")
            self._change(connection, delivery, **AFRESH)
            record(connection, self._author, Action.CHANGED, delivery.dictation_id, "delivery, sent again")

    def resendable(self, dictation_id: int) -> list[Delivery]:
        """What has not arrived or, if all has, the report as it stands with its addenda."""
        query = _DELIVERIES.where(_row.dictation_id == dictation_id, _CURRENT).order_by(_row.id)
        with self._database.reading() as connection:
            found = [Delivery(*row) for row in connection.execute(query)]
        failed = [each for each in found if each.state != DeliveryState.SENT]
        return failed or [each for each in found if each.kind != DeliveryKind.CANCELLATION]

    def stop(self, delivery: Delivery) -> None:
        self._database.require_supervisor("stop a delivery")
        with self._database.writing() as connection:
            if not self._change(connection, delivery, PENDING, state=DeliveryState.STOPPED):
                raise EarmarkError(f"That delivery of job {delivery.dictation_id} is not waiting any more.")
            record(connection, self._author, Action.CHANGED, delivery.dictation_id, "delivery, stopped")
            forget_deliveries(connection, delivery.dictation_id)

    # The rest is for the sender, which has its route to itself.

    def due(self, route_id: int, limit: int, *, early: bool = False) -> list[int]:
        """Those that went unanswered are last, so that one which fells its receiver holds up no other."""
        query = _DELIVERIES.with_only_columns(_row.id).where(_row.route_id == route_id, _DUE)
        query = query if early else query.where(_row.not_before <= NOW)
        with self._database.reading() as connection:
            return list(connection.scalars(query.order_by(_row.sendings, _row.id).limit(limit)))

    def take(self, delivery_id: int) -> tuple[Delivery, Parcel] | None:
        """If it is still due. The parcel has content once it has left."""
        query = _DELIVERIES.add_columns(*_row["filing", "content"]).where(_row.id == delivery_id, _DUE)
        with self._database.reading() as connection:
            row = connection.execute(query).first()
        return row and (
            Delivery(*row[:-2]),
            Parcel(row.kind, row.document_id, row.filing, row.content or b""),
        )

    def on_file(self, dictation_id: int, route_id: int | None = None) -> list[Parcel]:
        """Oldest first, and without their content."""
        query = select(*_row["kind", "document_id", "filing"]).filter_by(dictation_id=dictation_id)
        query = query.filter_by(route_id=route_id) if route_id else query
        with self._database.reading() as connection:
            rows = connection.execute(query.where(ON_FILE).order_by(_row.id))
            return [Parcel(row.kind, row.document_id, row.filing, b"") for row in rows]

    def has_file(self, file_key: str) -> bool:
        with self._database.reading() as connection:
            return bool(connection.scalar(select(_row.id).filter_by(file_key=file_key).limit(1)))

    def dispatch(
        self, delivery: Delivery, parcel: Parcel, file_key: str, made_from: Dictation | None
    ) -> bool:
        """Notes that it is about to leave. False if it must not, because something has changed."""
        with self._database.writing() as connection:
            fixed = {"kind": parcel.kind, "filing": parcel.filing, "content": parcel.content}
            leaving = _is_unchanged(connection, delivery, made_from) and self._change(
                connection, delivery, _WAITING, sendings=_row.sendings + 1, file_key=file_key, **fixed
            )
            if leaving and not delivery.sendings:
                detail = f"delivery of {parcel.kind} {parcel.document_id}"
                record(connection, self._author, Action.EXPORTED, delivery.dictation_id, detail)
            return leaving

    def drop(self, delivery: Delivery, made_from: Dictation) -> None:
        """Its receiver has this very report."""
        with self._database.writing() as connection:
            if _is_unchanged(connection, delivery, made_from):
                connection.execute(delete(deliveries).filter_by(id=delivery.id).where(NEVER_LEFT))

    def put_off(self, delivery: Delivery, reason: str, seconds: float, made_from: Dictation | None) -> None:
        """Finishing the job again, or changing its details, ends the wait."""
        with self._database.writing() as connection:
            if _is_unchanged(connection, delivery, made_from):
                self._change(connection, delivery, _WAITING, reason=reason, not_before=NOW + seconds)

    def note_outage(self, route_id: int, reason: str) -> None:
        stalled = update(deliveries).filter_by(route_id=route_id).where(_WAITING, _row.not_before <= NOW)
        with self._database.writing() as connection:
            connection.execute(stalled.where(_row.reason != reason).values(reason=reason))

    def note_sent(self, delivery: Delivery) -> None:
        with self._database.writing() as connection:
            unsent = PENDING | (_row.state == DeliveryState.STOPPED)
            self._change(connection, delivery, unsent, state=DeliveryState.SENT, reason="")
            cancels = delivery.kind == DeliveryKind.CANCELLATION
            forgotten = cancels and forget_deliveries(connection, delivery.dictation_id)
        if forgotten:
            self._database.purge_log()

    def note_refusal(self, delivery: Delivery, reason: str, again_in: float | None) -> None:
        """What was never on file is made anew when it leaves again, as another message."""
        change: dict[str, Any] = {"sendings": delivery.sendings, "refusals": delivery.refusals + 1}
        change |= {"state": DeliveryState.REJECTED} if again_in is None else {"not_before": NOW + again_in}
        if not delivery.sendings:
            change |= {"content": None, "message_id": new_id()}
        with self._database.writing() as connection:
            self._change(connection, delivery, _WAITING, reason=reason[:MAX_REASON_LENGTH], **change)

    def _change(
        self, connection: Connection, delivery: Delivery, *only: ColumnElement[bool], **values: Any
    ) -> bool:
        values |= {"changed_at": datetime.now()} if "state" in values else {}
        change = update(deliveries).filter_by(id=delivery.id).where(*only)
        return bool(connection.execute(change.values(values)).rowcount)


def _is_unchanged(connection: Connection, delivery: Delivery, made_from: Dictation | None) -> bool:
    """Locks the job, so that a Finish or a move to another patient is wholly before or wholly after."""
    locked = select(dictations.c.revision).filter_by(id=delivery.dictation_id).with_for_update()
    revision = connection.scalar(locked)
    if made_from is None:
        return True
    if revision != delivery.revision or is_held(connection, made_from.id):
        return False
    now = as_dictation(dictation_row(connection, made_from.id))
    return now.status is Status.FINISHED and _ON_THE_PAGE(now) == _ON_THE_PAGE(made_from)
