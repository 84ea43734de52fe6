"""Log-mel features, as Parakeet was trained on them."""

from functools import cache

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from engine.audio.recording import SAMPLE_RATE

BANDS, TRANSDUCER_BANDS = 80, 128
_HOP, _WINDOW, _FFT = 160, 400, 512
_PREEMPHASIS = np.float32(0.97)
_LEAST_SPREAD = np.float32(0.2)  # Speech varies far more. An empty band's residue is not magnified to match.
_FILL_SPREAD, _FILL_SECONDS, _DITHER = 0.5, 32, 1e-5


def log_mel(samples: np.ndarray, bands: int = BANDS) -> np.ndarray:
    """One row every 10 ms, each band normalized over the piece."""
    logs = _logs(samples, bands)
    spread = logs.std(axis=0, ddof=1)
    divisor = np.maximum(spread, _LEAST_SPREAD)
    emptiness = np.sqrt(1 - (spread / divisor) ** 2)
    return (logs - logs.mean(axis=0)) / divisor + emptiness * np.resize(_fill(bands), logs.shape)


@cache
def _fill(bands: int) -> np.ndarray:
    """Dither, as empty bands held in training. It is always the same, whatever a resampler has left there."""
    dither = np.random.default_rng(0).normal(0, _DITHER, _FILL_SECONDS * SAMPLE_RATE)
    logs = _logs(dither.astype(np.float32), bands).astype(np.float64)
    return (_FILL_SPREAD * (logs - logs.mean(axis=0)) / logs.std(axis=0, ddof=1)).astype(np.float32)


def _logs(samples: np.ndarray, bands: int) -> np.ndarray:
    emphasized = np.concatenate([samples[:1], samples[1:] - _PREEMPHASIS * samples[:-1]])
    frames = sliding_window_view(np.pad(emphasized, _WINDOW // 2), _WINDOW)[::_HOP][: len(samples) // _HOP]
    spectrum = np.fft.rfft(frames * np.hanning(_WINDOW).astype(np.float32), _FFT)
    power = spectrum.real**2 + spectrum.imag**2
    # Band by band: a matrix product would wake BLAS threads that then compete with the model's.
    energies = [np.einsum("ij,j->i", power[:, bins], weights) for bins, weights in _filters(bands)]
    return np.log(np.stack(energies, axis=1) + np.float32(2**-24))


@cache
def _filters(bands: int) -> list[tuple[slice, np.ndarray]]:
    """Triangles of equal area on Slaney's scale, which is linear up to 1 kHz (15 mel)."""
    step = np.log(6.4) / 27
    mels = np.linspace(0, 15 + np.log(SAMPLE_RATE / 2000) / step, bands + 2)
    edges = np.where(mels < 15, mels * 200 / 3, 1000 * np.exp(step * (mels - 15)))
    frequencies = np.fft.rfftfreq(_FFT, 1 / SAMPLE_RATE)
    filters = []
    for corners in sliding_window_view(edges, 3):
        weights = np.interp(frequencies, corners, [0, 2 / (corners[2] - corners[0]), 0])
        used = np.flatnonzero(weights)
        bins = slice(used[0], used[-1] + 1)
        filters.append((bins, weights[bins].astype(np.float32)))
    return filters
