from pathlib import Path

import numpy as np
import pytest
import soundfile

from engine.draft import Draft
from engine.errors import EarmarkError
from engine.office.importing import watching
from engine.office.importing.watching import FolderWatch
from engine.workspace.records import Position, Snapshot
from engine.workspace.worklist import Listing
from tests.recordings import write_noise


@pytest.fixture
def inbox(tmp_path):
    (tmp_path / "inbox").mkdir()
    return tmp_path / "inbox"


@pytest.fixture
def settle(monkeypatch):
    """Scans, lets the settling time pass, and scans again."""
    now = [0.0]
    monkeypatch.setattr(watching, "monotonic", lambda: now[0])

    def run(watch, meanwhile=lambda: None):
        assert watch.scan().imported == []
        meanwhile()
        now[0] += watching.SETTLE_SECONDS
        return watch.scan()

    return run


def write_without_length(file):
    """As a recorder that streams leaves it."""
    whole = write_noise(file, 3).read_bytes()
    file.write_bytes(whole[:8] + b"\xff" * 4 + whole[12:])
    return file


def test_a_subfolder_names_the_doctor(workspace, inbox, settle):
    for name in ("Dr. Lee/monday/a.wav", "b.wav", ".partial/c.wav", "._d.wav"):
        write_noise(inbox / name)
    imported = settle(FolderWatch(workspace, inbox)).imported
    assert [workspace.dictations.get(each).doctor for each in imported] == ["Dr. Lee", "Unassigned"]


def test_a_file_still_being_copied_is_not_read(workspace, inbox, settle):
    file, watch = write_noise(inbox / "a.wav", 3), FolderWatch(workspace, inbox)
    whole = file.read_bytes()
    file.write_bytes(whole[:20_000])
    assert settle(watch, lambda: file.write_bytes(whole[:40_000])).imported == []
    stalled = settle(watch)
    assert stalled.imported == [] and "cut short" in stalled.problems[0]
    assert settle(watch).problems == []
    file.write_bytes(whole)
    assert workspace.dictations.audio(*settle(watch).imported) == whole


@pytest.mark.parametrize("edited", [False, True])
def test_the_start_of_a_stalled_copy_gives_way_to_the_whole(workspace, inbox, settle, edited):
    file, watch = write_without_length(inbox / "a.au"), FolderWatch(workspace, inbox)
    whole = file.read_bytes()
    file.write_bytes(whole[:40_000])
    (start,) = settle(watch).imported
    if edited:
        workspace.edits.open(start).save(Snapshot(b"", "Typed.", "typed"), Position())
    file.write_bytes(whole)
    (complete,) = settle(watch).imported
    assert sorted(workspace.worklist.ids(Listing())) == [start] * edited + [complete]
    if edited:
        assert "incomplete" in workspace.dictations.get(start).problem


def test_a_recorder_may_use_a_name_again(workspace, inbox, settle):
    watch = FolderWatch(workspace, inbox)
    for seed in (1, 2):
        write_noise(inbox / "DS001.wav", seconds=seed, seed=seed)
        assert len(settle(watch).imported) == 1
    assert len(workspace.worklist.ids(Listing())) == 2


@pytest.mark.parametrize("seconds", [0.1, 1])
def test_a_short_recording_is_kept_when_its_name_is_used_again(workspace, inbox, settle, seconds):
    watch = FolderWatch(workspace, inbox)
    first = write_noise(inbox / "DS001.wav", 0.1, seed=1)
    samples, rate = soundfile.read(first)
    soundfile.write(first, np.pad(samples, (0, round((seconds - 0.1) * rate))), rate)
    settle(watch)
    write_noise(inbox / "DS001.wav", 2, seed=2)
    assert settle(watch).problems == []
    assert len(workspace.worklist.ids(Listing())) == 2


def test_a_cut_job_that_cannot_be_deleted_stays_marked(workspace, inbox, settle):
    workspace.is_supervisor = False
    file, watch = write_without_length(inbox / "a.au"), FolderWatch(workspace, inbox)
    whole = file.read_bytes()
    file.write_bytes(whole[:40_000])
    (start,) = settle(watch).imported
    file.write_bytes(whole)
    assert "incomplete" in settle(watch).problems[0]
    workspace.drafts.add(workspace.dictations.get(start), "starter", Draft())
    assert "incomplete" in workspace.dictations.get(start).problem


def test_one_recording_for_two_patients_is_reported(workspace, inbox, settle):
    for name in ("pt=Jones, Bob.wav", "pt=Smith, Ann.wav"):
        write_noise(inbox / name, seed=1)
    (problem,) = settle(FolderWatch(workspace, inbox)).problems
    assert "Jones, Bob" in problem and "Smith, Ann" in problem


def test_nothing_comes_in_twice_not_even_after_deletion_and_a_restart(workspace, inbox, settle):
    write_noise(inbox / "a.wav", seed=1)
    write_noise(inbox / "copy of a.wav", seed=1)
    (only,) = settle(FolderWatch(workspace, inbox)).imported
    workspace.dictations.delete(only)
    assert settle(FolderWatch(workspace, inbox)).imported == []
    assert len(list(inbox.iterdir())) == 2


def test_a_locked_file_is_tried_again(workspace, inbox, settle, monkeypatch):
    def locked(*_):
        raise PermissionError(13, "The file is in use")

    write_noise(inbox / "a.wav")
    watch = FolderWatch(workspace, inbox)
    with monkeypatch.context() as meanwhile:
        meanwhile.setattr(Path, "open", locked)
        assert settle(watch).imported == []
    assert len(watch.scan().imported) == 1


def test_a_folder_that_is_gone_is_reported(workspace, inbox):
    with pytest.raises(EarmarkError, match="cannot be reached"):
        FolderWatch(workspace, inbox / "unplugged").scan()
