"""The systems in a comparison: each a `ModelChoice`, with its language model loaded."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date
from functools import cached_property
from pathlib import Path

from engine.acoustic.config import BUILT_IN, AcousticConfig
from engine.acoustic.sources import SpeechModelSource
from engine.lm.blueprint import Blueprint
from engine.lm.loading import load_model
from engine.lm.model import LanguageModel
from engine.office.models.choice import (
    NO_MODEL,
    STARTER,
    ModelChoice,
    choice_in_effect,
    model_choices,
    model_file,
    named_source,
    speech_source,
)
from engine.office.models.language_models import MADE_FOR, recorded_blueprint
from engine.progress import SILENT, Progress
from engine.recognition.starter import starter_model_path
from engine.workspace.searching import tidy
from engine.workspace.store import Workspace


@dataclass(frozen=True, eq=False)
class System:
    """A speech model and a language model, if any. A candidate has a `blueprint`, and no `model` yet."""

    name: str
    model: LanguageModel | None = None
    identity: str = ""  # Changes whenever the model does.
    size: int = 0
    added_on: date | None = None
    starter: bool = False
    acoustic_config: AcousticConfig = BUILT_IN
    blueprint: Blueprint | None = None
    doctor: str | None = None  # The one that it was made for, if it is not the office's.

    @property
    def plain(self) -> bool:
        return self.model is None and self.blueprint is None

    @cached_property
    def likely_blueprint(self) -> Blueprint | None:
        """The recorded one, or else a guess from the model's file."""
        return self.blueprint or (
            Blueprint.guessed(self.model.info) if self.model and not self.starter else None
        )

    def may_have_seen(self, dictated_on: date) -> bool:
        """Where its training text is not recorded, only what was dictated later is surely new to it."""
        unrecorded = self.model is not None and not self.model.info.training_known
        return unrecorded and (self.added_on is None or dictated_on <= self.added_on)


def load_systems(workspace: Workspace, names: Sequence[str], progress: Progress = SILENT) -> list[System]:
    """The systems of these names, or with none, of all the workspace's choices."""
    held = {model.name for model in workspace.models.all()}
    texts = [tidy(name) if tidy(name) in held else name for name in names] or model_choices(workspace)
    choices = dict.fromkeys(choice_in_effect(workspace, text) for text in texts)
    return [
        _system(workspace, choice.language_model, speech_source(workspace, choice), progress)
        for choice in choices
    ]


def with_other_speech_models(
    workspace: Workspace, names: Sequence[str], language_models: Sequence[str], progress: Progress = SILENT
) -> list[System]:
    """Each speech model alone, and with the language models named, or else with the office's."""
    sources = [named_source(workspace, name, progress) for name in names]
    partners = [choice_in_effect(workspace, text).language_model for text in language_models or [""]]
    return [
        _system(workspace, partner, source, progress)
        for source in sources
        for partner in (*partners, NO_MODEL)
    ]


def _system(
    workspace: Workspace, language_model: str, source: SpeechModelSource | None, progress: Progress
) -> System:
    name = str(ModelChoice(language_model, source.name if source else None))
    acoustic_config = AcousticConfig(source=source)
    if language_model == NO_MODEL:
        return System(name, acoustic_config=acoustic_config)
    starter = language_model == STARTER
    file = starter_model_path(progress=progress) if starter else model_file(workspace, language_model)
    progress.update("Loading the language models")
    stored = next((each for each in workspace.models.all() if each.name == language_model), None)
    model = load_model(file, progress=progress)
    if stored is None:
        return System(name, model, _digest(file), model.size, None, starter, acoustic_config.in_full())
    return System(
        name,
        model,
        file.name,  # The workspace gives each new model a new file name.
        model.size,
        stored.created_at.date(),
        acoustic_config=acoustic_config.in_full(),
        blueprint=recorded_blueprint(stored, model.info),
        doctor=stored.details.get(MADE_FOR),
    )


def _digest(file: Path) -> str:
    with file.open("rb") as source:
        return hashlib.file_digest(source, "sha256").hexdigest()
