"""Training an office's voice, beside the first release's trainer on the same segments of `history`.

python -m tests.benchmarks.voice_training [--minutes M] [--held-out N] [--ours-only]

Each voice is tried on the last dictation of N doctors, which neither has learned from, by the first pass.
"""

import argparse
import os
import pickle
import sys
from itertools import chain, zip_longest

import numpy as np
import torch
from tokenizers import Tokenizer

from engine.acoustic.config import AcousticConfig
from engine.acoustic.installation import CTC
from engine.acoustic.speaker_adapter import SpeakerAdapter
from engine.adaptation.segments import segments_of
from engine.audio.recording import Recording
from engine.recognition.recognizer import recognizer_for
from engine.scoring.counts import literal_words
from engine.search.greedy import greedy_words
from tests.benchmarks.first_release import RELEASE, run_python
from tests.benchmarks.peers import dense
from tests.benchmarks.shared_data import samples, setups, wer
from tests.drafting import compute_emissions

TRAIN = """
import pickle, resource, sys, time
from types import SimpleNamespace
folder, pairs = pickle.load(sys.stdin.buffer)
clocks = [(time.perf_counter(), time.process_time())]
from engine.{}
train = {}
clocks.append((time.perf_counter(), time.process_time()))
voice = train([SimpleNamespace(features=features, text=text) for features, text in pairs], PASSES, None)
clocks.append((time.perf_counter(), time.process_time()))
pickle.dump((voice.data, clocks, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss), sys.stdout.buffer)
"""
TRAINERS = {
    RELEASE: TRAIN.format("learning.tutor import Tutor; PASSES = 3", "Tutor(folder).teach"),
    "now": TRAIN.format(
        "adaptation.adapter_trainer import AdapterTrainer; from engine.adaptation.voices import PASSES",
        "AdapterTrainer(folder).train",
    ),
}


def in_turn(lists):
    return [each for each in chain(*zip_longest(*lists)) if each is not None]


def training_segments(doctors, minutes):
    """Taken from each doctor in turn."""

    def segments(sample):
        return segments_of(Recording(sample.audio).samples(), sample.first_pass, literal_words(sample.truth))

    taken = in_turn([chain.from_iterable(map(segments, own[: 1 + int(minutes / 6)])) for own in doctors])
    return taken[: np.searchsorted(np.cumsum([len(each.features) for each in taken]), minutes * 6000) + 1]


def tried(held_out, voice):
    """Word errors with the reports' model and with none, and the CTC loss of a word."""
    emitted = [
        compute_emissions(Recording(sample.audio), AcousticConfig(voice)) if voice else sample.first_pass
        for sample in held_out
    ]
    recognizer = recognizer_for(setups()["reports"].with_voice(voice))
    drafted = wer(held_out, [recognizer.draft(each).text for each in emitted])
    greedy = wer(held_out, [" ".join(word.text for word in greedy_words(each[:])) for each in emitted])
    tokenizer, loss = Tokenizer.from_file(str(CTC.published_folder() / "tokenizer.json")), 0
    for sample, emissions in zip(held_out, emitted, strict=True):
        scores = torch.tensor(dense(emissions[:]))
        said = " ".join(literal_words(sample.truth)).replace("-", " ")
        tokens = torch.tensor(tokenizer.encode(said, add_special_tokens=False).ids)
        loss += torch.nn.functional.ctc_loss(
            scores, tokens, [len(scores)], [len(tokens)], scores.shape[1] - 1, "sum"
        )
    words = sum(len(sample.truth.split()) for sample in held_out)
    return f"WER {drafted:.2f}%, greedy {greedy:.2f}%, loss {loss / words:.3f}, on {words} words"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--minutes", type=float, default=3)
    parser.add_argument("--held-out", type=int, default=6)
    parser.add_argument("--ours-only", action="store_true")
    options = parser.parse_args()
    history = samples("history")
    folders = sorted({sample.audio.parent for sample in history})
    doctors = [[sample for sample in history if sample.audio.parent == folder] for folder in folders]
    held_out = [own.pop() for own in doctors][: options.held_out]
    pairs = [(segment.features, segment.text) for segment in training_segments(doctors, options.minutes)]
    print(f"{len(pairs)} segments, {sum(len(features) for features, _ in pairs) / 6000:.1f} minutes")
    print("no voice:", tried(held_out, None))
    given, spent = pickle.dumps((CTC.published_folder(), pairs)), []
    for name in list(TRAINERS)[options.ours_only :]:
        data, clocks, peak = pickle.loads(run_python(name == RELEASE, "-c", TRAINERS[name], given=given))
        loading, training = np.diff(clocks, axis=0)
        spent.append(training)
        print(f"{name}: {training[0]:.0f} s ({training[1]:.0f} of the processor), {peak / 1e6:.1f} GB")
        print(
            f"  after loading for {loading[0]:.0f} s ({loading[1]:.0f});",
            tried(held_out, SpeakerAdapter(data)),
        )
    clock, processor = spent[0] / spent[-1]
    print(f"{clock:.2f} times as fast, {processor:.2f} by the processor. Load: {os.getloadavg()[0]:.1f}")


if __name__ == "__main__":
    sys.stdout.reconfigure(line_buffering=True)
    main()
