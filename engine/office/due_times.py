"""When a job is due: from its arrival, and again when its priority changes."""

from dataclasses import replace
from datetime import UTC, datetime, timedelta

from engine.office.settings import OfficeSettings, office_settings
from engine.workspace.records import Dictation, Job, Priority, Status
from engine.workspace.store import Workspace

_STORING = timedelta(minutes=5)  # A long recording arrives a little after its due time was set.


def with_due_time(job: Job, settings: OfficeSettings) -> Job:
    return job if job.due else replace(job, due=_due(job.priority, settings, datetime.now()))


def rescheduled(workspace: Workspace, dictation: Dictation, job: Job) -> Job:
    """`job`, the dictation's new details, with the due time that a change to or from STAT brings.

    Becoming STAT never postpones it. Ceasing to be STAT postpones only the time that it got on arriving.
    """
    was, stat = dictation.job, job.priority is Priority.STAT
    if stat == (was.priority is Priority.STAT) or dictation.status is Status.FINISHED:
        return job
    if _minute(job.due) != _minute(was.due):  # Someone chose it just now.
        return job
    settings = office_settings(workspace)
    if stat:
        times = _minute(was.due), _minute(_due(job.priority, settings, datetime.now()))
        return replace(job, due=min(filter(None, times), default=None))
    if was.due and (arrival := dictation.arrived_at):
        given = _due(was.priority, settings, arrival)
        if given and abs(given.timestamp() - was.due.timestamp()) <= _STORING.total_seconds():
            return replace(job, due=_minute(_due(job.priority, settings, arrival)))
    return job


def _due(priority: Priority, settings: OfficeSettings, start: datetime) -> datetime | None:
    """In UTC, since the clocks may change before then."""
    hours = settings.stat_hours if priority is Priority.STAT else settings.routine_hours
    return start.astimezone(UTC).replace(second=0, microsecond=0) + timedelta(hours=hours) if hours else None


def _minute(moment: datetime | None) -> datetime | None:
    """As a job's details show it."""
    local = datetime.fromtimestamp(moment.timestamp()) if moment and moment.tzinfo else moment
    return local and local.replace(second=0, microsecond=0)
