"""The model-written reports that ship with Earmark."""

from functools import cache
from pathlib import Path

import resources
from engine.text.files import read_text


def starter_files() -> list[Path]:
    return sorted((resources.FOLDER / "starter").rglob("*.txt"))


@cache
def starter_reports() -> tuple[str, ...]:
    return tuple(map(read_text, starter_files()))
