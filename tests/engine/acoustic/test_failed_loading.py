"""Only a checksum shows damage. Any other failure names its cause and removes nothing."""

import errno
import mmap
import subprocess
import sys

import pytest

from engine.acoustic import installation
from engine.errors import EarmarkError
from engine.files import seal
from tests.conftest import ROOT

FILES = "model.onnx", "weights.bin", "tokens.json"


@pytest.fixture
def installed(tmp_path, monkeypatch):
    monkeypatch.setenv("EARMARK_CACHE", str(tmp_path))
    monkeypatch.setenv("EARMARK_SPEECH_MODEL", str(tmp_path))  # So that nothing is downloaded.
    (folder := installation.CTC.folder).mkdir(parents=True)
    for name in FILES:
        with (folder / name).open("wb") as file:
            file.truncate(100_000_000 if name == "weights.bin" else 100)
        seal(folder / name)
    yield folder
    assert installation.CTC.ready


@pytest.mark.skipif(sys.platform != "linux", reason="needs Linux's limit on address space")
def test_too_little_memory_to_check_the_model_is_not_damage(installed):
    script = """
import resource, numpy, filelock, psutil, main, engine.commands.app, engine.recognition.drafting
resource.setrlimit(resource.RLIMIT_AS, (psutil.Process().memory_info().vms + 60_000_000, -1))
main.main()
"""
    ran = subprocess.run([sys.executable, "-c", script, "setup"], cwd=ROOT, capture_output=True, text=True)
    assert "too little memory" in ran.stderr and "damaged" not in ran.stderr


@pytest.mark.parametrize("number", [errno.EACCES, errno.EMFILE])
def test_a_model_that_cannot_be_opened_is_not_damaged(number, installed, monkeypatch):
    def refused(*_, **__):
        raise OSError(number, "refused")

    monkeypatch.setattr(mmap, "mmap", refused)
    with pytest.raises(OSError, match="refused"):
        installation.CTC.install()


@pytest.mark.parametrize(
    ("error", "told"),
    [
        (MemoryError(), "too little memory"),
        (RuntimeError("Exception during initialization: std::bad_alloc"), "too little memory"),
        (RuntimeError("Failed to allocate memory for requested buffer of size 4194304"), "too little memory"),
        (RuntimeError("No such operator\nat line 3"), "intact, but cannot be loaded: No such operator$"),
    ],
)
def test_a_failure_to_load_names_its_cause(error, told, installed):
    with pytest.raises(EarmarkError, match=told), installation.CTC.loading():
        raise error


def test_damage_since_the_last_check_is_named(installed):
    (installed / "tokens.json").write_text("{")
    with pytest.raises(EarmarkError, match="damaged"), installation.CTC.loading():
        raise ValueError
