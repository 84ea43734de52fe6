"""Six doctors by ten models on all the shared dictations, beside pyctcdecode with KenLM.

python -m tests.benchmarks.comparison [--no-peer] [--thorough] [--keep FOLDER]
"""

import argparse
import multiprocessing
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from engine.acoustic.config import BUILT_IN
from engine.evaluation.comparison.comparing import compare
from engine.evaluation.comparison.outcome import ComparisonRequest
from engine.evaluation.scoring import pooled
from engine.lm.arpa import write_arpa
from engine.lm.loading import load_model
from engine.lm.recipe import Recipe, Smoothing
from engine.lm.texts import read_documents
from engine.lm.training import train_documents
from engine.office.importing.batch import Batch
from engine.scoring.alignment import count
from engine.scoring.counts import Counts, literal_words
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
DICTATIONS = [*samples("history"), *samples("test")]


def fill(workspace):
    for sample in DICTATIONS:
        Batch(workspace, sample.audio.parent.name).run([sample.audio])
    by_name = {sample.audio.stem: sample for sample in DICTATIONS}
    for doctor in workspace.doctors.names():
        for item in workspace.evaluations.items(doctor):
            emissions = by_name[Path(item.name).stem].emissions.to_bytes()
            workspace.emissions.put(item.audio_fingerprint, *BUILT_IN.key, emissions)
    reports = list(read_documents([SHARED / "reports"]))
    for name, (recipe, step) in MODELS.items():
        file = CACHE / "grid" / f"{name}.elm"
        if not file.exists():
            file.parent.mkdir(parents=True, exist_ok=True)
            train_documents(reports[::step], recipe).save(file)
        workspace.models.add(name, file)


def run_command(folder):
    """The whole process, as a user waits for it."""
    models = [f"--model={name}" for name in MODELS]
    command = [sys.executable, ROOT / "main.py", "compare", "--workspace", folder, "--json", *models]
    began, before = time.perf_counter(), os.times()
    subprocess.run(command, check=True, capture_output=True)
    return time.perf_counter() - began, sum(os.times()[2:4]) - sum(before[2:4])


def peer_column(name):
    """Only its decoding is timed: not loading its model, and not scoring."""
    from pyctcdecode import build_ctcdecoder

    arpa = CACHE / "grid" / f"{name}.arpa"
    if not arpa.exists():
        write_arpa(load_model(arpa.with_suffix(".elm")), arpa)
    decoder = build_ctcdecoder(labels_of(DICTATIONS[0].emissions.tokens), str(arpa), alpha=0.5, beta=1.0)
    seconds, counts = 0.0, Counts()
    for sample in DICTATIONS:
        pieces = [dense(piece) for piece in sample.emissions.segments()]
        began = time.process_time()
        text = " ".join(decoder.decode(piece) for piece in pieces)
        seconds += time.process_time() - began
        counts += count(literal_words(sample.truth), literal_words(text))
    decoder.cleanup()
    return seconds, counts


def describe(comparison):
    for verdict in comparison.verdicts:
        advice = verdict.advice
        print(
            f"  {verdict.doctor:12} {advice.model:12} {advice.certainty:12} {len(verdict.items)} dictations"
        )
    for name in MODELS:
        cells = [verdict.cells[name] for verdict in comparison.verdicts]
        counts = pooled(grade for cell in cells for grade in cell.screened or cell.drafted)
        print(f"  {name:12} WER {counts.wer:.2%}, {cells[0].size / 1e6:.1f} MB")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--no-peer", action="store_true")
    parser.add_argument("--thorough", action="store_true", help="Check the advice against no screening.")
    parser.add_argument("--keep", type=Path, help="Make the workspace in this new folder.")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch, Workspace(options.keep or scratch) as workspace:
        fill(workspace)
        compare(
            workspace, ComparisonRequest(("gastro",), ("starter",))
        )  # Whatever has to be compiled is, once.
        wall, processor = run_command(workspace.location)
        print(f"earmark compare: {wall:.1f} s, {processor:.1f} s of processor time")
        print(f"again, from kept results: {run_command(workspace.location)[0]:.1f} s")
        for thorough in [False, *[True] * options.thorough]:
            print("Every model at the drafting beam:" if thorough else "Screened:")
            describe(compare(workspace, ComparisonRequest(models=tuple(MODELS), thorough=thorough)))
    if not options.no_peer:
        with multiprocessing.get_context("spawn").Pool() as pool:
            columns = pool.map(peer_column, MODELS, chunksize=1)
        for name, (seconds, counts) in zip(MODELS, columns, strict=True):
            print(f"  pyctcdecode, {name:12} WER {counts.wer:.2%}, {seconds:.1f} s")
        peer = sum(seconds for seconds, _ in columns)
        print(f"pyctcdecode: {peer:.1f} s of processor time, {peer / processor:.1f} times Earmark's")
        print(f"In one process it takes {peer / wall:.1f} times as long as earmark compare.")


if __name__ == "__main__":
    main()
