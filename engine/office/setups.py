"""Which language model and which words a dictation is drafted with."""

from pathlib import Path
from typing import TYPE_CHECKING

from engine.errors import EarmarkError
from engine.office.profiles import with_profile
from engine.workspace.models import NO_MODEL as NO_MODEL
from engine.workspace.models import STARTER as STARTER
from engine.workspace.store import Workspace

if TYPE_CHECKING:
    from engine.recognition.drafting import Setup


def model_choices(workspace: Workspace) -> list[str]:
    return [*(model.name for model in workspace.models.all()), STARTER, NO_MODEL]


def model_in_effect(workspace: Workspace, model: str | None = None, doctor: str | None = None) -> str:
    """The model asked for, else the doctor's default, else the office's, else the starter model."""
    if model and model.lower() in (NO_MODEL, STARTER):
        return model.lower()
    return model or workspace.models.default(doctor) or STARTER


def model_file(workspace: Workspace, model: str) -> Path:
    """`model` is a name in the workspace, a model file or an ARPA file."""
    if stored := workspace.models.path(model):
        return stored
    if (file := Path(model).expanduser()).is_file():
        return file.absolute()
    choices = ", ".join(model_choices(workspace))
    raise EarmarkError(f"{model} is neither a model file nor one of this workspace's models ({choices}).")


def choose_setup(workspace: Workspace, model: str | None = None, doctor: str | None = None) -> "Setup":
    from engine.recognition.drafting import Setup

    model = model_in_effect(workspace, model, doctor)
    if model == NO_MODEL:
        return Setup(plain=True)
    files = () if model == STARTER else (model_file(workspace, model),)
    return with_profile(workspace, Setup(models=files, terms=workspace.words.in_effect(doctor)), doctor)
