"""N-grams as a tree with one level for each order: the form in which models are built and changed.

Dropping the first or the last token of any n-gram gives one of the level below.
"""

from dataclasses import dataclass, field
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from engine.jit import kernel
from engine.lm.parallel import signed


def _no_numbers() -> np.ndarray:
    return np.zeros(0, np.float32)


@dataclass
class Level:
    """The n-grams of one order, sorted by history."""

    starts: np.ndarray  # The n-grams that extend history h of the level below are starts[h]:starts[h + 1].
    tokens: np.ndarray  # Each n-gram's last token, rising within a history.
    suffixes: np.ndarray  # Each n-gram without its first token, in the level below.
    log_probs: np.ndarray = field(default_factory=_no_numbers)
    backoffs: np.ndarray = field(default_factory=_no_numbers)  # Unused in the top level.

    def __len__(self) -> int:
        return len(self.tokens)

    def histories(self) -> np.ndarray:
        return np.repeat(np.arange(len(self.starts) - 1, dtype=np.uint32), np.diff(self.starts))


def unigram_level(token_count: int) -> Level:
    tokens = np.arange(token_count, dtype=np.uint32)
    return Level(np.array([0, token_count], np.uint32), tokens, np.zeros(token_count, np.uint32))


def running_total(sizes: np.ndarray) -> np.ndarray:
    """0, then the sum after each of `sizes`."""
    totals = np.zeros(len(sizes) + 1, np.uint32)
    np.cumsum(sizes, dtype=np.uint32, out=totals[1:])
    return totals


def keep(levels: list[Level], kept: list[np.ndarray]) -> list[Level]:
    """The n-grams marked in `kept`, which marks every unigram and both ends of whatever it marks."""
    result, renumbered = [levels[0]], levels[0].tokens
    for order in range(1, len(levels)):
        level, marks = levels[order], kept[order]
        before = running_total(marks)
        starts = before[level.starts[np.append(kept[order - 1], True)]]
        backoffs = level.backoffs[marks] if len(level.backoffs) else level.backoffs
        suffixes = renumbered[level.suffixes[marks]]
        result.append(Level(starts, level.tokens[marks], suffixes, level.log_probs[marks], backoffs))
        renumbered = before
    return result


def set_backoffs(levels: list[Level]) -> None:
    """Gives each history the back-off weight that makes its distribution sum to one."""
    for lower, level in pairwise(levels):
        histories = level.histories()
        left, left_below = (
            np.maximum(1 - np.bincount(histories, 10 ** log_probs.astype(float), len(lower)), 1e-9)
            for log_probs in (level.log_probs, lower.log_probs[level.suffixes])
        )
        lower.backoffs = np.log10(left / left_below).astype(np.float32)


def token_rows(levels: list[Level]) -> list[np.ndarray]:
    """For each level, its n-grams as rows of tokens."""
    rows = [levels[0].tokens[:, None]]
    for level in levels[1:]:
        rows.append(np.column_stack([rows[-1][level.histories()], level.tokens]))
    return rows


class Listed(NamedTuple):
    """The n-grams of one order as rows of tokens, in any order, as an ARPA file lists them."""

    rows: np.ndarray
    log_probs: np.ndarray
    backoffs: np.ndarray


def assemble(listed: list[Listed]) -> list[Level]:
    """Every token has a row in `listed[0]`, in order. Of equal rows, the first counts.

    Pruning toolkits leave out n-grams that longer ones begin or end with. Those are put back with
    the probability that backing off gives them, which changes no score.
    """
    levels = [unigram_level(len(listed[0].rows))]
    levels[0].log_probs, levels[0].backoffs = listed[0].log_probs, listed[0].backoffs
    while len(levels) < len(listed):
        depth = len(levels)
        rows, log_probs, backoffs = listed[depth]
        histories, suffixes = _find(levels, rows[:, :-1]), _find(levels, rows[:, 1:])
        absent = np.concatenate([rows[histories < 0, :-1], rows[suffixes < 0, 1:]])
        if len(absent):
            added = absent, np.full(len(absent), np.nan, np.float32), np.zeros(len(absent), np.float32)
            listed[depth - 1] = Listed(*map(np.concatenate, zip(listed[depth - 1], added, strict=True)))
            levels.pop()
            continue
        _, chosen = np.unique(histories << 32 | rows[:, -1], return_index=True)
        histories, suffixes, log_probs = histories[chosen], suffixes[chosen], log_probs[chosen]
        lower = levels[-1]
        blank = np.isnan(log_probs)
        log_probs[blank] = lower.backoffs[histories[blank]] + lower.log_probs[suffixes[blank]]
        starts = running_total(np.bincount(histories, minlength=len(lower)))
        levels.append(
            Level(starts, rows[chosen, -1], suffixes.astype(np.uint32), log_probs, backoffs[chosen])
        )
    return levels


def _find(levels: list[Level], rows: np.ndarray) -> np.ndarray:
    """Where each row is in its level, or -1."""
    found = rows[:, 0].astype(np.int64)
    for column in range(1, rows.shape[1]):
        _descend(levels[column].starts, levels[column].tokens, rows[:, column].copy(), found)
    return found


@kernel()
def _descend(starts: np.ndarray, tokens: np.ndarray, wanted: np.ndarray, found: np.ndarray) -> None:
    for row, history in enumerate(found):
        if history >= 0:
            low, stop = signed(starts[history]), signed(starts[history + 1])
            high = stop
            while low < high:
                middle = (low + high) >> 1
                low, high = (middle + 1, high) if tokens[middle] < wanted[row] else (low, middle)
            found[row] = low if low < stop and tokens[low] == wanted[row] else -1
