"""Each doctor at a glance: their work, what drafts it, and how accurate the drafts have been."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date, timedelta

from engine.evaluation.dataset import load_items, source_draft
from engine.evaluation.results import Column, Plot, Result, Series, Table, Value
from engine.office.models.choice import choice_in_effect
from engine.progress import SILENT, Progress
from engine.scoring.alignment import count
from engine.scoring.counts import Counts, literal_words
from engine.text.wording import counted
from engine.workspace.profiles import ProfilePart, in_effect
from engine.workspace.roster import Roster, RosterEntry
from engine.workspace.store import Workspace
from engine.workspace.truths import TruthEntry, list_truths

RECENT_WEEKS = 4

# A doctor's drafts against their truths, by each week's Monday, oldest first.
WeeklyCounts = dict[date, Counts]

_ACCURACY = Column("Accuracy", ".1%")
_COLUMNS = (
    Column("Doctor"),
    Column("Dictations", ","),
    Column("Minutes", ",.0f"),
    Column("Truth files", ","),
    Column("Reports", ","),
    Column("Last dictated"),
    _ACCURACY,
    Column("Before", ".1%"),
    Column("Model"),
    Column("Profile"),
    Column("Note"),
)


@dataclass(frozen=True)
class DoctorSummary:
    """A row of the Doctors screen."""

    entry: RosterEntry
    truths: int
    model: str
    profile: str


def summaries(workspace: Workspace) -> list[DoctorSummary]:
    truths = Counter(truth.doctor for truth in list_truths(workspace.database))
    found = []
    for entry in Roster(workspace.database, workspace.author).entries():
        history = workspace.profiles.history(entry.name)
        parts = [part for part in ProfilePart if (used := in_effect(history, part)) and used.won]
        profile = " and ".join(parts) or (
            "corrected terms" if in_effect(history, ProfilePart.WORDS) else "none"
        )
        model = str(choice_in_effect(workspace, None, entry.name))
        found.append(DoctorSummary(entry, truths[entry.name], model, profile))
    return found


def weekly_accuracy(location: str | None, *, progress: Progress = SILENT) -> dict[str, WeeklyCounts]:
    """A job: the drafts that transcriptionists got, by doctor. It recognizes nothing."""
    with Workspace(location, create=False) as workspace:
        names, found = workspace.doctors.names(), {}
        for done, doctor in enumerate(names):
            progress.update("Scoring the drafts", done, len(names))
            weeks: WeeklyCounts = {}
            for item in load_items(workspace, [doctor])[doctor]:
                if draft := source_draft(workspace, item):
                    monday = item.dictated_on - timedelta(item.dictated_on.weekday())
                    scored = count(literal_words(item.truth), literal_words(draft.text))
                    weeks[monday] = weeks.get(monday, Counts()) + scored
            found[doctor] = weeks
        return found


def doctors_table(doctors: Sequence[DoctorSummary], accuracy: dict[str, WeeklyCounts]) -> Table:
    """The accuracy of a doctor's last `RECENT_WEEKS` weeks with drafts stands beside that of the rest."""
    rows: list[list[Value]] = []
    for doctor in doctors:
        entry = doctor.entry
        weeks = list(accuracy.get(entry.name, {}).values())
        recent, before = (
            sum(part, Counts()).accuracy for part in (weeks[-RECENT_WEEKS:], weeks[:-RECENT_WEEKS])
        )
        work = [entry.dictations, entry.seconds / 60, doctor.truths, entry.reports]
        latest = str(entry.latest) if entry.latest else None
        rows.append([entry.name, *work, latest, recent, before, doctor.model, doctor.profile, _note(entry)])
    return Table("Doctors", _COLUMNS, rows)


def truths_table(truths: Sequence[TruthEntry]) -> Table:
    names = (Column(name) for name in ("Recording", "Doctor", "Dictated", "State"))
    rows: list[list[Value]] = [
        [each.id, each.name, each.doctor, str(each.dictated_on), each.state.value, each.seconds / 60]
        for each in truths
    ]
    return Table("Truth files", [Column("Job", "d"), *names, Column("Minutes", ",.1f")], rows)


def accuracy_over_time(doctor: str, weeks: WeeklyCounts) -> Result:
    title = "Accuracy of the drafts"
    if not weeks:
        return Result(title, f"Accuracy over time shows here once a draft for {doctor} has been corrected.")
    first, last = min(weeks), max(weeks)
    latest = f"Drafts for {doctor} were {weeks[last].accuracy:.1%} accurate in the week of {last}"
    if first == last:
        return Result(title, f"{latest}. One week is too few for a trend.")
    mondays = [str(first + timedelta(days)) for days in range(0, (last - first).days + 1, 7)]
    places = [(monday - first).days // 7 for monday in weeks]
    series = Series(doctor, places, [counts.accuracy for counts in weeks.values()])
    earliest = f"{weeks[first].accuracy:.1%} {counted(len(mondays) - 1, 'week')} before"
    plot = Plot(title, Column("Week of"), _ACCURACY, [series], mondays)
    return Result(title, f"{latest}, and {earliest}.", plots=[plot])


def _note(entry: RosterEntry) -> str:
    notes = (
        (entry.retired, "Retired."),
        (entry.twins, f"The same as {', '.join(entry.twins)}?"),
        (entry.former_names, f"Also known as {', '.join(entry.former_names)}."),
    )
    return " ".join(note for applies, note in notes if applies)
