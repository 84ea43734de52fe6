"""Truths by state, and their export with audio."""

import json

import numpy as np
import pytest
import soundfile

from engine.errors import EarmarkError
from engine.office.data_sets import AudioFormat, export_data_set
from engine.office.importing.recordings import import_recording
from engine.workspace.log import Action
from engine.workspace.records import Position, Snapshot, TruthKind
from engine.workspace.truths import TruthState, list_truths
from tests.recordings import write_noise


@pytest.fixture
def truths(workspace, tmp_path):
    files = (write_noise(tmp_path / f"Nora Quill {number}.wav", 2) for number in range(5))
    jobs = [import_recording(workspace, file, "Dr. Lee").dictation_id for file in files]
    edited = (
        Snapshot(b"state", "One.", "one\nnaïve"),
        Snapshot(b"state", "Two.", "two", TruthKind.VERIFIED),
        Snapshot(b"state", "Three.", "three", covered_seconds=0.5),
    )
    for job, snapshot in zip(jobs, edited, strict=False):
        workspace.edits.open(job).finish(snapshot, Position())
    workspace.dictations.add_texts(jobs[3], Snapshot(None, "", "four", TruthKind.VERIFIED))
    return list_truths(workspace.database)


def rows(file):
    return [json.loads(line) for line in file.read_text("ascii").splitlines()]


def test_each_truth_has_one_state(workspace, truths):
    assert {truth.id: truth.state for truth in truths} == {
        1: "derived",
        2: "checked",
        3: "partial",
        4: "imported",
    }
    assert [truth.seconds for truth in list_truths(workspace.database, "lee", [TruthState.PARTIAL])] == [0.5]


@pytest.mark.parametrize("kind", AudioFormat)
def test_a_data_set_has_both_manifests_and_only_the_audio_that_its_truths_cover(
    workspace, truths, tmp_path, kind
):
    folder = tmp_path / "set"
    assert export_data_set(workspace.location, truths, folder, kind).seconds == 6.5
    nemo, hub = rows(folder / "manifest.jsonl"), rows(folder / "metadata.jsonl")
    assert [(row["text"], row["duration"]) for row in nemo] == [
        ("one naïve", 2),
        ("two", 2),
        ("three", 0.5),
        ("four", 2),
    ]
    assert [row["file_name"] for row in hub] == [row["audio_filepath"] for row in nemo]
    cut, rate = soundfile.read(folder / nemo[2]["audio_filepath"], dtype="int16")
    whole, _ = soundfile.read(tmp_path / "Nora Quill 2.wav", dtype="int16")
    assert rate == 16000 and np.array_equal(cut, whole[:8000])
    assert "Quill" not in str([*folder.rglob("*"), nemo, hub])
    assert len(workspace.log.entries(action=Action.EXPORTED)) == 4 + 1  # And one for the set.


def test_an_earlier_set_is_replaced_only_when_asked_and_then_whole(workspace, truths, tmp_path):
    folder = tmp_path / "set"
    export_data_set(workspace.location, truths, folder)
    (folder / "audio" / "mine.wav").write_bytes(b"mine")
    with pytest.raises(EarmarkError, match="holds a data set"):
        export_data_set(workspace.location, truths[:1], folder, AudioFormat.FLAC)
    assert len(rows(folder / "manifest.jsonl")) == 4
    workspace.dictations.delete(3)
    made = export_data_set(workspace.location, truths[:2], folder, AudioFormat.FLAC, overwrite=True)
    assert (made.jobs, len(made.problems)) == (1, 1)
    assert sorted(file.name for file in (folder / "audio").iterdir()) == ["job-000004.flac", "mine.wav"]


def test_the_commands_list_export_and_rename(workspace, truths, tmp_path, earmark):
    there = "--workspace", workspace.location
    assert earmark("doctors", "rename", "lee md", "Dr. Park", *there).stdout == "Dr. Lee is now Dr. Park.\n"
    assert "Dr. Park,5," in earmark("doctors", "list", "--csv", *there).stdout
    assert len(earmark("truth", "list", "--state", "checked", *there).stdout.splitlines()) == 2
    exported = earmark("truth", "export", tmp_path / "set", "--state", "imported", "--doctor", "Lee", *there)
    assert exported.stdout.startswith("Exported 1 dictation ")
