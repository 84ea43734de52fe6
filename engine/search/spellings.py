"""Spellings are kept as UTF-8 of one width, so that numpy sorts and finds them."""

from collections.abc import Sequence

import numpy as np

LONGEST_SPELLING = 40
SPELLING = np.dtype(f"S{LONGEST_SPELLING}")


def as_spellings(words: Sequence[str]) -> np.ndarray:
    return np.array([word.encode() for word in words], SPELLING)


def fits(word: str) -> bool:
    return 0 < len(word.encode()) <= LONGEST_SPELLING
