"""The one aligner: sclite's costs and sclite's choice among equal paths."""

from collections.abc import Hashable, Sequence

import numpy as np

from engine.errors import EarmarkError
from engine.jit import kernel
from engine.scoring.counts import Counts

MAX_WORDS = 100_000
_GAP, _SUBSTITUTION = 3, 4
_PAIRED, _INSERTED, _DELETED = 0, 1, 2


def align(
    reference: Sequence[Hashable], hypothesis: Sequence[Hashable]
) -> list[tuple[int | None, int | None]]:
    """Pairs of positions, in order. None stands opposite an insertion or a deletion."""
    pairs = _pairs(*_numbered(reference, hypothesis)).tolist()
    return [(None if said < 0 else said, None if heard < 0 else heard) for said, heard in pairs]


def count(reference: Sequence[Hashable], hypothesis: Sequence[Hashable]) -> Counts:
    said, heard = _numbered(reference, hypothesis)
    pairs = _pairs(said, heard)
    both = pairs[(pairs >= 0).all(axis=1)]
    hits = int((said[both[:, 0]] == heard[both[:, 1]]).sum())
    return Counts(hits, len(both) - hits, len(said) - len(both), len(heard) - len(both))


def _numbered(*texts: Sequence[Hashable]) -> list[np.ndarray]:
    if max(map(len, texts)) > MAX_WORDS:
        raise EarmarkError(f"A text of over {MAX_WORDS:,} words is too long to score as one dictation.")
    numbers: dict[Hashable, int] = {}
    return [np.array([numbers.setdefault(word, len(numbers)) for word in text], np.int32) for text in texts]


def _pairs(said: np.ndarray, heard: np.ndarray) -> np.ndarray:
    """Looks only near the diagonal, and widens the band until no path outside it could be as cheap."""
    slack = 32
    while True:
        cost, pairs = _align_in_band(said, heard, slack)
        enough = (cost // _GAP - abs(len(said) - len(heard))) // 2
        if slack >= min(enough, len(said), len(heard)):
            return pairs
        slack = min(enough, 4 * slack)


@kernel()
def _align_in_band(said: np.ndarray, heard: np.ndarray, slack: int) -> tuple[int, np.ndarray]:
    rows, columns = len(said), len(heard)
    left, right = slack + max(0, rows - columns), slack + max(0, columns - rows)
    moves = np.zeros((rows + 1, min(left + right, columns) // 4 + 1), np.uint8)  # Two bits each.
    far = 1 << 29
    costs = np.full(columns + 1, far, np.int32)
    for row in range(rows + 1):
        first = max(0, row - left)
        diagonal, before = costs[first - 1] if first else far, far
        for column in range(first, min(columns, row + right) + 1):
            cost, move = diagonal, _PAIRED
            if row and column:
                cost += 0 if said[row - 1] == heard[column - 1] else _SUBSTITUTION
            elif not row and not column:
                cost = 0
            diagonal = costs[column]
            if before + _GAP < cost:
                cost, move = before + _GAP, _INSERTED
            if diagonal + _GAP < cost:
                cost, move = diagonal + _GAP, _DELETED
            costs[column] = before = cost
            moves[row, (column - first) >> 2] |= move << 2 * ((column - first) & 3)

    pairs = np.full((rows + columns, 2), -1, np.int32)
    row, column, at = rows, columns, rows + columns
    while row or column:
        offset = column - max(0, row - left)
        move = moves[row, offset >> 2] >> 2 * (offset & 3) & 3
        at -= 1
        if move != _INSERTED:
            row -= 1
            pairs[at, 0] = row
        if move != _DELETED:
            column -= 1
            pairs[at, 1] = column
    return costs[columns], pairs[at:]
