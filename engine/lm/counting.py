"""Counts n-grams by a radix sort that works leftwards, one order at a time.

With the places of the text sorted by the n-gram that starts there, one stable pass on the token
before each place sorts them by (n+1)-gram, and tells each new n-gram's suffix for nothing.
"""

import numpy as np

from engine.jit import kernel
from engine.lm.ngrams import Level, running_total, unigram_level
from engine.lm.parallel import each, gather, over_groups, signed, spans
from engine.progress import Progress


def count_ngrams(
    text: np.ndarray, token_count: int, end: int, order: int, progress: Progress
) -> tuple[list[Level], list[np.ndarray]]:
    """The levels, and how often each n-gram occurs. None reaches across the token `end`."""
    # Each row: a place in the text, and the n-gram that starts there.
    places, spare = np.zeros((len(text), 2), np.uint32), np.empty((len(text), 2), np.uint32)
    places[:, 0] = np.arange(1, len(text) + 1, dtype=np.uint32)
    before = np.empty(len(text), np.uint32)

    by_first = _sort(text, places, before, spare, token_count, token_count)
    levels, counts = [unigram_level(token_count)], [np.diff(by_first)]
    places, spare = spare, places
    places[:, 1] = np.repeat(levels[0].tokens, counts[0])
    histories, lower_firsts = levels[0].suffixes, np.arange(token_count + 1, dtype=np.uint32)

    for length in range(2, order + 1):
        progress.update("Counting word sequences", length - 1, order)
        by_first = _sort(text, places[: by_first[-1]], before, spare, token_count, end)
        places, spare = spare, places
        distinct = np.zeros(token_count, np.uint32)
        over_groups(_count_distinct, by_first, places, distinct)
        firsts = running_total(distinct)
        suffixes, seen = np.empty(firsts[-1], np.uint32), np.zeros(firsts[-1], np.uint32)
        over_groups(_collapse, by_first, places, firsts, suffixes, seen)

        lower = levels[-1]
        histories, starts = gather(histories, suffixes), np.zeros(len(lower) + 1, np.uint32)
        over_groups(_find_histories, firsts, lower_firsts, lower.suffixes, histories, starts)
        np.cumsum(starts, out=starts)
        levels.append(Level(starts, gather(lower.tokens, suffixes), suffixes))
        counts.append(seen)
        lower_firsts = firsts
    return levels, counts


def _sort(
    text: np.ndarray, places: np.ndarray, before: np.ndarray, into: np.ndarray, token_count: int, end: int
) -> np.ndarray:
    """Moves each place one token back and groups them by that token. Returns where the groups start."""
    parts = [(places[first:stop], before[first:stop]) for first, stop in spans(len(places))]
    sizes = np.zeros((len(parts), token_count), np.uint32)
    each(_look_back, [(text, *part, sizes[number]) for number, part in enumerate(parts)])
    sizes[:, end : end + 1] = 0
    cursors = running_total(sizes.T.ravel())
    each(
        _scatter,
        [(*part, cursors[number :: len(parts)].copy(), end, into) for number, part in enumerate(parts)],
    )
    return cursors[:: len(parts)].copy()


@kernel()
def _look_back(text: np.ndarray, places: np.ndarray, before: np.ndarray, sizes: np.ndarray) -> None:
    # Two loops, so that the processor can wait for many places at once. The text's last token,
    # which ends a sentence, stands before its first.
    for row in range(len(places)):
        before[row] = text[signed(places[row, 0]) - 1]
    for token in before:
        sizes[token] += 1


@kernel()
def _scatter(places: np.ndarray, before: np.ndarray, cursors: np.ndarray, end: int, into: np.ndarray) -> None:
    for row in range(len(places)):
        token = before[row]
        if token != end:
            at = cursors[token]
            into[at, 0], into[at, 1] = places[row, 0] - 1, places[row, 1]
            cursors[token] = at + 1


@kernel()
def _count_distinct(
    first: int, stop: int, starts: np.ndarray, places: np.ndarray, distinct: np.ndarray
) -> None:
    for token in range(first, stop):
        found, previous = 0, -1
        for row in range(starts[token], starts[token + 1]):
            suffix = signed(places[row, 1])
            found += suffix != previous
            previous = suffix
        distinct[token] = found


@kernel()
def _collapse(
    first: int,
    stop: int,
    starts: np.ndarray,
    places: np.ndarray,
    firsts: np.ndarray,
    suffixes: np.ndarray,
    counts: np.ndarray,
) -> None:
    for token in range(first, stop):
        ngram, previous = signed(firsts[token]) - 1, -1
        for row in range(starts[token], starts[token + 1]):
            suffix = signed(places[row, 1])
            ngram += suffix != previous
            suffixes[ngram], places[row, 1], previous = suffix, ngram, suffix
            counts[ngram] += 1


@kernel()
def _find_histories(
    first: int,
    stop: int,
    firsts: np.ndarray,
    lower_firsts: np.ndarray,
    lower_suffixes: np.ndarray,
    histories: np.ndarray,
    sizes: np.ndarray,
) -> None:
    """Turns each suffix's history into the n-gram's own: the same, after the n-gram's first token."""
    for token in range(first, stop):
        history = signed(lower_firsts[token])
        for ngram in range(firsts[token], firsts[token + 1]):
            while lower_suffixes[history] < histories[ngram]:
                history += 1
            histories[ngram] = history
            sizes[history + 1] += 1
