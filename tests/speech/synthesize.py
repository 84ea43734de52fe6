"""Makes the project's synthetic recordings from their model-written truth files.

Needs `pip install piper-tts`. Both voices are trained on public-domain recordings.
"""

import re
from pathlib import Path

import numpy as np
import soundfile
import soxr
from huggingface_hub import hf_hub_download
from piper import PiperVoice, SynthesisConfig

ROOT = Path(__file__).parents[2]
RECORDINGS = {"resources/sample/dictation": ("ljspeech", 16_000), "tests/speech/sayings": ("john", 8_000)}


def voice_named(name):
    path = f"en/en_US/{name}/medium/en_US-{name}-medium.onnx"
    return PiperVoice.load(
        *(hf_hub_download("rhasspy/piper-voices", file) for file in (path, f"{path}.json"))
    )


def with_phrasing(line):
    line = re.sub(r"\b(colon|comma|period|new paragraph|new line|next number|um|uh)\b", r"\1,", line)
    line = line.replace(" bid ", " b i d ")
    return re.sub(r"\b[b-z]\b", lambda letter: letter[0].upper(), line).rstrip(",") + "."


for stem, (name, rate) in RECORDINGS.items():
    voice, sounds = voice_named(name), []
    for line in (ROOT / f"{stem}.truth.txt").read_text().splitlines():
        for chunk in voice.synthesize(with_phrasing(line), SynthesisConfig(length_scale=1.05)):
            sounds += [soxr.resample(chunk.audio_float_array, chunk.sample_rate, rate), np.zeros(rate // 2)]
    soundfile.write(ROOT / f"{stem}.opus", 0.7 * np.concatenate(sounds), rate, "OPUS", format="OGG")
