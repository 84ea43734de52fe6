"""The workspace's language models as a supervisor sees them."""

from dataclasses import dataclass, field
from datetime import datetime

from engine.errors import EarmarkError
from engine.lm.describing import kind_of
from engine.lm.info import ModelInfo
from engine.lm.storage import read_info
from engine.office.language_models import names_a_file
from engine.office.setups import model_file, model_in_effect
from engine.workspace.models import checked_model_name
from engine.workspace.store import Workspace


@dataclass(frozen=True)
class Entry:
    name: str
    created_at: datetime
    size: int
    default_for: tuple[str, ...]
    info: ModelInfo | None  # None if the file cannot be read.

    @property
    def mixable(self) -> bool:
        return self.info is not None and not self.info.classes

    @property
    def kind(self) -> str:
        return kind_of(self.info) if self.info else "cannot be read"


@dataclass(frozen=True)
class Overview:
    entries: list[Entry] = field(default_factory=list)
    doctors: list[str] = field(default_factory=list)
    default: str | None = None
    has_reports: bool = False


def overview(workspace: Workspace) -> Overview:
    has_reports = bool(workspace.reports.count())
    return Overview(
        list_models(workspace), workspace.doctors.names(), workspace.models.default(), has_reports
    )


def checked_new_name(name: str) -> str:
    if names_a_file(name := checked_model_name(name)):
        raise EarmarkError("A model's name cannot have a slash, or end like a file's name.")
    return name


def list_models(workspace: Workspace) -> list[Entry]:
    defaults = sorted(workspace.models.defaults().items(), key=lambda default: default[0] or "")
    entries = []
    for model in workspace.models.all():
        try:
            info = read_info(model_file(workspace, model.name))
        except (EarmarkError, OSError):
            info = None
        users = tuple(doctor or "the office" for doctor, name in defaults if name == model.name)
        entries.append(Entry(model.name, model.created_at, model.size, users, info))
    return entries


def choose_default(workspace: Workspace, name: str | None, doctor: str | None) -> str:
    """With no name, a doctor follows the office, and the office goes back to the starter model."""
    if doctor and not workspace.doctors.find(doctor):
        raise EarmarkError(f"There is no doctor named {doctor} in this workspace.")
    workspace.models.set_default(name, doctor)
    return f"The default for {doctor or 'the office'} is now {model_in_effect(workspace, None, doctor)}."
