"""What the formatter knows before an office has given it any reports."""

import hashlib
import os
from contextlib import suppress
from functools import cache

from engine.errors import EarmarkError
from engine.paths import cache_folder
from engine.report.knowledge import VERSION, Knowledge
from engine.report.training import learn
from engine.text.starter import starter_files


@cache
def starter_knowledge() -> Knowledge:
    """Learned on first use, which takes a few seconds, and then kept in the user's cache."""
    digest = hashlib.sha256(b"".join(path.read_bytes() for path in starter_files())).hexdigest()
    path = cache_folder() / "style" / f"starter-{VERSION}-{digest[:16]}.npz"
    with suppress(OSError, EarmarkError):
        return Knowledge.from_bytes(path.read_bytes())

    knowledge = learn(())
    with suppress(OSError):  # A cache that cannot be written only costs time.
        path.parent.mkdir(parents=True, exist_ok=True)
        partial = path.with_suffix(f".{os.getpid()}")
        partial.write_bytes(knowledge.to_bytes())
        partial.replace(path)
    return knowledge
