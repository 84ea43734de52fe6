"""Predicts each token's `Gap` and `Form` from the tokens around it.

Two parts are added: a linear model of hashed word n-grams, which remembers set phrases, and a
small network over single words and their endings, which generalizes.
"""

import zlib
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from engine.report.tokens import Form, Gap

OUTPUTS = len(Gap) + len(Form)
REACH = 6

# Offsets from the token whose gap is asked about.
_WORDS = range(-5, 7)
_ENDINGS = range(-2, 4)
_NGRAMS = [
    *[(at,) for at in range(-1, 3)],
    *[(at, at + 1) for at in range(-2, 3)],
    *[(at, at + 1, at + 2) for at in range(-2, 2)],
    (-1, 1),
    (0, 2),
    (-1, 0, 1, 2),
]
_BLOCK = 4096

Floats = NDArray[np.float32]
Hashes = NDArray[np.uint32]


def hashed(keys: Sequence[str]) -> Hashes:
    """For each key, the hashes of the whole and of its ending."""
    known = {
        key: (zlib.crc32(data := key.encode(errors="replace")), zlib.crc32(data[-3:])) for key in set(keys)
    }
    return np.array([known[key] for key in keys], np.uint32).reshape(-1, 2)


def padded(hashes: Hashes) -> Hashes:
    return np.pad(hashes, ((REACH, REACH), (0, 0)))


def features(hashes: Hashes, places: NDArray[np.intp], wide: int, deep: int) -> tuple[Hashes, Hashes]:
    """Rows of the two tables, which have `wide` and `deep` rows, for places in padded text."""
    around = hashes[places + np.arange(-REACH, REACH + 1)[:, None]]

    def rows(templates: Sequence[tuple[int, tuple[int, ...]]], size: int) -> Hashes:
        found = np.empty((len(templates), len(places)), np.uint32)
        for number, (column, offsets) in enumerate(templates):
            mixed = np.full(len(places), (number + 1) * 0x85EBCA6B % 2**32, np.uint32)
            for offset in offsets:
                mixed = (mixed ^ around[offset + REACH, :, column]) * np.uint32(0x9E3779B1)
                mixed ^= mixed >> 15
            found[number] = mixed & np.uint32(size - 1)
        return np.ascontiguousarray(found.T)

    singles = [(0, (at,)) for at in _WORDS] + [(1, (at,)) for at in _ENDINGS]
    return rows([(0, offsets) for offsets in _NGRAMS], wide), rows(singles, deep)


@dataclass(frozen=True)
class Tagger:
    """The two tables are whole multiples of `STEP`, which keeps them small."""

    wide: NDArray[np.int8]
    deep: NDArray[np.int8]
    output: Floats

    STEP = 1 / 48

    def predict(self, keys: Sequence[str]) -> tuple[Floats, Floats]:
        """The probabilities of each `Gap` and of each `Form`, a row for each key."""
        hashes = padded(hashed(keys))
        scores = np.empty((len(keys), OUTPUTS), np.float32)
        for start in range(0, len(keys), _BLOCK):
            places = np.arange(start, min(start + _BLOCK, len(keys)))
            wide, deep = features(hashes, places + REACH, len(self.wide), len(self.deep))
            hidden = np.maximum(self.deep[deep].sum(1, dtype=np.float32), 0)
            summed = self.wide[wide].sum(1, dtype=np.float32) + np.einsum(
                "nh,oh->no", hidden, self.output[:, :-1]
            )
            scores[places] = summed * self.STEP + self.output[:, -1]
        return _softmax(scores[:, : len(Gap)]), _softmax(scores[:, len(Gap) :])


def _softmax(scores: Floats) -> Floats:
    powers = np.exp(scores - scores.max(1, keepdims=True))
    return powers / powers.sum(1, keepdims=True)
