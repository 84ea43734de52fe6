"""The language model that serves until an office trains its own, and fills in behind it afterwards."""

from pathlib import Path

from engine.files import built_once
from engine.lm import storage
from engine.lm.training import train
from engine.progress import SILENT, Progress
from engine.text.starter import starter_files

# Raise it with anything that changes the model: how its text is normalized, its training or its file.
_VERSION = 1


def starter_model_path(*, progress: Progress = SILENT) -> Path:
    def build(target: Path) -> None:
        progress.update("Building the starter language model")
        train(starter_files()).save(target)

    return built_once(f"starter{storage.SUFFIX}", starter_files(), build, version=_VERSION)
