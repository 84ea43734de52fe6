"""Tells sound that may be speech from silence, hiss and telephone tones."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from engine.audio.reading import SAMPLE_RATE

FRAME_SECONDS = 0.08
FRAME_SAMPLES = round(FRAME_SECONDS * SAMPLE_RATE)

_BAND_EDGES = (np.array([150, 700, 1500, 2500, 3800]) * FRAME_SECONDS).astype(int)
_STEADY_FRAMES = 19  # No speech sound holds for a second and a half.
_SILENT_DB = -95.0


def frame_power(samples: np.ndarray) -> np.ndarray:
    """The spectrum of each whole frame, up to the top of the telephone band."""
    frames = samples[: len(samples) // FRAME_SAMPLES * FRAME_SAMPLES].reshape(-1, FRAME_SAMPLES)
    spectrum = np.fft.rfft(frames * np.hanning(FRAME_SAMPLES).astype(np.float32))[:, : _BAND_EDGES[-1]]
    return (spectrum.real**2 + spectrum.imag**2) / FRAME_SAMPLES**2


def rise_db(power: np.ndarray) -> np.ndarray:
    """How far each frame stands above the steady sound around it, in its most telling band. Tones get 0."""
    levels = 10 * np.log10(np.add.reduceat(power, _BAND_EDGES[:-1], axis=1) + 10 ** (_SILENT_DB / 10))
    padded = np.pad(
        levels, [(_STEADY_FRAMES - 1,) * 2, (0, 0)], mode="reflect" if len(levels) > 1 else "edge"
    )
    lowest = sliding_window_view(padded, _STEADY_FRAMES, axis=0).min(axis=2)
    steady = sliding_window_view(lowest, _STEADY_FRAMES, axis=0).max(axis=2)
    return np.where(_tones(power), 0, (levels - steady).max(axis=1))


def _tones(power: np.ndarray) -> np.ndarray:
    """Frames in or beside a signal whose one or two frequencies do not move, as no voice's can."""
    share = power / (power.sum(axis=1, keepdims=True) + 1e-20)
    pure = np.partition(share, -8, axis=1)[:, -8:].sum(axis=1) > 0.98
    held = np.sqrt(share[1:] * share[:-1]).sum(axis=1) > 0.99
    tone = np.append(pure[1:] & pure[:-1] & held, False)
    return sliding_window_view(np.pad(tone, (2, 1)), 4).max(axis=1)
