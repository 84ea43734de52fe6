"""Joins the emissions of overlapping pieces, so that no word is lost or doubled."""

from collections.abc import Iterable, Iterator

import numpy as np

from engine.acoustic.emissions import Emissions


def spliced(pieces: Iterable[tuple[Emissions, int]]) -> Iterator[Emissions]:
    """Takes each piece with the number of frames it shares with the next. Gives pieces that only touch."""
    held: Emissions | None = None
    shared = 0
    for piece, shared_with_next in pieces:
        if held is not None:
            cut = _splice(held[-shared:], piece[:shared])
            yield held[: len(held) - shared + cut]
            piece = piece[cut:]
        held, shared = (piece, shared_with_next) if shared_with_next else (None, 0)
        if held is None:
            yield piece


def _splice(earlier: Emissions, later: Emissions) -> int:
    """The frame before which to change from one hearing of the same sound to the other.

    The two can place a token several frames apart, so they must agree on what lies either side of the cut.
    """
    frames = min(len(earlier), len(later))
    (before, after), (also_before, also_after) = (_neighbours(piece[:frames]) for piece in (earlier, later))
    begins_word = np.array([token.startswith(" ") for token in earlier.tokens] + [True])  # -1 is no token.
    fit = (
        4 * (before == also_before)
        + 4 * (after == also_after)
        + 3 * (begins_word[after] & begins_word[also_after])
    )
    held = (later.scores[:frames, 0] > later.blank[:frames]) & (later.best_path(delimiters=True)[:frames] < 0)
    # The model hears little of a word near the edge of its piece.
    off_centre = np.abs(np.linspace(-1, 1, frames))
    return int(np.argmax(fit - 8 * held - 6 * off_centre**2))


def _neighbours(piece: Emissions) -> tuple[np.ndarray, np.ndarray]:
    """For each frame: the last token before it, and the first from it on."""
    path = piece.best_path(delimiters=True)
    frames = np.flatnonzero(path >= 0)
    tokens, passed = (
        np.pad(path[frames], 1, constant_values=-1),
        np.searchsorted(frames, np.arange(len(path))),
    )
    return tokens[passed], tokens[passed + 1]
