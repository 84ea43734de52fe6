"""How long the office keeps things, what is past that age, and its removal."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from datetime import UTC, date, datetime, time, timedelta
from enum import Enum

from sqlalchemy import (
    ColumnElement,
    Connection,
    Select,
    case,
    delete,
    exists,
    false,
    func,
    or_,
    select,
    true,
    update,
)

from engine.errors import EarmarkError
from engine.files import JsonFormat
from engine.text.wording import counted
from engine.workspace.claims import LIVE, database_time
from engine.workspace.database import TRUSTED_DAY_KEY, Database
from engine.workspace.deliveries import UNDELIVERED
from engine.workspace.dictations import WITH_DOCTOR, clear_away, delete_row, dictation_row, remove_audio
from engine.workspace.log import Action, record
from engine.workspace.profiles import forget_reports
from engine.workspace.records import Status
from engine.workspace.schema import claims, dictations, log, patients, referrals, reports, settings, visits
from engine.workspace.team import OPEN

# A longer step in the date is taken for a wrong clock, until a supervisor confirms it.
MOST_DAYS_BETWEEN_RUNS = 10

_KEY = "retention"
_FORMAT = JsonFormat(1, "Retention was set by a newer Earmark. Upgrade Earmark.")
_WORK = Action.IMPORTED, Action.CHANGED, Action.FINISHED
_LOG_SAMPLE = 1000
_job = dictations.c

# Why a job stays whatever its age.
_REASONS: dict[str, ColumnElement[bool]] = {
    "on legal hold": _job.legal_hold,
    "unfinished": _job.status != Status.FINISHED,
    "open": _job.id.in_(select(claims.c.dictation_id).where(LIVE)),
    "with a supervisor": _job.id.in_(select(referrals.c.dictation_id).where(OPEN)),
    "undelivered": _job.id.in_(UNDELIVERED),
}


class RetentionPaused(EarmarkError):
    """The date cannot be trusted, or the policy changed during a run."""


@dataclass(frozen=True)
class Policy:
    """After how many days audio goes, and everything. None is never."""

    audio_days: int | None = None
    everything_days: int | None = None

    def __bool__(self) -> bool:
        return bool(self.audio_days or self.everything_days)

    def __str__(self) -> str:
        ages = {"audio": self.audio_days, "everything": self.everything_days}
        return ", ".join(f"{what} after {age_text(days)}" for what, days in ages.items() if days) or "off"


def days_in(years: int) -> int:
    """With as many leap days as they can hold."""
    return 365 * years + (years + 3) // 4


def age_text(days: int | None) -> str:
    if not days:
        return "never"
    return counted(days // 365, "year") if days == days_in(days // 365) else counted(days, "day")


class Expiring(Enum):
    """What retention removes, in the order that it does, with its name for one."""

    JOBS = "job"
    AUDIO = "recording"
    REPORTS = "imported report"
    VISITS = "visit"
    PATIENTS = "patient"


class Retention:
    """The office's policy and legal holds. A `today` is the database's, so a server's PCs have no say."""

    def __init__(self, database: Database, author: str) -> None:
        self._database, self._author = database, author

    def policy(self) -> Policy:
        with self._database.reading() as connection:
            return _policy(connection)

    def today(self) -> date:
        with self._database.reading() as connection:
            return database_time(connection).date()

    def set(self, policy: Policy, today: date) -> None:
        """Also confirms `today`, the date that the supervisor was shown."""
        self._database.require_supervisor("set retention")
        with self._database.writing(alone=True) as connection:
            self._put(connection, _KEY, _FORMAT.dumps(asdict(policy)))
            self._put(connection, TRUSTED_DAY_KEY, str(today).encode())
            record(connection, self._author, Action.CHANGED, detail=f"retention: {policy}")

    def doubt(self, today: date) -> str:
        """Why nothing may go today, if the date is not to be trusted."""
        with self._database.reading() as connection:
            stored = _stored(connection, TRUSTED_DAY_KEY)
        if not stored:
            cause = "the workspace was restored or moved"
        elif abs((today - date.fromisoformat(stored.decode())).days) > MOST_DAYS_BETWEEN_RUNS:
            cause = f"it last ran on {stored.decode()}, and the clock now says {today}"
        else:
            return ""
        return f"Retention is paused, because {cause}. Check the date, then set retention again to go on."

    def begin_run(self, today: date) -> None:
        self._database.require_supervisor("run retention")
        if doubt := self.doubt(today):
            raise RetentionPaused(doubt)
        with self._database.writing() as connection:
            self._put(connection, TRUSTED_DAY_KEY, str(today).encode())

    def hold(self, ids: Sequence[int], held: bool = True) -> None:
        self._database.require_supervisor("place or lift a legal hold")
        with self._database.writing(alone=True) as connection:
            for job in ids:
                if dictation_row(connection, job, lock=True).legal_hold != held:
                    connection.execute(update(dictations).filter_by(id=job).values(legal_hold=held))
                    record(connection, self._author, Action.LEGAL_HOLD, job, "placed" if held else "lifted")

    def held(self) -> list[int]:
        with self._database.reading() as connection:
            return list(connection.scalars(select(_job.id).where(_job.legal_hold).order_by(_job.id)))

    def due(self, policy: Policy, today: date) -> dict[Expiring, list[int]]:
        """The ids of all that a run would remove."""
        with self._database.snapshot() as connection:
            found = {kind: list[int]() for kind in Expiring}
            for kind in (Expiring.JOBS, Expiring.AUDIO):
                query = select(_job.id).where(_expired(kind, policy, today)).order_by(_job.id)
                found[kind] = list(connection.scalars(query))
            gone = set(found[Expiring.JOBS])
            found[Expiring.AUDIO] = [job for job in found[Expiring.AUDIO] if job not in gone]
            if policy.everything_days:
                before = today - timedelta(policy.everything_days)
                found[Expiring.REPORTS] = list(connection.scalars(_old_reports(before)))
                staying = ~_expired(Expiring.JOBS, policy, today)
                found[Expiring.VISITS] = _unchanged(connection, _old_visits(before, staying), before)
                leaving = set(found[Expiring.VISITS])
                seen = connection.execute(select(*visits.c["id", "patient_id"]))
                visiting = {patient for visit, patient in seen if visit not in leaving}
                jobless = _unchanged(connection, _jobless(staying), before)
                found[Expiring.PATIENTS] = [each for each in jobless if each not in visiting]
        return found

    def spared(self, policy: Policy, today: date) -> dict[str, int]:
        """How many jobs that are old enough stay, by the first reason that each has."""
        ages = [days for days in (policy.audio_days, policy.everything_days) if days]
        reason = case(*((applies, name) for name, applies in _REASONS.items())).label("reason")
        old = select(reason).where(_older_than(min(ages), today) if ages else false()).subquery()
        with self._database.reading() as connection:
            counts = dict(connection.execute(select(old.c.reason, func.count()).group_by(old.c.reason)).all())
        return {name: counts[name] for name in _REASONS if name in counts}

    def still_due(self, ids: Sequence[int], policy: Policy, today: date) -> list[int]:
        """Of these jobs, those that are to go whole."""
        query = select(_job.id).where(_job.id.in_(ids), _expired(Expiring.JOBS, policy, today, ids))
        with self._database.reading() as connection:
            return list(connection.scalars(query))

    def report_texts(self, ids: Sequence[int]) -> list[str]:
        with self._database.reading() as connection:
            return list(connection.scalars(select(reports.c.text).where(reports.c.id.in_(ids))))

    def remove(self, kind: Expiring, ids: Sequence[int], policy: Policy, today: date) -> int:
        """Those that are still due, in one transaction. Returns how many."""
        with self._database.writing(alone=True) as connection:
            if _policy(connection) != policy:
                raise RetentionPaused("Retention was changed meanwhile, so this run stopped.")
            if kind in (Expiring.JOBS, Expiring.AUDIO):
                count = self._remove_jobs(connection, kind, ids, policy, today)
            elif count := _remove_rows(connection, kind, ids, today - timedelta(policy.everything_days or 0)):
                record(
                    connection, self._author, Action.DELETED, detail=f"{counted(count, kind.value)}, by age"
                )
        clear_away(self._database)
        return count

    def _remove_jobs(
        self, connection: Connection, kind: Expiring, ids: Sequence[int], policy: Policy, today: date
    ) -> int:
        chosen = WITH_DOCTOR.where(_job.id.in_(ids))
        # Locked first, so that the second query sees a claim or a save that was under way.
        connection.execute(chosen.with_for_update(of=dictations)).all()
        rows = connection.execute(chosen.where(_expired(kind, policy, today, ids))).all()
        for row in rows:
            if kind is Expiring.JOBS:
                delete_row(connection, row)
            else:
                remove_audio(connection, row, today)
            detail = "by age" if kind is Expiring.JOBS else "its audio, by age"
            record(connection, self._author, Action.DELETED, row.id, detail)
        return len(rows)

    def _put(self, connection: Connection, key: str, value: bytes) -> None:
        row = self._database.upsert(settings).values(key=key, revision=1, value=value)
        connection.execute(row.on_conflict_do_update(index_elements=["key"], set_={"value": value}))


