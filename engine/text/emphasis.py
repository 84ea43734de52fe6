"""Bold, italic and underline, which are kept beside a text: one set of flags for each character."""

import re
from collections.abc import Iterable, Sequence
from difflib import SequenceMatcher
from enum import IntFlag
from itertools import accumulate

import numpy as np
from numpy.typing import NDArray

Emphases = NDArray[np.uint8]

_TOKEN = re.compile(r"\w+|\W")
_MOST_COMPARED = 20_000  # Characters. Comparing takes time with their square.


class Emphasis(IntFlag):
    """How a person has set a character."""

    BOLD = 1
    ITALIC = 2
    UNDERLINE = 4
    NOT_BOLD = 8  # Takes off the bold that a heading has of itself.


def no_emphasis(length: int) -> Emphases:
    return np.zeros(length, np.uint8)


def emphasis_runs(emphasis: Emphases) -> list[tuple[int, int, int]]:
    """The start, the end and the flags of each stretch that has any."""
    if not emphasis.any():
        return []
    edges = [0, *(np.flatnonzero(emphasis[1:] != emphasis[:-1]) + 1).tolist(), len(emphasis)]
    runs = zip(edges, edges[1:], emphasis[edges[:-1]].tolist(), strict=False)
    return [run for run in runs if run[2]]


def emphasis_from_runs(runs: Iterable[Sequence[int]], length: int) -> Emphases:
    emphasis = no_emphasis(length)
    for start, end, flags in runs:
        emphasis[start:end] = flags & 0xFF
    return emphasis


def carried_over(old: str, emphasis: Emphases, new: str) -> Emphases:
    """For `new` in the place of `old`. A word keeps its own, or takes that of the one it replaces."""
    if not emphasis.any():
        return no_emphasis(len(new))
    if old.lower() == new.lower() and len(old) == len(new):
        return emphasis.copy()

    def first_of(start: int, end: int) -> int:
        return int(emphasis[min(end - len(old[start:end].lstrip()), end - 1)])

    carried = np.full(len(new), first_of(0, len(old)), np.uint8)
    if len(new) == 1 or len(old) + len(new) > _MOST_COMPARED:
        return carried
    was, now = ([token.casefold() for token in _TOKEN.findall(text)] for text in (old, new))
    was_at, now_at = (list(accumulate(map(len, _TOKEN.findall(text)), initial=0)) for text in (old, new))
    around = np.pad(emphasis, 1)
    for kind, *edges in SequenceMatcher(None, was, now).get_opcodes():
        start, end, part = was_at[edges[0]], was_at[edges[1]], carried[now_at[edges[2]] : now_at[edges[3]]]
        if kind == "equal":
            part[:] = np.resize(emphasis[start:end], len(part))
        else:
            part[:] = first_of(start, end) if start < end else around[start] & around[start + 1]
    return carried
