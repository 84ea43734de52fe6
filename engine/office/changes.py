"""What a supervisor changed in a report, word by word."""

import re
from itertools import groupby
from typing import NamedTuple

from engine.scoring.alignment import align

_WORD = re.compile(r"[^\S\n]*(\S+|\n)")


class Stretch(NamedTuple):
    """Either `kept`, or `removed` and `added`. Each begins with the blanks before it."""

    kept: str = ""
    removed: str = ""
    added: str = ""


def changes(before: str, after: str) -> list[Stretch]:
    old, new = ([*_WORD.finditer(text)] for text in (before, after))
    pairs = align([word[1] for word in old], [word[1] for word in new])
    stretches = []
    for same, group in groupby(pairs, lambda pair: None not in pair and old[pair[0]][1] == new[pair[1]][1]):  # type: ignore[index]
        was, now = zip(*group, strict=True)
        removed, added = (
            "".join(words[at][0] for at in places if at is not None)
            for words, places in ((old, was), (new, now))
        )
        if removed and added and not (same or added[0].isspace()):
            added = f" {added}"  # At the start of a line, the two would run together.
        stretches.append(Stretch(added) if same else Stretch("", removed, added))
    return stretches


def summary(stretches: list[Stretch]) -> str:
    count = sum(not stretch.kept for stretch in stretches)
    return f"{count:,} change{'s' * (count > 1)}" if count else "No changes"


def marked_text(stretches: list[Stretch]) -> str:
    """As wdiff marks them: [-removed-] {+added+}."""
    return "".join(
        kept + _marked(removed, "[-", "-]") + _marked(added, "{+", "+}") for kept, removed, added in stretches
    )


def _marked(text: str, opening: str, closing: str) -> str:
    words = text.lstrip(" \t")
    return text and text.removesuffix(words) + opening + words + closing
