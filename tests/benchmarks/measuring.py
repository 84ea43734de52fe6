"""A command's time and memory."""

import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryFile

from tests.benchmarks.shared_data import ROOT


def measured(workspace, *arguments):
    """Its output, its seconds and its peak gigabytes. Linux keeps that peak, so a brief one counts too."""
    command = [sys.executable, ROOT / "main.py", *arguments, "--workspace", workspace]
    started, peak = time.perf_counter(), 0
    with TemporaryFile("w+") as output:
        process = subprocess.Popen(command, stdout=output, stderr=subprocess.DEVNULL)
        while process.poll() is None:
            with suppress(IndexError):  # It has just ended.
                peak = int(Path(f"/proc/{process.pid}/status").read_text().split("VmHWM:")[1].split()[0])
            time.sleep(0.02)
        assert process.returncode == 0, arguments
        output.seek(0)
        return output.read(), time.perf_counter() - started, peak * 1024 / 1e9
