"""The one aligner: sclite's costs and sclite's choice among equal paths."""

from collections.abc import Hashable, Sequence
from itertools import groupby
from typing import NamedTuple

import numpy as np

from engine.errors import EarmarkError
from engine.jit import kernel
from engine.scoring.counts import Counts

MAX_WORDS = 100_000
_GAP, _SUBSTITUTION = 3, 4
_PAIRED, _INSERTED, _DELETED = 0, 1, 2

# A position in the reference and one in the hypothesis. None stands opposite an insertion or a deletion.
Pair = tuple[int | None, int | None]


class AlignedStretch(NamedTuple):
    """A longest run of an alignment's pairs that are all hits (`same`) or all errors.

    The slices pick its words out of the two texts. A side with no word there is empty, at its place.
    """

    same: bool
    reference: slice
    hypothesis: slice
    pairs: list[Pair]


def align(reference: Sequence[Hashable], hypothesis: Sequence[Hashable]) -> list[Pair]:
    """The cheapest pairing of two texts' positions, in order."""
    pairs = _pairs(*_numbered(reference, hypothesis)).tolist()
    return [(None if ref < 0 else ref, None if hyp < 0 else hyp) for ref, hyp in pairs]


def aligned_stretches(reference: Sequence[Hashable], hypothesis: Sequence[Hashable]) -> list[AlignedStretch]:
    """The alignment as stretches that agree and differ by turns, and that cover both texts."""

    def is_hit(pair: Pair) -> bool:
        ref, hyp = pair
        return ref is not None and hyp is not None and reference[ref] == hypothesis[hyp]

    stretches = []
    ref_start = hyp_start = 0
    for same, group in groupby(align(reference, hypothesis), is_hit):
        pairs = list(group)
        ref_end = ref_start + sum(ref is not None for ref, _ in pairs)
        hyp_end = hyp_start + sum(hyp is not None for _, hyp in pairs)
        stretches.append(AlignedStretch(same, slice(ref_start, ref_end), slice(hyp_start, hyp_end), pairs))
        ref_start, hyp_start = ref_end, hyp_end
    return stretches


def count(reference: Sequence[Hashable], hypothesis: Sequence[Hashable]) -> Counts:
    """The alignment's hits, substitutions, deletions and insertions."""
    ref, hyp = _numbered(reference, hypothesis)
    pairs = _pairs(ref, hyp)
    both = pairs[(pairs >= 0).all(axis=1)]
    hits = int((ref[both[:, 0]] == hyp[both[:, 1]]).sum())
    return Counts(hits, len(both) - hits, len(ref) - len(both), len(hyp) - len(both))


def _numbered(*texts: Sequence[Hashable]) -> list[np.ndarray]:
    if max(map(len, texts)) > MAX_WORDS:
        raise EarmarkError(f"A text of over {MAX_WORDS:,} words is too long to score as one dictation.")
    numbers: dict[Hashable, int] = {}
    return [np.array([numbers.setdefault(word, len(numbers)) for word in text], np.int32) for text in texts]


def _pairs(ref: np.ndarray, hyp: np.ndarray) -> np.ndarray:
    """Looks only near the diagonal, and widens the band until no path outside it could be as cheap."""
    slack = 32
    while True:
        cost, pairs = _align_in_band(ref, hyp, slack)
        enough = (cost // _GAP - abs(len(ref) - len(hyp))) // 2
        if slack >= min(enough, len(ref), len(hyp)):
            return pairs
        slack = min(enough, 4 * slack)


@kernel()
def _align_in_band(ref: np.ndarray, hyp: np.ndarray, slack: int) -> tuple[int, np.ndarray]:
    rows, columns = len(ref), len(hyp)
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
                cost += 0 if ref[row - 1] == hyp[column - 1] else _SUBSTITUTION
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
