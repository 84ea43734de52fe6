"""The recordings in ../shared, their cached emissions, and the fair scorer that comes with them."""

import importlib
import sys
from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path

from engine.acoustic.config import BUILT_IN, ENCODINGS_KEY, AcousticConfig
from engine.acoustic.emissions import Emissions, Encodings
from engine.acoustic.model import EmissionStream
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
    def first_pass(self):
        stored = self._cached(BUILT_IN.key[0], lambda: compute_emissions(Recording(self.audio)))
        return Emissions.from_bytes(stored)

    @cached_property
    def emissions(self):
        """With the second opinion."""
        return self.encodings.added_to(self.first_pass)

    @cached_property
    def encodings(self):
        def encoded():
            config = AcousticConfig(second_pass=True)
            stream = EmissionStream(Recording(self.audio), self.first_pass, config, complete=True)
            stream.whole()
            return stream.encodings.so_far

        return Encodings.from_bytes(self._cached(ENCODINGS_KEY, encoded))

    def _cached(self, key, compute):
        path = CACHE / key / f"{self.audio.stem}.emissions"
        if not path.exists():
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(compute().to_bytes())
        return path.read_bytes()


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


def tuning_sets():
    """All that may be fitted on: each set's name and samples, and the language models to draft it with."""
    from tests.benchmarks import synthetic

    configs = {name: config for name, config in setups().items() if not config.plain}
    for name in ("history", "interviews-history", "librispeech"):
        yield name, samples(name), configs
    yield (
        "synthetic",
        synthetic.samples(),
        configs | {"reports": DecodingConfig((synthetic.held_out_model(),))},
    )


_errors = cache(fair.errors)


def wer(chosen, texts):
    counts = [_errors(sample.truth, text) for sample, text in zip(chosen, texts, strict=True)]
    return 100 * sum(wrong for wrong, _ in counts) / sum(words for _, words in counts)
