"""Gets the speech model once, and keeps its int8 build in the user's cache."""

import json
import os
import shutil
from pathlib import Path
from typing import Any

from engine.errors import EarmarkError
from engine.paths import cache_folder
from engine.progress import SILENT, Progress

REPOSITORY = "nvidia/parakeet-ctc-0.6b"
# Part of every emission cache key: change it with anything that changes emissions.
DEFAULT_KEY = "parakeet-ctc-0.6b-int8-3"
_FILES = ("config.json", "tokenizer.json", "model.safetensors")


def model_folder() -> Path:
    return cache_folder() / "speech" / DEFAULT_KEY


def speech_model_ready() -> bool:
    return all((model_folder() / name).is_file() for name in ("model.onnx", "weights.bin", "tokens.json"))


def install_speech_model(folder: Path | None = None, *, progress: Progress = SILENT) -> None:
    """From `folder`, else from the one in EARMARK_SPEECH_MODEL, else from Hugging Face."""
    if speech_model_ready():
        return
    from filelock import FileLock
    from safetensors import SafetensorError

    from engine.acoustic import parakeet

    target = model_folder()
    target.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(f"{target}.lock"):
        if speech_model_ready():
            return
        named = folder or os.environ.get("EARMARK_SPEECH_MODEL")
        source = Path(named) if named else download(progress)
        if missing := [name for name in _FILES if not (source / name).is_file()]:
            raise EarmarkError(f"{source} does not hold {REPOSITORY}: it lacks {', '.join(missing)}.")
        unfinished = Path(f"{target}.unfinished")
        unfinished.mkdir(exist_ok=True)
        try:
            parakeet.build(source, unfinished, progress)
        except (SafetensorError, KeyError, json.JSONDecodeError) as error:
            raise EarmarkError(f"The files in {source} are damaged or are not {REPOSITORY}.") from error
        shutil.rmtree(target, ignore_errors=True)
        unfinished.rename(target)


def download(progress: Progress = SILENT) -> Path:
    """The folder with the published files, in Hugging Face's own cache."""
    import huggingface_hub
    from huggingface_hub.errors import HfHubHTTPError, LocalEntryNotFoundError
    from tqdm import tqdm

    class Reporter(tqdm):
        def __init__(self, *_: Any, total: int | None = None, initial: int = 0, **__: Any) -> None:
            super().__init__(total=total, initial=initial, disable=True)

        def update(self, n: float | None = 1) -> None:
            self.n += n or 0
            progress.update("Downloading the speech model (2.4 GB, once)", self.n, self.total)

    try:
        paths = [huggingface_hub.hf_hub_download(REPOSITORY, name, tqdm_class=Reporter) for name in _FILES]
    except (HfHubHTTPError, LocalEntryNotFoundError, OSError) as error:
        raise EarmarkError(
            f"Cannot download the speech model ({type(error).__name__}). Check the connection and try again,"
            f" or run `earmark setup --from FOLDER` with a copy of {REPOSITORY}."
        ) from error
    return Path(paths[0]).parent
