"""The workspace's models as a supervisor sees them."""

from dataclasses import dataclass, field, replace
from datetime import datetime

from engine.acoustic.sources import SpeechModelSource
from engine.errors import EarmarkError
from engine.lm.describing import kind_of
from engine.lm.recipe import ModelInfo
from engine.lm.storage import read_info
from engine.office.models.choice import (
    ModelChoice,
    added_sources,
    choice_in_effect,
    language_model_names,
    model_file,
    speech_source,
)
from engine.office.models.language_models import names_a_file
from engine.workspace.models import checked_model_name
from engine.workspace.store import Workspace


@dataclass(frozen=True)
class ModelEntry:
    """A row in the list of language models, or of speech models."""

    name: str
    created_at: datetime | None
    size: int
    default_for: tuple[str, ...]
    info: ModelInfo | None  # None if the file cannot be read, and for a speech model.
    source: SpeechModelSource | None = None

    @property
    def mixable(self) -> bool:
        return self.info is not None and not self.info.classes

    @property
    def kind(self) -> str:
        return kind_of(self.info) if self.info else "speech model" if self.source else "cannot be read"


@dataclass(frozen=True)
class Overview:
    """All that the Models screen shows."""

    entries: list[ModelEntry] = field(default_factory=list)
    doctors: list[str] = field(default_factory=list)
    default: str | None = None
    has_reports: bool = False
    speech_models: list[ModelEntry] = field(default_factory=list)


def overview(workspace: Workspace) -> Overview:
    has_reports = bool(workspace.reports.count())
    doctors, default = workspace.doctors.names(), workspace.models.default()
    return Overview(list_models(workspace), doctors, default, has_reports, list_speech_models(workspace))


def checked_new_name(name: str) -> str:
    if names_a_file(name := checked_model_name(name)):
        raise EarmarkError("A model's name cannot have a slash, or end like a file's name.")
    return name


def list_models(workspace: Workspace) -> list[ModelEntry]:
    defaults = _defaults(workspace)
    entries = []
    for model in workspace.models.all():
        try:
            info = read_info(model_file(workspace, model.name))
        except (EarmarkError, OSError):
            info = None
        users = tuple(user for user, choice in defaults if choice.language_model == model.name)
        entries.append(ModelEntry(model.name, model.created_at, model.size, users, info))
    return entries


def list_speech_models(workspace: Workspace) -> list[ModelEntry]:
    defaults = _defaults(workspace)
    return [
        ModelEntry(
            name,
            None,
            source.size,
            tuple(user for user, choice in defaults if choice.speech_model == name),
            None,
            source,
        )
        for name, source in added_sources(workspace).items()
    ]


def _defaults(workspace: Workspace) -> list[tuple[str, ModelChoice]]:
    defaults = sorted(workspace.models.defaults().items(), key=lambda default: default[0] or "")
    return [(doctor or "the office", ModelChoice.parse(stored)) for doctor, stored in defaults]


def choose_default(workspace: Workspace, name: str | None, doctor: str | None) -> str:
    """With no name, a doctor follows the office, and the office goes back to the starter model."""
    if doctor:
        workspace.doctors.existing(doctor)
    workspace.models.set_default(name and lasting_choice(workspace, name), doctor)
    return f"The default for {doctor or 'the office'} is now {choice_in_effect(workspace, None, doctor)}."


def lasting_choice(workspace: Workspace, text: str) -> str:
    """A default is made only of what the workspace holds."""
    choice = choice_in_effect(workspace, text)
    if choice.speech_model is None and "/" not in text:
        return text
    source = speech_source(workspace, choice)
    if source is None or source != added_sources(workspace).get(source.name):
        raise EarmarkError(
            f"{text} is not in this workspace. Use `earmark acoustic add` or `earmark lm copy`."
        )
    if choice.language_model not in language_model_names(workspace):
        raise EarmarkError(f"There is no model named {choice.language_model} in this workspace.")
    return str(replace(choice, speech_model=source.name))
