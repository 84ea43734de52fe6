import os
from dataclasses import replace
from datetime import date, datetime, timedelta

import numpy as np
import pytest

from engine.audio.recording import PasswordNeeded, Recording
from engine.errors import EarmarkError
from engine.office.importing import recordings
from engine.office.importing.batch import Batch, Outcome
from engine.office.importing.passwords import Passwords
from engine.office.importing.recordings import import_recording
from engine.workspace.records import Snapshot, Status, TruthKind
from tests.recordings import write_noise


def test_a_recording_is_stored_once_with_its_job(workspace, tmp_path):
    file = write_noise(tmp_path / "médecin" / "MRN42 STAT.wav", seed=1)
    os.utime(file, (0, datetime(2025, 5, 6, 12).timestamp()))
    first = import_recording(workspace, file, "Dr. Lee")
    again = import_recording(workspace, write_noise(tmp_path / "copy.wav", seed=1), "Dr. Lee")
    assert (first.new, again.new, again.dictation_id) == (True, False, first.dictation_id)
    dictation = workspace.dictations.get(first.dictation_id)
    assert (dictation.job.record_number, dictation.dictated_on, dictation.duration) == (
        "42",
        date(2025, 5, 6),
        1,
    )
    assert timedelta(hours=1) < dictation.job.due - datetime.now() <= timedelta(hours=2)
    assert workspace.dictations.audio(dictation.id) == file.read_bytes()


def test_a_very_large_file_is_kept_as_flac(workspace, tmp_path, monkeypatch):
    monkeypatch.setattr(recordings, "MAX_BYTES_KEPT_AS_IS", 100)
    file = write_noise(tmp_path / "large.wav")
    stored = workspace.dictations.audio(import_recording(workspace, file, "Dr. Lee").dictation_id)
    assert stored.startswith(b"fLaC")
    assert np.array_equal(Recording(stored).samples(), Recording(file).samples())
    assert not import_recording(workspace, file, "Dr. Lee").new


def test_an_unknown_model_is_refused_before_anything_is_stored(workspace, tmp_path):
    with pytest.raises(EarmarkError, match="starter, none"):
        import_recording(workspace, write_noise(tmp_path / "a.wav"), "Dr. Lee", model="missing")
    assert workspace.worklist.counts() == {}


def test_an_encrypted_recording_asks_until_the_password_is_right(workspace, shared):
    file = shared / "audio-formats" / "encrypted_aes128.ds2"
    with pytest.raises(PasswordNeeded):
        import_recording(workspace, file, "Dr. Lee")
    answers = iter(["wrong", "1234"])
    outcome = Batch(workspace, "Dr. Lee", passwords=Passwords(ask=lambda *_: next(answers))).run([file])
    assert (outcome.recordings, outcome.problems) == (1, [])
    assert workspace.dictations.get(1).dictated_on == date(2018, 6, 13)
    assert Recording(workspace.dictations.audio(1)).duration > 30


def test_a_batch_sorts_its_files_and_outlives_bad_ones(workspace, tmp_path):
    folder = tmp_path / "in"
    write_noise(folder / "Visit.v2.WAV")
    write_noise(folder / "sub" / "new.flac")
    texts = {
        "visit.v2.TRUTH.txt": "no edema period\r\n".encode("utf-16"),
        "Visit.v2.final.txt": "No edema, 37°C.".encode("cp1252"),
        "lone.txt": b"An earlier report.",
        "orphan.truth.txt": b"words without a recording",
        "empty.txt": b"\n",
        "broken.wav": b"not audio",
        "binary.txt": bytes(range(256)),
        "scan.pdf": b"%PDF-",
    }
    for name, content in texts.items():
        (folder / name).write_bytes(content)
    batch = Batch(workspace, "Dr. Lee", dated=date(2024, 1, 2))
    outcome = batch.run([folder, tmp_path / "missing.wav"])
    assert (outcome.recordings, outcome.reports, outcome.truths, outcome.known) == (2, 2, 1, 0)
    assert (len(outcome.problems), len(outcome.notes)) == (4, 2)
    assert workspace.edits.current(1) == Snapshot(
        None, "No edema, 37°C.", "no edema period", TruthKind.VERIFIED
    )
    assert workspace.worklist.counts() == {Status.FINISHED: 1, Status.WAITING: 1}
    assert workspace.reports.texts(until=date(2024, 1, 2)) == ["No edema, 37°C.", "An earlier report."]
    assert replace(batch.run([folder]), problems=[], notes=[]) == Outcome(known=3)
    assert len(workspace.edits.history(1)) == 1


def test_texts_that_finish_a_known_job_are_counted_once(workspace, tmp_path):
    batch = Batch(workspace, "Dr. Lee")
    batch.run([write_noise(tmp_path / "in" / "visit.wav")])
    (tmp_path / "in" / "visit.final.txt").write_text("No edema.")
    assert str(batch.run([tmp_path / "in"])) == (
        "Imported 0 recordings and 1 report. The texts finished 1 job already in the workspace."
    )
    (tmp_path / "in" / "visit.truth.txt").write_text("no edema period")
    assert batch.run([tmp_path / "in"]) == Outcome(truths=1, completed=1)
    assert batch.run([tmp_path / "in"]) == Outcome(known=1)


def test_with_no_doctor_a_recording_takes_its_texts_and_a_lone_report_is_refused(workspace, tmp_path):
    write_noise(tmp_path / "in" / "visit.wav")
    (tmp_path / "in" / "visit.final.txt").write_text("No edema.")
    (tmp_path / "in" / "lone.txt").write_text("An earlier report.")
    outcome = Batch(workspace, None).run([tmp_path / "in"])
    assert (outcome.recordings, outcome.reports, outcome.notes) == (1, 1, [])
    assert ["lone.txt" in problem and "doctor" in problem for problem in outcome.problems] == [True]
    assert workspace.dictations.get(1).doctor == "Unassigned"
