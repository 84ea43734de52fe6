"""Downloads from the Hugging Face hub that show our own progress, can be stopped, and leave nothing over."""

import errno
import signal
import subprocess
import sys
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from filelock import FileLock

from engine.errors import EarmarkError
from engine.progress import Progress

_CHUNK_BYTES = 1 << 16  # A download can stop only between two.
_REPORT_SECONDS = 0.1
_LOCK_WAIT_SECONDS = 1
_DISK_FAULTS = errno.ENOSPC, errno.EDQUOT, errno.EFBIG, errno.EACCES, errno.EROFS


def fetch_files(
    repository: str, names: Iterable[str], revision: str | None, stage: str, progress: Progress
) -> Path:
    """Their folder in Hugging Face's own cache."""
    from huggingface_hub import constants, hf_hub_download

    # Xet downloads in threads of its own, which go on when the progress report raises `Cancelled`.
    constants.HF_HUB_DISABLE_XET, constants.DOWNLOAD_CHUNK_SIZE = True, _CHUNK_BYTES
    folder = Path(constants.HF_HUB_CACHE, "--".join(["models", *repository.split("/")]))
    clear_abandoned(folder)
    bar = _reporter(stage, progress)
    try:
        with _cleared_if_killed(folder):
            files = [hf_hub_download(repository, name, revision=revision, tqdm_class=bar) for name in names]
    except OSError as error:
        if error.errno in _DISK_FAULTS:
            raise EarmarkError(f"Cannot save {repository} in {folder.parent}: {error.strerror}.") from error
        raise
    return Path(files[-1]).parent


def require_reachable(repository: str, names: Iterable[str], revision: str) -> None:
    """Asks once, unless the files are here. A download tries for minutes behind a silent firewall."""
    from huggingface_hub import get_hf_file_metadata, hf_hub_url, try_to_load_from_cache

    absent = (name for name in names if not try_to_load_from_cache(repository, name, revision=revision))
    if name := next(absent, None):
        get_hf_file_metadata(hf_hub_url(repository, name, revision=revision))


def clear_abandoned(folder: Path) -> None:
    """The hub never takes up a killed download's part file again. A live one holds the file's lock."""
    for part in folder.glob("blobs/*.incomplete"):
        lock = folder.parent / ".locks" / folder.name / f"{part.name.partition('.')[0]}.lock"
        with suppress(OSError), FileLock(lock, timeout=_LOCK_WAIT_SECONDS):
            part.unlink()


@contextmanager
def _cleared_if_killed(folder: Path) -> Iterator[None]:
    """By this module as a process of its own. Closing the window kills the engine, even in mid-download."""
    with subprocess.Popen(
        [sys.executable, "-m", __name__, folder.absolute()],
        cwd=Path(__file__).parents[2],
        stdin=subprocess.PIPE,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        start_new_session=True,
    ) as watcher:
        try:
            yield
        finally:
            watcher.kill()


def _reporter(stage: str, progress: Progress) -> Any:
    """For `tqdm_class`."""
    from tqdm import tqdm

    class Reporter(tqdm):
        def __init__(self, *_: Any, total: int | None = None, initial: int = 0, **__: Any) -> None:
            super().__init__(total=total, initial=initial, disable=True)
            self._due = 0.0

        def update(self, n: float | None = 1) -> None:
            self.n += n or 0
            if time.monotonic() >= self._due or self.n == self.total:
                self._due = time.monotonic() + _REPORT_SECONDS
                progress.update(stage, self.n, self.total)

    return Reporter


if __name__ == "__main__":
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    sys.stdin.buffer.read()  # It ends when the downloading process does.
    clear_abandoned(Path(sys.argv[1]))
