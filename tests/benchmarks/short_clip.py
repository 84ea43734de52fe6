"""`transcribe --quick` on a 16-second clip, as a whole process, beside the first release's `transcribe`.

python -m tests.benchmarks.short_clip [--runs N]

The release comes from git, and keeps a cache of its own. Its first run compiles, and takes some minutes.
"""

import argparse
import os
import resource
import shutil
import statistics
import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import soundfile

from engine.acoustic.installation import CTC
from tests.benchmarks.shared_data import CACHE, ROOT, samples

RELEASE = "9677981"
NEW_WORKSPACE = "import sys; from engine.workspace.store import Workspace; Workspace(sys.argv[1]).close()"


def release():
    """Its folder and its environment. It builds the same speech model, so it gets a copy."""
    folder = CACHE / f"release-{RELEASE}"
    if not (folder / "cache").exists():
        folder.mkdir(parents=True, exist_ok=True)
        archive = subprocess.run(["git", "archive", RELEASE], cwd=ROOT, capture_output=True, check=True)
        subprocess.run(["tar", "-x", "-C", folder], input=archive.stdout, check=True)
        shutil.copytree(CTC.folder, folder / "cache" / "speech" / CTC.key)
    return folder, {"EARMARK_CACHE": str(folder / "cache")}


def timed(folder, environment, *arguments):
    """Seconds on the clock and of the processor, in a workspace that has not heard the clip."""

    def run(*command):
        own = os.environ | environment | {"PYTHONPATH": str(folder), "PYTHONDONTWRITEBYTECODE": ""}
        subprocess.run([sys.executable, *command], cwd=folder, env=own, capture_output=True, check=True)

    def clocks():
        return time.perf_counter(), sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])

    with TemporaryDirectory() as workspace:
        run("-c", NEW_WORKSPACE, workspace)
        began = clocks()
        run("main.py", "transcribe", *arguments, "--workspace", workspace)
        return [after - before for before, after in zip(began, clocks(), strict=True)]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=5)
    runs = parser.parse_args().runs
    with TemporaryDirectory() as scratch:
        sound, rate = soundfile.read(samples("history")[0].audio)
        soundfile.write(clip := Path(scratch, "clip.wav"), sound[: 16 * rate], rate, "ULAW")
        commands = {RELEASE: (*release(), clip), "now": (ROOT, {}, clip, "--quick")}
        rounds = [[timed(*command) for command in commands.values()] for _ in range(1 + runs)][1:]
    medians = [[*map(statistics.median, zip(*own, strict=True))] for own in zip(*rounds, strict=True)]
    for name, (seconds, processor) in zip(commands, medians, strict=True):
        print(f"{name:8} {seconds:.2f} s, {processor:.2f} s of the processor")
    clock, processor = (then / now for then, now in zip(*medians, strict=True))
    print(f"{clock:.2f} times as fast, {processor:.2f} by the processor. Load: {os.getloadavg()[0]:.1f}")


if __name__ == "__main__":
    main()
