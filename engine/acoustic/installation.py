"""Gets the speech model once, and keeps its int8 build in the user's cache."""

import hashlib
import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock

from engine.acoustic.hub import fetch_files
from engine.errors import Cancelled, EarmarkError, lacks_memory, too_little_memory
from engine.files import intact, seal
from engine.paths import cache_folder
from engine.progress import SILENT, Progress

REPOSITORY = "nvidia/parakeet-ctc-0.6b"
# Part of every emission cache key: change it with anything that changes emissions.
DEFAULT_KEY = "parakeet-ctc-0.6b-int8-3"
# With a commit named, files that are already here are used without asking the hub.
_REVISION = "ad09ba1cc62743fbc9814de5d2016fca9096485a"
_PUBLISHED = {  # With each file's SHA-256.
    "config.json": "5949e3fa6c27692c60a73ffd374fbaa076dd5cd96128c03830757b97b14d097d",
    "tokenizer.json": "f3f1dd45c3889ed2b5bf67180caf05f51d7d7e4948c20e5f24d8c24df9cc47aa",
    "model.safetensors": "a1f5b1d2bc66d4a812a1c8ea48a9aa8678f863e1bd3ecbec3c75abd720897fda",
}
_BUILT = ("model.onnx", "weights.bin", "tokens.json")
_SOURCE = "source.txt"  # Names the folder that it was built from, if the user gave one.


def model_folder() -> Path:
    return cache_folder() / "speech" / DEFAULT_KEY


def speech_model_ready() -> bool:
    """Quick, so it does not look for damage. `install_speech_model` does."""
    return all((model_folder() / name).is_file() for name in _BUILT)


def install_speech_model(folder: Path | None = None, *, progress: Progress = SILENT) -> None:
    """From `folder`, else from the one in EARMARK_SPEECH_MODEL, else from Hugging Face.

    Does nothing if it is installed and undamaged.
    """
    if _intact():
        return
    target = model_folder()
    target.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(f"{target}.lock"):
        if _intact():
            return
        named = folder or _named_folder()
        if target.exists():
            progress.update("The cached speech model is damaged, and is built again")
            shutil.rmtree(target)
        _build(_checked(named, progress), target, progress)
        if named:
            (target / _SOURCE).write_bytes(os.fsencode(named.absolute()))


@contextmanager
def loading_speech_model() -> Iterator[None]:
    """Names the cause of a failure to load, and removes nothing. Only a checksum can show damage."""
    try:
        yield
    except Exception as error:  # onnxruntime's errors share no base class.
        if lacks_memory(error):
            raise too_little_memory("load the speech model") from error
        if not _intact():
            raise EarmarkError("The cached speech model is damaged. Try again, and it is rebuilt.") from error
        cause = str(error).strip().partition("\n")[0] or type(error).__name__
        raise EarmarkError(f"The speech model is intact, but cannot be loaded: {cause}") from error


def published_folder(progress: Progress = SILENT) -> Path:
    """The checked published files: in EARMARK_SPEECH_MODEL, else where they were built from, else fetched."""
    return _checked(_named_folder(), progress)


def download(progress: Progress = SILENT) -> Path:
    """The folder with the published files, in Hugging Face's own cache."""
    stage = "Downloading the speech model (2.4 GB, once)"
    try:
        return fetch_files(REPOSITORY, _PUBLISHED, _REVISION, stage, progress)
    except (Cancelled, EarmarkError, MemoryError):
        raise
    except Exception as error:  # The hub's errors and its HTTP library's share no base class.
        raise EarmarkError(
            f"Cannot download the speech model ({type(error).__name__}). Check the connection and try again,"
            f" or run `earmark setup --from FOLDER` with a copy of {REPOSITORY}."
        ) from error


def _intact() -> bool:
    return all(intact(model_folder() / name) for name in _BUILT)


def _named_folder() -> Path | None:
    if named := os.environ.get("EARMARK_SPEECH_MODEL"):
        return Path(named)
    with suppress(OSError):
        earlier = Path(os.fsdecode((model_folder() / _SOURCE).read_bytes()))
        return earlier if all((earlier / name).is_file() for name in _PUBLISHED) else None
    return None


def _checked(named: Path | None, progress: Progress) -> Path:
    source = named or download(progress)
    if missing := [name for name in _PUBLISHED if not (source / name).is_file()]:
        raise EarmarkError(f"{source} does not hold {REPOSITORY}: it lacks {', '.join(missing)}.")
    progress.update("Checking the speech model")
    if wrong := [name for name in _PUBLISHED if not _as_published(source / name)]:
        if named:
            raise EarmarkError(f"{source / wrong[0]} is damaged, or is not that of {REPOSITORY}.")
        for name in wrong:
            (source / name).resolve().unlink()
        raise EarmarkError("The download of the speech model is damaged. Try again, and it is fetched anew.")
    return source


def _as_published(file: Path) -> bool:
    with file.open("rb") as opened:
        return hashlib.file_digest(opened, "sha256").hexdigest() == _PUBLISHED[file.name]


def _build(source: Path, target: Path, progress: Progress) -> None:
    from engine.acoustic import parakeet

    unfinished = Path(f"{target}.unfinished")
    unfinished.mkdir(exist_ok=True)
    try:
        parakeet.build(source, unfinished, progress)
        for name in _BUILT:
            seal(unfinished / name)
        unfinished.rename(target)
    finally:
        shutil.rmtree(unfinished, ignore_errors=True)
