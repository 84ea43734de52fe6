"""Text, sound, patient and exported file are joined by identity. The patients are invented."""

import os
import shutil
import time
from dataclasses import replace
from datetime import UTC, datetime, timedelta

import pytest

from engine.office.export.exporting import export_to_folder
from engine.office.export.formats import Format
from engine.office.export.tables import jobs_table
from engine.office.importing.batch import Batch, Outcome
from engine.office.importing.recordings import import_recording
from engine.office.splitting import split_dictation
from engine.workspace.records import Job, Position, Snapshot, Status
from tests.recordings import write_noise

ANN, BOB = "Ann Smith has a sore knee.", "Bob Jones has a cough."


@pytest.fixture
def inbox(tmp_path):
    (tmp_path / "inbox").mkdir()
    return tmp_path / "inbox"


@pytest.fixture
def take(workspace, inbox):
    return lambda *paths: Batch(workspace, "Dr. Lee").run(paths or [inbox])


def arrive(inbox, name, seed, report=None):
    file = write_noise(inbox / name, 2, seed)
    if report:
        file.with_suffix(".final.txt").write_text(report)
    return file


def report(workspace, job):
    snapshot = workspace.edits.current(job)
    return snapshot and snapshot.report


def finish(workspace, job, text):
    workspace.edits.open(job).finish(Snapshot(b"", text, text.lower()), Position())


def export(workspace, job, folder, form=Format.TEXT):
    (file,) = export_to_folder(workspace, [job], form, folder, overwrite=True).files
    return file


@pytest.mark.parametrize("deleted", [False, True])
def test_a_report_left_beside_an_overwritten_recording_is_refused(workspace, inbox, take, deleted):
    arrive(inbox, "DS1.wav", 1, ANN)
    take()
    if deleted:
        workspace.dictations.delete(1)
    arrive(inbox, "DS1.wav", 2)
    (inbox / "DS1.final.txt").write_text(f"{ANN}\r\n\r\n", "utf-16")
    for _ in range(2):
        (problem,) = take().problems
        assert "DS1.final.txt" in problem and ("deleted" if deleted else "job 1's") in problem
    assert (workspace.dictations.get(2).status, report(workspace, 2)) == (Status.WAITING, None)
    assert workspace.reports.texts() == [ANN] * (not deleted)
    (inbox / "DS1.final.txt").write_text(BOB)
    assert (take().problems, report(workspace, 2)) == ([], BOB)


def test_a_report_older_than_the_recording_that_replaced_its_own_is_refused(workspace, inbox, take):
    import_recording(workspace, arrive(inbox, "DS1.wav", 1, ANN), "Dr. Lee")
    os.utime(inbox / "DS1.final.txt", (0, time.time() - 3600))
    arrive(inbox, "DS1.wav", 2)
    assert "older than this recording" in take(inbox.rename(inbox.with_name("moved"))).problems[0]
    assert report(workspace, 2) is None


def test_a_deleted_job_can_be_imported_again_and_a_report_corrected(workspace, inbox, take):
    arrive(inbox, "DS1.wav", 1, ANN)
    take()
    workspace.dictations.delete(1)
    assert (take().problems, report(workspace, 2)) == ([], ANN)
    (inbox / "DS1.final.txt").write_text(f"{ANN} The left.")
    assert (take().problems, report(workspace, 2)) == ([], f"{ANN} The left.")


def test_two_normal_reports_may_read_the_same(workspace, inbox, take):
    for seed in (1, 2):
        arrive(inbox, f"DS{seed}.wav", seed, "Normal chest.")
    assert take().problems == []
    assert [report(workspace, job) for job in (1, 2)] == ["Normal chest."] * 2


@pytest.mark.parametrize("named", [(), ("X.wav",), ("X.wav", "X.final.txt")])
def test_a_report_beside_two_recordings_goes_to_neither(workspace, inbox, take, named):
    arrive(inbox, "X.wav", 1, ANN)
    arrive(inbox, "X.flac", 2)
    assert "ambiguous" in take(*(inbox / name for name in named)).problems[0]
    assert set(workspace.worklist.counts()) == {Status.WAITING}
    assert workspace.reports.texts() == []


