"""Gets each of the two built-in speech models once, and keeps its int8 build in the user's cache."""

import hashlib
import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from filelock import FileLock

from engine.acoustic.hub import fetch_files, require_reachable
from engine.errors import Cancelled, EarmarkError, lacks_memory, too_little_memory
from engine.files import intact, seal
from engine.paths import cache_folder
from engine.progress import SILENT, Progress

_SOURCE = "source.txt"  # Names the folder that it was built from, if the user gave one.


@dataclass(frozen=True, eq=False)
class BuiltInModel:
    """A published speech model, and our build of it."""

    title: str
    repository: str
    revision: str  # With a commit named, files that are already here are used without asking the hub.
    published: dict[str, str]  # With each file's SHA-256.
    size: str
    key: str  # Part of the keys of its stored output: change it with anything that changes that output.
    built: tuple[str, ...]
    optional: bool = False  # Work goes on without it, so nobody waits long for a hub that does not answer.

    @property
    def folder(self) -> Path:
        return cache_folder() / "speech" / self.key

    @property
    def ready(self) -> bool:
        """Quick, so it does not look for damage. `install` does."""
        return all((self.folder / name).is_file() for name in self.built)

    @property
    def undamaged(self) -> bool:
        return all(intact(self.folder / name) for name in self.built)

    def install(self, folder: Path | None = None, *, progress: Progress = SILENT) -> None:
        """From `folder`, else from the one in EARMARK_SPEECH_MODEL, else from Hugging Face.

        Does nothing if it is installed and undamaged.
        """
        if self.undamaged:
            return
        target = self.folder
        target.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(f"{target}.lock"):
            if self.undamaged:
                return
            named = folder or self.named_folder()
            if target.exists():
                progress.update(f"The cached {self.title} is damaged, and is built again")
                shutil.rmtree(target)
            self._build(self._checked(named, progress), progress)
            if named:
                (target / _SOURCE).write_bytes(os.fsencode(named.absolute()))

    @contextmanager
    def loading(self) -> Iterator[None]:
        """Names the cause of a failure to load, and removes nothing. Only a checksum can show damage."""
        try:
            yield
        except Exception as error:  # onnxruntime's errors share no base class.
            if lacks_memory(error):
                raise too_little_memory(f"load the {self.title}") from error
            if not self.undamaged:
                raise EarmarkError(
                    f"The cached {self.title} is damaged. Try again, and it is rebuilt."
                ) from error
            cause = str(error).strip().partition("\n")[0] or type(error).__name__
            raise EarmarkError(f"The {self.title} is intact, but cannot be loaded: {cause}") from error

    def published_folder(self, progress: Progress = SILENT) -> Path:
        """The checked published files: in `named_folder`, else fetched."""
        return self._checked(self.named_folder(), progress)

    def download(self, progress: Progress = SILENT) -> Path:
        """The folder with the published files, in Hugging Face's own cache."""
        stage = f"Downloading the {self.title} ({self.size}, once)"
        try:
            if self.optional:
                require_reachable(self.repository, self.published, self.revision)
            return fetch_files(self.repository, self.published, self.revision, stage, progress)
        except (Cancelled, EarmarkError, MemoryError):
            raise
        except Exception as error:  # The hub's errors and its HTTP library's share no base class.
            raise EarmarkError(
                f"Cannot download the {self.title} ({type(error).__name__}). Check the connection and try"
                f" again, or run `earmark setup --from FOLDER` with a copy of {self.repository}."
            ) from error

    def built_from(self) -> Path | None:
        """The folder that the user gave, which may be gone. None after a download."""
        with suppress(OSError):
            return Path(os.fsdecode((self.folder / _SOURCE).read_bytes()))
        return None

    def named_folder(self) -> Path | None:
        """The one in EARMARK_SPEECH_MODEL, else the one that it was built from if that still holds it."""
        if named := os.environ.get("EARMARK_SPEECH_MODEL"):
            return Path(named)
        earlier = self.built_from()
        return earlier if earlier and not self._lacking(self._within(earlier)) else None

    def offered_by(self, folder: Path) -> bool:
        """Whether the folder is meant to hold this model, whole or not."""
        with suppress(OSError):
            return self._within(folder) != folder or self._as_published(folder / "config.json")
        return False

    def _within(self, folder: Path) -> Path:
        """A folder for both models has a subfolder for each, named as its repository is."""
        inner = folder / self.repository.partition("/")[2]
        return inner if inner.is_dir() else folder

    def _lacking(self, source: Path) -> list[str]:
        return [name for name in self.published if not (source / name).is_file()]

    def _checked(self, named: Path | None, progress: Progress) -> Path:
        source = self._within(named) if named else self.download(progress)
        if missing := self._lacking(source):
            raise EarmarkError(f"{source} does not hold {self.repository}: it lacks {', '.join(missing)}.")
        progress.update(f"Checking the {self.title}")
        if wrong := [name for name in self.published if not self._as_published(source / name)]:
            if named:
                raise EarmarkError(f"{source / wrong[0]} is damaged, or is not that of {self.repository}.")
            for name in wrong:
                (source / name).resolve().unlink()
            raise EarmarkError(
                f"The download of the {self.title} is damaged. Try again, and it is fetched anew."
            )
        return source

    def _as_published(self, file: Path) -> bool:
        with file.open("rb") as opened:
            return hashlib.file_digest(opened, "sha256").hexdigest() == self.published[file.name]

    def _build(self, source: Path, progress: Progress) -> None:
        from engine.acoustic import parakeet

        unfinished = Path(f"{self.folder}.unfinished")
        unfinished.mkdir(exist_ok=True)
        try:
            parakeet.build(source, unfinished, progress)
            for name in self.built:
                seal(unfinished / name)
            unfinished.rename(self.folder)
        finally:
            shutil.rmtree(unfinished, ignore_errors=True)


CTC = BuiltInModel(
    title="speech model",
    repository="nvidia/parakeet-ctc-0.6b",
    revision="ad09ba1cc62743fbc9814de5d2016fca9096485a",
    published={
        "config.json": "5949e3fa6c27692c60a73ffd374fbaa076dd5cd96128c03830757b97b14d097d",
        "tokenizer.json": "f3f1dd45c3889ed2b5bf67180caf05f51d7d7e4948c20e5f24d8c24df9cc47aa",
        "model.safetensors": "a1f5b1d2bc66d4a812a1c8ea48a9aa8678f863e1bd3ecbec3c75abd720897fda",
    },
    size="2.4 GB",
    key="parakeet-ctc-0.6b-int8-3",
    built=("model.onnx", "weights.bin", "tokens.json"),
)
TRANSDUCER = BuiltInModel(
    title="second speech model",
    repository="nvidia/parakeet-tdt-0.6b-v3",
    revision="541d1f99c6b0c3cd0b11a95167540bb8edefd82b",
    published={
        "config.json": "e747b85e1bdfd300c8b8ac63bac8dd5221f8fe9bc275b48d06c735fcd6971b6e",
        "tokenizer.json": "bd321b096832a3f270bd3b2a88823957920f1a5c5ada71114a26ea729d0cbe91",
        "model.safetensors": "3a2026366188c8c68598edbbff92f8d11590a08e0ae2e6775544e7b07d6a5e11",
    },
    size="2.5 GB",
    key="parakeet-tdt-0.6b-v3-int8-1",
    built=("model.onnx", "decoder.onnx", "weights.bin", "tokens.json"),
    optional=True,
)
