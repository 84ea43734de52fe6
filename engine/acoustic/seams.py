"""Joins the emissions of overlapping pieces, so that no word is lost or doubled."""

from collections.abc import Iterable, Iterator

import numpy as np

from engine.acoustic.emissions import Emissions

_UNSURE_FRAMES = 6  # The model hears little of a word this near the edge of its piece.


def spliced(pieces: Iterable[tuple[Emissions, int]]) -> Iterator[Emissions]:
    """Takes each piece with the number of frames that it shares with the next; gives pieces that only touch."""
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
    """The frame at which both hearings of the same sound are best between words."""
    frames = min(len(earlier), len(later))
    fit = _between_words(earlier)[:frames] + _between_words(later)[:frames]
    distance = np.abs(np.arange(frames) - frames / 2)
    return int(np.argmax(fit - distance / frames - 5 * (distance > frames / 2 - _UNSURE_FRAMES)))


def _between_words(piece: Emissions) -> np.ndarray:
    """For each frame: 0 inside a word; else more, the more blank frames lie on both sides of a cut before it.

    With a blank on each side, a token that the two hearings place a frame apart still falls on one side.
    """
    path = piece.best_path()
    quiet = np.pad(piece.blank > piece.scores[:, 0], 1)
    fit = np.zeros(len(path))
    word_follows = True
    for frame in reversed(range(len(path))):
        if path[frame] >= 0:
            word_follows = piece.tokens[path[frame]].startswith(" ")
        fit[frame] = word_follows * (2 + int(quiet[frame]) + int(quiet[frame + 1]))
    return fit
