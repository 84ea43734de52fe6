"""Opens a model file of either format."""

from pathlib import Path

from engine.lm import storage
from engine.lm.arpa import read_arpa
from engine.lm.model import LanguageModel
from engine.progress import SILENT, Progress


def load_model(path: Path, *, progress: Progress = SILENT) -> LanguageModel:
    if not storage.is_model_file(path):
        return read_arpa(path, progress=progress)
    try:
        return LanguageModel(*storage.read_parts(path))
    except ValueError:
        raise storage.damaged(path) from None
