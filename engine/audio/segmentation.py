"""Cuts a stream of samples into pieces short enough for the acoustic model. Positions count frames."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass

import numpy as np

from engine.audio.activity import FRAME_SAMPLES, Activity, activity
from engine.audio.conditioning import conditioned

_SHORTEST, _LONGEST = 175, 350  # 14 and 28 seconds
_SHORTEST_LAST = 125  # The model errs more with less to go on.
_OVERLAP = 16  # On each side of a cut that had to go through speech.
MAX_PIECE_FRAMES = _LONGEST + 2 * _OVERLAP

_PAUSE = 4
_SOUND_DB, _MAYBE_SOUND_DB = 7.0, 5.5  # Steady noise stays under the first; whispers go over.
_KEPT_SILENCE = 6

Conditioner = Callable[[np.ndarray, Activity, np.ndarray], np.ndarray]


@dataclass(frozen=True)
class Segment:
    """Only the frames in `sounding` may hold speech, and `samples` are theirs, conditioned."""

    rise_db: np.ndarray
    sounding: np.ndarray
    samples: np.ndarray
    shared_with_next: int


def segments(blocks: Iterable[np.ndarray], condition: Conditioner = conditioned) -> Iterator[Segment]:
    """Neighbours meet in a pause, or overlap where there is none."""
    held = np.zeros(0, np.float32)
    lead = 0  # The model hears two pieces at once. This is how much more one side has been given.
    for block in blocks:
        held = np.concatenate([held, block])
        while len(held) > (_LONGEST + _SHORTEST) * FRAME_SAMPLES:
            piece, held = _cut(held, _SHORTEST, _LONGEST, condition)
            lead = abs(lead - len(piece.sounding))
            yield piece

    # Divide the rest so that both sides finish together.
    frames = -(-len(held) // FRAME_SAMPLES)
    earliest, latest = max(_SHORTEST_LAST, frames - _LONGEST), min(_LONGEST, frames - _SHORTEST_LAST)
    even = (frames + lead) // 2
    if frames > _LONGEST or (frames > 2 * _SHORTEST_LAST + 50 and even < latest):
        even = min(even, latest)
        piece, held = _cut(held, max(earliest, even - 30), min(latest, even + 30), condition)
        yield piece
    if len(held):
        yield _piece(held, activity(held), 0, condition)


def _cut(held: np.ndarray, earliest: int, latest: int, condition: Conditioner) -> tuple[Segment, np.ndarray]:
    found = activity(held[: MAX_PIECE_FRAMES * FRAME_SAMPLES])
    cut, overlap = _best_cut(found.rise_db, earliest, latest)
    return _piece(held, found[: cut + overlap], 2 * overlap, condition), held[
        (cut - overlap) * FRAME_SAMPLES :
    ]


def _best_cut(rise: np.ndarray, earliest: int, latest: int) -> tuple[int, int]:
    """The middle of the longest and deepest lull."""
    loudness = np.clip(rise, 0, 30)
    lull = np.convolve(loudness, np.ones(_PAUSE), "same") + np.convolve(loudness, np.hanning(14), "same") / 2
    cut = earliest + int(lull[earliest:latest].argmin())
    paused = rise[cut - _PAUSE // 2 : cut + _PAUSE // 2].max() < _SOUND_DB
    return cut, 0 if paused else _OVERLAP


def _piece(samples: np.ndarray, found: Activity, shared_with_next: int, condition: Conditioner) -> Segment:
    """Long silences are left out: they cost time, and normalized features make them look like speech."""
    rise = found.rise_db
    near_sound = np.convolve(rise > _MAYBE_SOUND_DB, np.ones(2 * _KEPT_SILENCE + 1))[
        _KEPT_SILENCE:-_KEPT_SILENCE
    ]
    sounding = np.flatnonzero(near_sound * (np.count_nonzero(rise > _SOUND_DB) >= 2))
    own = samples[: len(rise) * FRAME_SAMPLES]
    return Segment(
        rise, sounding, condition(own, found, sounding) if len(sounding) else own[:0], shared_with_next
    )
