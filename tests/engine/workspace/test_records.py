"""The log, what deleting says, and storage that fails."""

import errno
import os

import pytest
from sqlalchemy import event, select

from engine.errors import EarmarkError
from engine.lm.recipe import Recipe
from engine.office import style
from engine.office.deleting import delete_dictations
from engine.office.export.exporting import export_to_folder
from engine.office.export.formats import Format
from engine.office.models.language_models import TextSources, train_model
from engine.workspace import blobs, database, dictations, schema
from engine.workspace.profiles import ProfilePart, ProfileVersion, Trial
from engine.workspace.records import Audio, Job, Position, Snapshot
from engine.workspace.store import Workspace


def finish(workspace, name, report):
    job = workspace.dictations.add(name, "Dr. Lee", Audio(name.encode(), 9.0), job=Job(name))
    session = workspace.edits.open(job, claim=True)
    for length in range(1, 9):
        session.save(Snapshot(b"state", report[:length], "truth"), Position())
    session.finish(Snapshot(b"state", report, report.lower()), Position())
    session.close()
    return job


def test_the_log_tells_a_dictations_story_without_its_text(workspace, tmp_path):
    job = finish(workspace, "Quackenbush", "Quackenbush is well.")
    workspace.dictations.update(job, Job("Z. Quackenbush"))
    export_to_folder(workspace, [job], Format.BODY, tmp_path / "Quackenbush")
    assert delete_dictations(workspace, [job]) == f"Deleted job {job}. No model was trained on it."
    story = [(entry.author, entry.action) for entry in reversed(workspace.log.entries(job))]
    actions = "imported opened changed finished changed exported deleted".split()
    assert story == [("pat", action) for action in actions]
    with workspace.database.reading() as connection:
        assert "quack" not in repr(connection.execute(select(schema.log)).all()).lower()


def test_the_log_on_the_command_line(earmark):
    with Workspace(author="=pat") as workspace:
        finish(workspace, "visit", "All is well.")
    heading, *rows = earmark(
        "log", "--action", "finished", "--since", "2020-01-01", "--csv"
    ).stdout.splitlines()
    assert heading == "Time,Person,Action,Job,Detail"
    assert [row.split(",")[1:4] for row in rows] == [["'=pat", "finished", "1"]]


def test_deleting_names_the_models_that_were_trained_on_it(tmp_path):
    with Workspace() as workspace:
        finish(workspace, "first", "The knee is swollen and tender.")
        train_model(workspace.location, TextSources(reports=True), Recipe(order=2), "earlier")
        job = finish(workspace, "second", "The lungs are clear today.")
        train_model(workspace.location, TextSources(reports=True), Recipe(order=2), "later")
        (tmp_path / "junk").write_bytes(b"junk")
        workspace.models.add("broken", tmp_path / "junk")
        workspace.profiles.add("Dr. Lee", [ProfileVersion(ProfilePart.VOICE, True, Trial(), [job], b"voice")])
        style.remember_reports(workspace, ["The lungs are\nclear today.", "Another's."])
        said = delete_dictations(workspace, [job])
        assert "Trained on it: later, the voice profile of Dr. Lee." in said and "check: broken." in said
        assert len(workspace.worklist.names()) == 1
        assert list(style._remembered(workspace).values()) == ["Another's."]


def test_only_our_own_leftovers_are_swept(workspace, dictation, monkeypatch):
    (models := workspace.folder / "models").mkdir()
    for name in ("0" * 32 + ".elm", "the user's own.elm"):
        (models / name).touch()
    monkeypatch.setattr(blobs, "ABANDONED_SECONDS", -5)
    workspace.dictations.delete(dictation)
    assert [file.name for file in models.iterdir()] == ["the user's own.elm"]


def test_a_full_workspace_takes_no_more(workspace, dictation, monkeypatch):
    monkeypatch.setattr(dictations, "MAX_DICTATIONS", 1)
    with pytest.raises(EarmarkError, match="at most"):
        workspace.dictations.add("more", "Dr. Lee", Audio(b"more", 1.0))
    workspace.dictations.delete(dictation)
    assert workspace.dictations.add("more", "Dr. Lee", Audio(b"more", 1.0))


@pytest.mark.parametrize(
    ("pragma", "message"), [("max_page_count = 1", "is full"), ("query_only = 1", "read-only")]
)
def test_a_disk_that_takes_nothing_loses_nothing(pragma, message):
    with Workspace() as workspace:
        job = finish(workspace, "visit", "All is well.")
        event.listen(workspace.database._engine, "checkout", lambda raw, *_: raw.execute(f"PRAGMA {pragma}"))
        with pytest.raises(EarmarkError, match=message):
            workspace.dictations.add("long", "Dr. Lee", Audio(bytes(3 << 20), 1.0))
    with Workspace() as workspace:
        assert workspace.worklist.names() == [(job, "visit")]
        assert workspace.edits.current(job).report == "All is well."


def test_a_model_that_does_not_fit_leaves_the_old_one(workspace, tmp_path, monkeypatch):
    def full(_):
        raise OSError(errno.ENOSPC, "No space left on device")

    (tmp_path / "model").write_bytes(b"old")
    workspace.models.add("general", tmp_path / "model")
    (tmp_path / "model").write_bytes(b"new")
    monkeypatch.setattr(os, "fsync", full)
    with pytest.raises(EarmarkError, match="disk is full"):
        workspace.models.add("general", tmp_path / "model", move=True)
    assert [file.read_bytes() for file in workspace.folder.glob("models/*")] == [b"old"]
    assert (tmp_path / "model").exists()


def test_a_damaged_file_is_named_and_left_as_it_is(tmp_path):
    with Workspace(tmp_path) as workspace:
        finish(workspace, "visit", "All is well.")
    file = tmp_path / database.FILE_NAME
    whole = file.read_bytes()
    for damaged in (b"junk" * 25 + whole[100:], whole[: len(whole) // 2], whole[:4096] + bytes(len(whole))):
        file.write_bytes(damaged)
        with (
            pytest.raises(EarmarkError, match=r"damaged.*restore a backup"),
            Workspace(tmp_path) as workspace,
        ):
            workspace.worklist.names()
        assert file.read_bytes() == damaged
