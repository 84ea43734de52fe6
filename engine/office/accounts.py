"""The office's tables of turnaround, late jobs, billing and quality. None names a patient."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from datetime import date, datetime
from enum import StrEnum

from engine.errors import EarmarkError
from engine.office.team import Table, overseen, require_supervisor
from engine.workspace.productivity import LINE_CHARACTERS
from engine.workspace.searching import name_key
from engine.workspace.store import Workspace
from engine.workspace.turnaround import Tally, late_jobs, tallies


class Grouping(StrEnum):
    """What a table has a row for."""

    DOCTOR = "doctor"
    WORK_TYPE = "work-type"
    BOTH = "both"


_Names = Callable[[Tally], tuple[str, ...]]
_GROUPS: dict[Grouping, tuple[tuple[str, ...], _Names]] = {
    Grouping.DOCTOR: (("Doctor",), lambda tally: (tally.doctor,)),
    Grouping.WORK_TYPE: (("Work type",), lambda tally: (tally.work_type or "(none)",)),
    Grouping.BOTH: (("Doctor", "Work type"), lambda tally: (tally.doctor, tally.work_type or "(none)")),
}


def account_table(
    workspace: Workspace, name: str, since: date | None, until: date | None, by: Grouping
) -> Table:
    """`name` is turnaround, billing, late jobs or quality. The last two have no grouping."""
    if since and until and since > until:
        raise EarmarkError("The period ends before it begins.")
    if grouped := {"turnaround": turnaround_table, "billing": billing_table}.get(name):
        return grouped(workspace, since, until, by)
    return {"late jobs": late_table, "quality": quality_table}[name](workspace, since, until)


def turnaround_table(workspace: Workspace, since: date | None, until: date | None, by: Grouping) -> Table:
    require_supervisor(workspace, "see the office's turnaround")
    headings = "Reports", "Mean hours", "Longest hours", "Late", "On time %", "Overdue now"
    table: Table = [(*_GROUPS[by][0], *headings)]
    for names, group in _grouped(tallies(workspace.database, since, until), by):
        reports, timed, seconds, promised, late, overdue = _sums(
            group, "reports timed seconds promised late overdue"
        )
        longest = max(each.longest_seconds for each in group)
        hours = (_hours(seconds / timed), _hours(longest)) if timed else (None, None)
        # Rounded down, so that 100 means that none was late.
        on_time = 1000 * (promised - late) // promised / 10 if promised else None
        table.append((*names, reports, *hours, late, on_time, overdue))
    return table


def late_table(workspace: Workspace, since: date | None, until: date | None) -> Table:
    require_supervisor(workspace, "see the office's late jobs")
    table: Table = [("Job", "Doctor", "Work type", "Transcriptionist", "Due", "Finished", "Hours late")]
    now = datetime.now()
    for *about, due, finished in late_jobs(workspace.database, since, until):
        times = f"{due:%Y-%m-%d %H:%M}", f"{finished:%Y-%m-%d %H:%M}" if finished else "not yet"
        table.append((*about, *times, _hours((finished or now).timestamp() - due.timestamp())))
    return table


def billing_table(workspace: Workspace, since: date | None, until: date | None, by: Grouping) -> Table:
    require_supervisor(workspace, "see the office's billing")
    table: Table = [(*_GROUPS[by][0], "Reports", "Characters", "Lines")]
    for names, group in _grouped([t for t in tallies(workspace.database, since, until) if t.reports], by):
        reports, characters = _sums(group, "reports characters")
        table.append((*names, reports, characters, round(characters / LINE_CHARACTERS, 1)))
    return table


def quality_table(workspace: Workspace, since: date | None, until: date | None) -> Table:
    """Of the reviews of this period. A transcriptionist sees their own."""
    found = sorted(workspace.review_scores.per_author(since, until), key=lambda each: name_key(each.author))
    return [
        ("Transcriptionist", "Reviews", "Mean score", "Failed", "Critical errors", "Noncritical errors"),
        *(
            (
                each.author,
                each.reviews,
                round(each.mean_score, 1),
                each.failed,
                each.critical,
                each.noncritical,
            )
            for each in found
            if overseen(workspace) in (None, each.author)
        ),
    ]


def _grouped(found: list[Tally], by: Grouping) -> Iterator[tuple[tuple[str | None, ...], list[Tally]]]:
    """Work types that differ only in case are one. The last group is everything."""
    headings, names = _GROUPS[by]
    groups = defaultdict(list)
    for tally in found:
        groups[tuple(map(name_key, names(tally)))].append(tally)
    for key in sorted(groups):
        yield names(max(groups[key], key=lambda tally: tally.reports)), groups[key]
    if found:
        yield ("(all)", None)[: len(headings)], found


def _sums(group: list[Tally], fields: str) -> list[int]:
    return [sum(getattr(tally, field) for tally in group) for field in fields.split()]


def _hours(seconds: float) -> float:
    return round(seconds / 3600, 1)
