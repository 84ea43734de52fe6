"""Scores every chosen model on every chosen doctor's dictations, in all and week by week."""

from collections.abc import Sequence
from datetime import timedelta
from functools import cache
from itertools import groupby

from engine.errors import EarmarkError
from engine.evaluation.comparison.advice import FEW_DICTATIONS, advise, finalists
from engine.evaluation.comparison.outcome import (
    Cell,
    Comparison,
    ComparisonRequest,
    TextFit,
    TruthChoice,
    Verdict,
    Week,
)
from engine.evaluation.comparison.transcripts import TranscriptStore
from engine.evaluation.dataset import LATEST, load_items, source_draft
from engine.evaluation.leakage import seen_by, unseen_by_all
from engine.evaluation.scoring import pooled
from engine.evaluation.systems import System, load_systems, with_other_speech_models
from engine.jobs.workers import HERE, Workers
from engine.lm.corpus import gather_documents
from engine.lm.measures import evaluate_text
from engine.lm.texts import TextForm, TrainingText
from engine.office.models.choice import choice_in_effect
from engine.progress import SILENT, Progress
from engine.scoring.alignment import count
from engine.scoring.counts import Counts, literal_words
from engine.workspace.evaluations import EvalItem
from engine.workspace.store import Workspace

_MOST_UNSCREENED = 3  # Up to this many models, screening would save next to nothing.


def compare(
    workspace: Workspace, request: ComparisonRequest, progress: Progress = SILENT, workers: Workers = HERE
) -> Comparison:
    by_doctor = load_items(workspace, request.doctors, request.since)
    if not any(by_doctor.values()):
        raise EarmarkError(
            "No dictation there has a truth to grade on. Finish some, or import them with their truth files."
        )
    entered = load_systems(workspace, request.models, progress)
    entered += with_other_speech_models(workspace, request.acoustic, request.models, progress)
    systems = {each.name: each for each in entered}
    transcripts = TranscriptStore(workspace, progress, workers)
    verdicts = {
        doctor: _empty_verdict(workspace, doctor, items, list(systems.values()), request, progress)
        for doctor, items in by_doctor.items()
    }

    def fill(cells: Sequence[tuple[Verdict, Cell]], screening: bool, stage: str) -> None:
        wanted = [(systems[cell.model], verdict.items) for verdict, cell in cells]
        found = transcripts.get(wanted, screening, stage)
        for verdict, cell in cells:
            scores = cell.screened if screening else cell.drafted
            scores.extend(found[systems[cell.model], item.id].score for item in verdict.items)

    scorable = [
        (v, cell) for v in verdicts.values() for cell in v.cells.values() if v.items and not cell.aside
    ]
    if request.thorough or sum(bool(each.model) for each in systems.values()) <= _MOST_UNSCREENED:
        fill(scorable, False, "Drafting with each model")
    else:
        fill(scorable, True, "Screening the models")
        for _, cell in scorable:
            if not systems[cell.model].model:  # With no model there is no beam.
                cell.drafted = cell.screened
        while due := [(verdict, cell) for verdict in verdicts.values() for cell in finalists(verdict)]:
            fill(due, False, "Confirming the finalists")

    for done, verdict in enumerate(verdicts.values()):
        progress.update("Measuring the fit", done, len(verdicts))
        _measure_fits(verdict, systems)
        verdict.advice = advise(verdict)
        verdict.weeks = _weeks(workspace, by_doctor[verdict.doctor], verdict)
    return Comparison(list(systems), list(verdicts.values()), transcripts.computed, transcripts.reused)


def _empty_verdict(
    workspace: Workspace,
    doctor: str,
    items: list[EvalItem],
    systems: list[System],
    request: ComparisonRequest,
    progress: Progress,
) -> Verdict:
    """A verdict with no scores yet, which settles the dictations that all the models are scored on."""
    usable = [item for item in items if item.verified or request.truth is not TruthChoice.VERIFIED]
    seen = {system.name: seen_by(workspace, system, usable, progress) for system in systems}
    unseen, aside = unseen_by_all({item.id for item in usable}, seen) if usable else (set(), [])
    scored = [item for item in usable if item.id in unseen]
    left_out = [item for item in usable if item.id not in unseen]
    verified = [item for item in scored if item.verified]
    if request.truth is TruthChoice.BEST and len(verified) >= FEW_DICTATIONS:
        scored = verified
    cells = {
        each.name: Cell(
            each.name,
            each.size,
            each.cost,
            len(seen[each.name]),
            aside=each.name in aside,
            unrecorded=any(each.may_have_seen(item.dictated_on) for item in scored),
        )
        for each in systems
    }
    default = str(choice_in_effect(workspace, None, doctor))
    derived_unused = len(items) - len(scored) - len(left_out)
    partial = len(workspace.evaluations.items(doctor, request.since, LATEST, partial=True))
    return Verdict(doctor, default, cells, scored, left_out, derived_unused, partial)


def _measure_fits(verdict: Verdict, systems: dict[str, System]) -> None:
    truths = [TrainingText(item.truth, TextForm.TRUTH) for item in verdict.items]
    gathered = cache(lambda stops: gather_documents(truths, stops))
    for cell in verdict.cells.values():
        model = systems[cell.model].model
        if model and cell.scores and (text := gathered(model.spans_sentences)).corpus.sentences:
            measures = evaluate_text(model, text)
            cell.fit = TextFit(measures.perplexity, measures.oov_rate, measures.hit_rates)


def _weeks(workspace: Workspace, items: Sequence[EvalItem], verdict: Verdict) -> list[Week]:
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
                sum((_as_drafted(workspace, item) for item in week), Counts()),
                pooled(scored[item.id] for item in week if item.id in scored),
                sum(item.editing_seconds or 0 for item in week),
                sum(item.duration for item in week if item.editing_seconds),
            )
        )
    return weeks


def _as_drafted(workspace: Workspace, item: EvalItem) -> Counts:
    draft = source_draft(workspace, item)
    return count(literal_words(item.truth), literal_words(draft.text)) if draft else Counts()
