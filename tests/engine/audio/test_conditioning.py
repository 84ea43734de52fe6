"""What the speech model is given, whatever happened to the sound on its way."""

import io

import av
import numpy as np
import pytest
import soundfile
import soxr

import resources
from engine.acoustic.config import BUILT_IN
from engine.acoustic.features import log_mel
from engine.acoustic.installation import CTC
from engine.audio.activity import FRAME_SAMPLES
from engine.audio.conditioning import levelled
from engine.audio.recording import SAMPLE_RATE, Recording
from engine.audio.segmentation import segments
from engine.recognition.config import DecodingConfig
from engine.scoring.alignment import count
from tests.drafting import draft_recording

SAMPLE = np.concatenate(list(Recording(resources.FOLDER / "sample" / "dictation.opus").blocks()))
SPEECH = SAMPLE[: 20 * SAMPLE_RATE]
TIME = np.arange(len(SPEECH)) / SAMPLE_RATE


def noise(level, seed=0, length=TIME.size):
    return np.random.default_rng(seed).normal(0, level, length)


def sine(hertz, level):
    return level * np.sin(2 * np.pi * hertz * TIME)


def turned_away(decibels, start=10, end=20):
    return SPEECH * np.where((start <= TIME) & (end > TIME), 10 ** (-decibels / 20), 1)


def recording(samples, rate=SAMPLE_RATE, subtype="PCM_16"):
    soundfile.write(file := io.BytesIO(), samples, rate, subtype, format="WAV")
    return Recording(file.getvalue())


def given(samples):
    return np.concatenate([piece.samples for piece in segments([samples.astype(np.float32)])])


