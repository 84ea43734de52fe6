"""Forced alignment: how well a stretch of the recording fits words that someone proposes."""

from collections.abc import Sequence
from functools import cache

import numpy as np

from engine.acoustic.emissions import Emissions, delimiter_of
from engine.jit import kernel

_MISSING_LETTER = 5.0  # The cost of a letter that no token supplies, as in a badly misheard word.
_PAIRS = 1 << 12


def alignment_scores(
    emissions: Emissions, start: float, end: float, candidates: Sequence[Sequence[str]]
) -> list[float]:
    """For each candidate, the log probability of its best path from `start` to `end`, in seconds."""
    aligner = ForcedAligner(emissions, start, end)
    return aligner.forward(aligner.edge, candidates)[:, -1].tolist()


class ForcedAligner:
    """Aligns words in one stretch. Scores are by frame boundary, so that those of phrases can be chained."""

    def __init__(self, emissions: Emissions, start: float, end: float) -> None:
        first, last = (max(0, emissions.frames(time)) for time in (start, end))
        stretch = emissions[first : max(first, last)]
        self._frames = (
            stretch.ids,
            np.asarray(stretch.scores, np.float32),
            np.asarray(stretch.blank, np.float32),
        )
        self._tokens = emissions.tokens
        self._spaced = " {}" if delimiter_of(emissions.tokens) is None else "{} "
        self.edge = np.append(0.0, np.full(len(stretch), -np.inf))  # For words that begin with the stretch.

    def anywhere(self, token_cost: float = 0.0) -> np.ndarray:
        """For words that follow whatever fits best, at this cost for each of its tokens."""
        _, scores, blank = self._frames
        return np.append(0.0, np.maximum(scores[:, 0] - token_cost, blank).cumsum())

    def forward(self, entry: np.ndarray, candidates: Sequence[Sequence[str]]) -> np.ndarray:
        """[candidate, boundary]: the best score of having said it by then, begun at the scores in `entry`."""
        return _best_paths(*self._frames, *_letters(self._tokens, 1), entry, *self._texts(candidates, 1))

    def backward(self, candidates: Sequence[Sequence[str]]) -> np.ndarray:
        """[candidate, boundary]: the best score of saying it from there to the end."""
        ids, scores, blank = (np.ascontiguousarray(array[::-1]) for array in self._frames)
        texts = self._texts(candidates, -1)
        return _best_paths(ids, scores, blank, *_letters(self._tokens, -1), self.edge, *texts)[:, ::-1]

    def _texts(self, candidates: Sequence[Sequence[str]], direction: int) -> tuple[np.ndarray, np.ndarray]:
        return _rows(["".join(map(self._spaced.format, words)).encode()[::direction] for words in candidates])


@cache
def _letters(tokens: tuple[str, ...], direction: int) -> tuple[np.ndarray, np.ndarray]:
    return _rows([token.encode()[::direction] for token in tokens])


def _rows(texts: list[bytes]) -> tuple[np.ndarray, np.ndarray]:
    encoded = np.array(texts, np.bytes_)
    return encoded.view(np.uint8).reshape(len(texts), encoded.itemsize), np.strings.str_len(encoded)


@kernel(inline="always")
def _pair(first: int, second: int) -> int:
    return (first << 6 ^ second) & (_PAIRS - 1)


@kernel()
def _best_paths(
    ids: np.ndarray,
    scores: np.ndarray,
    blank: np.ndarray,
    letters: np.ndarray,
    lengths: np.ndarray,
    entry: np.ndarray,
    texts: np.ndarray,
    sizes: np.ndarray,
) -> np.ndarray:
    """Viterbi over every division of each text into tokens. A token may be held for more frames."""
    result = np.zeros((len(texts), len(blank) + 1))
    for row in range(len(texts)):
        text, size = texts[row], sizes[row] + 1
        best, held = entry[0] - _MISSING_LETTER * np.arange(size), np.full(size, -1)
        following, last = best.copy(), held.copy()
        result[row, 0] = best[-1]
        pairs = np.zeros(_PAIRS, np.bool_)  # Most tokens begin with letters that the text lacks.
        for at in range(size - 1):
            pairs[_pair(text[at], 0)] = pairs[_pair(text[at], text[min(at + 1, size - 2)])] = True
        for frame in range(len(blank)):
            for at in range(size):
                following[at], last[at] = best[at] + max(blank[frame], -3 * _MISSING_LETTER), -1
            following[0] = max(following[0], entry[frame + 1])
            for rank in range(ids.shape[1]):
                token, score = ids[frame, rank], scores[frame, rank]
                if score < -3 * _MISSING_LETTER:
                    break
                if not pairs[_pair(letters[token, 0], letters[token, 1] if lengths[token] > 1 else 0)]:
                    continue
                for at in range(size):
                    if held[at] == token and best[at] + score > following[at]:
                        following[at], last[at] = best[at] + score, token
                    end = at
                    while (
                        end < size - 1 and end - at < lengths[token] and text[end] == letters[token, end - at]
                    ):
                        end += 1
                    if end > at and end - at == lengths[token] and best[at] + score > following[end]:
                        following[end], last[end] = best[at] + score, token
            for at in range(1, size):
                if following[at - 1] - _MISSING_LETTER > following[at]:
                    following[at], last[at] = following[at - 1] - _MISSING_LETTER, last[at - 1]
            best, following, held, last = following, best, last, held
            result[row, frame + 1] = best[-1]
    return result
