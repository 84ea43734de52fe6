"""Files that are written whole or not at all, checked for damage, and built once."""

import errno
import glob
import hashlib
import mmap
import os
import uuid
import zlib
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, BinaryIO

from filelock import FileLock

from engine.errors import EarmarkError, lacks_memory, too_little_memory
from engine.paths import cache_folder

if TYPE_CHECKING:
    import numpy as np

_PAGE_CELLS = 1024
_SIGNS_OF_DAMAGE = errno.ENOENT, errno.ENOTDIR, errno.EISDIR, errno.EIO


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


def checksum(loose: bytes, cells: "np.ndarray") -> int:
    """Summing each page of 32-bit cells first is several times quicker than a CRC of them all."""
    whole = len(cells) // _PAGE_CELLS * _PAGE_CELLS
    sums = cells[:whole].reshape(-1, _PAGE_CELLS).sum(axis=1, dtype="<u4")
    return zlib.crc32(loose + sums.tobytes() + cells[whole:].tobytes())


def seal(file: Path) -> None:
    """Records the file's size and checksum beside it."""
    _record(file).write_bytes(_description(file))


def intact(file: Path) -> bool:
    """False for a file that is missing, was never sealed or has changed since.

    A check that cannot be made, for want of memory or permission, raises: it says nothing about the file.
    """
    try:
        return _record(file).read_bytes() == _description(file)
    except ValueError:  # An empty file cannot be mapped.
        return False
    except (OSError, MemoryError) as error:
        if lacks_memory(error):
            raise too_little_memory(f"read {file}") from None
        if getattr(error, "errno", None) in _SIGNS_OF_DAMAGE:
            return False
        raise


def _record(file: Path) -> Path:
    return file.with_name(f"{file.name}.sum")


def _description(file: Path) -> bytes:
    import numpy as np

    with file.open("rb") as source, mmap.mmap(source.fileno(), 0, access=mmap.ACCESS_READ) as data:
        return b"%d %d" % (len(data), checksum(data[-3:], np.frombuffer(data, "<u4", len(data) // 4)))


def built_once(name: str, sources: Sequence[Path], build: Callable[[Path], None]) -> Path:
    """Built again only when one of `sources` changes."""
    digest = hashlib.sha256(b"".join(source.read_bytes() for source in sources)).hexdigest()[:12]
    path = cache_folder() / "built" / digest / name
    if not intact(path):
        path.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(path.parent / "lock"):
            if not intact(path):
                unfinished = path.with_name("unfinished")
                build(unfinished)
                unfinished.replace(path)
                seal(path)
    return path