def loudness_db(samples):
    frames = samples[: len(samples) // FRAME_SAMPLES * FRAME_SAMPLES].reshape(-1, FRAME_SAMPLES)
    return 20 * np.log10(np.percentile(frames.std(axis=1), 90))


def telephone(gain=1.0):
    narrow = soxr.resample(SPEECH, SAMPLE_RATE, 8000)
    return recording(gain * (narrow + noise(0.002, length=len(narrow))), 8000, "ULAW")


def resampled(call, how):
    """The call as 16 kHz PCM."""
    samples = np.concatenate(list(call.blocks()))
    if how == "ffmpeg":
        frame = av.AudioFrame.from_ndarray(soxr.resample(samples, SAMPLE_RATE, 8000)[None], "flt", "mono")
        frame.sample_rate, resampler = 8000, av.AudioResampler("flt", "mono", SAMPLE_RATE)
        frames = [*resampler.resample(frame), *resampler.resample(None)]
        samples = np.concatenate([each.to_ndarray()[0] for each in frames])
    return recording(samples + noise(2**-16 * (how == "dithered"), 1))


QUIET = 0.05 * SPEECH + noise(5e-5)
HUM = sine(60, 0.05) + sine(180, 0.03)
RUMBLE = soxr.resample(noise(0.1, length=2000), 100, SAMPLE_RATE)
CLICKS = 0.9 * (np.arange(len(SPEECH)) % 11_000 < 8)
BEEP = sine(1000, 0.8) * (TIME % 6 < 0.4)
SPOILED = {
    "turns away": turned_away(24),
    "turns back": turned_away(30, 0, 9),
    "an aside": turned_away(28, 8, 12),
    "a loud start": turned_away(30, 2),
    "offset": QUIET + 0.02,
    "hum": QUIET + HUM,
    "rumble": QUIET + RUMBLE,
    "clicks": QUIET + CLICKS,
    "beep": QUIET + BEEP,
    "faint": SPEECH / 1000,
}


@pytest.mark.parametrize("decibels", [18, 24, 40])
def test_a_quiet_stretch_is_lifted_to_the_level_of_the_rest(decibels):
    loud, quiet = np.array_split(given(turned_away(decibels)), 2)
    assert abs(loudness_db(loud) - loudness_db(quiet)) < 6


@pytest.mark.parametrize("name", ["offset", "hum", "rumble", "faint"])
def test_no_quiet_speech_is_taken_for_silence_or_a_tone(name):
    (plain,), (spoiled,) = (segments([each.astype(np.float32)]) for each in (QUIET, SPOILED[name]))
    assert np.count_nonzero(spoiled.rise_db[plain.rise_db > 20] > 7) > 0.85 * np.sum(plain.rise_db > 20)


@pytest.mark.parametrize("gain", [1, 0.2])
@pytest.mark.parametrize("how", ["rounded", "dithered", "ffmpeg"])
def test_a_call_has_the_same_features_as_mu_law_and_as_pcm(how, gain):
    call = telephone(gain)
    ours, theirs = (log_mel(next(segments(each.blocks())).samples) for each in (call, resampled(call, how)))
    assert np.abs(ours - theirs).mean() < 0.025


def test_the_empty_bands_of_any_call_hold_the_same_faint_noise():
    calls = (next(segments(telephone(gain).blocks())).samples[: 10 * SAMPLE_RATE] for gain in (1, 0.2))
    ours, theirs = (log_mel(call)[:, 66:] for call in calls)
    assert np.allclose(ours.std(axis=0), 0.5, atol=0.1)
    assert np.abs(ours - theirs).mean() < 0.01


def test_other_models_get_the_levelling_too():
    (piece,) = segments([turned_away(24).astype(np.float32)], levelled)
    loud, quiet = np.array_split(piece.samples, 2)
    assert abs(loudness_db(loud) - loudness_db(quiet)) < 6


def test_a_wideband_recording_keeps_its_top():
    wide = SPEECH + noise(0.2) * np.abs(SPEECH)
    top = np.abs(np.fft.rfft(given(wide))) ** 2
    assert top[len(top) * 5 // 8 :].sum() > 1e-3 * top.sum()


def test_emissions_cached_before_conditioning_are_not_reused():
    assert BUILT_IN.key[0] != CTC.key


def drafted(sound):
    return draft_recording(sound, DecodingConfig())


@pytest.fixture(scope="module")
def said():
    return drafted(recording(SPEECH)).text.split()


@pytest.mark.speech
@pytest.mark.parametrize("name", SPOILED)
def test_spoiled_speech_is_drafted_whole(said, name):
    draft = drafted(recording(SPOILED[name]))
    assert count(said, draft.text.split()).errors <= 2
    assert all(map(draft.cut_off, draft.gaps))


@pytest.mark.speech
@pytest.mark.parametrize("decibels", [24, 32])
def test_a_caller_who_turns_away_is_drafted_whole(decibels):
    call = np.concatenate(list(telephone().blocks()))
    words, turned = drafted(recording(call)).text.split(), call * 10 ** (-decibels / 20 * (TIME > 12))
    assert count(words, drafted(recording(turned)).text.split()).errors <= 2


@pytest.mark.speech
@pytest.mark.parametrize(
    ("name", "ending"),
    [("drop24", "so there was no"), ("dc02_quiet20", "so there was no"), ("turns_quiet20", "mass procedure")],
)
def test_the_reported_recordings_are_drafted_to_their_end(shared, name, ending):
    draft = drafted(Recording(shared / "cases" / "audio" / f"{name}.wav"))
    assert draft.text.endswith(ending)
    assert len(draft.words) >= (32 if name == "turns_quiet20" else 43)


@pytest.mark.speech
def test_a_call_has_the_same_draft_as_mu_law_and_as_pcm():
    call = telephone()
    words = drafted(call).text.split()
    for how in ("dithered", "ffmpeg"):
        assert count(words, drafted(resampled(call, how)).text.split()).errors <= 1


@pytest.mark.speech
@pytest.mark.parametrize("sound", [HUM + 0.02, RUMBLE, CLICKS, BEEP], ids=["hum", "rumble", "clicks", "beep"])
def test_line_noise_gives_neither_words_nor_gaps(sound):
    draft = drafted(recording(sound + noise(1e-3)))
    assert (draft.words, draft.gaps) == ((), ())
