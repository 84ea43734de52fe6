"""The models in a comparison."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date
from pathlib import Path

from engine.acoustic.config import BUILT_IN, AcousticConfig
from engine.acoustic.sources import SpeechModelSource
from engine.evaluation.comparison.outcome import ComparisonRequest
from engine.lm.loading import load_model
from engine.lm.model import LanguageModel
from engine.office.models.choice import (
    NO_MODEL,
    STARTER,
    choice_of,
    language_model_in_effect,
    model_choices,
    model_file,
    model_in_effect,
    named_source,
    parts_of,
)
from engine.progress import SILENT, Progress
from engine.recognition.starter import starter_model_path
from engine.workspace.searching import tidy
from engine.workspace.store import Workspace

_OWN_ACOUSTIC_CONFIG = (
    1 << 40
)  # Another speech model is slower, and takes no voice profile: it has to win outright.


@dataclass(frozen=True, eq=False)
class System:
    name: str
    model: LanguageModel | None = None
    identity: str = ""  # Changes whenever the model does.
    size: int = 0
    added_on: date | None = None
    starter: bool = False
    acoustic_config: AcousticConfig = (
        BUILT_IN  # Never with a voice profile, which was trained on the dictations to be graded.
    )

    @property
    def cost(self) -> int:
        """The bytes that it adds to a draft. The starter model is there behind every other."""
        return (1 if self.starter else self.size) + (
            _OWN_ACOUSTIC_CONFIG + self.acoustic_config.source.size if self.acoustic_config.source else 0
        )

    def may_have_seen(self, dictated_on: date) -> bool:
        """Where its training text is not recorded, only what was dictated later is surely new to it."""
        unrecorded = self.model is not None and not self.model.info.training_known
        return unrecorded and (self.added_on is None or dictated_on <= self.added_on)


def load_systems(workspace: Workspace, names: Sequence[str], progress: Progress = SILENT) -> list[System]:
    """With no names, all of the workspace's choices."""
    held = {model.name for model in workspace.models.all()}
    chosen = (tidy(name) if tidy(name) in held else model_in_effect(workspace, name) for name in names)
    parts = [parts_of(workspace, name) for name in dict.fromkeys(chosen) or model_choices(workspace)]
    return _loaded(workspace, parts, progress)


def with_other_speech_models(
    workspace: Workspace, request: ComparisonRequest, progress: Progress = SILENT
) -> list[System]:
    """Each speech model alone, and with the language models named, or else with the office's."""
    sources = [named_source(workspace, name, progress) for name in request.acoustic]
    parts = [
        (source, model)
        for source in sources
        for model in (
            *(language_model_in_effect(workspace, name) for name in request.models or [""]),
            NO_MODEL,
        )
    ]
    return _loaded(workspace, parts, progress)


def _loaded(
    workspace: Workspace, parts: Sequence[tuple[SpeechModelSource | None, str]], progress: Progress
) -> list[System]:
    added = {model.name: model.created_at.date() for model in workspace.models.all()}
    systems = []
    for source, language in parts:
        name, acoustic_config = (
            choice_of(source.name, language) if source else language,
            AcousticConfig(source=source),
        )
        if language == NO_MODEL:
            systems.append(System(name, acoustic_config=acoustic_config))
            continue
        starter = language == STARTER
        file = starter_model_path(progress=progress) if starter else model_file(workspace, language)
        progress.update("Loading the language models")
        # The workspace gives each new model a new file name.
        identity = file.name if language in added else _digest(file)
        model = load_model(file, progress=progress)
        systems.append(
            System(name, model, identity, model.size, added.get(language), starter, acoustic_config)
        )
    return systems


def _digest(file: Path) -> str:
    with file.open("rb") as source:
        return hashlib.file_digest(source, "sha256").hexdigest()
