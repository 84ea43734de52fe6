"""The workspace's truths, by how far each can be trusted."""

from collections.abc import Collection
from dataclasses import dataclass
from datetime import date
from enum import StrEnum

from sqlalchemy import case, func, select

from engine.workspace.database import Database
from engine.workspace.doctors import by_doctor
from engine.workspace.records import Status, TruthKind
from engine.workspace.schema import dictations, doctors, versions


class TruthState(StrEnum):
    """Where a truth came from, or that it stops before its recording does."""

    DERIVED = "derived"
    CHECKED = "checked"
    IMPORTED = "imported"
    PARTIAL = "partial"


@dataclass(frozen=True, slots=True)
class TruthEntry:
    """A job that has a truth. `seconds` is how much of the recording that covers."""

    id: int
    name: str
    doctor: str
    dictated_on: date
    seconds: float
    state: TruthState


_VERIFIED = versions.c.truth_kind == TruthKind.VERIFIED
_STATE = case(
    (versions.c.covered_seconds.is_not(None), TruthState.PARTIAL.value),
    (versions.c.state.is_(None), TruthState.IMPORTED.value),
    (_VERIFIED, TruthState.CHECKED.value),
    else_=TruthState.DERIVED.value,
)


def list_truths(
    database: Database, doctor: str | None = None, states: Collection[TruthState] = ()
) -> list[TruthEntry]:
    """Newest first. A derived truth counts once its report is finished."""
    seconds = func.coalesce(versions.c.covered_seconds, dictations.c.duration).label("seconds")
    derived = doctors.c.name.label("doctor"), seconds, _STATE.label("state")
    query = (
        select(*dictations.c["id", "name", "dictated_on"], *derived)
        .select_from(dictations.join(doctors).join(versions, dictations.c.version_id == versions.c.id))
        .where(versions.c.truth != "", _VERIFIED | (dictations.c.status == Status.FINISHED))
        .where(by_doctor(dictations.c.doctor_id, doctor))
        .where(_STATE.in_([state.value for state in states or TruthState]))
        .order_by(dictations.c.dictated_on.desc(), dictations.c.id.desc())
    )
    with database.reading() as connection:
        return [
            TruthEntry(row.id, row.name, row.doctor, row.dictated_on, row.seconds, TruthState(row.state))
            for row in connection.execute(query)
        ]
