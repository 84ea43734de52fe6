"""Another speech model: beside transformers' own text, with language models, and its confidence.

python -m tests.benchmarks.other_models [--model NAME] [--fit] [SET...]

`--fit` prints the slopes and shifts for engine/recognition/caution.py. Emissions are computed once.
"""

import argparse

import numpy as np

from engine.acoustic.ear import Ear
from engine.acoustic.emissions import Emissions
from engine.acoustic.sources import find_source
from engine.audio.reading import Recording
from engine.recognition.confidence import confidences
from engine.recognition.drafter import drafter_for
from engine.recognition.drafting import hear
from tests.benchmarks.fit_confidence import fitted
from tests.benchmarks.judging import wrong_words_with_marks
from tests.benchmarks.shared_data import CACHE, samples, setups, wer
from tests.benchmarks.trust import figures
from tests.tiny_models import greedy_text


def shortest_of_each_doctor(name):
    by_length = sorted(samples(name), key=lambda sample: -Recording(sample.audio).duration)
    return list({sample.audio.parent: sample for sample in by_length}.values())


SETS = {
    "history": lambda: [sample for sample in samples("history") if sample.audio.stem.endswith("-1")],
    "test": lambda: shortest_of_each_doctor("test")[::2],
    "librispeech": lambda: samples("librispeech")[::3],
}


def kept(sample, ear, suffix, make):
    path = CACHE / ear.key[0] / f"{sample.audio.stem}.{suffix}"
    if not path.exists():
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(make(Recording(sample.audio)))
    return path.read_bytes()


def emissions(sample, ear):
    return Emissions.from_bytes(kept(sample, ear, "emissions", lambda audio: hear(audio, ear).to_bytes()))


def reference(sample, ear):
    def text(recording):
        return greedy_text(ear.source.files(), np.concatenate(list(recording.blocks()))).encode()

    return kept(sample, ear, "txt", text).decode()


def fit(ear):
    examples = {}
    for setup in setups().values():
        for sample in SETS["history"]() + SETS["librispeech"]():
            pieces = [piece for piece in drafter_for(setup).findings(emissions(sample, ear)) if piece.words]
            sure = np.concatenate([confidences(piece.evidence) for piece in pieces])
            texts = [word.text for piece in pieces for word in piece.words]
            for at, wrong in wrong_words_with_marks(sample.truth, texts).items():
                row = {"slope": np.log(sure[at] / (1 - sure[at])), "shift": 1.0}
                examples.setdefault("plain" if setup.plain else "lattice", []).append((row, not wrong))
    print({kind: fitted(labelled) for kind, labelled in examples.items()})


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sets", nargs="*", default=["test", "librispeech"])
    parser.add_argument("--model", default="facebook/wav2vec2-base-960h")
    parser.add_argument("--fit", action="store_true")
    options = parser.parse_args()
    ear = Ear(source=find_source(options.model))
    if options.fit:
        return fit(ear)
    print("Speech | Model | WER | Predicted | Least sure tenth | Calibration | Errors marked | Words marked")
    for name in options.sets:
        chosen = SETS[name]()
        for model, setup in setups().items():
            drafts = [drafter_for(setup).draft(emissions(sample, ear)) for sample in chosen]
            print(name, model, *figures(chosen, drafts), sep=" | ", flush=True)
        if name == "librispeech":  # A dictation is too long for transformers to take whole.
            print(
                f"{name} | transformers | {wer(chosen, [reference(sample, ear) for sample in chosen]):.2f}%"
            )


if __name__ == "__main__":
    main()
