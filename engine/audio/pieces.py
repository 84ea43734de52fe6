"""Cuts a stream of samples into pieces short enough for the acoustic model. Positions count frames."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np

from engine.audio.activity import FRAME_SAMPLES, frame_power, rise_db

_SHORTEST, _LONGEST = 175, 350  # 14 and 28 seconds
_OVERLAP = 16  # On each side of a cut that had to go through speech.
MAX_PIECE_FRAMES = _LONGEST + 2 * _OVERLAP

_PAUSE = 4
_SOUND_DB = 7.0  # Steady noise stays under this; whispers go over.
_KEPT_SILENCE = 10


@dataclass(frozen=True)
class Piece:
    """Only the frames in `sounding` may hold speech, and `samples` are theirs."""

    rise_db: np.ndarray
    sounding: slice
    samples: np.ndarray
    shared_with_next: int


def pieces(blocks: Iterable[np.ndarray]) -> Iterator[Piece]:
    """Neighbours meet in a pause, or overlap where there is none."""
    held = np.zeros(0, np.float32)
    for block in blocks:
        held = np.concatenate([held, block])
        while len(held) > MAX_PIECE_FRAMES * FRAME_SAMPLES:
            rise = rise_db(frame_power(held[: MAX_PIECE_FRAMES * FRAME_SAMPLES]))
            cut, overlap = _best_cut(rise)
            yield _piece(held, rise[: cut + overlap], 2 * overlap)
            held = held[(cut - overlap) * FRAME_SAMPLES :]
    if len(held):
        held = np.pad(held, (0, -len(held) % FRAME_SAMPLES))
        yield _piece(held, rise_db(frame_power(held)), 0)


def _best_cut(rise: np.ndarray) -> tuple[int, int]:
    """The middle of the longest and deepest lull."""
    loudness = np.clip(rise, 0, 30)
    lull = np.convolve(loudness, np.ones(_PAUSE), "same") + np.convolve(loudness, np.hanning(14), "same") / 2
    cut = _SHORTEST + int(lull[_SHORTEST:_LONGEST].argmin())
    paused = rise[cut - _PAUSE // 2 : cut + _PAUSE // 2].max() < _SOUND_DB
    return cut, 0 if paused else _OVERLAP


def _piece(samples: np.ndarray, rise: np.ndarray, shared_with_next: int) -> Piece:
    # Normalized features turn silence into something like speech, so the model is not shown much of it.
    loud = np.flatnonzero(rise > _SOUND_DB)
    sounding = slice(0, 0)
    if len(loud) >= 2:
        sounding = slice(max(0, loud[0] - _KEPT_SILENCE), min(len(rise), loud[-1] + 1 + _KEPT_SILENCE))
    samples = samples[sounding.start * FRAME_SAMPLES : sounding.stop * FRAME_SAMPLES]
    return Piece(rise, sounding, samples, shared_with_next)
