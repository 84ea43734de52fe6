"""Whose files they are, by the names of the folders that hold them."""

import re
from collections.abc import Callable, Sequence
from pathlib import Path

from engine.workspace.doctor_names import has_title
from engine.workspace.doctors import MAX_NAME_LENGTH, UNASSIGNED
from engine.workspace.searching import fold, tidy

# Folders that sort files by something other than their doctor. Numbers and dates are such folders too.
_NO_NAME = re.compile(
    r"(?:[\W\d_]|(?:report|dictation|recording|transcript|letter|note|document|doctor|patient|truth|text|job"
    r"|other|file|backup|export|test|week)s?|audio|archived?|history|finished|final|corrected|done|old|new"
    r"|misc|train|dev|wav|dss|folder ?[a-z]?|q[1-4]|jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?"
    r"|may|june?|july?|aug(?:ust)?|sep(?:tember)?|oct(?:ober)?|nov(?:ember)?|dec(?:ember)?)*+"
)


def doctor_of_folder(folder: Path, chosen: Sequence[Path], find: Callable[[str], str | None]) -> str | None:
    """For a folder at or under one of the `chosen`. `find` gives a known doctor's name.

    It is the outermost that names a known doctor or has a title, or else the outermost with any name.
    The name of a folder that is chosen alone is no guide otherwise: it is as likely to be "Downloads".
    """
    root = next((path for path in chosen if folder.is_relative_to(path)), None)
    if root is None:
        return None
    own, *below = (_as_name(part) for part in (root.resolve().name, *folder.relative_to(root).parts))
    for name in (own, *below):
        if known := find(name) or (has_title(name) and name):
            return known
    names = [own, *below] if len(chosen) > 1 else below
    return next((name for name in names if not _NO_NAME.fullmatch(fold(name))), UNASSIGNED if below else None)


def _as_name(folder_name: str) -> str:
    """One that the workspace can store, since a refusal would stop the whole import."""
    printable = "".join(each if each.isprintable() else " " for each in folder_name.replace("_", " "))
    return tidy(printable)[:MAX_NAME_LENGTH]
