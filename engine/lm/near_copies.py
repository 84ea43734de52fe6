"""Finds the texts that repeat much of another: a dictation's report, an earlier version, a template."""

import re
from collections.abc import Iterable, Sequence

import numpy as np

from engine.lm.layout import STOP

_RUN = 5  # Words.
_SHARE = 0.5  # Of a text's runs. A report has some three quarters of its dictation's.
_COLLECTION = 5  # A text this many times as long is a file of many reports.
_SENTENCE_END = re.compile(f"( {re.escape(STOP)} |\n)")


class NearCopies:
    """An index of texts in spoken form, by their runs of words."""

    def __init__(self, texts: Sequence[str]) -> None:
        self._texts = texts
        runs = [_runs(text) for text in texts]
        self._sizes = np.array(list(map(len, runs)), int)
        every = np.concatenate([np.zeros(0, np.int64), *runs])
        order = np.argsort(every)
        self._runs, self._owners = every[order], np.repeat(np.arange(len(texts)), self._sizes)[order]

    def of(self, text: str) -> list[int]:
        """The places of the texts that hold half of this one."""
        runs = _runs(text)
        first, last = (np.searchsorted(self._runs, runs, side) for side in ("left", "right"))
        lengths = last - first
        found = np.repeat(first - np.cumsum(lengths) + lengths, lengths) + np.arange(lengths.sum())
        shared = np.bincount(self._owners[found], minlength=len(self._texts))
        return np.flatnonzero(shared >= max(1, _SHARE * len(runs))).tolist()

    def without(self, unwanted: Iterable[str]) -> dict[int, str]:
        """By place, what is left of each near copy: nothing, or a collection's other sentences."""
        left: dict[int, str] = {}
        for text in unwanted:
            runs = set(_runs(text).tolist())
            for place in self.of(text):
                collection = self._sizes[place] > _COLLECTION * len(runs)
                left[place] = _cut(left.get(place, self._texts[place]), runs) if collection else ""
        return left


def _runs(text: str) -> np.ndarray:
    return np.unique(np.fromiter(_hashes(_words(text)), np.int64))


def _words(text: str) -> list[str]:
    return text.replace(STOP, " ").split()


def _hashes(words: list[str]) -> Iterable[int]:
    return map(hash, zip(*(words[at:] for at in range(_RUN)), strict=False))


def _cut(text: str, runs: set[int]) -> str:
    """Without the sentences that those runs touch."""
    pieces = _SENTENCE_END.split(text)
    sentences = [piece.split() for piece in pieces[::2]]
    owners = [number for number, words in enumerate(sentences) for _ in words]
    for at, run in enumerate(_hashes([word for words in sentences for word in words])):
        if run in runs:
            for number in owners[at : at + _RUN]:
                pieces[2 * number] = ""
    ends = [*pieces[1::2], ""]
    return "".join(piece + end for piece, end in zip(pieces[::2], ends, strict=True) if piece or end == "\n")
