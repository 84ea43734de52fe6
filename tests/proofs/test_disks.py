"""A full disk and a read-only folder each give a clear message and lose nothing."""

import ctypes
import re
import resource
import shutil
import subprocess
from contextlib import contextmanager

import pytest

from tests.proofs import office as offices
from tests.proofs.forks import command, forked, succeed
from tests.proofs.office import DRAFTED, SAYINGS, an_hour_passes, contents, half_made, strays
from tests.proofs.typist import Typist

pytestmark = pytest.mark.speech

FULL = re.compile("disk is full|No space left|File too large")
READ_ONLY = re.compile("read-only|Permission denied")


@pytest.fixture
def disk(tmp_path):
    """A small disk of its own, where mounting one is allowed."""
    (folder := tmp_path / "disk").mkdir()
    mounted = subprocess.run(["mount", "-t", "tmpfs", "-o", "size=40m", "none", folder], capture_output=True)
    yield folder
    if mounted.returncode == 0:
        subprocess.run(["umount", "--lazy", folder], check=True)


@contextmanager
def full(disk, room=0):
    """Where `disk` is only a folder, no file may grow past `room` instead."""
    if disk.is_mount():
        (disk / "filler").write_bytes(bytes(max(0, shutil.disk_usage(disk).free - room)))
        yield
        (disk / "filler").unlink()
    else:
        limits = resource.getrlimit(resource.RLIMIT_FSIZE)
        resource.setrlimit(resource.RLIMIT_FSIZE, (room, limits[1]))
        yield
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)


def work_with_little_room(arguments, source, disk):
    def fresh():
        shutil.rmtree(disk / "workspace", ignore_errors=True)
        return shutil.copytree(source, disk / "workspace")

    arguments = *arguments, "--workspace", (location := fresh())
    before = contents(location)
    succeed(*arguments)
    after, complaints = contents(location), []
    an_hour_passes()
    for room in (0, 40_000, 150_000, 1_500_000):
        fresh()
        with full(disk, room):
            ran = command(*arguments)
        if ran.status:
            complaints.append(ran.complaint)
            assert not half_made(contents(location), before, after), room
            succeed(*arguments)
        assert contents(location) == after, room
        assert not strays(location), room
    return complaints


@pytest.mark.parametrize("kind", ["drafting", "import", "training"])
def test_a_full_disk_stops_work_that_can_then_be_done_again(kind, office, disk):
    complaints = forked(work_with_little_room, offices.work(office)[kind], office / "workspace", disk)
    assert len(complaints) > 1
    assert all(map(FULL.search, complaints)), complaints


def type_on_a_full_disk(location, disk):
    typist = Typist.at(location)
    typist.open(DRAFTED)
    with full(disk):
        typist.type(" Seen in room 12.")
        typist.wait(lambda: typist.problems)
        told = typist.problems
        typist.type(" Home tomorrow.")
    typist.wait(lambda: not typist.problems)
    session = typist.editor.dictation.session
    typist.wait(lambda: session.snapshot and session.snapshot.report == typist.text)
    return told


def test_typing_goes_on_on_a_full_disk_and_is_saved_once_there_is_room(office, disk):
    location = shutil.copytree(office / "workspace", disk / "workspace")
    told = forked(type_on_a_full_disk, location, disk)
    assert any(FULL.search(text) and "not saved" in text for text in told), told
    assert forked(contents, location)["text", "sayings"][0].endswith(" Seen in room 12. Home tomorrow.")


WRITING_FILES = {
    "export": lambda office, out: ("export", "short", "--format", "pdf", "--overwrite", "--out", out),
    "transcribe": lambda office, out: (
        "transcribe",
        SAYINGS,
        "--model",
        "starter",
        "--overwrite",
        "--out",
        out,
    ),
    "model": lambda office, out: ("lm", "copy", "office", "--overwrite", "--out", out / "office.elm"),
    "arpa": lambda office, out: ("lm", "copy", "office", "--overwrite", "--out", out / "office.arpa"),
}


def write_again_on_a_full_disk(kind, office, disk):
    succeed(*offices.work(office)["import"])
    arguments = WRITING_FILES[kind](office, out := disk / "out")
    succeed(*arguments)
    before = {file: file.read_bytes() for file in out.iterdir()}
    with full(disk):
        complaint = command(*arguments).complaint
    assert {file: file.read_bytes() for file in out.iterdir()} == before
    return complaint


@pytest.mark.parametrize("kind", WRITING_FILES)
def test_a_full_disk_leaves_the_file_that_was_to_be_replaced(kind, office, location, disk):
    assert FULL.search(forked(write_again_on_a_full_disk, kind, office, disk))


def read_only_command(folder, *arguments):
    """Without root's capabilities, permissions hold for root too."""
    version_3, none = (ctypes.c_uint32 * 2)(0x20080522, 0), (ctypes.c_uint32 * 6)()
    assert ctypes.CDLL(None).capset(version_3, none) == 0
    modes = {path: path.stat().st_mode for path in (folder, *folder.rglob("*")) if path.suffix != ".bin"}
    for path, mode in modes.items():
        path.chmod(mode & ~0o222)
    try:
        return command(*arguments)
    finally:
        for path, mode in modes.items():
            path.chmod(mode)


@pytest.mark.parametrize("kind", ["drafting", "import", "training"])
def test_a_read_only_workspace_is_left_as_it_is(kind, office, location):
    before = forked(contents, location)
    complaint = forked(read_only_command, location, *offices.work(office)[kind]).complaint
    assert READ_ONLY.search(complaint) and str(location) in complaint
    assert forked(contents, location) == before


@pytest.mark.parametrize("kind", WRITING_FILES)
def test_a_read_only_folder_is_named(kind, office, location, tmp_path):
    (out := tmp_path / "out").mkdir()
    forked(succeed, *offices.work(office)["import"])
    complaint = forked(read_only_command, out, *WRITING_FILES[kind](office, out)).complaint
    assert READ_ONLY.search(complaint) and str(out) in complaint


def test_a_read_only_cache_serves_once_it_is_filled(office, location, own_cache):
    arguments = "transcribe", office / "clip.wav"
    assert "120/80" in forked(read_only_command, own_cache, *arguments).out
    shutil.rmtree(own_cache / "built")
    complaint = forked(read_only_command, own_cache, *arguments).complaint
    assert READ_ONLY.search(complaint) and str(own_cache) in complaint
