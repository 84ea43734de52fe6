"""Ten models at the drafting beam, beside pyctcdecode with KenLM at its default beam.

python -m tests.benchmarks.comparison [--every N] [--no-peer] [--keep FOLDER]

--every 6 takes every sixth dictation, and about two minutes once the models are cached.
pyctcdecode is given the first pass alone, and only its decoding is timed.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

from engine.acoustic.config import BUILT_IN, ENCODINGS_KEY, NO_PROFILE
from engine.evaluation.comparison.comparing import compare
from engine.evaluation.comparison.outcome import ComparisonRequest
from engine.lm.arpa import write_arpa
from engine.lm.loading import load_model
from engine.lm.recipe import Recipe, Smoothing
from engine.lm.texts import read_documents
from engine.lm.training import train_documents
from engine.office.importing.batch import Batch
from engine.scoring.alignment import count
from engine.scoring.counts import Counts, literal_words
from engine.workspace.emissions import ENCODINGS
from engine.workspace.store import Workspace
from tests.benchmarks.peers import dense, labels_of
from tests.benchmarks.shared_data import CACHE, ROOT, SHARED, samples

# Each with its recipe, and the step at which it takes the reports.
MODELS = {f"order {order}": (Recipe(order=order), 1) for order in range(2, 7)} | {
    "katz": (Recipe(order=3, smoothing=Smoothing.KATZ), 1),
    "witten-bell": (Recipe(order=3, smoothing=Smoothing.WITTEN_BELL), 1),
    "cutoffs": (Recipe(cutoffs=(0, 1)), 1),
    "5,000 words": (Recipe(vocabulary=5000), 1),
    "a tenth": (Recipe(), 10),
}
ERRORS = "substitutions", "deletions", "insertions"


def fill(workspace, dictations):
    for sample in dictations:
        Batch(workspace, sample.audio.parent.name).run([sample.audio])
    by_name = {sample.audio.stem: sample for sample in dictations}
    for doctor in workspace.doctors.names():
        for item in workspace.evaluations.items(doctor):
            sample = by_name[Path(item.name).stem]
            workspace.emissions.put(item.audio_fingerprint, *BUILT_IN.key, sample.first_pass.to_bytes())
            workspace.emissions.put(
                item.audio_fingerprint, ENCODINGS_KEY + ENCODINGS, NO_PROFILE, sample.encodings.to_bytes()
            )
    for name in MODELS:
        workspace.models.add(name, model_file(name))


def model_file(name):
    recipe, step = MODELS[name]
    file = CACHE / "grid" / f"{name}.elm"
    if not file.exists():
        file.parent.mkdir(parents=True, exist_ok=True)
        train_documents(list(read_documents([SHARED / "reports"]))[::step], recipe).save(file)
    return file


def run_command(folder, quick):
    """The whole process's wall and processor seconds, the search's share of the latter, and the mean WER."""
    models = [f"--model={name}" for name in MODELS]
    command = [sys.executable, ROOT / "main.py", "compare", "--workspace", folder, "--json", *models]
    before = os.times()
    done = subprocess.run(
        command, check=True, capture_output=True, env=os.environ | {"EARMARK_QUICK": "1" * quick}
    )
    wall, seconds = os.times().elapsed - before.elapsed, sum(os.times()[2:4]) - sum(before[2:4])
    cells = [doctor["models"] for doctor in json.loads(done.stdout)["doctors"].values()]
    total = {
        key: sum(cell[key] for own in cells for cell in own.values())
        for key in ("decoding_seconds", "words", *ERRORS)
    }
    return wall, seconds, total["decoding_seconds"], sum(map(total.get, ERRORS)) / total["words"]


def clocks():
    return np.array([time.perf_counter(), time.process_time()])


def peer_column(name, dictations):
    """Only its decoding is timed: not loading its model, and not scoring."""
    from pyctcdecode import build_ctcdecoder

    arpa = CACHE / "grid" / f"{name}.arpa"
    if not arpa.exists():
        write_arpa(load_model(model_file(name)), arpa)
    decoder = build_ctcdecoder(labels_of(dictations[0].emissions.tokens), str(arpa), alpha=0.5, beta=1.0)
    seconds, counts = np.zeros(2), Counts()
    for sample in dictations:
        pieces = [dense(piece) for piece in sample.first_pass.segments()]
        began = clocks()
        text = " ".join(decoder.decode(piece) for piece in pieces)
        seconds += clocks() - began
        counts += count(literal_words(sample.truth), literal_words(text))
    decoder.cleanup()
    return seconds, counts


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--every", type=int, default=1)
    parser.add_argument("--no-peer", action="store_true")
    parser.add_argument("--keep", type=Path, help="Make the workspace in this new folder.")
    options = parser.parse_args()
    dictations = [*samples("history"), *samples("test")][:: options.every]
    minutes = sum(each.first_pass.duration for each in dictations) / 60
    print(f"{len(dictations)} dictations, {minutes:.0f} minutes")
    peer = np.nan
    if not options.no_peer:
        seconds, counts = zip(*(peer_column(name, dictations) for name in MODELS), strict=True)
        wall, peer = sum(seconds)
        wer = sum(counts, Counts()).wer
        print(f"pyctcdecode: wall {wall:.1f} s, processor {peer:.1f} s; mean WER {wer:.2%}")
    with tempfile.TemporaryDirectory() as scratch, Workspace(options.keep or scratch) as workspace:
        fill(workspace, dictations)
        first = workspace.doctors.names()[0]
        compare(workspace, ComparisonRequest((first,), ("starter",)))  # What has to be compiled is, once.
        for passes, quick in (("the first pass alone", True), ("both passes", False)):
            wall, whole, search, wer = run_command(workspace.location, quick)
            print(
                f"earmark compare, {passes}: wall {wall:.1f} s, processor {whole:.1f} s, "
                f"of which the search {search:.1f} s, {search / peer:.2f} times pyctcdecode's; "
                f"mean WER {wer:.2%}"
            )
        wall, whole, *_ = run_command(workspace.location, False)
        print(f"again, from kept results: wall {wall:.1f} s, processor {whole:.1f} s")


if __name__ == "__main__":
    main()
