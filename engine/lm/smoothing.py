"""Turns counts into probabilities and back-off weights. The methods differ in what they take off a count."""

import numpy as np

from engine.jit import kernel
from engine.lm.layout import NEVER
from engine.lm.ngrams import Level
from engine.lm.parallel import each, gather, over_groups, spans
from engine.lm.recipe import Recipe, Smoothing
from engine.progress import Progress

_KATZ_RELIABLE_ABOVE = 5
_KENLM_FALLBACK = [0.0, 0.5, 1.0, 1.5]


def smooth(
    levels: list[Level], counts: list[np.ndarray], start: int, recipe: Recipe, progress: Progress
) -> None:
    """`start` is the token that is never predicted. What the cutoffs will drop is left to backing off."""
    counts[0][start] = 0
    lower = np.array([1 / (len(levels[0]) - 1)], np.float32)
    for depth, level in enumerate(levels):
        progress.update("Estimating probabilities", depth, len(levels))
        seen = weights = counts[depth]
        if recipe.smoothing is Smoothing.KNESER_NEY and depth + 1 < len(levels):
            weights = _left_contexts(levels[depth + 1].suffixes, seen)
        level.log_probs = gather(lower, level.suffixes)
        backoffs = np.empty(len(level.starts) - 1, np.float32)
        over_groups(
            _distribute,
            level.starts,
            weights,
            seen,
            recipe.cutoff(depth + 1) if depth else 0,
            _discounts(weights, recipe.smoothing),
            recipe.smoothing is Smoothing.WITTEN_BELL,
            recipe.smoothing is not Smoothing.KATZ or not depth,
            level.log_probs,
            backoffs,
        )
        if depth:
            levels[depth - 1].backoffs = _to_log10(backoffs)
        lower = level.log_probs
    for level in levels:
        _to_log10(level.log_probs)
    levels[0].log_probs[start] = NEVER


def _to_log10(values: np.ndarray) -> np.ndarray:
    each(np.log10, [(values[first:stop],) * 2 for first, stop in spans(len(values))])
    return values


def _discounts(counts: np.ndarray, smoothing: Smoothing) -> np.ndarray:
    """What is taken off a count of 0, 1, 2...; the last holds for all higher counts."""
    if smoothing is Smoothing.WITTEN_BELL:
        return np.zeros(1)
    how_many = _counts_of_counts(counts, _KATZ_RELIABLE_ABOVE + 2).sum(axis=0).tolist()
    return np.array(_good_turing(how_many) if smoothing is Smoothing.KATZ else _kneser_ney(how_many))


def _kneser_ney(n: list[int]) -> list[float]:
    if not (n[1] and n[2] and n[3]):
        return _KENLM_FALLBACK
    y = n[1] / (n[1] + 2 * n[2])
    discounts = [0.0] + [count - (count + 1) * y * n[count + 1] / n[count] for count in (1, 2, 3)]
    return discounts if min(discounts) >= 0 else _KENLM_FALLBACK


def _good_turing(n: list[int]) -> list[float]:
    """Katz's discounts, over as many of the low counts as the text supports."""
    for highest in range(_KATZ_RELIABLE_ABOVE, 1, -1):
        low = range(1, highest + 1)
        if all(n[count] for count in low) and (reliable := (highest + 1) * n[highest + 1] / n[1]) < 1:
            shares = [((r + 1) * n[r + 1] / (r * n[r]) - reliable) / (1 - reliable) for r in low]
            if all(0 < share < 1 for share in shares):
                return [0.0, *(r * (1 - share) for r, share in zip(low, shares, strict=True)), 0.0]
    return [0.0, 0.5]


@kernel()
def _counts_of_counts(counts: np.ndarray, ceiling: int) -> np.ndarray:
    how_many = np.zeros((4, ceiling + 1), np.int64)  # Four tallies, as most counts are the same.
    for at in range(len(counts)):
        how_many[at & 3, min(counts[at], ceiling)] += 1
    return how_many


@kernel()
def _left_contexts(longer_suffixes: np.ndarray, counts: np.ndarray) -> np.ndarray:
    """How many different tokens precede each n-gram. One that starts a sentence keeps its count."""
    contexts = np.zeros_like(counts)
    for suffix in longer_suffixes:
        contexts[suffix] += 1
    for ngram in range(len(counts)):
        contexts[ngram] = contexts[ngram] if contexts[ngram] else counts[ngram]
    return contexts


@kernel()
def _distribute(
    first: int,
    stop: int,
    starts: np.ndarray,
    weights: np.ndarray,
    counts: np.ndarray,
    cutoff: int,
    discounts: np.ndarray,
    reserve_per_type: bool,
    interpolate: bool,
    probs: np.ndarray,
    backoffs: np.ndarray,
) -> None:
    """`probs` comes with the probability of each n-gram's suffix, and leaves with the n-gram's own."""
    last = len(discounts) - 1
    for history in range(first, stop):
        total, spare, lower_left = 0.0, 0.0, 1.0
        for ngram in range(starts[history], starts[history + 1]):
            weight = weights[ngram]
            reserved = reserve_per_type and weight > 0
            total += weight + reserved
            if counts[ngram] > cutoff:
                spare += discounts[min(weight, last)] + reserved
                lower_left -= probs[ngram]
            else:
                spare += weight + reserved
        if spare == 0:  # No word may be impossible.
            total, spare = total + 1, 1.0
        share = spare / total
        # Backing off needs words that were not seen after this history to give the spare share to.
        mixes = interpolate or lower_left < 1e-3
        backoffs[history] = share if mixes else share / lower_left
        for ngram in range(starts[history], starts[history + 1]):
            own = (weights[ngram] - discounts[min(weights[ngram], last)]) / total
            probs[ngram] = own + share * probs[ngram] if mixes else own
