"""The acoustic model's tokens, as the beam search needs them."""

from functools import cache
from typing import NamedTuple

import numpy as np

from engine.acoustic.emissions import delimiter_of
from engine.unspaced import begins_unspaced

PAUSE_SECONDS = 0.4
NO_DELIMITER = -2
# How a token stands to the one before it.
WITHIN_WORD, NEW_WORD, NEW_LETTER, EITHER = range(4)


class TokenSpellings(NamedTuple):
    letters: np.ndarray
    lengths: np.ndarray
    start: np.ndarray
    delimiter: int
    pause_frames: float


@cache
def spelling_for(tokens: tuple[str, ...], frame_seconds: float) -> TokenSpellings:
    encoded = np.array([token.strip().encode() for token in tokens])
    letters = encoded.astype(f"S{encoded.itemsize + 1}").view(np.uint8).reshape(len(tokens), -1)
    delimiter = delimiter_of(tokens)
    return TokenSpellings(
        letters,
        np.strings.str_len(encoded),
        np.array([_start(token) for token in tokens], np.uint8),
        NO_DELIMITER if delimiter is None else delimiter,
        PAUSE_SECONDS / frame_seconds,
    )


def _start(token: str) -> int:
    if not token.startswith(" "):
        return WITHIN_WORD
    return EITHER if begins_unspaced(token[1:]) else NEW_LETTER if len(token) <= 2 else NEW_WORD
