"""Makes the advised models the defaults, and builds those that were only candidates."""

from collections.abc import Sequence

from engine.errors import EarmarkError
from engine.evaluation.comparison.candidates import free_name, stored_blueprints
from engine.evaluation.comparison.outcome import Cell, Comparison
from engine.evaluation.comparison.presenting import listed
from engine.lm.blueprint import Blueprint
from engine.office.models.choice import STARTER
from engine.office.models.language_models import MADE_FOR, store_model
from engine.office.models.overview import lasting_choice
from engine.office.models.rebuilding import TextLibrary
from engine.progress import SILENT, Progress
from engine.text.wording import counted
from engine.workspace.store import Workspace

_MOST_NAMED = 6
_DOCTOR_LETTERS = 40


def apply(
    workspace: Workspace, comparison: Comparison, doctors: Sequence[str] = (), progress: Progress = SILENT
) -> str:
    """All of it or nothing. `Models.switch_back` undoes it."""
    wanted: dict[str | None, tuple[str, Cell]] = {
        verdict.doctor: (verdict.default, verdict.cells[verdict.advice.model])
        for verdict in comparison.changes
        if verdict.advice.model and (not doctors or verdict.doctor in doctors)
    }
    if not wanted:
        return "Nothing was changed, as no change is advised."
    whom = (
        listed(list(filter(None, wanted))) if len(wanted) <= _MOST_NAMED else counted(len(wanted), "doctor")
    )
    if comparison.office_model and not doctors:
        wanted[None] = STARTER, comparison.changes[0].cells[comparison.office_model]
    _switch(workspace, wanted, progress)
    return f"Applied: new drafts for {whom} use the advised model."


def use(
    workspace: Workspace, comparison: Comparison, doctor: str, model: str, progress: Progress = SILENT
) -> str:
    """Whatever the advice, and whatever the doctor's default has become since."""
    verdict = next(each for each in comparison.verdicts if each.doctor == doctor)
    if (cell := verdict.cells[model]).aside and not cell.seen:
        raise EarmarkError(f"{model} was not tried for {doctor}, as {cell.aside}.")
    _switch(workspace, {doctor: (workspace.models.default(doctor) or STARTER, cell)}, progress)
    return f"The default for {doctor} is now {workspace.models.default(doctor)}."


def _switch(workspace: Workspace, wanted: dict[str | None, tuple[str, Cell]], progress: Progress) -> None:
    """From each doctor's model, or under None the office's, to a cell's."""
    workspace.database.require_supervisor("choose the default model")
    held = {blueprint: name for name, blueprint in stored_blueprints(workspace).items()}
    library, built = TextLibrary(workspace, progress), dict[Blueprint, str]()
    changes = {}
    try:
        for done, (doctor, (old, cell)) in enumerate(wanted.items()):
            progress.update("Building the chosen models", done, len(wanted))
            if (blueprint := cell.blueprint) and blueprint not in held:
                personal = doctor if blueprint.parts else None
                name = _personal_name(personal) if personal else cell.model
                name = free_name(name, (model.name for model in workspace.models.all()))
                store_model(workspace, name, library.whole(blueprint), blueprint, {MADE_FOR: personal})
                held[blueprint] = built[blueprint] = name
            changes[doctor] = old, held[blueprint] if blueprint else lasting_choice(workspace, cell.model)
        office = changes.get(None, ("", ""))[1]
        # A doctor who gets the office's new default follows the office, now and later.
        following = workspace.models.defaults()
        own = {
            doctor: change
            for doctor, change in changes.items()
            if doctor is None or change[1] != office or doctor in following
        }
        workspace.models.switch(own, list(built.values()))
    except BaseException:
        for name in built.values():
            workspace.models.remove(name)
        raise


def _personal_name(doctor: str) -> str:
    """With no mark that would make it a file's or a speech model's name."""
    plain = " ".join("".join(each if each.isalnum() else " " for each in doctor).split())
    return f"office with {plain[:_DOCTOR_LETTERS].strip()}'s text"
