"""Tells sound that may be speech from silence, hiss, hum and telephone tones."""

from dataclasses import dataclass

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from engine.audio.recording import SAMPLE_RATE

FRAME_SECONDS = 0.08
FRAME_SAMPLES = round(FRAME_SECONDS * SAMPLE_RATE)

# Above the last, resamplers differ in what they leave of telephone audio.
_BAND_EDGES = (np.array([150, 700, 1500, 2500, 3600]) * FRAME_SECONDS).astype(int)
_STEADY_FRAMES = 19  # No speech sound holds for a second and a half.
# Silence is this far under the loudest sound, but no louder than the first and no fainter than the second.
_RANGE_DB, _SILENT_DB, _FAINTEST_DB = 45.0, -95.0, -112.0


@dataclass(frozen=True)
class Activity:
    """What each frame holds."""

    power: np.ndarray  # Its spectrum.
    level_db: np.ndarray  # Of the telephone band, less the steady sound around it.
    rise_db: np.ndarray  # Above that steady sound, in its most telling band. Tones get 0.

    def __getitem__(self, frames: slice) -> "Activity":
        return Activity(self.power[frames], self.level_db[frames], self.rise_db[frames])


def activity(samples: np.ndarray) -> Activity:
    """A part frame at the end is judged by the last whole frame's worth of samples."""
    whole = len(samples) // FRAME_SAMPLES * FRAME_SAMPLES
    if whole < len(samples):
        last = np.pad(samples[-FRAME_SAMPLES:], (max(0, FRAME_SAMPLES - len(samples)), 0), "edge")
        samples = np.concatenate([samples[:whole], last])
    frames = samples.reshape(-1, FRAME_SAMPLES) * np.hanning(FRAME_SAMPLES).astype(np.float32)
    spectrum = np.fft.rfft(frames, norm="forward")
    power = spectrum.real**2 + spectrum.imag**2
    speech_band = power[:, _BAND_EDGES[0] : _BAND_EDGES[-1]]
    bands = np.add.reduceat(speech_band, _BAND_EDGES[:-1] - _BAND_EDGES[0], axis=1)
    silent = np.clip(decibels(bands.max()) - _RANGE_DB, _FAINTEST_DB, _SILENT_DB)
    levels = decibels(bands + 10 ** (silent / 10))
    # A hum is left out, or quiet speech beside it would pass for a tone.
    passing = speech_band * (speech_band > 4 * _steady(speech_band))
    rise = np.where(_tones(passing), 0, (levels - _steady(levels)).max(axis=1))
    return Activity(power, decibels(passing.sum(axis=1)), rise)


def decibels(power: np.ndarray) -> np.ndarray:
    return 10 * np.log10(power + 1e-20)


def without_peaks(values: np.ndarray, frames: int) -> np.ndarray:
    """The morphological opening along the first axis: peaks shorter than `frames` are cut off."""
    frames = min(frames, len(values))
    lowest = sliding_window_view(values, frames, axis=0).min(axis=-1)
    padded = np.pad(lowest, [(frames - 1, frames - 1)] + [(0, 0)] * (values.ndim - 1), "edge")
    return sliding_window_view(padded, frames, axis=0).max(axis=-1)


def _steady(values: np.ndarray) -> np.ndarray:
    return without_peaks(values, _STEADY_FRAMES)


def _tones(power: np.ndarray) -> np.ndarray:
    """Frames in or beside a signal whose one or two frequencies do not move, as no voice's can."""
    share = power / (power.sum(axis=1, keepdims=True) + 1e-20)
    pure = np.partition(share, -8, axis=1)[:, -8:].sum(axis=1) > 0.98
    held = np.sqrt(share[1:] * share[:-1]).sum(axis=1) > 0.99
    tone = np.append(pure[1:] & pure[:-1] & held, False)
    return sliding_window_view(np.pad(tone, (2, 1)), 4).max(axis=1)
