"""Filters and levels a piece of sound for the acoustic model.

The model normalizes each mel band over the whole piece. So it takes a quiet stretch beside a loud one for
silence, and magnifies whatever a resampler or dither has left in a band that holds no speech.
"""

from functools import cache
from itertools import pairwise

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from engine.audio.activity import FRAME_SAMPLES, FRAME_SECONDS, Activity, decibels, without_peaks
from engine.audio.recording import SAMPLE_RATE

_BLOCK, _RINGING, _FADE = 2**14, 2**10, 80  # Samples.
_RUMBLE_HZ = 15, 35
_ROLL_OFF_HZ = 3520, 3800  # Resamplers agree up to here.
_UPPER_SPEECH_HZ, _ABOVE_TELEPHONE_HZ = (2000, 3400), (4600, 6500)
_EMPTY_DB, _STILL_DB = 50.0, 3.0
_DITHER_DB = -127.0  # A little over that of 16 bits.

_SPEECH_DB = 9.0
_TARGET_DB = -26.0
_CLICK_FRAMES, _PAUSE_FRAMES, _PHRASE_FRAMES = 3, 4, 8
# What a phrase gets for being so far under the usual level. Speech varies by 8 dB of itself.
_SHORTFALL_DB, _LIFT_DB = (-60, -16, -8, 8, 16, 60), (-56, -12, 0, 0, 14, 58)
_HEADROOM_DB = 10.0


def conditioned(samples: np.ndarray, found: Activity, kept: np.ndarray) -> np.ndarray:
    """The frames in `kept`, with all speech near one level, no offset, and nothing above a call's band."""
    usual, lift = _levels_db(found)
    envelope = _envelope(_TARGET_DB - usual + lift)
    # An abrupt start or end is a click, which would be the loudest thing in an empty band.
    fade = np.hanning(2 * _FADE)[:_FADE]
    envelope[np.setdiff1d(kept, kept + 1), :_FADE] *= fade
    envelope[np.setdiff1d(kept, kept - 1), -_FADE:] *= fade[::-1]
    whole = np.pad(samples, (0, envelope.size - len(samples)), "edge")
    return (_filtered(whole, _narrowband(found.power)).reshape(envelope.shape) * envelope)[kept].ravel()


def levelled(samples: np.ndarray, found: Activity, kept: np.ndarray) -> np.ndarray:
    """The frames in `kept`, for a model with its own features. Even speech stays exactly as it is."""
    _, lift = _levels_db(found)
    samples = samples - samples.mean() if lift.any() else samples  # An offset would be lifted into steps.
    envelope = _envelope(lift)
    return (np.pad(samples, (0, envelope.size - len(samples))).reshape(envelope.shape) * envelope)[
        kept
    ].ravel()


def _envelope(gains_db: np.ndarray) -> np.ndarray:
    """A factor for each sample, by frame. Where frames meet the lower holds, to lift no loud sound."""
    gains = 10 ** (gains_db / 20)
    edges = np.minimum(np.append(gains[0], gains), np.append(gains, gains[-1])).astype(np.float32)
    ramp = np.linspace(0, 1, FRAME_SAMPLES, endpoint=False, dtype=np.float32)
    return edges[:-1, None] + np.diff(edges)[:, None] * ramp


def _narrowband(power: np.ndarray) -> bool:
    """Whether it was once sampled at 8 kHz: nothing above 4 kHz follows the speech."""
    inside, above = (
        decibels(power[:, int(low * FRAME_SECONDS) : int(high * FRAME_SECONDS)].mean(axis=1))
        for low, high in (_UPPER_SPEECH_HZ, _ABOVE_TELEPHONE_HZ)
    )
    usual, loud = np.percentile(above, [30, 97])
    return bool(loud < max(np.percentile(inside, 97) - _EMPTY_DB, usual + _STILL_DB, _DITHER_DB))


def _filtered(samples: np.ndarray, narrowband: bool) -> np.ndarray:
    """By overlap-save, with no delay."""
    hop = _BLOCK - 2 * _RINGING
    padded = np.pad(samples, (_RINGING, _RINGING + -len(samples) % hop), "reflect", reflect_type="odd")
    spectra = np.fft.rfft(sliding_window_view(padded, _BLOCK)[::hop], norm="ortho")
    blocks = np.fft.irfft(spectra * _response(narrowband), norm="ortho")
    return blocks[:, _RINGING:-_RINGING].ravel()[: len(samples)]


@cache
def _response(narrowband: bool) -> np.ndarray:
    hertz = np.fft.rfftfreq(_BLOCK, 1 / SAMPLE_RATE)
    passed = np.interp(hertz, _RUMBLE_HZ, (0, 1)) * np.interp(hertz, _ROLL_OFF_HZ, (1, not narrowband))
    taps = np.fft.fftshift(np.fft.irfft(np.sin(np.pi / 2 * passed) ** 2))
    # A longer filter would wrap around the block, and leave a click at every join.
    window = np.pad(np.hanning(2 * _RINGING + 1)[:-1], _BLOCK // 2 - _RINGING)
    taps = taps * window
    taps -= window * taps.sum() / window.sum()  # So that no trace of an offset passes.
    return np.fft.rfft(np.fft.ifftshift(taps)).real.astype(np.float32)


def _levels_db(found: Activity) -> tuple[float, np.ndarray]:
    """The usual level of the speech, and what each frame needs to come near it."""
    level, speech = found.level_db, np.flatnonzero(found.rise_db > _SPEECH_DB)
    if not len(speech):
        return level.max(), np.zeros(len(level))
    phrases = _phrase_levels(level[speech], np.flatnonzero(np.diff(speech) > _PAUSE_FRAMES) + 1)
    usual = np.percentile(phrases, 80)
    lift = np.interp(np.arange(len(level)), speech, np.interp(usual - phrases, _SHORTFALL_DB, _LIFT_DB))
    # A click or a beep in a quiet stretch is not lifted with it.
    return usual, np.minimum(lift, np.maximum(0, usual + _HEADROOM_DB - level))


def _phrase_levels(levels: np.ndarray, after_pauses: np.ndarray) -> np.ndarray:
    """For each frame of speech: the level of the syllables around it, without dips or clicks."""
    phrases = without_peaks(-without_peaks(-levels, _PHRASE_FRAMES), _CLICK_FRAMES)
    # One word between pauses, such as a quiet "no", is too short to show in that.
    for first, last in pairwise((0, *after_pauses, len(levels))):
        if last - first >= _CLICK_FRAMES:
            phrases[first:last] = np.minimum(phrases[first:last], levels[first:last].max())
    return phrases
