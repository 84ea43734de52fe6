"""Fits the tagger by stochastic gradient descent."""

import numpy as np
from numpy.typing import NDArray

from engine.jit import kernel
from engine.progress import Progress
from engine.report.tagger import OUTPUTS, REACH, Floats, Hashes, Tagger, features
from engine.report.tokens import Gap

UNLABELLED = 255

_HIDDEN = 32
_EPOCHS = 3
_FEWEST_STEPS = 400_000
_MOST_STEPS = 5_000_000
_BLOCK = 20_000
_DROPOUT = 0.15
_RATES = (0.04, 0.03, 0.003)  # Of the wide table, the deep table and the output layer.


def train(hashes: Hashes, labels: NDArray[np.uint8], progress: Progress) -> Tagger:
    """`hashes` is padded text, and `labels` each token's gap and form, `UNLABELLED` in the padding."""
    random = np.random.default_rng(0)
    places = np.flatnonzero(labels[REACH:-REACH, 0] != UNLABELLED) + REACH
    bits = int(np.clip(np.log2(len(places) + 1), 17, 19))
    wide = np.zeros((1 << bits, OUTPUTS), np.float32)
    deep = np.zeros((1 << (bits - 2), _HIDDEN), np.float32)
    output = random.normal(0, 0.3, (OUTPUTS, _HIDDEN + 1)).astype(np.float32)
    steps = min(max(_EPOCHS * len(places), min(_FEWEST_STEPS, 8 * len(places))), _MOST_STEPS)
    done = 0
    while done < steps:
        for block in np.array_split(random.permutation(places)[: steps - done], -(-len(places) // _BLOCK)):
            progress.update("Learning the office's style", done, steps)
            rows = features(hashes, block, len(wide), len(deep))
            kept = random.random((len(block), rows[0].shape[1] + rows[1].shape[1]), np.float32) > _DROPOUT
            rates = np.array(_RATES, np.float32) * np.float32(1.02 - done / steps)
            _descend(*rows, kept, labels[block], wide, deep, output, rates, len(Gap))
            done += len(block)
    return Tagger(_quantized(wide), _quantized(deep), output)


def _quantized(table: Floats) -> NDArray[np.int8]:
    return np.clip(np.rint(table * ((1 - _DROPOUT) / Tagger.STEP)), -127, 127).astype(np.int8)


@kernel(fastmath=True)
def _descend(
    wide_rows: Hashes,
    deep_rows: Hashes,
    kept: NDArray[np.bool_],
    labels: NDArray[np.uint8],
    wide: Floats,
    deep: Floats,
    output: Floats,
    rates: Floats,
    gaps: int,
) -> None:
    outputs, size, wides = wide.shape[1], deep.shape[1], wide_rows.shape[1]
    hidden, back = np.empty(size, np.float32), np.empty(size, np.float32)
    error = np.empty(outputs, np.float32)
    for n in range(len(labels)):
        for h in range(size):
            hidden[h] = back[h] = 0
        for f in range(deep_rows.shape[1]):
            if kept[n, wides + f]:
                row = deep_rows[n, f]
                for h in range(size):
                    hidden[h] += deep[row, h]
        for o in range(outputs):
            total = output[o, size]
            for h in range(size):
                total += output[o, h] * max(hidden[h], np.float32(0))
            error[o] = total
        for f in range(wides):
            if kept[n, f]:
                row = wide_rows[n, f]
                for o in range(outputs):
                    error[o] += wide[row, o]
        miss = _to_error(error, 0, gaps, labels[n, 0]) + _to_error(error, gaps, outputs, labels[n, 1])
        if miss < 0.004:  # Most tokens are easy, and teach nothing.
            continue
        for o in range(outputs):
            step = rates[2] * error[o]
            for h in range(size):
                if hidden[h] >= 0:
                    back[h] += error[o] * output[o, h]
                    output[o, h] -= step * hidden[h]
            output[o, size] -= step
        for f in range(wides):
            if kept[n, f]:
                row = wide_rows[n, f]
                for o in range(outputs):
                    wide[row, o] -= rates[0] * error[o]
        for f in range(deep_rows.shape[1]):
            if kept[n, wides + f]:
                row = deep_rows[n, f]
                for h in range(size):
                    deep[row, h] -= rates[1] * back[h]


@kernel(fastmath=True)
def _to_error(scores: Floats, start: int, end: int, right: int) -> float:
    """Turns scores into the softmax loss's gradient, and gives the probability of the wrong classes."""
    highest, total = scores[start], np.float32(0)
    for o in range(start, end):
        highest = max(highest, scores[o])
    for o in range(start, end):
        scores[o] = np.exp(max(scores[o] - highest, np.float32(-20)))
        total += scores[o]
    for o in range(start, end):
        scores[o] /= total
    scores[start + right] -= 1
    return -scores[start + right]
