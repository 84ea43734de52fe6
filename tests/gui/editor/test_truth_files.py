"""The truth file follows its job, and nothing else is replaced without asking."""

import pytest

from engine.workspace.records import Audio, Status
from gui.common.dialogs import Dialog
from tests.engine.document.samples import draft_of
from tests.gui.editor.test_outages import cable, postgres_server  # noqa: F401

OUTSIDE = "corrected by someone else\n"


class Person:
    """Answers every dialog, and names `file` in the save dialog."""

    def __init__(self, file):
        self.file, self.replaces, self.asked = file, False, []

    def answer(self, dialog):
        dialog.deleteLater()
        dialog.anyway = True
        if dialog.ok_button.text() != "&Replace":
            return True
        self.asked.append(dialog.body.itemAt(1).widget().text())
        return self.replaces


@pytest.fixture
def person(tmp_path, monkeypatch):
    person = Person(tmp_path / "truth" / "Doe.truth.txt")
    person.file.parent.mkdir()
    monkeypatch.setattr(Dialog, "ask", lambda dialog: person.answer(dialog))
    monkeypatch.setattr("PySide6.QtWidgets.QFileDialog.getSaveFileName", lambda *_: (str(person.file), ""))
    monkeypatch.setattr("gui.editor.finishing.edit_job", lambda *_: None)
    return person


def correct(bench):
    bench.select("left")
    bench.type("right")


def split(bench):
    bench.select("She")
    bench.press("Ctrl+Shift+K")
    bench.wait(lambda: bench.dictation is not None and "She" not in bench.text)
    bench.settle()


@pytest.mark.parametrize("key", ["Ctrl+S", "Ctrl+Return"])
@pytest.mark.parametrize("replaces", [False, True])
def test_a_file_that_was_changed_outside_is_replaced_only_with_consent(bench, person, key, replaces):
    number = bench.open()
    bench.press("Ctrl+S", "Ctrl+W")
    person.file.write_text(OUTSIDE)
    bench.open(number)
    correct(bench)
    person.replaces = replaces
    bench.press(key)
    assert person.asked == [f"{person.file} was changed outside Earmark. Replace it?"]
    saved = bench.workspace.edits.current(number).truth
    assert "right" in saved and person.file.read_text() == (saved if replaces else OUTSIDE)
    assert (bench.workspace.dictations.get(number).status is Status.FINISHED) == (key != "Ctrl+S")


@pytest.mark.parametrize("key", ["Ctrl+S", "Ctrl+Return"])
def test_an_unchanged_file_is_kept_current_without_a_question(bench, person, key):
    bench.open()
    bench.press("Ctrl+S")
    correct(bench)
    bench.press(key)
    assert "right" in person.file.read_text() and not person.asked


def test_a_file_of_the_users_is_not_replaced_unasked(bench, person):
    person.file.write_text(OUTSIDE)
    bench.open()
    bench.press("Ctrl+S")
    assert len(person.asked) == 1 and person.file.read_text() == OUTSIDE


def test_a_split_leaves_one_patient_in_every_copy(bench, person):
    number, first = bench.open(), person.file
    bench.press("Ctrl+S")
    person.file = first.with_name("copy.txt")
    bench.press("Ctrl+Shift+S")
    whole = first.read_text()
    split(bench)
    assert (
        first.read_text() == person.file.read_text() == bench.workspace.edits.current(number).truth != whole
    )
    bench.press("Ctrl+Home")
    bench.type("Today ")
    bench.press("Ctrl+S")
    assert "today" in person.file.read_text() and not person.asked


@pytest.mark.parametrize("replaces", [False, True])
def test_a_split_asks_about_a_changed_file_and_names_it_if_it_stays(bench, person, replaces):
    number = bench.open()
    bench.press("Ctrl+S")
    person.file.write_text(OUTSIDE)
    person.replaces = replaces
    split(bench)
    assert person.file.read_text() == (bench.workspace.edits.current(number).truth if replaces else OUTSIDE)
    assert len(person.asked) == 1 and (str(person.file) in bench.notices) != replaces


def test_a_namesake_never_takes_another_jobs_file(bench, person):
    first = bench.open()
    bench.press("Ctrl+S")
    written, workspace = person.file.read_text(), bench.workspace
    sound = Audio(workspace.dictations.audio(first), 17.0)
    second = workspace.dictations.add("note", "Dr. Roe", sound, source_fingerprint="another")
    workspace.drafts.add(workspace.dictations.get(second), "starter", draft_of())
    bench.open(second)
    correct(bench)
    person.replaces = True
    bench.press("Ctrl+Shift+S")
    assert person.file.read_text() == written and f"truth file of job {first}" in bench.notices
    bench.press("Ctrl+S")
    assert person.file.read_text() == written and len(list(person.file.parent.iterdir())) == 2


def test_a_window_that_has_fallen_behind_leaves_the_file_alone(bench, person):
    number = bench.open()
    bench.press("Ctrl+S")
    written, other = person.file.read_text(), bench.workspace.edits.open(number, claim=True, force=True)
    other.save(other.snapshot, other.position, keep=True)
    correct(bench)
    bench.press("Ctrl+S")
    other.close()
    assert person.file.read_text() == written


def test_the_file_is_saved_through_an_outage(cable, bench, person):  # noqa: F811
    bench.open()
    bench.press("Ctrl+S")
    cable.cut()
    correct(bench)
    bench.press("Ctrl+S")
    assert "right" in person.file.read_text()
    cable.mend()
    bench.wait(lambda: not bench.screen.autosave.held_up)
    bench.select("knee")
    bench.type("hip")
    bench.press("Ctrl+S")
    assert "hip" in person.file.read_text() and not person.asked


@pytest.mark.parametrize("changed", [False, True])
def test_deleting_in_a_later_run_removes_the_file_or_names_it(bench, person, earmark, changed):
    number = bench.open()
    bench.press("Ctrl+S", "Ctrl+W")
    if changed:
        person.file.write_text(OUTSIDE)
    said = earmark("delete", number, "--yes").stdout
    assert f"Deleted job {number}." in said
    assert person.file.exists() == (str(person.file) in said) == changed
    stored = b"".join(file.read_bytes() for file in bench.workspace.folder.rglob("*") if file.is_file())
    assert person.file.name.encode() not in stored
