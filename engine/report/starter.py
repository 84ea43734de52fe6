"""What the formatter knows before an office has given it any reports."""

from functools import cache
from pathlib import Path

from engine.files import built_once
from engine.report.knowledge import FORMAT, Knowledge
from engine.report.training import learn
from engine.text.starter import starter_files


@cache
def starter_knowledge() -> Knowledge:
    """Learned on first use, which takes a few seconds, and then kept in the user's cache."""
    try:
        path = built_once("style.npz", starter_files(), _build, version=FORMAT.version)
        return Knowledge.from_bytes(path.read_bytes())
    except OSError:  # A cache that cannot be written only costs time.
        return learn(())


def _build(path: Path) -> None:
    path.write_bytes(learn(()).to_bytes())