def test_names_that_differ_in_case_keep_their_own_reports(workspace, inbox, take):
    arrive(inbox, "X.wav", 1, ANN)
    if (inbox / "x.wav").exists():
        pytest.skip("needs a file system that tells letter case apart")
    arrive(inbox, "x.wav", 2, BOB)
    assert take().problems == []
    assert [report(workspace, job) for job in (1, 2)] == [ANN, BOB]


@pytest.mark.parametrize("form", [Format.BODY, Format.TRUTH])
def test_an_export_does_not_join_another_recording_of_its_name(workspace, inbox, take, tmp_path, form):
    take(arrive(tmp_path / "monday", "DS1.wav", 1))
    finish(workspace, 1, ANN)
    arrive(inbox, "DS1.wav", 2)
    export(workspace, 1, inbox, form)
    assert "ambiguous" in take().problems[0]
    assert workspace.edits.current(2) is None


def test_an_export_does_not_come_back_as_an_earlier_report(workspace, inbox, take, tmp_path):
    take(arrive(tmp_path / "monday", "DS1.wav", 1, ANN))
    export(workspace, 1, inbox)
    assert replace(take(), problems=[], notes=[]) == Outcome(known=1)
    workspace.dictations.delete(1)
    assert workspace.reports.texts() == []


@pytest.mark.parametrize(
    ("first", "second", "named"),
    [
        ("pt=Smith, Ann MRN1", "pt=Jones, Bob MRN2", ["Smith, Ann", "Jones, Bob"]),
        ("MRN111", "MRN222", ["111", "222"]),
        ("Smith", "Jones", ["Smith", "Jones"]),
        ("monday/DS1", "tuesday/DS1", ["DS1"]),
    ],
)
def test_one_recording_for_two_patients_is_refused(workspace, inbox, take, first, second, named):
    take(arrive(inbox, f"{first}.wav", 1, ANN))
    (problem,) = take(arrive(inbox, f"{second}.wav", 1, BOB)).problems
    assert all(name in problem for name in named)
    assert workspace.reports.texts() == [ANN]


def test_one_patient_may_be_named_in_two_ways(inbox, take):
    arrive(inbox, "pt=Smith, Ann MRN007.wav", 1, ANN)
    arrive(inbox, "patient=ann smith mrn7.wav", 1, ANN)
    arrive(inbox, "pt=Smith, A.wav", 1)
    assert take().problems == []


@pytest.mark.parametrize(
    ("head", "joined"),
    [
        ("Patient: Bob Jones", False),
        ("PATIENT NAME: JONES, BOB    DOB: 1/2/1960", False),
        ("RE: Robert Miller", False),
        ("Re: Mr. Robert Miller, DOB 1/2/1960", False),
        ("MILLER, ROBERT  MRN", False),
        ("patient: robert miller", False),
        ("Patient:\nRobert Miller", False),
        ("PATIENT NAME\tMILLER, ROBERT", False),
        ("Robert Miller is a 70-year-old man.", False),
        ("I saw Mr. Miller today.", False),
        ("MRN\t888", False),
        ("RE: Left Knee Arthroscopy", True),
        ("The Patient is a 70-year-old woman.", True),
        ("Mrs. Smith came with Mr. Miller.", True),
        ("MRN: 888", False),
        ("Record number: 888", False),
        ("Patient: Ann B. Smith\nMRN: 0777", True),
        ("PATIENT: This is a pleasant woman.", True),
    ],
)
def test_a_report_must_not_name_another_patient(workspace, inbox, take, head, joined):
    arrive(inbox, "pt=Smith, Ann MRN777.wav", 1, f"{head}\nNo edema.")
    assert (not take().problems, bool(report(workspace, 1))) == (joined, joined)


