"""Intervals and tests for accuracy. Errors cluster within a dictation, so dictations are the units."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import stdtr, stdtrit

from engine.evaluation.pooling import Measured
from engine.scoring.counts import Counts

LEVEL = 0.05


@dataclass(frozen=True)
class Difference:
    """A gain in accuracy, with its 95% interval and two-sided p. One dictation gives neither."""

    gain: float
    low: float | None = None
    high: float | None = None
    p: float | None = None

    @property
    def significant(self) -> bool:
        return self.p is not None and self.p < LEVEL


def paired(first: Sequence[Counts], second: Sequence[Counts]) -> Difference:
    """By how much `first` is more accurate than `second`, on the same dictations."""
    saved = [theirs.errors - ours.errors for ours, theirs in zip(first, second, strict=True)]
    return _per_word(saved, [counts.words for counts in first])


def measured(first: Sequence[Counts], second: Sequence[Counts]) -> Measured:
    """The errors that `first` saves against `second`, on the same dictations."""
    saved = [theirs.errors - ours.errors for ours, theirs in zip(first, second, strict=True)]
    words = [counts.words for counts in first]
    return Measured(sum(saved), _variance(saved, words), sum(words))


def accuracy_interval(counts: Sequence[Counts]) -> tuple[float, float] | None:
    rate = _per_word([each.errors for each in counts], [each.words for each in counts])
    return None if rate.low is None or rate.high is None else (1 - rate.high, min(1.0, 1 - rate.low))


def _per_word(amounts: Sequence[int], words: Sequence[int]) -> Difference:
    """Student's t for a ratio of sums."""
    count, total = len(words), sum(words)
    rate = sum(amounts) / total if total else 0.0
    if count < 2 or not total:
        return Difference(rate)
    error = math.sqrt(_variance(amounts, words)) / total
    margin = float(stdtrit(count - 1, 1 - LEVEL / 2)) * error
    return Difference(rate, rate - margin, rate + margin, float(2 * stdtr(count - 1, -abs(rate) / error)))


def _variance(amounts: Sequence[int], words: Sequence[int]) -> float:
    """Of their sum. A few dictations can agree by luck, but never vary less than errors at random."""
    residuals = np.array(amounts) - sum(amounts) / max(1, sum(words)) * np.array(words)
    spread = len(words) / max(1, len(words) - 1) * float(residuals @ residuals)
    return max(spread, sum(map(abs, amounts)), 1)
