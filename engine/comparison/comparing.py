"""Grades every chosen model on every chosen doctor's dictations."""

from collections.abc import Sequence
from functools import cache

from engine.cluster.workers import HERE, Workers
from engine.comparison.advising import FEW_DICTATIONS, advise, finalists
from engine.comparison.cases import Case, load_cases
from engine.comparison.contenders import Contender, load_contenders, with_other_ears
from engine.comparison.grades import Grader
from engine.comparison.leakage import fair_ground
from engine.comparison.outcome import Cell, Comparison, Fit, Request, Truth, Verdict
from engine.comparison.weeks import weeks_of
from engine.errors import EarmarkError
from engine.lm.documents import Document, Form
from engine.lm.gathering import gather_documents
from engine.lm.measures import evaluate_text
from engine.office.setups import model_in_effect
from engine.progress import SILENT, Progress
from engine.workspace.store import Workspace

MOST_UNSCREENED = 3  # Up to this many models, screening would save next to nothing.


def compare(
    workspace: Workspace, request: Request, progress: Progress = SILENT, workers: Workers = HERE
) -> Comparison:
    by_doctor = load_cases(workspace, request.doctors, request.since)
    if not any(by_doctor.values()):
        raise EarmarkError(
            "No dictation there has a truth to grade on. Finish some, or import them with their truth files."
        )
    entered = load_contenders(workspace, request.models, progress)
    entered += with_other_ears(workspace, request, progress)
    contenders = {each.name: each for each in entered}
    grader = Grader(workspace, progress, workers)
    verdicts = {
        doctor: _fair_start(workspace, doctor, cases, list(contenders.values()), request.truth, grader)
        for doctor, cases in by_doctor.items()
    }

    def grade(cells: Sequence[tuple[Verdict, Cell]], screening: bool, stage: str) -> None:
        wanted = [(contenders[cell.model], verdict.cases) for verdict, cell in cells]
        found = {
            (by.name, case.id): made.grade for by, case, made in grader.transcripts(wanted, screening, stage)
        }
        for verdict, cell in cells:
            (cell.screened if screening else cell.drafted).extend(
                found[cell.model, c.id] for c in verdict.cases
            )

    gradable = [
        (v, cell) for v in verdicts.values() for cell in v.cells.values() if v.cases and not cell.aside
    ]
    if request.thorough or sum(bool(each.model) for each in contenders.values()) <= MOST_UNSCREENED:
        grade(gradable, False, "Drafting with each model")
    else:
        grade(gradable, True, "Screening the models")
        for _, cell in gradable:
            if not contenders[cell.model].model:  # With no model there is no beam.
                cell.drafted = cell.screened
        while due := [(verdict, cell) for verdict in verdicts.values() for cell in finalists(verdict)]:
            grade(due, False, "Confirming the finalists")

    for done, verdict in enumerate(verdicts.values()):
        progress.update("Measuring the fit", done, len(verdicts))
        _measure_fits(verdict, contenders)
        verdict.advice = advise(verdict)
        verdict.weeks = weeks_of(workspace, by_doctor[verdict.doctor], verdict)
    return Comparison(list(contenders), list(verdicts.values()), grader.computed, grader.reused)


def _fair_start(
    workspace: Workspace,
    doctor: str,
    cases: list[Case],
    contenders: list[Contender],
    truth: Truth,
    grader: Grader,
) -> Verdict:
    """Settles which dictations all the models are graded on."""
    usable = [case for case in cases if case.verified or truth is not Truth.VERIFIED]
    seen = {contender.name: grader.seen_by(contender, usable) for contender in contenders}
    unseen, aside = fair_ground({case.id for case in usable}, seen) if usable else (set(), [])
    graded = [case for case in usable if case.id in unseen]
    left_out = [case for case in usable if case.id not in unseen]
    verified = [case for case in graded if case.verified]
    if truth is Truth.BEST and len(verified) >= FEW_DICTATIONS:
        graded = verified
    cells = {
        each.name: Cell(
            each.name,
            each.size,
            each.cost,
            len(seen[each.name]),
            aside=each.name in aside,
            unrecorded=any(each.may_have_seen(case.dictated_on) for case in graded),
        )
        for each in contenders
    }
    default = model_in_effect(workspace, None, doctor)
    return Verdict(doctor, default, cells, graded, left_out, len(cases) - len(graded) - len(left_out))


def _measure_fits(verdict: Verdict, contenders: dict[str, Contender]) -> None:
    truths = [Document(case.truth, Form.TRUTH) for case in verdict.cases]
    gathered = cache(lambda stops: gather_documents(truths, stops))
    for cell in verdict.cells.values():
        model = contenders[cell.model].model
        if model and cell.grades and (text := gathered(model.spans_sentences)).corpus.sentences:
            measures = evaluate_text(model, text)
            cell.fit = Fit(measures.perplexity, measures.oov_rate, measures.hit_rates)
