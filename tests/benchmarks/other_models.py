"""Another speech model: beside transformers' own text, with language models, and its confidence.

python -m tests.benchmarks.other_models [--model NAME] [--fit] [SET...]

`--fit` prints the slopes and shifts for engine/recognition/confidence.py. Emissions are computed once.
"""

import argparse

import numpy as np

from engine.acoustic.config import AcousticConfig
from engine.acoustic.emissions import Emissions
from engine.acoustic.sources import find_source
from engine.audio.recording import Recording
from engine.recognition.confidence import confidences
from engine.recognition.recognizer import recognizer_for
from tests.benchmarks.fit_confidence import fitted
from tests.benchmarks.judging import wrong_words_with_marks
from tests.benchmarks.shared_data import CACHE, samples, setups, wer
from tests.benchmarks.trust import figures
from tests.drafting import compute_emissions
from tests.tiny_models import greedy_text


def shortest_of_each_doctor(name):
    by_length = sorted(samples(name), key=lambda sample: -Recording(sample.audio).duration)
    return list({sample.audio.parent: sample for sample in by_length}.values())


SETS = {
    "history": lambda: [sample for sample in samples("history") if sample.audio.stem.endswith("-1")],
    "test": lambda: shortest_of_each_doctor("test")[::2],
    "librispeech": lambda: samples("librispeech")[::3],
}


def kept(sample, acoustic, suffix, make):
    path = CACHE / acoustic.key[0] / f"{sample.audio.stem}.{suffix}"
    if not path.exists():
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(make(Recording(sample.audio)))
    return path.read_bytes()


def emissions(sample, acoustic):
    return Emissions.from_bytes(
        kept(
            sample,
            acoustic,
            "emissions",
            lambda audio: compute_emissions(audio, acoustic).to_bytes(),
        )
    )


def reference(sample, acoustic):
    def text(recording):
        return greedy_text(acoustic.source.files(), np.concatenate(list(recording.blocks()))).encode()

    return kept(sample, acoustic, "txt", text).decode()


def fit(acoustic):
    examples = {}
    for config in setups().values():
        for sample in SETS["history"]() + SETS["librispeech"]():
            pieces = [
                piece
                for piece in recognizer_for(config).segment_results(emissions(sample, acoustic))
                if piece.words
            ]
            sure = np.concatenate([confidences(piece.evidence) for piece in pieces])
            texts = [word.text for piece in pieces for word in piece.words]
            for at, wrong in wrong_words_with_marks(sample.truth, texts).items():
                row = np.log(sure[at] / (1 - sure[at]))
                examples.setdefault("plain" if config.plain else "lattice", []).append((row, not wrong))
    for kind, labelled in examples.items():
        odds, right = np.array(labelled).T
        print(kind, fitted({"slope": odds, "shift": np.ones(len(odds))}, right))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sets", nargs="*", default=["test", "librispeech"])
    parser.add_argument("--model", default="facebook/wav2vec2-base-960h")
    parser.add_argument("--fit", action="store_true")
    options = parser.parse_args()
    acoustic = AcousticConfig(source=find_source(options.model))
    if options.fit:
        return fit(acoustic)
    print("Speech | Model | WER | Predicted | Least sure tenth | Calibration | Caught | Marked | Loudly")
    for name in options.sets:
        chosen = SETS[name]()
        for model, config in setups().items():
            drafts = [recognizer_for(config).draft(emissions(sample, acoustic)) for sample in chosen]
            print(name, model, *figures(chosen, drafts), sep=" | ", flush=True)
        if name == "librispeech":  # A dictation is too long for transformers to take whole.
            drafts = [reference(sample, acoustic) for sample in chosen]
            print(f"{name} | transformers | {wer(chosen, drafts):.2f}%")


if __name__ == "__main__":
    main()
