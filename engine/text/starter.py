"""The model-written reports that ship with Earmark."""

from pathlib import Path

import resources


def starter_files() -> list[Path]:
    return sorted((resources.FOLDER / "starter").rglob("*.txt"))
