"""The recordings in ../shared, their cached emissions, and the fair scorer that comes with them."""

import importlib
import sys
from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path

from engine.acoustic.config import BUILT_IN
from engine.acoustic.emissions import Emissions
from engine.audio.recording import AUDIO_SUFFIXES, Recording
from engine.files import built_once
from engine.lm.training import train
from engine.paths import cache_folder
from engine.recognition.config import DecodingConfig
from engine.recognition.starter import starter_model_path
from tests.drafting import compute_emissions

ROOT = Path(__file__).parents[2]
SHARED = ROOT.parent / "shared"
sys.path.append(str(SHARED / "tools"))
fair = importlib.import_module("score")

CACHE = cache_folder() / "benchmarks"
FOLDERS = {
    "history": "dictations/history",
    "test": "dictations/test",
    "interviews": "real-speech/interviews",
    "interviews-history": "real-speech/interviews-history",
    "librispeech": "real-speech/librispeech",
}


@dataclass(frozen=True)
class Sample:
    audio: Path

    @cached_property
    def truth(self):
        return self.audio.with_suffix(".truth.txt").read_text("utf-8")

    @cached_property
    def emissions(self):
        path = CACHE / BUILT_IN.key[0] / f"{self.audio.stem}.emissions"
        if not path.exists():
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(compute_emissions(Recording(self.audio)).to_bytes())
        return Emissions.from_bytes(path.read_bytes())


@cache
def samples(name):
    return [
        Sample(path) for path in sorted((SHARED / FOLDERS[name]).rglob("*")) if path.suffix in AUDIO_SUFFIXES
    ]


def reports_model():
    """Trained again whenever the starter model is, since they share the code that reads reports."""
    return built_once(
        "reports.elm", [starter_model_path()], lambda path: train([SHARED / "reports"]).save(path), version=1
    )


def setups():
    return {
        "none": DecodingConfig(plain=True),
        "starter": DecodingConfig(),
        "reports": DecodingConfig((reports_model(),)),
    }


_errors = cache(fair.errors)


def wer(chosen, texts):
    counts = [_errors(sample.truth, text) for sample, text in zip(chosen, texts, strict=True)]
    return 100 * sum(wrong for wrong, _ in counts) / sum(words for _, words in counts)
