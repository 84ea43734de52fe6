"""What the window asks for; those with a `location` are jobs for the engine process."""

from collections.abc import Sequence
from pathlib import Path

from engine.errors import EarmarkError
from engine.evaluation.comparison.outcome import AlignedDrafts, Comparison, ComparisonRequest
from engine.evaluation.comparison.presenting import everything, listed
from engine.evaluation.comparison.side_by_side import read_together
from engine.evaluation.exporting import export_results
from engine.evaluation.results import Result
from engine.jobs.workers import workers_at
from engine.office.models.choice import model_choices
from engine.progress import SILENT, Progress
from engine.workspace.evaluations import EvalItem
from engine.workspace.store import Workspace


def compare_models(
    location: str | None,
    request: ComparisonRequest,
    cluster: str | None = None,
    *,
    progress: Progress = SILENT,
) -> Comparison:
    from engine.evaluation.comparison.comparing import compare

    with workers_at(cluster) as workers, Workspace(location) as workspace:
        return compare(workspace, request, progress, workers)


def find_best_models(
    location: str | None,
    request: ComparisonRequest | None = None,
    cluster: str | None = None,
    *,
    progress: Progress = SILENT,
) -> Comparison:
    """A comparison of the models in use with those that could be built. It changes nothing."""
    from engine.evaluation.comparison.comparing import find_best

    with workers_at(cluster) as workers, Workspace(location) as workspace:
        return find_best(workspace, request or ComparisonRequest(), progress, workers)


def apply_advice(
    location: str | None, comparison: Comparison, doctors: Sequence[str] = (), *, progress: Progress = SILENT
) -> str:
    """For these doctors, or all. Returns what was done, in a sentence."""
    from engine.evaluation.comparison.applying import apply

    with Workspace(location) as workspace:
        return apply(workspace, comparison, doctors, progress)


def use_model(
    location: str | None, comparison: Comparison, doctor: str, model: str, *, progress: Progress = SILENT
) -> str:
    """Makes any cell's model the doctor's default, a candidate too. `undo_advice` undoes it."""
    from engine.evaluation.comparison.applying import use

    with Workspace(location) as workspace:
        return use(workspace, comparison, doctor, model, progress)


def can_undo_advice(workspace: Workspace) -> bool:
    return bool(workspace.models.switched())


def undo_advice(workspace: Workspace) -> str:
    """Puts back the defaults from before the last `apply_advice`. Returns what was done, in a sentence."""
    back, later = ([doctor or "the office" for doctor in each] for each in workspace.models.switch_back())
    return f"Undone: the earlier model is back for {listed(back)}." + (
        f" A later choice stands for {listed(later)}." if later else ""
    )


def read_drafts(
    location: str, item: EvalItem, models: Sequence[str], *, progress: Progress = SILENT
) -> AlignedDrafts:
    with Workspace(location) as workspace:
        return read_together(workspace, item, models, progress)


def on_offer(workspace: Workspace) -> tuple[dict[str, int], list[str]]:
    """The doctors, each with the number of dictations that have a truth, and the models."""
    return workspace.evaluations.counts(), model_choices(workspace)


def kept_finding(workspace: Workspace, study: str) -> Result | None:
    kept = workspace.evaluations.finding(study)
    return Result.from_bytes(kept[1]) if kept else None


def export_all(
    workspace: Workspace, comparison: Comparison | None, studies: Sequence[str], file: Path
) -> list[Path]:
    """The comparison, and those of the studies that have been run."""
    results = everything(comparison) if comparison else []
    results += filter(None, (kept_finding(workspace, study) for study in studies))
    if not results:
        raise EarmarkError("There is nothing to export yet. Run a comparison or a study first.")
    log_export(workspace)
    return export_results(results, file)


def log_export(workspace: Workspace) -> None:
    workspace.log.add_bulk_export("a comparison or a study")
