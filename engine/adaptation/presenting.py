"""Doctors' profiles as a supervisor sees them: before and after, and what is in use."""

from collections.abc import Sequence

from engine.adaptation.jobs import HOW_TO_INSTALL, can_learn_voices
from engine.evaluation.results import Column, Plot, Result, Series, Table, Value
from engine.workspace.profiles import ProfilePart, ProfileVersion, in_effect, is_paused
from engine.workspace.store import Workspace

_COLUMNS = (
    Column("Doctor"),
    Column("Part"),
    Column("Learned"),
    Column("Minutes", ",.0f"),
    Column("Held-out words", ","),
    Column("WER before", ".1%"),
    Column("WER after", ".1%"),
    Column("Outcome"),
)
_NOTES = (
    "Before and after are on held-out dictations, counting fillers and spoken punctuation.",
    "A voice is set against the one that was in use; words against the office's model with the same voice.",
    "A part is used only if it is expected to help, given what it did for the other doctors too.",
)


def profiles_result(workspace: Workspace, doctors: Sequence[str] = (), voices_wanted: bool = True) -> Result:
    """With no `doctors`, all who have a corrected dictation."""
    histories = {name: workspace.profiles.history(name) for name in doctors or workspace.evaluations.counts()}
    latest: list[Sequence[Value]] = []
    for doctor, history in histories.items():
        newest = [next((each for each in history if each.part is part), None) for part in ProfilePart]
        shown = [each for each in history if each in newest or _is_used(each, history)]
        latest += [_row(doctor, each, history) for each in shown[::-1]]
        latest += [(doctor, *[None] * 6, "nothing learned yet")] * (not history)
    every = [_row(doctor, each, history) for doctor, history in histories.items() for each in history]
    tables = [
        Table("Profiles", _COLUMNS, latest),
        *[Table("History", _COLUMNS, every)] * (len(every) > len(latest)),
    ]
    finding = _finding(histories) + ("" if can_learn_voices() or not voices_wanted else f" {HOW_TO_INSTALL}")
    return Result("Profiles", finding, tables, _plots(histories), _NOTES)


def _row(doctor: str, learned: ProfileVersion, history: Sequence[ProfileVersion]) -> Sequence[Value]:
    trial = learned.trial
    rates = [errors / trial.words if trial.words else None for errors in (trial.before, trial.after)]
    when = f"{learned.made_at:%Y-%m-%d %H:%M}"
    return doctor, learned.part.value, when, trial.minutes, trial.words, *rates, _outcome(learned, history)


def _outcome(learned: ProfileVersion, history: Sequence[ProfileVersion]) -> str:
    if learned.rolled_back:
        return "rolled back"
    trial = learned.trial
    why = "no better" if trial.after >= trial.before else "too little evidence"
    if not _is_used(learned, history):
        return "replaced" if learned.won or learned.part is ProfilePart.WORDS else f"{why}: not used"
    if learned.won and not learned.key:
        return "a report was removed: learn again"
    if learned.won:
        return "in use, on the office's results" if trial.others and trial.after >= trial.before else "in use"
    return f"{why if trial.words else 'too little to try'}: corrected terms only"


def _is_used(learned: ProfileVersion, history: Sequence[ProfileVersion]) -> bool:
    """Whether it is in effect, or lends its corrected terms to the winner that is."""
    used = in_effect(history, learned.part)
    newest_words = next(
        (each for each in history if each.part is ProfilePart.WORDS and not each.rolled_back), None
    )
    return learned == newest_words or bool(used and used.id == learned.id)


def _finding(histories: dict[str, list[ProfileVersion]]) -> str:
    if not any(histories.values()):
        return "Nothing has been learned yet."
    used = [
        sum(
            bool((each := in_effect(history, part)) and each.won and each.key)
            for history in histories.values()
        )
        for part in ProfilePart
    ]
    if len(histories) == 1:
        [doctor], parts = (
            histories,
            " and ".join(part for part, count in zip(ProfilePart, used, strict=True) if count),
        )
        finding = (
            f"Drafts for {doctor} use the learned {parts}."
            if parts
            else f"No voice or model is in use for {doctor}."
        )
    else:
        finding = f"Of {len(histories)} doctors, {used[0]} use a learned voice and {used[1]} learned words."
    paused = [doctor for doctor, history in histories.items() if is_paused(history)]
    return finding + (f" Learning is paused, after a roll-back, for {', '.join(paused)}." if paused else "")


def _plots(histories: dict[str, list[ProfileVersion]]) -> list[Plot]:
    plots = []
    for part in ProfilePart:
        found = {doctor: in_effect(history, part) for doctor, history in histories.items()}
        if trials := {doctor: each.trial for doctor, each in found.items() if each and each.won}:
            before, after = zip(
                *((each.before / each.words, each.after / each.words) for each in trials.values()),
                strict=True,
            )
            places = range(len(trials))
            series = Series("Before", places, before, "bars"), Series("After", places, after, "bars")
            axes = Column("Doctor"), Column("WER on held-out dictations", ".1%")
            plots.append(Plot(part.capitalize(), *axes, series, list(trials)))
    return plots
