import io

import numpy as np
import pytest
import soundfile

from engine.audio.recording import SAMPLE_RATE, Recording

TIME = np.arange(40 * SAMPLE_RATE) / SAMPLE_RATE
FIRST_TURNS = TIME % 8 < 4


def voice():
    """Syllables with a gliding pitch, and a pause every two seconds."""
    phase = 2 * np.pi * np.cumsum(140 + 30 * np.sin(2 * np.pi * 0.7 * TIME)) / SAMPLE_RATE
    harmonics = sum(np.sin(number * phase) / number for number in range(2, 22))
    return 0.3 * harmonics * np.sin(2 * np.pi * 2 * TIME) ** 2 * (TIME % 2 < 1.5)


def hiss(level, seed=0):
    return np.random.default_rng(seed).normal(0, level, len(TIME))


VOICE = voice()
HUM = sum(0.3 / number * np.sin(2 * np.pi * 60 * number * TIME) for number in (1, 2, 3, 5, 7, 9))
QUIET = 0.03 * VOICE + hiss(2e-5, 1)


def mixed(*channels):
    file = io.BytesIO()
    soundfile.write(file, np.stack(channels, axis=1), SAMPLE_RATE, "FLOAT", format="WAV")
    return np.concatenate(list(Recording(file.getvalue()).blocks()))


@pytest.mark.parametrize(
    ("channels", "level"),
    [
        pytest.param((0 * TIME, QUIET), 0.03, id="one quiet channel"),
        pytest.param((HUM, QUIET), 0.03, id="beside hum"),
        pytest.param((QUIET, hiss(0.2)), 0.03, id="beside noise"),
        pytest.param((QUIET, hiss(0.2) * (1 + 0.3 * np.sin(9 * TIME))), 0.03, id="beside wavering noise"),
        pytest.param((QUIET, hiss(0.2) * (TIME > 19.75)), 0.03, id="beside noise that starts later"),
        pytest.param((VOICE + hiss(0.1), QUIET), 0.03, id="beside a noisy copy"),
        pytest.param((VOICE, -0.7 * VOICE), 0.9, id="opposite phase"),
        pytest.param((VOICE, np.where(TIME < 21.75, VOICE, -VOICE)), 1, id="opposite phase later"),
        pytest.param((VOICE * FIRST_TURNS, QUIET * ~FIRST_TURNS), 0.03, id="turns at two levels"),
        pytest.param((VOICE * FIRST_TURNS + hiss(0.01), QUIET * ~FIRST_TURNS), 0.03, id="turns, one noisy"),
        pytest.param((HUM, 0 * TIME, QUIET, -QUIET, hiss(0.1), 0 * TIME), 0.03, id="six channels"),
    ],
)
def test_every_phrase_comes_through_clear_and_no_quieter(channels, level):
    for said, heard in zip(VOICE.reshape(20, -1), mixed(*channels).reshape(20, -1), strict=True):
        said, heard = said[: SAMPLE_RATE * 3 // 2], heard[: SAMPLE_RATE * 3 // 2]
        assert abs(np.corrcoef(said, heard)[0, 1]) > 0.95
        assert abs(said @ heard) / (said @ said) > 0.9 * level


def test_opposite_phase_is_found_under_hum_that_is_in_phase():
    assert abs(mixed(HUM + QUIET, HUM - QUIET) @ VOICE) / (VOICE @ VOICE) == pytest.approx(0.03, rel=0.1)


def test_two_voices_at_once_are_both_kept():
    other = 0.2 * VOICE[::-1]
    heard = mixed(VOICE + hiss(1e-3), other + hiss(1e-4, 1))
    gains = np.linalg.lstsq(np.stack([VOICE, other], axis=1), heard)[0]
    assert gains.min() > 0.5


@pytest.mark.parametrize("length", [1, 700, 17_408, 278_528, len(TIME)])
def test_equal_channels_give_that_channel(length):
    channel = (VOICE + hiss(1e-3))[:length]
    assert np.allclose(mixed(channel, channel), channel, atol=1e-6, rtol=0)


def test_one_channel_is_untouched():
    assert np.array_equal(mixed(QUIET), QUIET.astype(np.float32))


def test_a_quiet_voice_is_not_left_under_the_hum_of_the_other_turns():
    phrases = mixed(VOICE * FIRST_TURNS + 0.3 * HUM, 3 * QUIET * ~FIRST_TURNS).reshape(20, -1)
    assert phrases[:, : SAMPLE_RATE * 3 // 2].std(axis=1).min() > (0.3 * HUM).std()
