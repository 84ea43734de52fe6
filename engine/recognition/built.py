"""Files that are built on first use and kept in the user's cache."""

import hashlib
from collections.abc import Callable, Sequence
from pathlib import Path

from filelock import FileLock

from engine.checksums import intact, seal
from engine.paths import cache_folder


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
