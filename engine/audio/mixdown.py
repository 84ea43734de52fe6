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
_CLEAR_DB = 16.0  # A channel that rises so far is mixed in full, whatever the others hold.
_HARMLESS = 1e-3  # The power of noise, to that of speech, at which it needs no turning down.
_OVER_NOISE = 10.0
_MOST_LIFT = 30.0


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
    even = np.full(channels, 1 / channels, np.float32)
    if _are_alike(frames[:, 0]) and _are_alike(frames):
        return np.tile(even, (count, 1))
    averaging = np.tile(np.eye(channels, dtype=np.float32) / step, step)
    # Frame by frame, since one large product would set BLAS's threads spinning.
    coarse = averaging @ frames.reshape(count, -1, step * channels).transpose(0, 2, 1)
    width = coarse.shape[2]
    coarse *= np.hanning(width).astype(np.float32)
    spectra = np.fft.rfft(coarse, norm="forward").transpose(1, 0, 2)  # Unscaled, it would work in float64.
    hertz = np.fft.rfftfreq(width, step / rate)[:, None]
    bands = ((hertz >= _BAND_EDGES_HZ[:-1]) & (hertz < _BAND_EDGES_HZ[1:])).astype(np.float32)

    power = _power(spectra, bands)
    steady = _steady(power)
    rise = _around(np.max, 10 * np.log10(power / steady)[..., 1:], _WORD_REACH)
    speaking = rise.max(axis=2) > _SPEECH_DB
    spoken = np.flatnonzero(speaking.any(axis=0))
    if not len(spoken):
        return np.tile(even if last is None else last, (count, 1))

    clarity = rise.mean(axis=2) * speaking
    speech = _around(np.max, _speech(power, steady), _WORD_REACH) * speaking
    clearest = np.take_along_axis(speech, clarity.argmax(axis=0)[None], axis=0)
    needed = speaking * np.clip((clarity - np.minimum(clarity.max(axis=0) - 3, _CLEAR_DB)) / 4 + 1, 0, 1)
    noise = steady.sum(axis=2)
    weights = np.maximum(
        needed * _lifts(needed > 0.5, speech, noise), np.minimum(1, _HARMLESS * clearest / noise)
    )
    # Speech keeps the level that it has on its loudest channel, however many carry it.
    amplitude = weights * np.sqrt(speech) + _SILENCE
    weights *= amplitude.max(axis=0) / amplitude.sum(axis=0) * _signs(spectra, bands)

    # A pause is mixed like the speech nearest to it, so that no noise swells up between words.
    nearest = np.rint(np.interp(np.arange(count), spoken, np.arange(len(spoken)))).astype(int)
    return np.ascontiguousarray(weights.T[spoken[nearest]], np.float32)


def _lifts(needed: np.ndarray, speech: np.ndarray, noise: np.ndarray) -> np.ndarray:
    """Raises a quiet voice over the noise that comes with another's turns, or it would pass for a pause."""
    lifts = np.ones((len(needed), 1))
    used = np.flatnonzero(needed.sum(axis=1) > _STEADY_REACH)
    if len(used) > 1:
        voices, noises = (
            np.array([np.median(of[each, needed[each]]) for each in used]) for of in (speech, noise)
        )
        wanted = min(_OVER_NOISE * noises.max(), voices.max())
        lifts[used, 0] = np.clip(np.sqrt(wanted / (voices + _SILENCE)), 1, _MOST_LIFT)
    return lifts


def _are_alike(samples: np.ndarray) -> bool:
    return all(np.array_equal(samples[..., 0], samples[..., other]) for other in range(1, samples.shape[-1]))


def _signs(spectra: np.ndarray, bands: np.ndarray) -> np.ndarray:
    """-1 where adding a channel to those before it would take speech away."""
    signs = np.ones(spectra.shape[:2], np.float32)
    for channel in range(1, len(spectra)):
        own = spectra[channel]
        others = spectra[0] + sum(signs[each, :, None] * spectra[each] for each in range(1, channel))
        power = np.stack([_power(spectrum, bands) for spectrum in (own, others + own, others - own)])
        alone, added, subtracted = _around(np.sum, _speech(power, _steady(power)), _PHASE_REACH)
        signs[channel, subtracted > np.maximum(2 * added, alone / 2)] = -1
    return signs


def _power(spectra: np.ndarray, bands: np.ndarray) -> np.ndarray:
    return np.abs(spectra) ** 2 @ bands + _SILENCE


def _steady(power: np.ndarray) -> np.ndarray:
    return _around(np.max, _around(np.min, power, _STEADY_REACH), _STEADY_REACH)


def _speech(power: np.ndarray, steady: np.ndarray) -> np.ndarray:
    return np.maximum(power - 3 * steady, 0)[..., 1:].sum(axis=2)


def _around(reduce: Callable[..., np.ndarray], values: np.ndarray, reach: int) -> np.ndarray:
    """Reduces, for each frame, the frames within `reach` of it. They are the second axis."""
    count = values.shape[1]
    near = np.clip(np.arange(-reach, reach + 1)[:, None] + np.arange(count), 0, count - 1)
    return reduce(values.take(near, axis=1), axis=1)
