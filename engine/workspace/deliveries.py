"""What finishing, changing, splitting and deleting a job put in the outbox, within their own transactions."""

from datetime import date, datetime
from enum import StrEnum
from typing import Any

from sqlalchemy import Connection, Row, delete, insert, select, update

from engine.hl7.ids import new_id
from engine.workspace.holds import is_held
from engine.workspace.schema import deliveries, dictations, routes
from engine.workspace.searching import name_key


class DeliveryKind(StrEnum):
    """What a delivery is to its receiver. Until it first leaves, anything but a cancellation is a report."""

    REPORT = "report"
    CORRECTION = "correction"
    ADDENDUM = "addendum"
    CANCELLATION = "cancellation"


class DeliveryState(StrEnum):
    """How a delivery stands. The most pressing is first."""

    REJECTED = "rejected"
    WAITING = "waiting"
    STOPPED = "stopped"  # By a supervisor.
    SENT = "sent"
    WITHDRAWN = "withdrawn"  # A cancellation follows it.


_row = deliveries.c
PENDING = _row.state.in_([DeliveryState.WAITING, DeliveryState.REJECTED])
IS_CANCELLATION = _row.kind == DeliveryKind.CANCELLATION
ON_FILE = (_row.sendings > 0) & ~IS_CANCELLATION & (_row.state != DeliveryState.WITHDRAWN)  # Or it may be.
NEVER_LEFT = (_row.sendings == 0) & ~IS_CANCELLATION
UNDELIVERED = select(_row.dictation_id).where(PENDING)
AFRESH: dict[str, Any] = {"state": DeliveryState.WAITING, "reason": "", "refusals": 0, "not_before": 0}


def queue(connection: Connection, dictation_id: int, finished_on: date | None = None) -> None:
    """Makes a finished job due on its routes, and on those that have it. The caller has locked its row.

    With `finished_on`, routes made since are left out. The sender sees whether anything has changed.
    """
    if is_held(connection, dictation_id):
        return
    job = connection.execute(select(*dictations.c["doctor_id", "work_type"]).filter_by(id=dictation_id)).one()
    own = _row.dictation_id == dictation_id
    queued = set(connection.scalars(select(_row.route_id).where(own, NEVER_LEFT, PENDING)))
    wanted = set(connection.scalars(select(_row.route_id).where(own, ON_FILE)))
    for route in connection.execute(select(routes)).all():
        is_old = finished_on and finished_on < route.made_on and route.id not in queued
        if _takes(route, job) and not is_old:
            wanted.add(route.id)
    if queued - wanted:
        connection.execute(delete(deliveries).where(own, NEVER_LEFT, _row.route_id.in_(queued - wanted)))
    if wanted:
        connection.execute(update(deliveries).where(own, PENDING, ~IS_CANCELLATION).values(AFRESH))
    for route_id in sorted(wanted - queued):
        _add(connection, route_id, dictation_id, DeliveryKind.REPORT, new_id())


def is_delivered(connection: Connection, dictation_id: int) -> bool:
    return bool(connection.scalar(select(_row.id).filter_by(dictation_id=dictation_id).where(ON_FILE)))


def withdraw(connection: Connection, dictation_id: int) -> None:
    """Drops what has not left, and cancels what may be on file. Neither keeps the report's text.

    What a correction replaced is cancelled too: a chart may still show it, as an earlier version.
    """
    own = _row.dictation_id == dictation_id
    connection.execute(delete(deliveries).where(own, NEVER_LEFT))
    filed = select(*_row["id", "route_id", "document_id", "filing"]).where(own, ON_FILE)
    for row in connection.execute(filed.order_by(_row.id.desc())).all():
        filing = row.filing | {"body": []}
        _add(
            connection, row.route_id, dictation_id, DeliveryKind.CANCELLATION, row.document_id, filing=filing
        )
        emptied: dict[str, object] = {
            "state": DeliveryState.WITHDRAWN,
            "reason": "",
            "content": None,
            "filing": {},
        }
        connection.execute(update(deliveries).filter_by(id=row.id).values(emptied))


def forget_deliveries(connection: Connection, dictation_id: int) -> bool:
    """Those of a job that is deleted, but for cancellations that have yet to go. Whether any went."""
    gone = ~select(dictations.c.id).filter_by(id=dictation_id).exists()
    over = delete(deliveries).filter_by(dictation_id=dictation_id).where(gone, ~(IS_CANCELLATION & PENDING))
    return bool(connection.execute(over).rowcount)


def _takes(route: Row[Any], job: Row[Any]) -> bool:
    return route.doctor_id in (None, job.doctor_id) and name_key(route.work_type) in (
        "",
        name_key(job.work_type),
    )


def _add(
    connection: Connection,
    route_id: int,
    dictation_id: int,
    kind: DeliveryKind,
    document_id: str,
    **more: Any,
) -> None:
    new = insert(deliveries).values(route_id=route_id, dictation_id=dictation_id, kind=kind, **more)
    named = new.values(document_id=document_id, message_id=new_id())
    connection.execute(named.values(state=DeliveryState.WAITING, changed_at=datetime.now()))