def _stored(connection: Connection, key: str) -> bytes | None:
    return connection.scalar(select(settings.c.value).filter_by(key=key))


def _policy(connection: Connection) -> Policy:
    return Policy(**_FORMAT.loads(_stored(connection, _KEY)))


def _expired(
    kind: Expiring, policy: Policy, today: date, among: Sequence[int] | None = None
) -> ColumnElement[bool]:
    if not (days := policy.everything_days if kind is Expiring.JOBS else policy.audio_days):
        return false()
    due = _older_than(days, today, among) & ~or_(*_REASONS.values())
    return due if kind is Expiring.JOBS else due & _job.audio_removed_on.is_(None)


def _older_than(days: int, today: date, among: Sequence[int] | None = None) -> ColumnElement[bool]:
    """Dictated, imported, finished and last changed before then.

    The log's order counts as well as its times: what came after a recent entry is recent, whatever a
    recorder or a PC with a flat battery took the date to be.
    """
    before = today - timedelta(days)
    start = _in_utc(before)
    since = select(log.c.id).where(log.c.at.between(start, _in_utc(today + timedelta(2))))
    earliest = since.order_by(log.c.at).limit(_LOG_SAMPLE).subquery()
    recent = (log.c.at >= start) | (log.c.id >= select(func.min(earliest.c.id)).scalar_subquery())
    # The idle sum keeps SQLite from an index by which it would read the whole log.
    worked_on = select(log.c.dictation_id).where(recent, (log.c.action + "").in_(_WORK))
    own = log.c.dictation_id.is_not(None) if among is None else log.c.dictation_id.in_(among)
    return (_job.dictated_on < before) & _job.id.not_in(worked_on.where(own))


