"""Removing by age: reading a policy, showing what it would take, and running it."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import date

from engine.errors import EarmarkError
from engine.office.export.tables import Table
from engine.office.style import forget_texts
from engine.office.truth_files import remove_truth_files
from engine.progress import SILENT, Progress
from engine.text.wording import counted
from engine.workspace.retention import Expiring, Policy, days_in
from engine.workspace.store import Workspace

# Under these, an age is more likely a slip than a policy.
LEAST_AUDIO_DAYS, LEAST_EVERYTHING_DAYS = 7, 30
MOST_YEARS = 50

_AGE = re.compile(r"(\d{1,3},\d{3}|\d{1,5}) ?(d|days?|y|years?)")
# The formatter forgets many texts at a time, which is slow. A transaction is short, since autosaves wait.
_FORGOTTEN_TOGETHER, _REMOVED_TOGETHER = 2000, 25


def read_policy(audio: str, everything: str) -> Policy:
    """Each is such as "90 days", "7y" or "never"."""
    return Policy(
        _days(audio, LEAST_AUDIO_DAYS, "Audio"), _days(everything, LEAST_EVERYTHING_DAYS, "A report")
    )


def _days(age: str, least: int, what: str) -> int | None:
    if (age := " ".join(age.lower().split())) in ("never", ""):
        return None
    if not (found := _AGE.fullmatch(age)):
        raise EarmarkError(f"“{age}” is not an age. Write it as 90 days, 7 years or never.")
    number = int(found[1].replace(",", ""))
    days = days_in(number) if found[2].startswith("y") else number
    if not least <= days <= days_in(MOST_YEARS):
        raise EarmarkError(
            f"{what} is kept for {least} days to {MOST_YEARS} years, or for good with “never”."
        )
    return days


@dataclass(frozen=True)
class RetentionPreview:
    """What a policy would remove on a day, and how many old jobs it would spare, by reason."""

    policy: Policy
    today: date
    due: dict[Expiring, list[int]]
    spared: dict[str, int]

    def __str__(self) -> str:
        if not self.policy:
            return "Nothing is removed by age."
        going = _listed({kind: len(ids) for kind, ids in self.due.items()}) or "nothing"
        spared = ", ".join(f"{count:,} {reason}" for reason, count in self.spared.items())
        stay = f" Old jobs that stay: {spared}." if spared else ""
        return f"Today is {self.today:%A, %B} {self.today.day}, {self.today.year}. Due to go: {going}.{stay}"


def preview(workspace: Workspace, policy: Policy) -> RetentionPreview:
    workspace.database.require_supervisor("set retention")
    retention, today = workspace.retention, workspace.retention.today()
    return RetentionPreview(policy, today, retention.due(policy, today), retention.spared(policy, today))


def due_table(workspace: Workspace, shown: RetentionPreview, limit: int | None = None) -> Table:
    """The jobs that lose anything, newest first: those are the ones that may still be wanted."""
    kinds = {Expiring.JOBS: "Everything", Expiring.AUDIO: "Audio"}
    goes = {job: what for kind, what in kinds.items() for job in shown.due[kind]}
    rows: Table = [("Job", "Goes", "Dictated", "Doctor", "Patient")]
    for ids in _parts(sorted(goes, reverse=True)[:limit], _FORGOTTEN_TOGETHER):
        found = sorted(workspace.worklist.page(ids).items(), reverse=True)
        rows += [(job, goes[job], str(it.dictated_on), it.doctor, it.job.patient) for job, it in found]
    return rows


def run_retention(location: str | None, *, progress: Progress = SILENT) -> str:
    """A job, which can be stopped at any point. Returns what went, or "" if nothing did."""
    with Workspace(location, create=False) as workspace:
        retention, today = workspace.retention, workspace.retention.today()
        if not (policy := retention.policy()):
            return ""
        retention.begin_run(today)
        due = retention.due(policy, today)
        removed, left = Counter[Expiring](), list[str]()
        done, total = 0, sum(map(len, due.values()))
        for kind, all_ids in due.items():
            for many in _parts(all_ids, _FORGOTTEN_TOGETHER):
                _forget(workspace, kind, many)
                for ids in _parts(many, _REMOVED_TOGETHER):
                    progress.update("Removing by age", done, total)
                    if kind is Expiring.JOBS:
                        left += remove_truth_files(workspace, retention.still_due(ids, policy, today))
                    removed[kind] += retention.remove(kind, ids, policy, today)
                    done += len(ids)
    return " ".join([f"Removed by age: {_listed(removed)}.", *left]) if removed.total() else ""


def set_legal_hold(workspace: Workspace, ids: Sequence[int], held: bool) -> str:
    """Returns what to tell the user."""
    workspace.retention.hold(ids, held)
    jobs = f"Job {ids[0]} is" if len(set(ids)) == 1 else f"{len(set(ids)):,} jobs are"
    return f"{jobs} {'on' if held else 'no longer on'} legal hold."


def _forget(workspace: Workspace, kind: Expiring, ids: Sequence[int]) -> None:
    """Before they go, so that a run which is killed leaves no copy whose original is lost."""
    if kind is Expiring.JOBS:
        items = filter(None, map(workspace.evaluations.texts, ids))
        texts = [text for item in items for text in (item.report, *item.earlier_texts)]
        forget_texts(workspace, texts, [each.job.patient for each in workspace.worklist.page(ids).values()])
    elif kind is Expiring.REPORTS:
        forget_texts(workspace, workspace.retention.report_texts(ids))


def _parts(ids: Sequence[int], size: int) -> Iterator[Sequence[int]]:
    return (ids[start : start + size] for start in range(0, len(ids), size))


def _listed(counts: Mapping[Expiring, int]) -> str:
    wording = {Expiring.JOBS: "{} with everything", Expiring.AUDIO: "the audio of {}"}
    return ", ".join(
        wording[kind].format(counted(count, "job")) if kind in wording else counted(count, kind.value)
        for kind, count in counts.items()
        if count
    )
