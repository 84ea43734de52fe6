"""Scores every chosen model on every chosen doctor's dictations, in all and week by week."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import timedelta
from itertools import groupby

from engine.errors import EarmarkError
from engine.evaluation.comparison.advice import advise, office_choice
from engine.evaluation.comparison.candidates import candidates, contenders, usual_model
from engine.evaluation.comparison.cross_validation import CrossValidation, Setup
from engine.evaluation.comparison.outcome import (
    Cell,
    Comparison,
    ComparisonRequest,
    TruthChoice,
    Verdict,
    Week,
)
from engine.evaluation.comparison.transcripts import TranscriptStore, text_fit
from engine.evaluation.dataset import LATEST, load_items, source_draft, up_to
from engine.evaluation.leakage import unseen_by_all
from engine.evaluation.scoring import pooled
from engine.evaluation.systems import System, load_systems, with_other_speech_models
from engine.jobs.workers import HERE, Workers
from engine.office.models.choice import choice_in_effect
from engine.progress import SILENT, Progress
from engine.scoring.alignment import count
from engine.scoring.counts import Counts, literal_words
from engine.workspace.doctors import UNASSIGNED
from engine.workspace.evaluations import EvalItem
from engine.workspace.store import Workspace

_ENOUGH_VERIFIED = 10
# `find_best` grades the newest speech up to these lengths, so that its time has a bound.
_OFFICE_SECONDS, _DOCTOR_SECONDS = 10 * 3600, 3600
_LEAST_DICTATIONS = 3
_LONGEST_CORRECTION = 15.0  # Seconds. Time beyond it went on something else.


def compare(
    workspace: Workspace, request: ComparisonRequest, progress: Progress = SILENT, workers: Workers = HERE
) -> Comparison:
    by_doctor = _items(workspace, request)
    systems = load_systems(workspace, request.models, progress)
    systems += with_other_speech_models(workspace, request.acoustic, request.models, progress)
    return _graded(CrossValidation(workspace, progress), by_doctor, systems, request, progress, workers)


def find_best(
    workspace: Workspace, request: ComparisonRequest, progress: Progress = SILENT, workers: Workers = HERE
) -> Comparison:
    """Sets the models named, or else the likely ones, against those in use and those that could be built."""
    by_doctor = _items(workspace, request)
    if not request.doctors and len(by_doctor) > 1:
        by_doctor.pop(UNASSIGNED, None)
    validation = CrossValidation(workspace, progress)
    systems = load_systems(workspace, contenders(workspace, list(by_doctor), request.models), progress)
    systems += with_other_speech_models(workspace, request.acoustic, request.models, progress)
    systems += candidates(workspace, validation.library, [name for name, own in by_doctor.items() if own])
    seconds = min(_DOCTOR_SECONDS, _OFFICE_SECONDS / len(by_doctor))
    found = _graded(validation, by_doctor, systems, request, progress, workers, seconds)
    everyone = by_doctor.keys() >= workspace.evaluations.counts().keys() - {UNASSIGNED}
    if everyone and workspace.models.default() is None:
        return replace(found, office_model=office_choice(found.verdicts, usual_model(workspace, systems)))
    return found


def _items(workspace: Workspace, request: ComparisonRequest) -> dict[str, list[EvalItem]]:
    by_doctor = load_items(workspace, request.doctors, request.since)
    if not any(by_doctor.values()):
        raise EarmarkError(
            "No dictation there has a truth to grade on. Finish some, or import them with their truth files."
        )
    return by_doctor


def _graded(
    validation: CrossValidation,
    by_doctor: dict[str, list[EvalItem]],
    systems: list[System],
    request: ComparisonRequest,
    progress: Progress,
    workers: Workers,
    seconds: float | None = None,
) -> Comparison:
    """Systems of one name, each made for one doctor, share a column."""
    workspace, names = validation.workspace, list(dict.fromkeys(system.name for system in systems))
    verdicts, wanted = [], dict[EvalItem, list[Setup]]()
    for doctor, items in by_doctor.items():
        default = str(choice_in_effect(workspace, None, doctor))
        own = {each.name: each for each in systems if each.doctor in (None, doctor) or each.name == default}
        verdict = _empty_verdict(validation, Verdict(doctor, default, {}, items, []), own, request, seconds)
        others = "it was made for another doctor, or this one has too little text"
        verdict.cells = {name: verdict.cells.get(name) or Cell(name, aside=others) for name in names}
        graded = [own[name] for name, cell in verdict.cells.items() if not cell.aside]
        wanted |= {item: [validation.setup(system, item) for system in graded] for item in verdict.items}
        verdict.profiled = any(setup.profiled for item in verdict.items for setup in wanted[item])
        verdicts.append(verdict)

    transcripts = TranscriptStore(workspace, progress, workers)
    found = transcripts.get(wanted, "Drafting with each model")
    for verdict in verdicts:
        for name, cell in verdict.cells.items():
            grades = [] if cell.aside else [found[name, item.id] for item in verdict.items]
            cell.scores, cell.fit = [grade.transcript.score for grade in grades], text_fit(grades)
    for verdict, advice in zip(verdicts, advise(verdicts, usual_model(workspace, systems)), strict=True):
        progress.update("Working out the advice")
        items = by_doctor[verdict.doctor]
        drafted = {item.id: _as_drafted(workspace, item) for item in items}
        verdict.advice = replace(advice, minutes=_minutes_a_week(advice.corrections, items, drafted))
        verdict.weeks = _weeks(items, drafted, verdict)
    return Comparison(names, verdicts, transcripts.computed, transcripts.reused)


def _empty_verdict(
    validation: CrossValidation,
    verdict: Verdict,
    systems: dict[str, System],
    request: ComparisonRequest,
    seconds: float | None,
) -> Verdict:
    """With cells that have no scores yet, and of its items those that all the models are scored on."""
    items = verdict.items
    usable = [item for item in items if item.verified or request.truth is not TruthChoice.VERIFIED]
    seen = {name: validation.seen(system, usable) for name, system in systems.items()}
    stuck = {name: why for name in systems if seen[name] and (why := validation.obstacle(systems[name]))}
    unseen, aside = unseen_by_all({item.id for item in usable}, {name: seen[name] for name in stuck})
    scored = [item for item in usable if item.id in unseen]
    left_out = [item for item in usable if item.id not in unseen]
    verified = [item for item in scored if item.verified]
    if request.truth is TruthChoice.BEST and len(verified) >= _ENOUGH_VERIFIED:
        scored = verified
    derived_unused = len(items) - len(scored) - len(left_out)
    if seconds:
        scored = scored[-max(_LEAST_DICTATIONS, len(up_to(scored[::-1], seconds))) :]
    cells = {
        name: Cell(
            name,
            each.size,
            len(seen[name]),
            rebuilt=bool(seen[name]) and name not in stuck,
            aside=f"it was trained on these dictations, and {stuck[name]}" if name in aside else "",
            unrecorded=any(each.may_have_seen(item.dictated_on) for item in scored),
            blueprint=None if each.model else each.blueprint,
        )
        for name, each in systems.items()
    }
    partial = len(validation.workspace.evaluations.items(verdict.doctor, request.since, LATEST, partial=True))
    return Verdict(verdict.doctor, verdict.default, cells, scored, left_out, derived_unused, partial)


def _minutes_a_week(
    corrections: float | None, items: Sequence[EvalItem], drafted: dict[int, Counts]
) -> float | None:
    """A correction costs its share of the editing time that is left after listening once."""
    timed = [item for item in items if item.editing_seconds and drafted[item.id].errors]
    if not (corrections and timed):
        return None
    beyond = sum(max(0, (item.editing_seconds or 0) - item.duration) for item in timed)
    each = min(_LONGEST_CORRECTION, beyond / sum(drafted[item.id].errors for item in timed))
    weeks = max(1, ((items[-1].dictated_on - items[0].dictated_on).days + 1) / 7)
    return corrections * each / 60 * len(items) / weeks


def _weeks(items: Sequence[EvalItem], drafted: dict[int, Counts], verdict: Verdict) -> list[Week]:
    """Accuracy and editing time by week. `items` are oldest first, and include those left out."""
    scores = verdict.cells[verdict.advice.model].scores if verdict.advice.model else []
    scored = {item.id: score for item, score in zip(verdict.items, scores, strict=False)}
    weeks = []
    for monday, found in groupby(
        items, lambda item: item.dictated_on - timedelta(item.dictated_on.weekday())
    ):
        week = list(found)
        weeks.append(
            Week(
                monday,
                len(week),
                sum((drafted[item.id] for item in week), Counts()),
                pooled(scored[item.id] for item in week if item.id in scored),
                sum(item.editing_seconds or 0 for item in week),
                sum(item.duration for item in week if item.editing_seconds),
            )
        )
    return weeks


def _as_drafted(workspace: Workspace, item: EvalItem) -> Counts:
    draft = source_draft(workspace, item)
    return count(literal_words(item.truth), literal_words(draft.text)) if draft else Counts()
