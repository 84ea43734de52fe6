"""Each character of a report has an anchor: one integer that says where it came from."""

from dataclasses import dataclass
from enum import IntEnum

import numpy as np
from numpy.typing import NDArray

from engine.text.emphasis import Emphases, carried_over, no_emphasis

Anchors = NDArray[np.int32]

_BITS = 3
_MASK = (1 << _BITS) - 1


class Origin(IntEnum):
    """How a character came into the report."""

    DRAFTED = 0  # Part of a passage that stands as drafted.
    SPACING = 1  # Drafted white space between passages.
    TYPED = 2  # Typed, or left over from a passage that was edited.
    TEMPLATE = 3  # Known not to have been said.
    BLANK = 4  # Its number is a time in hundredths of a second; the others' is a passage's index.
    # Like TEMPLATE, but filled in from the job's details, which they follow.
    PATIENT = 5
    RECORD_NUMBER = 6
    JOB_DETAIL = 7


def anchor(origin: Origin, number: int) -> int:
    return number << _BITS | origin


def origins(anchors: Anchors) -> Anchors:
    return anchors & _MASK


def numbers(anchors: Anchors) -> Anchors:
    return anchors >> _BITS


def unpack(value: int) -> tuple[int, int]:
    """The origin and the number."""
    return value & _MASK, value >> _BITS


def runs(anchors: Anchors) -> tuple[NDArray[np.intp], NDArray[np.intp], Anchors]:
    """The start, the end and the anchor of each stretch of equal anchors."""
    if not len(anchors):
        return np.empty(0, np.intp), np.empty(0, np.intp), anchors
    edges = np.flatnonzero(anchors[1:] != anchors[:-1]) + 1
    starts = np.concatenate(([0], edges))
    return starts, np.concatenate((edges, [len(anchors)])), anchors[starts]


def renumbered(anchors: Anchors, new_index: NDArray[np.intp]) -> Anchors:
    """Passages have moved to `new_index`. The text of one that is gone (-1) becomes typed text."""
    result = anchors.copy()
    tied = origins(anchors) != Origin.BLANK
    origin, index = origins(anchors[tied]), new_index[numbers(anchors[tied])]
    origin[(index < 0) & (origin == Origin.DRAFTED)] = Origin.TYPED
    result[tied] = np.maximum(index, 0) << _BITS | origin
    return result


@dataclass(frozen=True, slots=True, eq=False)
class Fragment:
    """Text with the anchor and the emphasis of each character."""

    text: str
    anchors: Anchors
    emphasis: Emphases

    def __init__(self, text: str, anchors: Anchors, emphasis: Emphases | None = None) -> None:
        object.__setattr__(self, "text", text)
        object.__setattr__(self, "anchors", anchors)
        object.__setattr__(self, "emphasis", no_emphasis(len(text)) if emphasis is None else emphasis)

    @classmethod
    def of(cls, text: str, origin: Origin = Origin.TYPED, number: int = 0) -> "Fragment":
        return cls(text, np.full(len(text), anchor(origin, number), np.int32))

    def __len__(self) -> int:
        return len(self.text)

    def __getitem__(self, part: slice) -> "Fragment":
        return Fragment(self.text[part], self.anchors[part].copy(), self.emphasis[part].copy())

    def __add__(self, other: "Fragment") -> "Fragment":
        return self.spliced(len(self), len(self), other)

    def spliced(self, start: int, end: int, new: "Fragment") -> "Fragment":
        anchors = np.concatenate((self.anchors[:start], new.anchors, self.anchors[end:]))
        emphasis = np.concatenate((self.emphasis[:start], new.emphasis, self.emphasis[end:]))
        return Fragment(self.text[:start] + new.text + self.text[end:], anchors, emphasis)

    def fitted(self, start: int, end: int, new: "Fragment") -> "Fragment":
        """`new` with the emphasis of the text from `start` to `end`, or that which is on both sides of it."""
        if start < end:
            emphasis = carried_over(self.text[start:end], self.emphasis[start:end], new.text)
        else:
            shared = self.emphasis[start - 1] & self.emphasis[start] if 0 < start < len(self) else 0
            emphasis = np.full(len(new), shared, np.uint8)
        return Fragment(new.text, new.anchors, emphasis)

    def typed_emphasis(self, position: int) -> int:
        """What text takes that is typed here: that of the character before, or at a line's start after."""
        begins_line = self.text[position - 1 : position] in ("", "\n")
        if begins_line and self.text[position : position + 1] not in ("", "\n"):
            return int(self.emphasis[position])
        return int(self.emphasis[position - 1]) if position else 0

    def renumbered(self, new_index: NDArray[np.intp]) -> "Fragment":
        return Fragment(self.text, renumbered(self.anchors, new_index), self.emphasis)


NOTHING = Fragment.of("")
