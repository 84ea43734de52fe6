"""Turns a stretch of a recording into the samples to be heard, a few milliseconds at a time.

Speed is changed by waveform-similarity overlap-add (WSOLA): short grains are laid down at a steady
pace, each taken from where it best continues the one before. That keeps the pitch and the consonants,
and every hop has an exact time in the recording.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from engine.audio.reading import SAMPLE_RATE
from engine.listening.sound import Sound

SLOWEST, FASTEST = 0.5, 2.5

HOP = 240
HOP_SECONDS = HOP / SAMPLE_RATE

_REACH = 120  # Both ways, so the search covers one period of a 67 Hz voice.
_RISE = (0.5 - 0.5 * np.cos(np.pi * (np.arange(HOP) + 0.5) / HOP)).astype(np.float32)
_FALL = 1 - _RISE


@dataclass(frozen=True)
class Manner:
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
