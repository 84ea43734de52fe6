"""strace watches a day's work, so that child processes and native code are seen too."""

import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from huggingface_hub import constants

from tests.conftest import ROOT
from tests.proofs.day import PATIENT
from tests.proofs.forks import EFFORT

STRACE = shutil.which("strace")
pytestmark = [pytest.mark.speech, pytest.mark.skipif(not STRACE, reason="needs strace")]

TELLTALES = [*PATIENT.lower().split(), "120/80", "pressure is one twenty"]


def watched(log, *arguments, **environment):
    """The calls that reach for a network, which are made to fail, and the files opened for writing."""
    calls = "connect,sendto,sendmsg,sendmmsg,listen,?open,?creat,openat"
    strace = [STRACE, "-fqy", "--seccomp-bpf", f"-etrace={calls}", "-einject=connect:error=ENETUNREACH"]
    command = [*strace, "-o", log, sys.executable, "-B", *arguments]
    ran = subprocess.run(command, cwd=ROOT, env=environment, capture_output=True, text=True)
    assert ran.returncode == 0, ran.stderr
    lines = log.read_text().splitlines()
    written = (re.search(r'"(.*)", O_(?:WRONLY|RDWR)', line) for line in lines)
    # A name can also be looked up through systemd's resolver.
    reaching = [line for line in lines if re.search(r"AF_INET|listen\(|resolve/io\.systemd", line)]
    return reaching, {Path(found[1]) for found in written if found}


def test_the_watch_sees_a_childs_connection_and_its_deleted_file(tmp_path):
    child = (
        "import os, socket, sys; open(sys.argv[1], 'w'); os.remove(sys.argv[1]);"
        "own = socket.socket(); own.bind(('127.0.0.1', 0)); socket.socket().connect_ex(own.getsockname())"
    )
    parent = "import subprocess, sys; subprocess.run([sys.executable, '-Bc', *sys.argv[1:]])"
    reaching, written = watched(tmp_path / "log", "-c", parent, child, tmp_path / "gone")
    assert len(reaching) == 1 and written == {tmp_path / "gone"}


def test_a_days_work_opens_no_connection_and_leaves_no_patient_text_outside(office, own_cache, tmp_path):
    home, temporary, workspace, files = folders = [
        tmp_path / name for name in ("home", "tmp", "ours", "files")
    ]
    for folder in folders:
        folder.mkdir()
    shutil.copy(office / "clip.wav", files)
    reaching, written = watched(
        tmp_path / "log",
        *("-m", "tests.proofs.day", files),
        HOME=home,
        TMPDIR=temporary,
        EARMARK_CACHE=own_cache,
        EARMARK_WORKSPACE=workspace,
        QT_QPA_PLATFORM="offscreen",
        HF_HUB_CACHE=constants.HF_HUB_CACHE,
        PROOFS_EFFORT=str(EFFORT),
        PATH="",  # Or ctypes runs a compiler, with its temporary files, to find a library.
    )
    assert not reaching
    assert workspace / "earmark.sqlite" in written
    outside = {file for file in written if not (file.is_relative_to(workspace) or file.is_relative_to(files))}
    kept = {file for folder in (home, own_cache) for file in folder.rglob("*") if file.is_file()}
    places = home, own_cache, "/dev", "/proc"
    elsewhere = [str(file) for file in outside if not any(map(file.is_relative_to, places))]
    # Python tries its temporary folder by writing "blat" to a file with a name of eight letters.
    assert not [file for file in elsewhere if not re.fullmatch(rf"{re.escape(str(temporary))}/\w{{8}}", file)]
    assert not [file for file in temporary.rglob("*") if file.is_file()]
    began = (files / "clip.wav").stat().st_mtime
    for file in (file for file in kept if file.stat().st_mtime >= began):
        held = bytes(file).lower() + file.read_bytes().lower().replace(b"\0", b"")
        assert not [text for text in TELLTALES if text.encode() in held], file
