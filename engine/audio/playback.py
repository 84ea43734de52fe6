"""A recording in memory, and the samples to be played of it at any speed.

Speed is changed by waveform-similarity overlap-add (WSOLA): short grains are laid down at a steady
pace, each taken from where it best continues the one before. That keeps the pitch and the consonants,
and every hop has an exact time in the recording.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from engine.audio import SAMPLE_RATE

FRAMES_PER_SECOND = 50
FULL_SCALE = 32768

LONG_SILENCE_SECONDS = 1.0
KEPT_SILENCE_SECONDS = 0.3  # On each side, so that no soft ending or onset is cut.
LEVEL_PEAK = 0.6
MOST_GAIN = 16.0
SLOWEST, FASTEST = 0.5, 2.5

HOP = 240
HOP_SECONDS = HOP / SAMPLE_RATE

_FRAME = SAMPLE_RATE // FRAMES_PER_SECOND
_FRAMES_AT_ONCE = 3000
_FRAMES_PER_GAIN = 5
_REACH = 120  # Both ways, so the search covers one period of a 67 Hz voice.
_RISE = (0.5 - 0.5 * np.cos(np.pi * (np.arange(HOP) + 0.5) / HOP)).astype(np.float32)
_FALL = 1 - _RISE


class Sound:
    """A recording in memory, with its peaks, silences and levelling gains.

    `samples` are mono int16 at `SAMPLE_RATE`. `peaks` holds one value from 0 to 1 for each frame.
    """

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


@dataclass(frozen=True)
class Manner:
    """How a sound is played."""

    speed: float = 1.0
    skip_silences: bool = False
    level: bool = False


def render(sound: Sound, start: float, end: float, manner: Manner) -> Iterator[tuple[np.ndarray, float]]:
    """Yields `HOP` samples at a time, with the time in the recording that they reach."""
    skips = [row for row in sound.silences.tolist() if row[1] > start][::-1] if manner.skip_silences else []
    place, stop = start * SAMPLE_RATE, min(end, sound.duration) * SAMPLE_RATE
    fading = np.zeros(HOP, np.float32)
    expected = None
    while place < stop:
        if skips and place >= skips[-1][0] * SAMPLE_RATE:
            place, expected = min(max(place, skips.pop()[1] * SAMPLE_RATE), stop), None
        first = round(place)
        if expected is not None:
            first = expected if manner.speed == 1 else _best_start(sound, first, expected)
        grain = sound.read(first, 2 * HOP)
        if manner.level:
            grain *= sound.gain(place / SAMPLE_RATE)
        place += HOP * manner.speed
        hop = fading + grain[:HOP] * _RISE
        fading, expected = grain[HOP:] * _FALL, first + HOP
        yield hop, min(place, stop) / SAMPLE_RATE
    yield fading, stop / SAMPLE_RATE


def _best_start(sound: Sound, near: int, expected: int) -> int:
    region = sound.read(near - _REACH, HOP + 2 * _REACH)
    likeness = np.correlate(region, sound.read(expected, HOP))
    energy = np.concatenate(([0], np.cumsum(region * region, dtype=np.float64)))
    return near - _REACH + int(np.argmax(likeness / np.sqrt(energy[HOP:] - energy[:-HOP] + 1e-9)))
