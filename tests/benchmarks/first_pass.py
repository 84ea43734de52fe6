"""The first pass beside the same model in transformers, at its fastest precision, on the same segments.

python -m tests.benchmarks.first_pass [--runs N] [--segments N]

Both go from samples to scores with their models loaded, and use every core.
"""

import argparse
import os
import time
from itertools import islice

import numpy as np

from engine.acoustic.foreign import has_bfloat16
from engine.acoustic.model import acoustic_model
from engine.audio.recording import SAMPLE_RATE, Recording
from engine.audio.segmentation import segments
from tests.benchmarks import peers
from tests.benchmarks.shared_data import samples


def timed(work):
    """Seconds on the clock and of the processor."""
    began = np.array([time.perf_counter(), time.process_time()])
    work()
    return [time.perf_counter(), time.process_time()] - began


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=3)
    parser.add_argument("--segments", type=int, default=8)
    options = parser.parse_args()
    cut = (each for sample in samples("history") for each in segments(Recording(sample.audio).blocks()))
    chosen = list(islice((each for each in cut if len(each.samples)), options.segments))
    model = acoustic_model()
    works = {"Earmark": lambda some: list(model.emissions(some))}
    for precision in ("float32", "bfloat16")[: 1 + has_bfloat16()]:
        hear = peers.parakeet(precision).hear
        works[precision] = lambda some, hear=hear: [hear(each.samples) for each in some]
    for work in works.values():
        work(chosen[:1])
    rounds = [[timed(lambda work=work: work(chosen)) for work in works.values()] for _ in range(options.runs)]
    ours, *theirs = medians = np.median(rounds, axis=0)
    seconds = sum(len(each.samples) for each in chosen) / SAMPLE_RATE
    for name, (clock, processor) in zip(works, medians, strict=True):
        print(f"{name:9} {seconds / clock:.1f} times real time, {processor:.1f} s of the processor")
    clock, processor = np.min(theirs, axis=0) / ours
    print(f"{clock:.2f} times as fast, {processor:.2f} by the processor. Load: {os.getloadavg()[0]:.1f}")


if __name__ == "__main__":
    main()
