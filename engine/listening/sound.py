"""A recording in memory, measured once for drawing, levelling and skipping."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from engine.audio.reading import SAMPLE_RATE

FRAMES_PER_SECOND = 50
FULL_SCALE = 32768

LONG_SILENCE_SECONDS = 1.0
KEPT_SILENCE_SECONDS = 0.3  # On each side, so that no soft ending or onset is cut.
LEVEL_PEAK = 0.6
MOST_GAIN = 16.0

_FRAME = SAMPLE_RATE // FRAMES_PER_SECOND
_FRAMES_AT_ONCE = 3000
_FRAMES_PER_GAIN = 5


class Sound:
    """`samples` are mono int16 at `SAMPLE_RATE`. `peaks` holds one value from 0 to 1 for each frame."""

    def __init__(self, samples: np.ndarray) -> None:
        self.samples = samples
        self.duration = len(samples) / SAMPLE_RATE
        self.peaks, power = _measure(samples)
        quiet = _quiet_frames(power)
        self.silences = _long_silences(quiet)
        self._gains = _levelling_gains(self.peaks, quiet)

    def read(self, start: int, count: int) -> np.ndarray:
        """`count` samples from -1 to 1, with silence beyond the recording's ends."""
        block = np.zeros(count, np.float32)
        present = self.samples[max(start, 0) : max(start + count, 0)]
        lead = max(-start, 0)
        block[lead : lead + len(present)] = present
        return block / FULL_SCALE

    def gain(self, seconds: float) -> float:
        """The factor that brings the speech around this time up to a common level. Never below 1."""
        index = int(seconds * FRAMES_PER_SECOND / _FRAMES_PER_GAIN)
        return float(self._gains[min(index, len(self._gains) - 1)])


def _rows(values: np.ndarray, width: int) -> np.ndarray:
    return np.pad(values, (0, -len(values) % width)).reshape(-1, width)


def _measure(samples: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    count = max(-(-len(samples) // _FRAME), 1)
    peaks, power = np.zeros(count, np.float32), np.zeros(count, np.float32)
    for first in range(0, count, _FRAMES_AT_ONCE):
        frames = _rows(samples[first * _FRAME : (first + _FRAMES_AT_ONCE) * _FRAME], _FRAME).astype(
            np.float32
        )
        peaks[first : first + len(frames)] = np.abs(frames).max(axis=1)
        frames -= frames.mean(axis=1, keepdims=True)
        power[first : first + len(frames)] = np.einsum("ij,ij->i", frames, frames) / _FRAME
    return peaks / FULL_SCALE, power / FULL_SCALE**2


def _around(values: np.ndarray, reach: int) -> np.ndarray:
    return sliding_window_view(np.pad(values, reach, mode="edge"), 2 * reach + 1)


def _quiet_frames(power: np.ndarray) -> np.ndarray:
    """Close to the line's own noise and far below the speech. In doubt, a frame is not quiet."""
    decibels = 10 * np.log10(_around(power, 1).mean(axis=1) + 1e-10)
    noise, speech = np.percentile(decibels, (5, 99))
    return decibels < min(max(noise + 5, speech - 50), speech - 15)


def _long_silences(quiet: np.ndarray) -> np.ndarray:
    """Rows of (start, end) in seconds: the parts that may be skipped."""
    runs = np.flatnonzero(np.diff(quiet, prepend=False, append=False)).reshape(-1, 2) / FRAMES_PER_SECOND
    long = runs[runs[:, 1] - runs[:, 0] >= LONG_SILENCE_SECONDS]
    return long + np.array([KEPT_SILENCE_SECONDS, -KEPT_SILENCE_SECONDS])


def _levelling_gains(peaks: np.ndarray, quiet: np.ndarray) -> np.ndarray:
    loudest = _around(_rows(peaks, _FRAMES_PER_GAIN).max(axis=1), 5).max(axis=1)
    highest = np.clip(LEVEL_PEAK / np.maximum(loudest, 1e-6), 1, MOST_GAIN)
    speech = np.flatnonzero(_rows(~quiet, _FRAMES_PER_GAIN).any(axis=1))
    # Pauses take the gain of the speech around them, so that hiss does not swell between sentences.
    held = np.minimum(np.interp(np.arange(len(highest)), speech, highest[speech]), highest)
    return _around(held, 3).mean(axis=1)
