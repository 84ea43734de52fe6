"""Mixes channels to one without losing the speech on any of them.

A plain mean buries a quiet voice under another channel's noise, and cancels one in opposite phase. Here
each channel's weight and sign follow, frame by frame, what rises above that channel's own steady sound.
"""

from collections.abc import Callable, Iterable, Iterator

import numpy as np

_FRAME_SECONDS = 0.064
_ANALYSIS_RATE = 8000
_BAND_EDGES_HZ = np.array([25, 200, 700, 1500, 3400])  # The lowest band holds hum, and counts only as noise.
_SILENCE = 1e-12

# In frames.
_SPAN, _CONTEXT = 240, 32
_STEADY_REACH = 12  # No speech sound holds for a second and a half.
_WORD_REACH = 2  # A word's faint start and end.
_PHASE_REACH = 8

_SPEECH_DB = 7.0  # Steady noise rises less.
_CLEAR_DB = 16.0  # A channel that rises so far is heard in full, whatever the others hold.
_HARMLESS = 1e-3  # The power of noise, to that of speech, at which it needs no turning down.


def mixed_down(blocks: Iterable[np.ndarray], rate: int) -> Iterator[np.ndarray]:
    """Mono blocks from blocks of samples by channels. One channel passes through untouched."""
    step = max(1, rate // _ANALYSIS_RATE)
    frame = step * 32 * max(1, round(_FRAME_SECONDS * rate / step / 32))
    held: list[np.ndarray] = []
    length = done = 0  # Samples held, and frames of them that are out already and kept as context.
    last = None
    for block in blocks:
        if block.shape[1] == 1:
            yield block[:, 0]
            continue
        held.append(block)
        length += len(block)
        if length >= (done + _SPAN + _CONTEXT) * frame:
            samples = np.concatenate(held)
            frames = samples[: length // frame * frame].reshape(-1, frame, block.shape[1])
            stop = len(frames) - _CONTEXT
            weights = _weights(frames, step, rate, last)
            yield _mix(frames[done:stop], weights[done:stop], last)
            held, done, last = [samples[(stop - _CONTEXT) * frame :]], _CONTEXT, weights[stop - 1]
            length = len(held[0])
    if length:
        samples = np.pad(np.concatenate(held), [(0, -length % frame), (0, 0)], mode="symmetric")
        frames = samples.reshape(-1, frame, samples.shape[1])
        yield _mix(frames[done:], _weights(frames, step, rate, last)[done:], last)[: length - done * frame]


def _mix(frames: np.ndarray, weights: np.ndarray, last: np.ndarray | None) -> np.ndarray:
    """Each frame glides from the weights before it to its own, so that a change makes no click."""
    before = np.vstack([weights[0] if last is None else last, weights[:-1]])
    mixed = (frames @ weights[:, :, None])[:, :, 0]
    moving = np.flatnonzero((before != weights).any(axis=1))
    fading = np.linspace(1, 0, frames.shape[1], dtype=np.float32)
    mixed[moving] += (frames[moving] @ (before - weights)[moving, :, None])[:, :, 0] * fading
    return mixed.ravel()


def _weights(frames: np.ndarray, step: int, rate: int, last: np.ndarray | None) -> np.ndarray:
    """By frame and channel."""
    count, _, channels = frames.shape
    averaging = np.tile(np.eye(channels, dtype=np.float32) / step, step)
    coarse = (averaging @ frames.reshape(-1, step * channels).T).reshape(channels, count, -1)
    width = coarse.shape[2]
    spectra = np.fft.rfft(coarse * (np.hanning(width) / width).astype(np.float32))
    hertz = np.fft.rfftfreq(width, step / rate)[:, None]
    bands = ((hertz >= _BAND_EDGES_HZ[:-1]) & (hertz < _BAND_EDGES_HZ[1:])).astype(np.float32)

    power, steady = _power(spectra, bands)
    rise = _around(np.max, 10 * np.log10(power / steady)[..., 1:], _WORD_REACH)
    speaking = rise.max(axis=2) > _SPEECH_DB
    spoken = np.flatnonzero(speaking.any(axis=0))
    if not len(spoken):
        return np.tile(np.full(channels, 1 / channels, np.float32) if last is None else last, (count, 1))

    clarity = rise.mean(axis=2) * speaking
    speech = _around(np.max, _speech(power, steady), _WORD_REACH) * speaking
    clearest = np.take_along_axis(speech, clarity.argmax(axis=0)[None], axis=0)
    needed = speaking * np.clip((clarity - np.minimum(clarity.max(axis=0) - 3, _CLEAR_DB)) / 4 + 1, 0, 1)
    weights = np.maximum(needed, np.minimum(1, _HARMLESS * clearest / steady.sum(axis=2)))
    # Speech keeps the level that it has on its loudest channel, however many carry it.
    amplitude = weights * np.sqrt(speech) + _SILENCE
    weights *= amplitude.max(axis=0) / amplitude.sum(axis=0) * _signs(spectra, bands)

    # A pause is mixed like the speech nearest to it, so that no noise swells up between words.
    nearest = np.rint(np.interp(np.arange(count), spoken, np.arange(len(spoken)))).astype(int)
    return np.ascontiguousarray(weights.T[spoken[nearest]], np.float32)


def _signs(spectra: np.ndarray, bands: np.ndarray) -> np.ndarray:
    """-1 where adding a channel to those before it would take speech away."""
    signs = np.ones(spectra.shape[:2], np.float32)
    total = spectra[0]
    for sign, spectrum in zip(signs[1:], spectra[1:], strict=True):
        speech = _speech(*_power(np.stack([spectrum, total + spectrum, total - spectrum]), bands))
        alone, added, subtracted = _around(np.sum, speech, _PHASE_REACH)
        sign[subtracted > np.maximum(2 * added, alone / 2)] = -1
        total = total + sign[:, None] * spectrum
    return signs


def _power(spectra: np.ndarray, bands: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """By channel, frame and band: all of it, and what is steady."""
    power = (spectra.real**2 + spectra.imag**2).astype(np.float32) @ bands + _SILENCE
    return power, _around(np.max, _around(np.min, power, _STEADY_REACH), _STEADY_REACH)


def _speech(power: np.ndarray, steady: np.ndarray) -> np.ndarray:
    return np.maximum(power - 3 * steady, 0)[..., 1:].sum(axis=2)


def _around(reduce: Callable[..., np.ndarray], values: np.ndarray, reach: int) -> np.ndarray:
    """Reduces, for each frame, the frames within `reach` of it. They are the second axis."""
    count = values.shape[1]
    near = np.clip(np.arange(-reach, reach + 1)[:, None] + np.arange(count), 0, count - 1)
    return reduce(values.take(near, axis=1), axis=1)
