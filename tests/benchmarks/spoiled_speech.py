"""Errors on telephone dictations in which the doctor turns away, or which were saved as 16 kHz PCM.

python -m tests.benchmarks.spoiled_speech      (needs sox)
"""

import subprocess
import tempfile
from pathlib import Path

import av
import numpy as np
import soundfile

from engine.audio.recording import SAMPLE_RATE, Recording
from engine.recognition.config import DecodingConfig
from engine.scoring.alignment import count
from tests.benchmarks.shared_data import reports_model, samples, wer
from tests.drafting import draft_recording

NAMES = "medicine-history-3", "neurology-history-5", "radiology-history-6"


def as_recorded(source, target):
    target.write_bytes(source.read_bytes())


def turning_away(source, target):
    """Five seconds in every twelve are 24 dB fainter."""
    sound, rate = soundfile.read(source)
    soundfile.write(target, sound * np.where(np.arange(len(sound)) / rate % 12 > 7, 0.063, 1), rate)


def by_sox(source, target):
    subprocess.run(["sox", "-R", source, "-r", "16000", "-b", "16", "-e", "signed", target], check=True)


def by_ffmpeg(source, target):
    resampler = av.AudioResampler("s16", "mono", SAMPLE_RATE)
    with av.open(source) as file:
        frames = [each for frame in (*file.decode(audio=0), None) for each in resampler.resample(frame)]
    soundfile.write(target, np.concatenate([frame.to_ndarray()[0] for frame in frames]), SAMPLE_RATE)


def drafts_of(chosen, spoil, config):
    with tempfile.TemporaryDirectory() as folder:
        for sample in chosen:
            spoil(sample.audio, target := Path(folder) / "spoiled.wav")
            yield draft_recording(Recording(target), config).text


if __name__ == "__main__":
    chosen = [sample for sample in samples("history") if sample.audio.stem in NAMES]
    config, plain = DecodingConfig((reports_model(),)), None
    print("| | WER | Words that differ, in each dictation |")
    for spoil in (as_recorded, turning_away, by_sox, by_ffmpeg):
        texts = list(drafts_of(chosen, spoil, config))
        plain = plain or texts
        changed = [
            count(ours.split(), theirs.split()).errors for ours, theirs in zip(plain, texts, strict=True)
        ]
        print(f"| {spoil.__name__} | {wer(chosen, texts):.2f}% | {changed} |", flush=True)
