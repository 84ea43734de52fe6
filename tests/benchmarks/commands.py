"""Times the commands as whole processes, on a long dictation and on one ten times as long.

    python -m tests.benchmarks.commands [--minutes 24 240]

The recording repeats the tests' synthetic sayings, and so do its cached emissions, which leaves the
acoustic model out. The text that is trained on is the finished report.
"""

import argparse
import contextlib
import os
import shutil
import tempfile
from pathlib import Path

import soundfile

from engine.acoustic.config import BUILT_IN
from engine.acoustic.emissions import Emissions
from engine.acoustic.model import EmissionStream
from engine.audio.recording import SAMPLE_RATE, Recording
from engine.workspace.store import Workspace
from tests.benchmarks.language_models import EARMARK, run
from tests.proofs.office import SAYINGS

COMMANDS = [
    "--help",
    "format said.txt",
    "transcribe long.wav",
    "score said.txt report.txt",
    "import long.wav --doctor Roe",
    "draft long",
    "worklist --all",
    "export --format truth --out out",
    "export --format docx --out out",
    "export --format pdf --out out",
    "compare --model starter --model none",
    "lm train report.txt --out office",
    "lm eval office report.txt",
    "delete long --yes",
]


def timed(minutes, pieces):
    samples = Recording(SAYINGS).samples()
    times = round(minutes * 60 * SAMPLE_RATE / len(samples))
    with soundfile.SoundFile("long.wav", "w", SAMPLE_RATE, 1, "ULAW") as sound:
        for _ in range(times):
            sound.write(samples)
    said = SAYINGS.with_suffix(".truth.txt").read_text("utf-8") * times
    Path("said.txt").write_text(said, "utf-8")
    shutil.copy("said.txt", "long.truth.txt")
    with Workspace() as workspace:
        emissions = Emissions.joined(pieces * times).to_bytes()
        workspace.emissions.put(Recording(Path("long.wav")).fingerprint, *BUILT_IN.key, emissions)
    print(f"{minutes:g} minutes, {len(said.split()):,} words")
    for line in COMMANDS:
        ran = run([*EARMARK[:-1], *line.split()])
        print(
            f"  {line:40}{ran.cpu_seconds:6.1f} s of processor time{ran.peak_bytes / 1e6:7.0f} MB", flush=True
        )
        if line.startswith("format"):
            for name in ("report.txt", "long.final.txt"):
                Path(name).write_text(ran.output, "utf-8")


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--minutes", type=float, nargs="+", default=[24, 240])
    options, pieces = parser.parse_args(), list(EmissionStream(Recording(SAYINGS)).segments())
    for minutes in options.minutes:
        with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
            os.environ["EARMARK_WORKSPACE"] = str(Path(folder, "workspace"))
            timed(minutes, pieces)


if __name__ == "__main__":
    main()
