"""A document's passages in the order of the audio, and what a person has done about each."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from engine.document.passages import Passage

Flags = NDArray[np.bool_]


class Timeline:
    """Passage 0 is empty, so that text at the very start has something to hang on.

    The arrays repeat what the passages hold, so that a keystroke need not visit each of them.
    """

    def __init__(self, passages: Sequence[Passage] = (Passage(),)) -> None:
        self.passages = list(passages)
        self.pieces = [self.piece(index, passage.spoken) for index, passage in enumerate(passages)]
        self.starts = np.maximum.accumulate([passage.start for passage in passages])
        self.ends = np.maximum.accumulate([passage.end for passage in passages])
        self.written = np.array([bool(passage.text) for passage in passages])
        self.entered = np.array([passage.said is not None for passage in passages])
        self.marked = np.array([passage.doubtful or bool(passage.must_check) for passage in passages])
        self.played: Flags = np.zeros(len(passages), bool)
        self.touched: Flags = np.zeros(len(passages), bool)  # At or beside an edit, even an undone one.
        self._middles = (self.starts + self.ends) / 2

    def __len__(self) -> int:
        return len(self.passages)

    def __getitem__(self, index: int) -> Passage:
        return self.passages[index]

    def __setitem__(self, index: int, passage: Passage) -> None:
        self.passages[index] = passage
        self.pieces[index] = self.piece(index, passage.spoken)
        self.written[index] = bool(passage.text)
        self.entered[index] = passage.said is not None
        self.marked[index] = passage.doubtful or bool(passage.must_check)
        self.touched[index] = True

    def piece(self, index: int, words: str) -> str:
        """A passage's text in the verbatim view, given the `words` that follow from the report."""
        passage = self.passages[index]
        if passage.said is not None and words == (
            passage.spoken if passage.instead_of is None else passage.instead_of
        ):
            return passage.said
        return words and words + ("\n" if passage.ends_line else " ")

    def play(self, start: float, end: float) -> bool:
        """Note that a stretch of audio was heard. True if that reviewed anything new."""
        part = slice(np.searchsorted(self._middles, start), np.searchsorted(self._middles, end, "right"))
        fresh = not self.played[part].all()
        self.played[part] = True
        return fresh

    def latest(self, time: float) -> int:
        """The last passage to have begun by then."""
        return max(0, int(np.searchsorted(self.starts, time, "right")) - 1)

    def nearest(self, times: NDArray[np.float64]) -> NDArray[np.intp]:
        """The passage with a share of the audio that each time falls in, or lies closest to."""
        timed = np.flatnonzero(self.ends > self.starts)
        if not len(timed):
            return np.zeros(len(times), np.intp)
        return timed[np.searchsorted((self.ends[timed[:-1]] + self.starts[timed[1:]]) / 2, times)]
