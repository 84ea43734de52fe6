"""Builds n-gram levels from rows of tokens in any order, as ARPA files and mixtures supply them."""

from typing import NamedTuple

import numpy as np

from engine.jit import kernel
from engine.lm.integers import signed
from engine.lm.ngrams import Level, running_total, unigram_level


class Listed(NamedTuple):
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
        histories, suffixes, log_probs, lower = (
            histories[chosen],
            suffixes[chosen],
            log_probs[chosen],
            levels[-1],
        )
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