def test_a_report_on_someone_else_is_not_exported(workspace, inbox, take, tmp_path):
    take(arrive(inbox, "DS1.wav", 1, "Patient: Bob Miller\nNo edema."))
    workspace.dictations.update(1, Job("Doe, Jane"))
    (problem,) = export_to_folder(workspace, [1], Format.TEXT, tmp_path / "out").problems
    assert "Doe, Jane" in problem and "Bob Miller" in problem
    workspace.dictations.update(1, Job("Miller, Robert"))
    assert "No edema." in export(workspace, 1, tmp_path / "out").read_text()


def test_the_same_sound_in_another_format_is_not_another_patients(inbox, take):
    take(arrive(inbox, "pt=Smith, Ann.wav", 1))
    assert "Smith, Ann" in take(arrive(inbox, "pt=Jones, Bob.flac", 1)).problems[0]


@pytest.mark.parametrize("his", [1, 2])
def test_nothing_of_hers_is_on_the_part_that_is_his(workspace, inbox, take, tmp_path, his):
    take(arrive(inbox, "patient=Smith, Ann MRN777.wav", 1))
    parts = [Snapshot(b"", text, "words") for text in (ANN, ANN)]
    parts[his - 1] = Snapshot(b"", BOB, "words")
    split_dictation(workspace, workspace.edits.open(1), 1.0, *parts)
    workspace.dictations.update(his, Job("Jones, Bob", "888"))
    finish(workspace, his, BOB)
    files = [export(workspace, his, tmp_path / "out", form) for form in (Format.TEXT, Format.TRN)]
    shown = [jobs_table([workspace.dictations.get(his)]), workspace.reports.search(None, "cough")]
    shown += [(file.name, file.read_text()) for file in files]
    assert "Jones" in str(shown) and "Smith" not in str(shown) and "777" not in str(shown)


def test_a_corrected_spelling_keeps_the_jobs_name(workspace, inbox, take):
    take(arrive(inbox, "pt=Smith, Ann MRN777.wav", 1))
    workspace.dictations.update(1, Job("Smyth, Ann", "777"))
    assert workspace.dictations.get(1).name == "pt=Smith, Ann MRN777"
    assert take().problems == []


def test_a_job_keeps_its_file_name_for_good(workspace, inbox, take, tmp_path):
    out = tmp_path / "out"
    take(arrive(inbox / "a", "DS1.wav", 1, ANN), arrive(inbox / "b", "DS1.wav", 2, BOB))
    hers, his = (export(workspace, job, out) for job in (1, 2))
    workspace.dictations.delete(1)
    assert export(workspace, 2, out) == his
    workspace.dictations.delete(2)
    take(arrive(inbox / "c", "ds1.wav", 3, "Cy Young is well."))
    assert export(workspace, 3, out).name == "ds1-3.txt"
    assert ANN in hers.read_text() and BOB in his.read_text()


def test_a_folder_may_be_moved_and_imported_again(workspace, inbox, take, tmp_path):
    arrive(inbox, "pt=Smith, Ann.wav", 1, ANN)
    take()
    outcome = take(shutil.copytree(inbox, tmp_path / "copy"))
    assert replace(outcome, notes=[]) == Outcome(known=1)


@pytest.mark.skipif(not hasattr(time, "tzset"), reason="needs to change the time zone")
def test_a_due_time_is_the_same_moment_in_every_time_zone(workspace, inbox, take, monkeypatch):
    def in_zone(zone):
        monkeypatch.setenv("TZ", zone)
        time.tzset()

    try:
        in_zone("EST5")
        take(arrive(inbox, "stat.wav", 1), arrive(inbox, "b.wav", 2))
        workspace.dictations.update(2, replace(Job(), due=datetime(2030, 1, 2, 17)))
        in_zone("PST8")
        left = workspace.dictations.get(1).job.due.astimezone() - datetime.now(UTC)
        assert timedelta(minutes=118) < left <= timedelta(hours=2)
        assert workspace.dictations.get(2).job.due == datetime(2030, 1, 2, 14)
    finally:
        monkeypatch.undo()
        time.tzset()
