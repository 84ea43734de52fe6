"""Grades every chosen model on every chosen doctor's dictations, in all and week by week."""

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
    pooled,
)
from engine.evaluation.dataset import EvalItem, load_items
from engine.evaluation.leakage import fair_ground
from engine.evaluation.scoring import Grader
from engine.evaluation.systems import System, load_systems, with_other_speech_models
from engine.jobs.workers import HERE, Workers
from engine.lm.corpus import gather_documents
from engine.lm.measures import evaluate_text
from engine.lm.texts import TextForm, TrainingText
from engine.office.models.choice import model_in_effect
from engine.progress import SILENT, Progress
from engine.scoring.alignment import count
from engine.scoring.counts import Counts, literal_words
from engine.workspace.store import Workspace

MOST_UNSCREENED = 3  # Up to this many models, screening would save next to nothing.


def weeks_of(workspace: Workspace, items: Sequence[EvalItem], verdict: Verdict) -> list[Week]:
    """`items` are oldest first, and include those that the comparison left out."""
    grades = verdict.cells[verdict.advice.model].grades if verdict.advice.model else []
    graded = {item.id: grade for item, grade in zip(verdict.items, grades, strict=False)}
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
                pooled(graded[item.id] for item in week if item.id in graded),
                sum(item.editing_seconds or 0 for item in week),
                sum(item.duration for item in week if item.editing_seconds),
            )
        )
    return weeks


def _as_drafted(workspace: Workspace, item: EvalItem) -> Counts:
    stored = workspace.drafts.latest(item.id) if item.drafted_by else None
    return count(literal_words(item.truth), literal_words(stored.draft.text)) if stored else Counts()


def compare(
    workspace: Workspace, request: ComparisonRequest, progress: Progress = SILENT, workers: Workers = HERE
) -> Comparison:
    by_doctor = load_items(workspace, request.doctors, request.since)
    if not any(by_doctor.values()):
        raise EarmarkError(
            "No dictation there has a truth to grade on. Finish some, or import them with their truth files."
        )
    entered = load_systems(workspace, request.models, progress)
    entered += with_other_speech_models(workspace, request, progress)
    systems = {each.name: each for each in entered}
    grader = Grader(workspace, progress, workers)
    verdicts = {
        doctor: _fair_start(workspace, doctor, items, list(systems.values()), request.truth, grader)
        for doctor, items in by_doctor.items()
    }

    def grade(cells: Sequence[tuple[Verdict, Cell]], screening: bool, stage: str) -> None:
        wanted = [(systems[cell.model], verdict.items) for verdict, cell in cells]
        found = {
            (by.name, item.id): made.grade for by, item, made in grader.transcripts(wanted, screening, stage)
        }
        for verdict, cell in cells:
            (cell.screened if screening else cell.drafted).extend(
                found[cell.model, c.id] for c in verdict.items
            )

    gradable = [
        (v, cell) for v in verdicts.values() for cell in v.cells.values() if v.items and not cell.aside
    ]
    if request.thorough or sum(bool(each.model) for each in systems.values()) <= MOST_UNSCREENED:
        grade(gradable, False, "Drafting with each model")
    else:
        grade(gradable, True, "Screening the models")
        for _, cell in gradable:
            if not systems[cell.model].model:  # With no model there is no beam.
                cell.drafted = cell.screened
        while due := [(verdict, cell) for verdict in verdicts.values() for cell in finalists(verdict)]:
            grade(due, False, "Confirming the finalists")

    for done, verdict in enumerate(verdicts.values()):
        progress.update("Measuring the fit", done, len(verdicts))
        _measure_fits(verdict, systems)
        verdict.advice = advise(verdict)
        verdict.weeks = weeks_of(workspace, by_doctor[verdict.doctor], verdict)
    return Comparison(list(systems), list(verdicts.values()), grader.computed, grader.reused)


def _fair_start(
    workspace: Workspace,
    doctor: str,
    items: list[EvalItem],
    systems: list[System],
    truth: TruthChoice,
    grader: Grader,
) -> Verdict:
    """Settles which dictations all the models are graded on."""
    usable = [item for item in items if item.verified or truth is not TruthChoice.VERIFIED]
    seen = {system.name: grader.seen_by(system, usable) for system in systems}
    unseen, aside = fair_ground({item.id for item in usable}, seen) if usable else (set(), [])
    graded = [item for item in usable if item.id in unseen]
    left_out = [item for item in usable if item.id not in unseen]
    verified = [item for item in graded if item.verified]
    if truth is TruthChoice.BEST and len(verified) >= FEW_DICTATIONS:
        graded = verified
    cells = {
        each.name: Cell(
            each.name,
            each.size,
            each.cost,
            len(seen[each.name]),
            aside=each.name in aside,
            unrecorded=any(each.may_have_seen(item.dictated_on) for item in graded),
        )
        for each in systems
    }
    default = model_in_effect(workspace, None, doctor)
    return Verdict(doctor, default, cells, graded, left_out, len(items) - len(graded) - len(left_out))


def _measure_fits(verdict: Verdict, systems: dict[str, System]) -> None:
    truths = [TrainingText(item.truth, TextForm.TRUTH) for item in verdict.items]
    gathered = cache(lambda stops: gather_documents(truths, stops))
    for cell in verdict.cells.values():
        model = systems[cell.model].model
        if model and cell.grades and (text := gathered(model.spans_sentences)).corpus.sentences:
            measures = evaluate_text(model, text)
            cell.fit = TextFit(measures.perplexity, measures.oov_rate, measures.hit_rates)