def _in_utc(day: date) -> datetime:
    return datetime.combine(day, time()).astimezone(UTC).replace(tzinfo=None)


def _old_reports(before: date) -> Select:
    return select(reports.c.id).where(reports.c.dictation_id.is_(None), reports.c.written_on < before)


def _old_visits(before: date, staying: ColumnElement[bool]) -> Select:
    """A legal hold on a job covers all its patient's visits."""
    used = select(_job.visit_id).where(_job.visit_id.is_not(None), staying)
    held = select(_job.patient_id).where(_job.patient_id.is_not(None), _job.legal_hold)
    old = func.coalesce(visits.c.day < before, true())
    return select(*visits.c["id", "stated"]).where(
        old, visits.c.id.not_in(used), visits.c.patient_id.not_in(held)
    )


def _jobless(staying: ColumnElement[bool]) -> Select:
    """The others go with their last job."""
    used = select(_job.patient_id).where(_job.patient_id.is_not(None), staying)
    return select(*patients.c["id", "stated"]).where(patients.c.listed, patients.c.id.not_in(used))


def _unchanged(connection: Connection, query: Select, before: date) -> list[int]:
    """Those of which no schedule or message has said anything since."""
    start = _in_utc(before).isoformat()
    return [
        number for number, stated in connection.execute(query) if max(stated.values(), default="") < start
    ]


def _remove_rows(connection: Connection, kind: Expiring, ids: Sequence[int], before: date) -> int:
    if kind is Expiring.REPORTS:
        removal = delete(reports).where(reports.c.id.in_(ids), reports.c.dictation_id.is_(None))
        owners = connection.scalars(removal.returning(reports.c.doctor_id)).all()
        for owner in set(owners):
            forget_reports(connection, owner)
        return len(owners)
    if kind is Expiring.VISITS:
        table, query = visits, _old_visits(before, _job.visit_id.in_(ids))
    else:
        unseen = ~exists().where(visits.c.patient_id == patients.c.id)
        table, query = patients, _jobless(_job.patient_id.in_(ids)).where(unseen)
    old = _unchanged(connection, query.where(table.c.id.in_(ids)), before)
    return connection.execute(delete(table).where(table.c.id.in_(old))).rowcount
