"""Bold, italic and underline, which are kept beside a text: one set of flags for each character."""

from collections.abc import Iterable, Sequence
from enum import IntFlag

import numpy as np
from numpy.typing import NDArray

Emphases = NDArray[np.uint8]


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
