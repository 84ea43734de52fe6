"""Writes files that hold patients' text."""

import glob
import os
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import BinaryIO

from engine.errors import EarmarkError


@contextmanager
def private_file(path: Path) -> Iterator[BinaryIO]:
    """A file that only its owner can read, and that takes the name `path` only once it is whole."""
    if path.exists() and not path.is_file():
        raise EarmarkError(f"{path} is a folder or a device. Name a file.")
    path.parent.mkdir(parents=True, exist_ok=True)
    unfinished = path.with_name(f".{path.name[:50]}.{uuid.uuid4().hex}.part")
    try:
        with open(unfinished, "xb", opener=partial(os.open, mode=0o600)) as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        unfinished.replace(path)
    except OSError as error:
        if error.errno:
            error.filename = str(path)  # The name that the user knows.
        raise
    finally:
        with suppress(OSError):
            unfinished.unlink()


def clear_unfinished(path: Path) -> None:
    """Removes what `private_file` had written towards `path` when its process was killed."""
    for abandoned in path.parent.glob(f".{glob.escape(path.name[:50])}.*.part"):
        abandoned.unlink(missing_ok=True)
