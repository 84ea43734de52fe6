"""Stored files: written whole or not at all, checked for damage, built once, and marked with a version."""

import errno
import glob
import hashlib
import json
import mmap
import os
import stat
import uuid
import zlib
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, BinaryIO

from engine.access_lists import keep_to_owner
from engine.errors import EarmarkError, lacks_memory, too_little_memory
from engine.paths import cache_folder

if TYPE_CHECKING:
    import numpy as np

_PAGE_CELLS = 1024
_SIGNS_OF_DAMAGE = errno.ENOENT, errno.ENOTDIR, errno.EISDIR, errno.EIO


@contextmanager
def private_file(path: Path, *, unfinished: Path | None = None, shared: bool = False) -> Iterator[BinaryIO]:
    """A file that only its owner can read, and that takes the name `path` only once it is whole.

    Until then it has a hidden name of its own. A caller that holds a lock may choose that name: `unfinished`.
    A `shared` file is for another account to collect. It takes its folder's rights on Windows, and elsewhere
    a group that may write to the folder may read it.
    """
    if path.exists() and not path.is_file():
        raise EarmarkError(f"{path} is a folder or a device. Name a file.")
    path.parent.mkdir(parents=True, exist_ok=True)
    unfinished = unfinished or path.with_name(f".{path.name[:50]}.{uuid.uuid4().hex}.part")
    try:
        with open(unfinished, "wb", opener=partial(os.open, mode=0o600)) as file:
            if not shared:
                keep_to_owner(unfinished)
            elif path.parent.stat().st_mode & stat.S_IWGRP:
                with suppress(OSError):  # Not every share has modes.
                    unfinished.chmod(0o640)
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


def write_private(path: Path, data: bytes, *, unfinished: Path | None = None) -> None:
    """Writes `data` as a `private_file`."""
    with private_file(path, unfinished=unfinished) as file:
        file.write(data)


def clear_unfinished(path: Path) -> None:
    """Removes what `private_file` had written towards `path` when its process was killed."""
    for abandoned in path.parent.glob(f".{glob.escape(path.name[:50])}.*.part"):
        abandoned.unlink(missing_ok=True)


def checksum(loose: bytes, cells: "np.ndarray") -> int:
    """A CRC of `loose` and of each page's sum of 32-bit cells: several times quicker than one of them all."""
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


def built_once(
    name: str, data_files: Sequence[Path], build: Callable[[Path], object], *, version: int
) -> Path:
    """The path of a file in the user's cache, which `build(target)` writes if it is missing or damaged.

        built_once("vocabulary.npz", starter_files(), _build, version=_VERSION)

    It is built again when `version` or one of `data_files` changes. Those are data, never source code: raise
    the version when the code would build something else. A cache that cannot be written raises OSError.
    """
    from filelock import FileLock

    digest = hashlib.sha256(b"".join(file.read_bytes() for file in data_files)).hexdigest()[:12]
    path = cache_folder() / "built" / f"{Path(name).stem}-{version}-{digest}" / name
    if not intact(path):
        path.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(path.parent / "lock"):
            if not intact(path):
                unfinished = path.with_name("unfinished")
                build(unfinished)
                unfinished.replace(path)
                seal(path)
    return path


@dataclass(frozen=True)
class JsonFormat:
    """A stored JSON object that carries its format's version under `key`, as its first key or its last.

        _FORMAT = JsonFormat(1, "The templates were saved by a newer Earmark. Please upgrade.")
        stored = _FORMAT.dumps({"snippets": snippets})
        snippets = _FORMAT.loads(stored)["snippets"]

    What a newer Earmark wrote is refused with `error(refusal)`.
    """

    version: int
    refusal: str
    key: str = "version"
    key_last: bool = False
    error: type[EarmarkError] = EarmarkError

    def dumps(self, fields: Mapping[str, Any], **options: Any) -> bytes:
        """`options` are those of `json.dumps`."""
        stamp = {self.key: self.version}
        return json.dumps({**fields, **stamp} if self.key_last else {**stamp, **fields}, **options).encode()

    def loads(self, stored: bytes | str | None) -> dict[str, Any]:
        """The fields without the version, and none if nothing is stored. Damage raises ValueError."""
        if not stored:
            return {}
        fields = json.loads(stored)
        if not isinstance(fields, dict) or not isinstance(fields.get(self.key), int):
            raise ValueError(f"This is not a JSON object with a {self.key}.")
        if fields.pop(self.key) > self.version:
            raise self.error(self.refusal)
        return fields
