"""Predicts each token's `Boundary` and `Casing` from the tokens around it.

Two models vote. A linear one over hashed word n-grams remembers set phrases, and a small
convolutional network over words and their endings generalizes.
"""

import zlib
from collections.abc import Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass
from functools import cache

import numpy as np
from numpy.typing import NDArray
from threadpoolctl import ThreadpoolController

from engine.report.tokens import Boundary, Casing

Floats = NDArray[np.float32]
Hashes = NDArray[np.uint32]
Rows = NDArray[np.intp]

OUTPUTS = len(Boundary) + len(Casing)
PADDING = 4
DILATIONS = (1, 2, 1, 4, 8, 1)

# The n-gram weights are whole multiples of this, which keeps them small.
STEP = 1 / 24

# Offsets from the token whose boundary is asked about.
_NGRAMS = [
    *[(at,) for at in range(-2, 4)],
    *[(at, at + 1) for at in range(-2, 3)],
    *[(at, at + 1, at + 2) for at in range(-2, 2)],
    (-1, 1),
    (0, 2),
    (-1, 0, 1, 2),
]
_NETWORK_SHARE = 0.6
_BLOCK = 2048
_REACH = sum(DILATIONS) + 1


@dataclass(frozen=True)
class Tagger:
    """The weights of both models."""

    ngrams: NDArray[np.int8]
    # Of the words and endings that have a row in `embeddings`, sorted. Row 0 is for all others.
    known: Hashes
    embeddings: NDArray[np.float16]
    layers: Floats
    output: Floats

    def predict(self, keys: Sequence[str]) -> tuple[Floats, Floats]:
        """The probabilities of each `Boundary` and of each `Casing`, a row for each key."""
        hashes = hashed(keys)
        rows = embedding_rows(self.known, hashes)
        scores = np.empty((len(keys), OUTPUTS), np.float32)
        for start in range(0, len(keys), _BLOCK):
            places = np.arange(start, min(start + _BLOCK, len(keys))) + PADDING
            linear = self.ngrams[ngram_rows(hashes, places, len(self.ngrams))].sum(1, dtype=np.float32) * STEP
            first = max(start - _REACH, 0)
            embedded = self.embeddings[rows[first : places[-1] + _REACH + 1]].astype(np.float32).sum(1)
            with one_thread():
                network = forward(embedded, self.layers, self.output)[0][places - first]
            scores[places - PADDING] = _NETWORK_SHARE * network + (1 - _NETWORK_SHARE) * linear
        chances = probabilities(scores)
        return chances[:, : len(Boundary)], chances[:, len(Boundary) :]


def one_thread() -> AbstractContextManager[object]:
    """On matrices this small, more threads only wait for each other."""
    return _thread_pools().limit(limits=1, user_api="blas")


_thread_pools = cache(ThreadpoolController)


def hashed(keys: Sequence[str]) -> Hashes:
    """For each key, the hashes of the whole and of its ending, with `PADDING` on both sides."""
    known = {}
    for key in set(keys):
        data = key.encode(errors="replace")
        known[key] = zlib.crc32(data), zlib.crc32(b" " + data[-3:])
    edge = [(0, 0)] * PADDING
    return np.array(edge + [known[key] for key in keys] + edge, np.uint32)


def embedding_rows(known: Hashes, hashes: Hashes) -> Rows:
    places = np.minimum(np.searchsorted(known, hashes), len(known) - 1)
    return np.where(known[places] == hashes, places + 1, 0)


def ngram_rows(hashes: Hashes, places: Rows, size: int) -> Hashes:
    around = hashes[places + np.arange(-PADDING, PADDING + 1)[:, None], 0]
    rows = np.empty((len(_NGRAMS), len(places)), np.uint32)
    for number, offsets in enumerate(_NGRAMS):
        mixed = np.full(len(places), (number + 1) * 0x85EBCA6B % 2**32, np.uint32)
        for offset in offsets:
            mixed = (mixed ^ around[offset + PADDING]) * np.uint32(0x9E3779B1)
            mixed ^= mixed >> 15
        rows[number] = mixed % np.uint32(size)
    return np.ascontiguousarray(rows.T)


def forward(hidden: Floats, layers: Floats, output: Floats) -> tuple[Floats, list[Floats], list[Floats]]:
    """The network's scores, and for training, each layer's input and what each added."""
    inputs, added = [], []
    for weights, dilation in zip(layers, DILATIONS, strict=True):
        inputs.append(_with_neighbours(hidden, dilation))
        added.append(np.maximum(inputs[-1] @ weights, 0))
        hidden = hidden + added[-1]
    inputs.append(_with_neighbours(hidden, 1))
    return inputs[-1] @ output, inputs, added


def _with_neighbours(hidden: Floats, distance: int) -> Floats:
    """Each row between the rows at a distance before and after it, and a 1 for the bias."""
    width = hidden.shape[1]
    wide = np.empty((len(hidden), 3 * width + 1), np.float32)
    wide[:distance, :width] = wide[-distance:, 2 * width :] = 0
    wide[distance:, :width] = hidden[:-distance]
    wide[:, width : 2 * width] = hidden
    wide[:-distance, 2 * width : -1] = hidden[distance:]
    wide[:, -1] = 1
    return wide


def probabilities(scores: Floats) -> Floats:
    """A softmax over the boundaries, beside one over the casings."""
    parts = []
    for part in np.split(np.ascontiguousarray(scores.T), [len(Boundary)]):
        powers = np.exp(np.maximum(part - part.max(0), -25))
        parts.append(powers / powers.sum(0))
    return np.ascontiguousarray(np.concatenate(parts).T)
