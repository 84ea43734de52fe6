"""Forced alignment: how well a stretch of the recording fits words that someone proposes."""

from collections.abc import Sequence
from functools import cache

import numpy as np

from engine.acoustic.emissions import Emissions, delimiter_of
from engine.jit import kernel

_MISSING_LETTER = 5.0  # The cost of a letter that no token supplies, as in a badly misheard word.


def alignment_scores(
    emissions: Emissions, start: float, end: float, candidates: Sequence[Sequence[str]]
) -> list[float]:
    """For each candidate, the log probability of its best path from `start` to `end`, in seconds."""
    first, last = (max(0, emissions.frames(time)) for time in (start, end))
    stretch = emissions[first : max(first, last)]
    arrays = stretch.ids, stretch.scores.astype(np.float32), stretch.blank.astype(np.float32)
    spaced = " {}" if delimiter_of(emissions.tokens) is None else "{} "
    texts = (np.frombuffer("".join(map(spaced.format, words)).encode(), np.uint8) for words in candidates)
    return [_best_path(*arrays, *_letters(emissions.tokens), text) for text in texts]


@cache
def _letters(tokens: tuple[str, ...]) -> tuple[np.ndarray, np.ndarray]:
    encoded = np.array([token.encode() for token in tokens])
    return encoded.view(np.uint8).reshape(len(tokens), -1), np.strings.str_len(encoded)


@kernel()
def _best_path(
    ids: np.ndarray,
    scores: np.ndarray,
    blank: np.ndarray,
    letters: np.ndarray,
    lengths: np.ndarray,
    text: np.ndarray,
) -> float:
    """Viterbi over every division of `text` into tokens. A token may be held for more frames."""
    size = len(text) + 1
    best, held = -_MISSING_LETTER * np.arange(size), np.full(size, -1)
    for frame in range(len(blank)):
        following, last = best + max(blank[frame], -3 * _MISSING_LETTER), np.full(size, -1)
        for rank in range(ids.shape[1]):
            token, score = ids[frame, rank], scores[frame, rank]
            if score < -3 * _MISSING_LETTER:
                break
            for at in range(size):
                if held[at] == token and best[at] + score > following[at]:
                    following[at], last[at] = best[at] + score, token
                end = at
                while end < len(text) and end - at < lengths[token] and text[end] == letters[token, end - at]:
                    end += 1
                if end > at and end - at == lengths[token] and best[at] + score > following[end]:
                    following[end], last[end] = best[at] + score, token
        for at in range(1, size):
            if following[at - 1] - _MISSING_LETTER > following[at]:
                following[at], last[at] = following[at - 1] - _MISSING_LETTER, last[at - 1]
        best, held = following, last
    return best[-1]
