"""N-grams as a tree with one level for each order: the form in which models are made and changed.

Dropping the first or the last token of any n-gram gives one of the level below.
"""

from dataclasses import dataclass, field
from itertools import pairwise

import numpy as np


def _no_numbers() -> np.ndarray:
    return np.zeros(0, np.float32)


@dataclass
class Level:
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
