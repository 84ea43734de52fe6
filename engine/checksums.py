"""Notices when a cached file is no longer what was written."""

import errno
import mmap
import zlib
from pathlib import Path
from typing import TYPE_CHECKING

from engine.out_of_memory import lacks_memory, too_little_memory

if TYPE_CHECKING:
    import numpy as np

_PAGE_CELLS = 1024
_SIGNS_OF_DAMAGE = errno.ENOENT, errno.ENOTDIR, errno.EISDIR, errno.EIO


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
