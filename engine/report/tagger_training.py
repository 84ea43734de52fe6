"""Trains the tagger's two models on labelled tokens."""

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor

import numpy as np
from numpy.typing import NDArray

from engine.jit import kernel
from engine.progress import Progress
from engine.report.tagger import (
    DILATIONS,
    OUTPUTS,
    PADDING,
    STEP,
    Floats,
    Hashes,
    Rows,
    Tagger,
    embedding_rows,
    forward,
    ngram_rows,
    one_thread,
    probabilities,
)
from engine.report.tokens import Boundary

Labels = NDArray[np.uint8]

UNLABELLED = 255

_WIDTH = 48
_RUN, _RUNS = 64, 12  # A batch is so many runs of so many tokens.
_GROUP = 25  # Batches.
_EPOCHS, _EPOCHS_OF_FEW = 3, 6
_FEW_TOKENS, _MOST_TOKENS = 600_000, 4_000_000  # Counting each epoch.
_NGRAM_RATE, _EMBEDDING_RATE, _LAYER_RATE = 0.06, 0.06, 0.004
_WORDS_HIDDEN = 0.1  # So that the network learns to manage without a word.


def train(hashes: Hashes, labels: Labels, progress: Progress) -> Tagger:
    """`labels` has each token's boundary and casing, and `UNLABELLED` in the padding."""
    random = np.random.default_rng(0)
    distinct, counts = np.unique(hashes, return_counts=True)
    known = distinct[counts > 1]
    rows = embedding_rows(known, hashes)
    ngrams = np.zeros((int(np.clip(len(hashes) // 2, 100_000, 500_000)) | 1, OUTPUTS), np.float32)
    ngram_squares = np.full(len(ngrams), 0.1, np.float32)
    network = _Network(len(known) + 1, random)
    tokens = min(max(_EPOCHS * len(hashes), min(_FEW_TOKENS, _EPOCHS_OF_FEW * len(hashes))), _MOST_TOKENS)
    batches = tokens // (_RUN * _RUNS)

    def fit_ngrams(group: list[Rows]) -> None:
        all_used = ngram_rows(hashes, np.concatenate(group), len(ngrams))
        for places, used in zip(group, np.split(all_used, len(group)), strict=True):
            _descend(ngrams, ngram_squares, used, _errors(_summed(ngrams, used), labels[places]), _NGRAM_RATE)

    fitted = []
    group: list[Rows] = []
    # The two models learn independently, so each gets a core.
    with one_thread(), ThreadPoolExecutor(1) as beside:
        for done, places in zip(range(batches), _batches(len(hashes), random), strict=False):
            group.append(places)
            if len(group) == _GROUP or done == batches - 1:
                progress.update("Learning the office's style", done, batches)
                fitted.append(beside.submit(fit_ngrams, group))
                group = []
            seen = rows[places].astype(np.uint32)
            seen[random.random(len(places)) < _WORDS_HIDDEN, 0] = 0
            network.learn(seen, labels[places], 1 - done / batches)
    for future in fitted:
        future.result()
    stepped = np.clip(np.rint(ngrams / STEP), -127, 127).astype(np.int8)
    return Tagger(stepped, known, network.embeddings.astype(np.float16), network.layers, network.output)


def _batches(length: int, random: np.random.Generator) -> Iterator[Rows]:
    inner = length - 2 * PADDING
    while True:
        starts = random.permutation(inner // _RUN + _RUNS) * _RUN + random.integers(_RUN)
        for at in range(0, len(starts) - _RUNS + 1, _RUNS):
            yield (starts[at : at + _RUNS, None] + np.arange(_RUN)).ravel() % inner + PADDING


def _errors(scores: Floats, labels: Labels) -> Floats:
    """The gradient of the softmax losses."""
    errors, labelled = probabilities(scores), labels[:, 0] != UNLABELLED
    places = np.flatnonzero(labelled)
    errors[places, labels[places, 0]] -= 1
    errors[places, labels[places, 1] + len(Boundary)] -= 1
    errors[~labelled] = 0
    return errors


class _Network:
    """Trains the layers with Adam and the embeddings with AdaGrad."""

    def __init__(self, rows: int, random: np.random.Generator) -> None:
        inputs = 3 * _WIDTH + 1
        self.embeddings = random.normal(0, 0.05, (rows, _WIDTH)).astype(np.float32)
        self._squares = np.full(rows, 1e-3, np.float32)
        self._weights = random.normal(0, 0.05, inputs * (len(DILATIONS) * _WIDTH + OUTPUTS)).astype(
            np.float32
        )
        self.output = self._weights[-inputs * OUTPUTS :].reshape(inputs, OUTPUTS)
        self.layers = self._weights[: -inputs * OUTPUTS].reshape(-1, inputs, _WIDTH)
        self._mean, self._square = np.zeros((2, len(self._weights)), np.float32)
        self._steps = 0

    def learn(self, rows: Hashes, labels: Labels, left: float) -> None:
        """`left` is the share of training that remains, by which the rate falls."""
        scores, inputs, added = forward(_summed(self.embeddings, rows), self.layers, self.output)
        errors = _errors(scores, labels)
        gradients = [inputs[-1].T @ errors]
        back = np.zeros_like(added[0])
        _add_back(back, errors @ self.output.T, 1)
        for layer in reversed(range(len(DILATIONS))):
            errors = back * (added[layer] > 0)
            gradients.append(inputs[layer].T @ errors)
            _add_back(back, errors @ self.layers[layer].T, DILATIONS[layer])
        _descend(self.embeddings, self._squares, rows, back, _EMBEDDING_RATE * (0.3 + 0.7 * left))
        gradient = np.concatenate([part.ravel() for part in reversed(gradients)])
        self._steps += 1
        self._mean += 0.1 * (gradient - self._mean)
        self._square += max(0.002, 1 / self._steps) * (gradient**2 + 1e-12 - self._square)
        self._weights -= _LAYER_RATE * left * self._mean / np.sqrt(self._square)


@kernel(fastmath=True)
def _add_back(back: Floats, wide: Floats, distance: int) -> None:
    """Sends the gradient of a row with its neighbours back to the three rows."""
    count, width = back.shape
    for row in range(count):
        for part in range(3):
            source = row + (part - 1) * distance
            if 0 <= source < count:
                into, added = back[source], wide[row, part * width : (part + 1) * width]
                for column in range(width):
                    into[column] += added[column]


@kernel(fastmath=True)
def _summed(table: Floats, rows: Hashes) -> Floats:
    sums = np.zeros((len(rows), table.shape[1]), np.float32)
    for token in range(len(rows)):
        for row in rows[token]:
            for column in range(table.shape[1]):
                sums[token, column] += table[row, column]
    return sums


@kernel(fastmath=True)
def _descend(table: Floats, squares: Floats, rows: Hashes, errors: Floats, rate: float) -> None:
    """AdaGrad with one rate a row, on the rows that each token used."""
    for token in range(len(rows)):
        error, square = errors[token], np.float32(0)
        for column in range(len(error)):
            square += error[column] ** 2
        if square > 1e-6:
            for row in rows[token]:
                squares[row] += square / len(error)
                step = np.float32(rate / np.sqrt(squares[row]))
                for column in range(len(error)):
                    table[row, column] -= step * error[column]
