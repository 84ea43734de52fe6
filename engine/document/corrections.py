"""Where the report differs from its draft."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from engine.document.anchors import Origin, numbers, origins, runs
from engine.document.document import Document
from engine.document.timeline import Flags


class Correction(NamedTuple):
    """One difference: the report has `written` for the passages, if any, from `first` up to `last`."""

    first: int
    last: int
    written: str


@dataclass(frozen=True)
class Changes:
    """How a report differs from its draft."""

    corrections: list[Correction]
    standing: Flags  # The passages that are in the report as drafted, wherever they were moved to.
    places: dict[tuple[int, int], tuple[int, int]]  # From a correction's passages to its typed text.


def find_changes(document: Document) -> Changes:
    """The audio between two standing passages is a slot, and each correction fills one slot."""
    content, timeline = document.content, document.timeline
    starts, ends, values = runs(content.anchors)
    origin, number = origins(values), numbers(values)
    drafted = np.flatnonzero(origin == Origin.DRAFTED)
    standing = np.zeros(len(timeline), bool)
    standing[number[drafted]] = True
    posts = standing.copy()
    posts[0] = True
    slot_of = np.cumsum(posts) - 1
    edges = np.append(np.flatnonzero(posts), len(timeline))
    missing = timeline.written & ~standing
    written: dict[int, str] = dict.fromkeys(slot_of[missing].tolist(), "")

    # A stretch is all the text between two standing passages; only those with typing in them matter.
    typed = np.flatnonzero(origin == Origin.TYPED)
    stretches, first_typed = np.unique(np.searchsorted(drafted, typed), return_index=True)
    tied_to = number[typed[first_typed]]
    previous = np.append(0, number[drafted])[stretches]
    following = np.append(number[drafted], -1)[stretches]
    beside = np.where(tied_to == following, np.maximum(following - 1, 0), previous)
    slots = slot_of[np.where(missing[tied_to], tied_to, beside)]
    lefts = np.append(0, ends[drafted])[stretches]
    rights = np.append(starts[drafted], len(content))[stretches]
    text = _without_unsaid(content.text, starts[origin > Origin.TYPED], ends[origin > Origin.TYPED])
    for slot, left, right in zip(slots.tolist(), lefts.tolist(), rights.tolist(), strict=True):
        written[slot] = f"{written.get(slot, '')} {text[left:right]}".strip(" ")

    spans = zip((edges[slots] + 1).tolist(), edges[slots + 1].tolist(), strict=True)
    places = dict(zip(spans, zip(lefts.tolist(), rights.tolist(), strict=True), strict=True))
    order = np.array(sorted(written), np.intp)
    bounds = zip(order.tolist(), (edges[order] + 1).tolist(), edges[order + 1].tolist(), strict=True)
    return Changes([Correction(first, last, written[slot]) for slot, first, last in bounds], standing, places)


def _without_unsaid(text: str, starts: np.ndarray, ends: np.ndarray) -> str:
    parts, reached = [], 0
    for start, end in zip(starts.tolist(), ends.tolist(), strict=True):
        parts += [text[reached:start], " " * (end - start)]
        reached = end
    return "".join([*parts, text[reached:]])
