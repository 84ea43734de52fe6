import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import resources
from engine.audio.activity import FRAME_SAMPLES
from engine.audio.recording import SAMPLE_RATE, Recording
from engine.audio.segmentation import MAX_PIECE_FRAMES, segments

SPEECH = np.concatenate(list(Recording(resources.FOLDER / "sample" / "dictation.opus").blocks()))
TIME = np.arange(20 * SAMPLE_RATE) / SAMPLE_RATE
HISS = np.random.default_rng(0).normal(0, 0.02, len(TIME))


def tones(*frequencies):
    return sum(0.2 * np.sin(2 * np.pi * frequency * TIME) for frequency in frequencies)


@settings(max_examples=15)
@given(length=st.integers(1, len(SPEECH)), block=st.integers(20_000, 900_000))
def test_pieces_cover_the_recording_whatever_the_blocks(length, block):
    samples = SPEECH[:length]
    found = list(segments(samples[at : at + block] for at in range(0, length, block)))
    assert sum(len(piece.rise_db) - piece.shared_with_next for piece in found) == -(-length // FRAME_SAMPLES)
    assert max(len(piece.rise_db) for piece in found) <= MAX_PIECE_FRAMES
    assert [len(piece.samples) for piece in found] == [len(piece.samples) for piece in segments([samples])]


@pytest.mark.parametrize(
    "sound",
    [0 * TIME, HISS, tones(350, 440), tones(480, 620) * (TIME % 1 < 0.5) + HISS / 30, tones(50, 150) + HISS],
    ids=["silence", "hiss", "dial tone", "busy tone", "hum"],
)
def test_line_sounds_are_not_shown_to_the_model(sound):
    assert not any(len(piece.samples) for piece in segments([sound.astype(np.float32)]))


@pytest.mark.parametrize(("gain", "hiss"), [(0.003, 0), (0.3, 1)], ids=["faint", "noisy"])
def test_faint_or_noisy_speech_is_shown_whole(gain, hiss):
    sound = gain * SPEECH[: len(HISS)] + hiss * HISS
    shown = sum(len(piece.samples) for piece in segments([sound.astype(np.float32)]))
    assert shown > 0.9 * len(sound)
