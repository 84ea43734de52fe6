"""Writing a file that only its owner can read, and that is there whole or not at all."""

import os
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO


@contextmanager
def private_file(file: Path) -> Iterator[BinaryIO]:
    partial = file.with_name(f".{uuid.uuid4().hex}.partial")
    try:
        partial.touch(mode=0o600)
        with partial.open("wb") as stream:
            yield stream
            stream.flush()
            os.fsync(stream.fileno())
        partial.replace(file)
    finally:
        if partial.exists():
            partial.unlink()
