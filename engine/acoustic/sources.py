"""Where another speech model comes from: the Hugging Face hub, or a folder."""

import hashlib
import json
import re
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from engine.acoustic.hub import fetch_files
from engine.acoustic.installation import TRANSDUCER
from engine.errors import EarmarkError
from engine.extras import ADAPT
from engine.progress import SILENT, Progress

_HUB = "https://huggingface.co/"
_HUB_NAME = re.compile(r"\w[\w.-]*/\w[\w.-]*", re.ASCII)
# Never a pickle or a script, either of which runs code as it loads.
_SUFFIXES = (".json", ".txt", ".model", ".safetensors")
WHISPER = "WhisperForConditionalGeneration"


@dataclass(frozen=True)
class SpeechModelSource:
    """One version of a speech model. Its name has a slash, which no language model's has."""

    name: str
    version: str  # The hub's commit, a digest of the folder, or the key of our own build.
    size: int  # Of the weights, in bytes.
    folder: str | None = None

    @property
    def is_transducer(self) -> bool:
        """Whether it is the built-in second model, which needs no extra."""
        return self.folder is None and self.name == TRANSDUCER.repository

    def files(self) -> Path:
        """Their folder on this machine. Never asks the network."""
        if self.is_transducer:
            if TRANSDUCER.ready:
                return TRANSDUCER.folder
            raise self._absent()
        need_transformers()
        if self.folder is None:
            if found := _downloaded(self.name, self.version):
                return found
            raise self._absent()
        if not is_model_folder(self.folder) or _digest(Path(self.folder)) != self.version:
            raise EarmarkError(f"The speech model in {self.folder} is gone or has changed. Add it again.")
        return Path(self.folder)

    def fetch(self, progress: Progress = SILENT) -> Path:
        """Downloads it where another PC of the office added it."""
        if self.is_transducer:
            TRANSDUCER.install(progress=progress)
        elif self.folder is None and has_transformers() and not _downloaded(self.name, self.version):
            _download(self.name, self.version, progress)
        return self.files()

    def _absent(self) -> EarmarkError:
        return EarmarkError(f"{self.name} is not on this machine. Run: earmark setup --acoustic {self.name}")


def is_model_folder(text: str) -> bool:
    return (Path(text).expanduser() / "config.json").is_file()


def is_hub_name(text: str) -> bool:
    """Within a folder that exists, it is a mistyped path."""
    return bool(_HUB_NAME.fullmatch(text)) and not Path(text).parent.exists()


def source_at_hand(text: str) -> SpeechModelSource | None:
    """A folder, or a model that was downloaded before. Never asks the network."""
    if is_model_folder(text):
        folder = Path(text).expanduser().resolve()
        if not any(folder.glob("*.safetensors")):
            raise _no_safetensors(text)
        return SpeechModelSource(
            f"{folder.parent.name}/{folder.name}", _digest(folder), _size(folder), str(folder)
        )
    if text == TRANSDUCER.repository:
        return _transducer() if TRANSDUCER.ready else None
    found = _downloaded(text, None) if is_hub_name(text) else None
    return SpeechModelSource(text, found.name, _size(found)) if found else None


def find_source(text: str, progress: Progress = SILENT) -> SpeechModelSource:
    """Only for what the user called a speech model, since the hub gets to see the name."""
    check_name(text)
    if source := source_at_hand(name := text.removeprefix(_HUB)):
        return source
    if name == TRANSDUCER.repository:
        TRANSDUCER.install(progress=progress)
        return _transducer()
    found = _download(name, None, progress)
    return SpeechModelSource(name, found.name, _size(found))


def check_name(text: str) -> None:
    if text.removeprefix(_HUB) == TRANSDUCER.repository:
        return
    need_transformers()
    if not is_model_folder(text) and not is_hub_name(text.removeprefix(_HUB)):
        raise EarmarkError(
            "A speech model is a folder with a config.json, or OWNER/MODEL on the Hugging Face hub."
        )


def has_transformers() -> bool:
    return ADAPT.installed


def need_transformers() -> None:
    if not has_transformers():
        raise EarmarkError(ADAPT.advice("Another speech model"))


def _transducer() -> SpeechModelSource:
    size = sum((TRANSDUCER.folder / name).stat().st_size for name in TRANSDUCER.built)
    return SpeechModelSource(TRANSDUCER.repository, TRANSDUCER.key, size)


def _downloaded(name: str, version: str | None) -> Path | None:
    from huggingface_hub import try_to_load_from_cache

    config = try_to_load_from_cache(name, "config.json", revision=version)
    return Path(config).parent if isinstance(config, str) and _whole(Path(config).parent) else None


def _whole(folder: Path) -> bool:
    """The last of the weights is downloaded last. Another program may have taken the weights alone."""
    parts = (re.search(r"(\d+)-of-(\d+)$", file.stem) for file in folder.glob("*.safetensors"))
    last = any(part is None or part[1] == part[2] for part in parts)
    return last and any(folder.glob("*processor_config.json"))


def _download(name: str, version: str | None, progress: Progress) -> Path:
    import huggingface_hub
    from huggingface_hub.errors import GatedRepoError, HFValidationError, HTTPError, RepositoryNotFoundError

    def fetched(*files: str) -> Path:
        return fetch_files(name, files, version, f"Downloading {name}", progress)

    progress.update(f"Downloading {name}")
    try:
        listed = huggingface_hub.model_info(name, revision=version, timeout=30).siblings or []
        files = [each.rfilename for each in listed if "/" not in each.rfilename]
        weights = sorted(file for file in files if re.fullmatch(r"model(-\d+-of-\d+)?\.safetensors", file))
        if not weights:
            raise _no_safetensors(name)
        check_kind(fetched("config.json"), name)
        small = [file for file in files if file.endswith(_SUFFIXES[:-1])]
        return fetched(*small, *weights)
    except GatedRepoError as error:
        raise EarmarkError(f"Accept the terms of {name} on the hub, then run: hf auth login") from error
    except (RepositoryNotFoundError, HFValidationError) as error:
        raise EarmarkError(f"The hub has no model named {name}, and there is no such folder.") from error
    except (HTTPError, OSError) as error:
        raise EarmarkError(
            f"Cannot download {name} ({type(error).__name__}). Check the name and the connection,"
            " or name a folder with a copy."
        ) from error


def check_kind(folder: Path, name: str) -> str:
    """Gives the model's architecture."""
    try:
        kinds = json.loads((folder / "config.json").read_bytes()).get("architectures") or ["of no known kind"]
    except (ValueError, AttributeError) as error:
        raise EarmarkError(f"The config.json of {name} is damaged.") from error
    if not (kind := str(kinds[0])).endswith(("CTC", WHISPER)):
        raise EarmarkError(f"{name} is not a CTC speech model or Whisper: it is {kind}.")
    return kind


def _no_safetensors(name: str) -> EarmarkError:
    return EarmarkError(
        f"{name} has no weights in safetensors. Other formats can run code, and are not read."
    )


def _size(folder: Path) -> int:
    return sum(file.stat().st_size for file in folder.glob("*.safetensors"))


def _digest(folder: Path) -> str:
    files = sorted(file for file in folder.iterdir() if file.suffix in _SUFFIXES and file.is_file())
    digests = (_file_digest(file, file.stat().st_size, file.stat().st_mtime_ns) for file in files)
    return hashlib.sha256(b"".join(digests)).hexdigest()[:40]


@cache
def _file_digest(file: Path, _bytes: int, _changed: int) -> bytes:
    with file.open("rb") as opened:
        return hashlib.file_digest(opened, "sha256").digest()
