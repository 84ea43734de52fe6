"""An n-best list in a form that can be cut and joined: its best words, and where the others differ."""

import json
from bisect import bisect_left
from collections.abc import Iterable
from dataclasses import dataclass
from operator import attrgetter
from typing import NamedTuple

START = attrgetter("start")


class Wording(NamedTuple):
    """Text as the speech model wrote it, with its case and punctuation, and the frames that it covers."""

    text: str
    start: int
    end: int
    score: float  # A natural log.


@dataclass(frozen=True)
class NBest:
    """Both are in order of their starts. A word's score is its own probability.

    A rival replaces the words that start within its frames, and its score is how far the best hypothesis
    that has it lies below the best of all.
    """

    words: tuple[Wording, ...] = ()
    rivals: tuple[Wording, ...] = ()

    def between(self, start: int, end: int) -> "NBest":
        """A word goes with its first frame. A rival that the cut would divide is dropped."""
        words = (word._replace(end=min(word.end, end)) for word in _starting(self.words, start, end))
        rivals = (rival for rival in _starting(self.rivals, start, end) if rival.end <= end)
        return NBest(_shifted(words, -start), _shifted(rivals, -start))

    @classmethod
    def joined(cls, parts: Iterable["NBest"], starts: Iterable[int]) -> "NBest":
        words: list[Wording] = []
        rivals: list[Wording] = []
        for part, start in zip(parts, starts, strict=False):
            words += _shifted(part.words, start)
            rivals += _shifted(part.rivals, start)
        return cls(tuple(words), tuple(rivals))

    def to_bytes(self) -> bytes:
        return json.dumps([self.words, self.rivals], separators=(",", ":")).encode()

    @classmethod
    def from_bytes(cls, stored: bytes) -> "NBest":
        return cls(*(tuple(Wording(*row) for row in rows) for rows in json.loads(stored)))


def _starting(wordings: tuple[Wording, ...], start: int, end: int) -> tuple[Wording, ...]:
    return wordings[bisect_left(wordings, start, key=START) : bisect_left(wordings, end, key=START)]


def _shifted(wordings: Iterable[Wording], frames: int) -> tuple[Wording, ...]:
    return tuple(Wording(text, start + frames, end + frames, score) for text, start, end, score in wordings)
