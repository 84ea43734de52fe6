"""The studies by name, and the job that runs them."""

import importlib
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING

from engine.errors import EarmarkError
from engine.evaluation.dataset import key_of
from engine.evaluation.results import Result
from engine.progress import SILENT, Progress
from engine.workspace.store import Workspace

if TYPE_CHECKING:
    from engine.evaluation.studies.lab import Lab


_HRUSKA = "Hruska et al., “Optimizing Language Models for Speech Recognition” (2000)"
_NLPR = "the National Laboratory of Pattern Recognition's paper on choosing a training set (ICSLP 2000)"
_LIMSI = "Adda-Decker et al., “Large Vocabulary Speech Recognition in French”"
_WAKITA = (
    "Wakita et al., “An Evaluation of Statistical Language Modeling for Speech Recognition Using a Mixed "
    "Category of Both Words and Parts-of-Speech”"
)


@dataclass(frozen=True)
class Study:
    """An experiment on the office's data.

    `module` has a function `run`, which takes a `Lab` and gives a `Result` without a title. If it reads
    anything else from the workspace, its function `inputs` gives that, for the key of the stored result.
    """

    key: str
    module: str
    title: str
    question: str
    paper: str
    takes_text: bool = False


STUDIES = {
    study.key: study
    for study in (
        Study("order", "order", "Order", "Who gains from longer phrases, and at what cost?", _HRUSKA),
        Study("fluency", "fluency", "Fluency", "How fluent is each doctor, and do listeners agree?", _HRUSKA),
        Study(
            "text",
            "training_text",
            "Training text",
            "What counts: size, style or recency?",
            f"{_NLPR}, and {_LIMSI}",
            True,
        ),
        Study(
            "vocabulary", "vocabulary", "Vocabulary and cutoffs", "What does a smaller model lose?", _LIMSI
        ),
        Study("classes", "classes", "Word classes", "Do part-of-speech classes help on new text?", _WAKITA),
        Study(
            "predictors",
            "predictors",
            "Predictors of errors",
            "Which measure predicts the error rate?",
            _NLPR,
        ),
        Study("errors", "errors", "Errors", "Which words go wrong, and why?", _LIMSI),
    )
}


def run_study(
    location: str,
    key: str,
    doctors: Sequence[str] = (),
    other_text: Sequence[Path] = (),
    *,
    progress: Progress = SILENT,
) -> Result:
    return run_studies(location, [key], doctors, other_text, progress=progress)[0]


def run_studies(
    location: str | None,
    keys: Sequence[str],
    doctors: Sequence[str] = (),
    other_text: Sequence[Path] = (),
    *,
    acoustic: str | None = None,
    progress: Progress = SILENT,
) -> list[Result]:
    """With no doctor named, all who have a truth file. A study whose data are unchanged is not run again."""
    if unknown := [key for key in keys if key not in STUDIES]:
        raise EarmarkError(f"There is no study named {unknown[0]}. The studies: {', '.join(STUDIES)}.")
    progress.update("Loading the dictations")
    from engine.evaluation.studies.lab import Lab
    from engine.evaluation.studies.texts import read_other_text

    others = read_other_text(other_text, progress) if any(STUDIES[key].takes_text for key in keys) else []
    with Workspace(location, create=False) as workspace:
        lab = Lab(workspace, doctors, progress, acoustic)
        return [_result(lab, STUDIES[key], [others] if STUDIES[key].takes_text else []) for key in keys]


def _result(lab: "Lab", study: Study, arguments: list[object]) -> Result:
    from engine.evaluation.studies.lab import TooFew

    module = importlib.import_module(f"{__package__}.{study.module}")
    own_inputs = module.inputs(lab) if hasattr(module, "inputs") else None
    speech_models = [config.results_key for config in lab.speech_models.values()]
    key = key_of(study, lab.items, lab.reports, speech_models, arguments, own_inputs)
    kept = lab.workspace.evaluations.finding(study.key)
    if kept and kept[0] == key:
        return Result.from_bytes(kept[1])
    try:
        lab.check_size()
        result = module.run(lab, *arguments)
    except TooFew as lack:
        told = f"The data are too few to tell: {lack}.\nNext step: {lack.next_step}"
        return Result(study.title, f"After {study.paper}.\n{told}")
    finding = f"After {study.paper}.\n{result.finding}"
    result = replace(result, title=study.title, finding=finding, notes=[*result.notes, *lab.notes()])
    stored = result.to_bytes()
    lab.workspace.evaluations.keep_finding(study.key, lab.items, key, stored)
    return Result.from_bytes(stored)
