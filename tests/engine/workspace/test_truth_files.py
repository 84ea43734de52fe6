"""What becomes of truth files when their job goes."""

from dataclasses import replace

import pytest
from sqlalchemy import select

from engine.document.serialization import DocumentWriter
from engine.document.truth import TruthBuilder
from engine.errors import EarmarkError
from engine.office.editing import snapshot_of
from engine.office.importing.batch import Batch
from engine.office.truth_files import InTheWay, TruthFiles, remove_truth_files
from engine.workspace.records import Audio, NotFound, Position
from engine.workspace.schema import settings
from tests.engine.document.samples import document_of
from tests.recordings import write_noise


@pytest.fixture
def file(tmp_path):
    (tmp_path / "truth").mkdir()
    return tmp_path / "truth" / "Müller.truth.txt"


def stored_keys(workspace):
    with workspace.database.reading() as connection:
        return set(connection.scalars(select(settings.c.key)))


def test_unchanged_copies_go_a_changed_one_is_named_and_no_path_is_kept(workspace, dictation, file):
    before, copies = stored_keys(workspace), [file.with_name(f"{name}.txt") for name in "abc"]
    for number, copy in enumerate([file, *copies]):
        TruthFiles(workspace, dictation).write(copy, f"version {number}\n")
    file.write_text("mine")
    copies[0].unlink()
    (said,) = remove_truth_files(workspace, [dictation])
    assert f"{file} was changed" in said
    assert list(file.parent.iterdir()) == [file] and stored_keys(workspace) == before


def test_a_name_that_has_passed_to_another_job_is_that_jobs(workspace, dictation, file):
    other = workspace.dictations.add("visit", "Dr. Lee", Audio(b"other", 60.0))
    TruthFiles(workspace, dictation).write(file, "normal chest\n")
    file.unlink()
    TruthFiles(workspace, other).write(file, "normal chest\n")
    with pytest.raises(EarmarkError, match=f"truth file of job {other}"):
        TruthFiles(workspace, dictation).write(file.parent / ".." / "truth" / file.name, "x", overwrite=True)
    assert remove_truth_files(workspace, [dictation]) == [] and file.read_text() == "normal chest\n"
    assert remove_truth_files(workspace, [other]) == [] and not file.exists()


def test_a_users_file_is_not_adopted_for_having_the_same_words(workspace, dictation, file):
    file.write_bytes(b"normal chest\n")
    with pytest.raises(InTheWay):
        TruthFiles(workspace, dictation).write(file, "normal chest\n")
    assert remove_truth_files(workspace, [dictation]) == [] and file.exists()


def test_files_out_of_reach_are_named(workspace, dictation, file, monkeypatch):
    elsewhere = file.parent.parent / "elsewhere.txt"
    TruthFiles(workspace, dictation).write(file, "one\n")
    with monkeypatch.context() as patch:
        patch.setattr("platform.node", lambda: "front-desk")
        TruthFiles(workspace, dictation).write(elsewhere, "one\n")
    elsewhere.unlink()
    file.parent.rename(file.parent.with_name("unplugged"))
    first, second = remove_truth_files(workspace, [dictation])
    assert str(file) in first and f"{elsewhere} is on the computer front-desk" in second


def test_nothing_is_written_for_a_deleted_job(workspace, dictation, file):
    files = TruthFiles(workspace, dictation)
    workspace.dictations.delete(dictation)
    with pytest.raises(NotFound):
        files.write(file, "late\n")
    assert not file.exists()


@pytest.mark.parametrize("changed", [False, True])
def test_a_file_that_only_an_older_document_names_is_judged_by_the_saved_versions(
    workspace, dictation, file, changed
):
    document, session = document_of(), workspace.edits.open(dictation)
    saved = snapshot_of(TruthBuilder(document), DocumentWriter(document))
    session.save(saved, Position(), keep=True)
    file.write_bytes(saved.truth.encode() + b"more" * changed)
    document.state.truth_file = str(file)
    later = snapshot_of(TruthBuilder(document), DocumentWriter(document))
    session.save(replace(later, truth="later\n"), Position())
    assert len(remove_truth_files(workspace, [dictation])) == changed == file.exists()


def test_a_saved_truth_is_not_imported_with_a_later_recording_of_its_name(workspace, dictation, tmp_path):
    TruthFiles(workspace, dictation).write(tmp_path / "visit.truth.txt", "no chest pain\n")
    Batch(workspace, "Dr. Lee").run([write_noise(tmp_path / "visit.wav", 2)])
    assert workspace.edits.current(workspace.dictations.get(dictation + 1).id) is None
