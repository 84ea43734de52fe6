"""The first release, from git, to be measured against."""

import os
import shutil
import subprocess
import sys
from functools import cache

from engine.acoustic.installation import CTC
from tests.benchmarks.shared_data import CACHE, ROOT

RELEASE = "9677981"


@cache
def release_folder():
    """With a cache of its own. It builds the same speech model, so it gets a copy of that."""
    folder = CACHE / f"release-{RELEASE}"
    if not (folder / "cache").exists():
        folder.mkdir(parents=True, exist_ok=True)
        archive = subprocess.run(["git", "archive", RELEASE], cwd=ROOT, capture_output=True, check=True)
        subprocess.run(["tar", "-x", "-C", folder], input=archive.stdout, check=True)
        shutil.copytree(CTC.folder, folder / "cache" / "speech" / CTC.key)
    return folder


def run_python(released, *arguments, given=None):
    """What Python prints, with the release's code or with today's."""
    folder = release_folder() if released else ROOT
    environment = os.environ | {"PYTHONPATH": str(folder), "PYTHONDONTWRITEBYTECODE": ""}
    if released:
        environment["EARMARK_CACHE"] = str(folder / "cache")
    command = [sys.executable, *arguments]
    run = subprocess.run(command, cwd=folder, env=environment, input=given, capture_output=True)
    assert run.returncode == 0, run.stderr.decode()
    return run.stdout
