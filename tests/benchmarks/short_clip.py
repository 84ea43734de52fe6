"""`transcribe --quick` on a 16-second clip, as a whole process, beside the first release's `transcribe`.

python -m tests.benchmarks.short_clip [--runs N]

The release's first run compiles its kernels, which takes minutes and is not counted.
"""

import argparse
import os
import resource
import statistics
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import soundfile

from tests.benchmarks.first_release import RELEASE, run_python
from tests.benchmarks.shared_data import samples

NEW_WORKSPACE = "import sys; from engine.workspace.store import Workspace; Workspace(sys.argv[1]).close()"


def timed(released, *arguments):
    """Seconds on the clock and of the processor, in a workspace that has not heard the clip."""

    def clocks():
        return time.perf_counter(), sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])

    with TemporaryDirectory() as workspace:
        run_python(released, "-c", NEW_WORKSPACE, workspace)
        began = clocks()
        run_python(released, "main.py", "transcribe", *arguments, "--workspace", workspace)
        return [after - before for before, after in zip(began, clocks(), strict=True)]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=5)
    runs = parser.parse_args().runs
    with TemporaryDirectory() as scratch:
        sound, rate = soundfile.read(samples("history")[0].audio)
        soundfile.write(clip := Path(scratch, "clip.wav"), sound[: 16 * rate], rate, "ULAW")
        commands = {RELEASE: (True, clip), "now": (False, clip, "--quick")}
        rounds = [[timed(*command) for command in commands.values()] for _ in range(1 + runs)][1:]
    medians = [[*map(statistics.median, zip(*own, strict=True))] for own in zip(*rounds, strict=True)]
    for name, (seconds, processor) in zip(commands, medians, strict=True):
        print(f"{name:8} {seconds:.2f} s, {processor:.2f} s of the processor")
    clock, processor = (then / now for then, now in zip(*medians, strict=True))
    print(f"{clock:.2f} times as fast, {processor:.2f} by the processor. Load: {os.getloadavg()[0]:.1f}")


if __name__ == "__main__":
    main()
