"""Makes the project's synthetic recordings from their model-written truth files.

Needs `pip install piper-tts`. The voices are trained on public-domain recordings (LJ Speech and LibriVox).
"""

import json
import os
import re
from functools import cache
from pathlib import Path

os.environ["ORT_DISABLE_TELEMETRY"] = "1"

import numpy as np
import onnxruntime
import soundfile
import soxr
from huggingface_hub import hf_hub_download
from piper import PiperConfig, PiperVoice, SynthesisConfig

ROOT = Path(__file__).parents[2]
RECORDINGS = {
    "resources/sample/dictation": ("en_US-ljspeech-medium", 16_000),
    "tests/speech/sayings": ("en_US-john-medium", 8_000),
}


@cache
def voice_named(name):
    """On one thread, with which the voice's own noise follows the seed."""
    path = "/".join([name[:2], *name.split("-"), f"{name}.onnx"])
    model, config = (hf_hub_download("rhasspy/piper-voices", file) for file in (path, f"{path}.json"))
    onnxruntime.set_seed(0)
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    return PiperVoice(
        session=onnxruntime.InferenceSession(model, options),
        config=PiperConfig.from_dict(json.loads(Path(config).read_text("utf-8"))),
    )


def speak(name, text, rate, *, length_scale, pitch=1.0):
    """`pitch` scales the formants too, as a longer or shorter throat would, and leaves the pace alone."""
    chunks = voice_named(name).synthesize(text, SynthesisConfig(length_scale=length_scale * pitch))
    return np.concatenate(
        [soxr.resample(one.audio_float_array, one.sample_rate * pitch, rate) for one in chunks]
    )


def with_phrasing(line):
    line = re.sub(r"\b(colon|comma|period|new paragraph|new line|next number|um|uh)\b", r"\1,", line)
    line = line.replace(" bid ", " b i d ")
    return re.sub(r"\b[b-z]\b", lambda letter: letter[0].upper(), line).rstrip(",") + "."


if __name__ == "__main__":
    for stem, (name, rate) in RECORDINGS.items():
        sounds = []
        for line in (ROOT / f"{stem}.truth.txt").read_text().splitlines():
            sounds += [speak(name, with_phrasing(line), rate, length_scale=1.05), np.zeros(rate // 2)]
        soundfile.write(ROOT / f"{stem}.opus", 0.7 * np.concatenate(sounds), rate, "OPUS", format="OGG")
