"""How long an autosave takes while another process stores a large recording.

python -m tests.benchmarks.autosave [--megabytes 250]

The peer is the same recording written to the same database in one transaction.
"""

import argparse
import multiprocessing
import os
import statistics
import tempfile
import time
from pathlib import Path

from engine.workspace.records import Audio, Position, Snapshot
from engine.workspace.store import Workspace


def idle(location, megabytes):
    time.sleep(2)


def in_parts(location, megabytes):
    with Workspace(location) as workspace:
        workspace.dictations.add("large", "Dr. Lee", Audio(os.urandom(1 << 20) * megabytes, 1.0))


def at_once(location, megabytes):
    with Workspace(location) as workspace:
        workspace.settings.put("peer", os.urandom(1 << 20) * megabytes)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--megabytes", type=int, default=250)
    size = parser.parse_args().megabytes
    report = "The patient denies chest pain. " * 1000  # 5,000 words.
    with tempfile.TemporaryDirectory() as folder, Workspace(folder) as workspace:
        session = workspace.edits.open(workspace.dictations.add("small", "Dr. Lee", Audio(b"stub", 1.0)))
        for work in (idle, in_parts, at_once):
            writer = multiprocessing.get_context("spawn").Process(target=work, args=(folder, size))
            writer.start()
            waits = []
            while writer.is_alive():
                snapshot = Snapshot(os.urandom(100_000).hex().encode(), f"{report}{time.time()}", report)
                began = time.perf_counter()
                session.save(snapshot, Position())
                waits.append((time.perf_counter() - began) * 1000)
                time.sleep(0.05)
            stored = sum(file.stat().st_size for file in Path(folder).iterdir()) >> 20
            print(
                f"{work.__name__:<9}{len(waits):>4} saves: median {statistics.median(waits):.0f} ms,", end=" "
            )
            print(f"worst {max(waits):.0f} ms; the workspace now takes {stored} MB")
