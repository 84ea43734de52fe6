"""The recognizers that Earmark is measured against. install_peers.sh installs them."""

import os
import subprocess

import numpy as np

from engine.acoustic.installation import CTC
from engine.audio.recording import SAMPLE_RATE, Recording
from engine.audio.segmentation import segments
from engine.text.files import read_text, text_files
from engine.text.spoken import spoken_lines
from tests.benchmarks.shared_data import CACHE, SHARED

WHISPER = "openai/whisper-large-v3-turbo"


def whisper():
    """faster-whisper with int8 weights and a beam of 5. Earlier text is withheld, or it loops and retries."""
    from faster_whisper import WhisperModel

    folder = CACHE / "whisper-large-v3-turbo-int8"
    if not folder.exists():
        from ctranslate2.converters import TransformersConverter

        converter = TransformersConverter(WHISPER, copy_files=["tokenizer.json", "preprocessor_config.json"])
        converter.convert(str(folder), quantization="int8")
    model = WhisperModel(str(folder), device="cpu", compute_type="int8", cpu_threads=os.cpu_count())

    def transcribe(path):
        found, _ = model.transcribe(
            np.concatenate(list(Recording(path).blocks())),
            language="en",
            beam_size=5,
            condition_on_previous_text=False,
        )
        return " ".join(segment.text for segment in found)

    return transcribe


def parakeet(precision):
    """The same speech model in transformers, greedy, on the same pieces as Earmark."""
    import torch
    from transformers import AutoModelForCTC, AutoProcessor

    dtype = getattr(torch, precision)
    processor = AutoProcessor.from_pretrained(CTC.repository)
    model = AutoModelForCTC.from_pretrained(CTC.repository, dtype=dtype).eval()

    def hear(samples):
        with torch.inference_mode():
            inputs = processor(samples, sampling_rate=SAMPLE_RATE, return_tensors="pt").to(dtype)
            return processor.batch_decode(model.generate(**inputs), skip_special_tokens=True)[0]

    def transcribe(path):
        return " ".join(
            hear(piece.samples) for piece in segments(Recording(path).blocks()) if len(piece.samples)
        )

    transcribe.hear = hear
    return transcribe


def pyctcdecode(tokens):
    """At its default beam of 100, with KenLM 4-grams of the reports, with and without spoken punctuation."""
    from pyctcdecode import build_ctcdecoder

    decoders = {}
    for punctuation in (False, True):
        arpa = CACHE / f"reports-{'with' if punctuation else 'without'}-punctuation.arpa"
        if not arpa.exists():
            text = "".join(
                spoken_lines(read_text(file), punctuation).replace("\n", " ") + "\n"
                for file in text_files([SHARED / "reports"])
            )
            made = subprocess.run(
                ["lmplz", "-o4", "-S1G"], input=text.encode(), capture_output=True, check=True
            )
            arpa.write_bytes(made.stdout)
        decoders[punctuation] = build_ctcdecoder(labels_of(tokens), str(arpa), alpha=0.5, beta=1.0)
    return decoders


def labels_of(tokens):
    return [token.replace(" ", "▁") or "⁇" for token in tokens] + [""]


def dense(piece):
    """A piece's emissions in the form that pyctcdecode takes."""
    scores = np.full((len(piece), len(piece.tokens) + 1), -30, np.float32)
    np.put_along_axis(scores, piece.ids.astype(int), piece.scores, axis=1)
    scores[:, -1] = piece.blank
    return scores
