import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from engine.audio.playback import HOP, HOP_SECONDS, MOST_GAIN, Manner, Sound, render
from engine.audio.recording import Recording
from tests.sounds import RATE, hiss, pcm, pitch, tone

PAUSED = Sound(pcm(tone(1), hiss(0.6), tone(1), hiss(4), tone(1, 440)))


def heard(sound, start=0.0, end=math.inf, **manner):
    return np.concatenate([hop for hop, _ in render(sound, start, end, Manner(**manner))])


def test_normal_speed_gives_the_samples_themselves():
    sound = Sound(pcm(hiss(2, 0.1)))
    np.testing.assert_allclose(heard(sound, 0.5)[HOP:RATE], sound.read(RATE // 2, RATE)[HOP:], atol=1e-6)


@pytest.mark.parametrize("speed", [0.5, 0.8, 1.3, 2.5])
@pytest.mark.parametrize("hertz", [85, 220])
def test_speed_changes_the_length_but_not_the_pitch_or_loudness(speed, hertz):
    samples = heard(Sound(pcm(tone(4, hertz))), speed=speed)
    assert len(samples) / RATE == pytest.approx(4 / speed, abs=0.04)
    assert pitch(samples) == pytest.approx(hertz, abs=1)
    loudness = np.abs(samples[4 * HOP : -6 * HOP]).reshape(-1, HOP).max(axis=1)
    assert loudness.min() > 0.29


@pytest.mark.parametrize("speed", [0.5, 1.0, 2.5])
def test_the_times_say_what_is_sounding(speed):
    hops = render(Sound(pcm(hiss(3), tone(1))), 0, math.inf, Manner(speed, skip_silences=True))
    assert next(time for hop, time in hops if hop.max() > 0.1) == pytest.approx(3, abs=0.07)


@given(st.floats(0, 8), st.floats(0, 1.5), st.floats(0.5, 2.5), st.booleans(), st.booleans())
def test_time_runs_forward_to_the_end(start, length, speed, skip, level):
    hops = list(render(PAUSED, start, start + length, Manner(speed, skip, level)))
    times = [time for _, time in hops]
    assert times == sorted(times)
    assert times[-1] == pytest.approx(min(start + length, PAUSED.duration))
    assert len(hops) <= length / speed / HOP_SECONDS + 2
    assert all(len(hop) == HOP and np.abs(hop).max() <= 1 for hop, _ in hops)


def test_only_long_silences_are_skipped():
    assert PAUSED.silences.tolist() == [pytest.approx([2.9, 6.3], abs=0.05)]
    skipping, whole = heard(PAUSED, skip_silences=True), heard(PAUSED)
    assert len(skipping) / RATE == pytest.approx(7.6 - 3.4, abs=0.1)
    assert np.sum(skipping**2) == pytest.approx(np.sum(whole**2), rel=0.001)


def test_a_murmur_is_not_silence():
    sound = Sound(pcm(tone(2), hiss(2), hiss(3) + tone(3, level=0.006), hiss(2), tone(2)))
    assert all(end < 4 or start > 7 for start, end in sound.silences)
    assert len(sound.silences) == 2


def test_skipping_keeps_the_speech_of_a_telephone_dictation(shared):
    sound = Sound(Recording(min(shared.glob("dictations/history/*/*.wav"))).samples())
    skipping, whole = heard(sound, skip_silences=True), heard(sound)
    assert np.sum(skipping**2) > 0.999 * np.sum(whole**2)


def test_levelling_lifts_quiet_speech_and_never_clips():
    samples = heard(Sound(pcm(*(tone(3, level=level) for level in (0.05, 0.95, 0.2)), hiss(1))), level=True)
    peaks = np.abs(samples[: 9 * RATE]).reshape(9, RATE).max(axis=1)
    assert peaks[[1, 4, 7]] == pytest.approx([0.6, 0.95, 0.6], abs=0.02)
    assert peaks.max() < 0.96


def test_levelling_does_not_swell_the_hiss_in_a_pause():
    assert PAUSED.gain(4.5) == pytest.approx(PAUSED.gain(2), rel=0.05)


@pytest.mark.parametrize("length", [0, 1, 321, RATE])
def test_an_empty_or_silent_recording_plays_as_silence(length):
    sound = Sound(np.zeros(length, np.int16))
    assert not heard(sound, speed=1.5, skip_silences=True, level=True).any()
    assert sound.gain(0) <= MOST_GAIN
