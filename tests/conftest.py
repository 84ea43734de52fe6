import os
import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import settings

ROOT = Path(__file__).parent.parent

os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
os.environ["EARMARK_QUICK"] = "1"  # Only tests that ask for `both_passes` run, or fetch, the second model.
settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=50, database=None)
settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def private_folders(tmp_path, monkeypatch):
    """No test touches the user's workspace or settings."""
    monkeypatch.setenv("EARMARK_WORKSPACE", str(tmp_path / "workspace"))
    monkeypatch.setenv("EARMARK_DATA", str(tmp_path / "data"))
    monkeypatch.setenv("EARMARK_SETTINGS", str(tmp_path / "settings"))


@pytest.fixture
def both_passes(monkeypatch):
    from engine.acoustic.installation import TRANSDUCER

    if not TRANSDUCER.ready:
        pytest.skip("needs the second speech model: run `earmark setup`")
    monkeypatch.delenv("EARMARK_QUICK")


@pytest.fixture(scope="session")
def shared():
    folder = ROOT.parent / "shared"
    if not folder.is_dir():
        pytest.skip("needs the test data in ../shared")
    return folder


@pytest.fixture
def earmark():
    """Runs the command line as a user would."""

    def run(*arguments, stdin=""):
        command = [sys.executable, str(ROOT / "main.py"), *map(str, arguments)]
        return subprocess.run(command, input=stdin, capture_output=True, encoding="utf-8")

    return run
