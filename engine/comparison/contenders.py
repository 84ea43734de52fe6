"""The models in a comparison."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date
from pathlib import Path

from engine.lm.loading import load_model
from engine.lm.model import Model
from engine.office.setups import NO_MODEL, STARTER, model_choices, model_file, model_in_effect
from engine.progress import SILENT, Progress
from engine.recognition.starter import starter_model_path
from engine.workspace.searching import tidy
from engine.workspace.store import Workspace


@dataclass(frozen=True, eq=False)
class Contender:
    name: str
    model: Model | None = None
    identity: str = ""  # Changes whenever the model does.
    size: int = 0
    added_on: date | None = None

    @property
    def cost(self) -> int:
        """The bytes that it adds to a draft. The starter model is there behind every other."""
        return {NO_MODEL: 0, STARTER: 1}.get(self.name, self.size)

    def may_have_seen(self, dictated_on: date) -> bool:
        """Where its training text is not recorded, only what was dictated later is surely new to it."""
        unrecorded = self.model is not None and not self.model.info.training_known
        return unrecorded and (self.added_on is None or dictated_on <= self.added_on)


def load_contenders(
    workspace: Workspace, names: Sequence[str], progress: Progress = SILENT
) -> list[Contender]:
    """With no names, every model of the workspace, the starter model and none."""
    added = {model.name: model.created_at.date() for model in workspace.models.all()}
    chosen = (tidy(name) if tidy(name) in added else model_in_effect(workspace, name) for name in names)
    contenders = []
    for name in dict.fromkeys(chosen) or model_choices(workspace):
        if name == NO_MODEL:
            contenders.append(Contender(name))
            continue
        file = starter_model_path(progress=progress) if name == STARTER else model_file(workspace, name)
        progress.update("Loading the language models")
        # The workspace gives each new model a new file name.
        identity = file.name if name in added else _digest(file)
        model = load_model(file, progress=progress)
        contenders.append(Contender(name, model, identity, model.size, added.get(name)))
    return contenders


def _digest(file: Path) -> str:
    with file.open("rb") as source:
        return hashlib.file_digest(source, "sha256").hexdigest()
