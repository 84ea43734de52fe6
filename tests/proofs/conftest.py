import os
import shutil
import subprocess
import sys
from multiprocessing import forkserver
from pathlib import Path

import pytest

collect_ignore_glob = [] if sys.platform == "linux" else ["test_*.py"]


@pytest.fixture(scope="session")
def office(tmp_path_factory):
    """A folder of files to work on. Its `workspace` has a model, a report and one drafted dictation."""
    from tests.conftest import ROOT
    from tests.proofs.office import DOCTOR, SAYINGS, write_files

    folder = tmp_path_factory.mktemp("office")
    write_files(folder)
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("EARMARK_WORKSPACE", str(folder / "workspace"))
        patch.setenv("EARMARK_SETTINGS", str(folder / "settings"))
        patch.setenv("PROOFS_OFFICE", str(folder))
        patch.setenv("PYTHONPATH", str(ROOT))
        for arguments in (
            ("import", shutil.copy(SAYINGS, folder), folder / "earlier", *DOCTOR, "--model", "starter"),
            ("lm", "train", folder / "earlier", "--out", "office"),
            ("draft",),
            ("format", SAYINGS.with_suffix(".truth.txt")),
            ("words", "add", "Dilaudid"),  # So that the next draft is another.
        ):
            subprocess.run([sys.executable, ROOT / "main.py", *arguments], check=True, capture_output=True)
        forkserver.set_forkserver_preload(["pytest", "tests.proofs.preloaded"])
        forkserver.ensure_running()
    return folder


@pytest.fixture
def location(office, tmp_path):
    """A copy of the office's workspace, which commands use unless they name another."""
    return shutil.copytree(office / "workspace", tmp_path / "workspace")


@pytest.fixture
def own_cache(office, tmp_path, monkeypatch):
    """A copy of the user's cache. The speech model's weights are only linked, where they can be."""
    from engine.paths import cache_folder

    def copy(source, target):
        large = source.endswith(".bin") and Path(source).stat().st_dev == tmp_path.stat().st_dev
        (os.link if large else shutil.copy2)(source, target)

    for kind in ("built", "compiled", "speech"):
        shutil.copytree(cache_folder() / kind, tmp_path / "cache" / kind, copy_function=copy)
    monkeypatch.setenv("EARMARK_CACHE", str(tmp_path / "cache"))
    yield tmp_path / "cache"
    shutil.rmtree(tmp_path / "cache")
