"""The office's tables, its people and a review's errors, in the window."""

from datetime import date
from types import SimpleNamespace

import pytest
from PySide6.QtCore import Qt

from engine.office import style
from engine.workspace.records import Audio, Job, Position, Priority, Snapshot
from gui.job_dialog import JobDialog
from gui.team.accounts import AccountsDialog
from gui.team.dialogs import ReviewDialog
from gui.team.people import PeopleDialog, PersonDialog
from tests.postgres import keyring_file, office, postgres_server  # noqa: F401


@pytest.fixture
def job(context):
    number = context.workspace.dictations.add("visit", "Dr. Lee", Audio(b"sound", 9.0), job=Job())
    context.workspace.edits.open(number).finish(Snapshot(None, "The left knee is well.", ""), Position())
    return number


def test_the_tables_follow_the_offices_date_order(context, qtbot, job):
    style.set_house_style(context.workspace, '[numbers]\ndate_order = "day first"')
    dialog = AccountsDialog(context)
    dialog.tabs.setCurrentIndex(2)
    qtbot.waitUntil(lambda: dialog.cells.table[-1] == ("(all)", 1, 22, 0.3))
    qtbot.keyClicks(dialog.until, "31/01/2001")
    qtbot.waitUntil(lambda: dialog.complaint.text() == "The period ends before it begins.")
    assert not dialog.save_button.isEnabled()


def test_dictated_since_follows_the_offices_date_order(window, qtbot, monkeypatch):
    style.set_house_style(window.context.workspace, '[numbers]\ndate_order = "day first"')
    screen, asked = window.screens.get("supervisor"), []
    monkeypatch.setattr(screen, "_start", lambda *given: asked.extend(given[-1]()))
    screen.choices.since.setText("01/03/2026")
    screen.compare()
    assert asked[0].since == date(2026, 3, 1)


def test_a_reviewer_changes_a_class(context, qtbot, job):
    dialog = ReviewDialog(context, job, "tom", "The right knee is well.")
    with qtbot.waitActive(dialog):
        dialog.show()
        dialog.activateWindow()
    qtbot.waitUntil(lambda: dialog.errors.classes == ["critical"], timeout=30_000)
    dialog.errors.table.setFocus()
    qtbot.keyClick(dialog.errors.table, Qt.Key.Key_N)
    dialog.accept()
    assert dialog.errors.classes == ["noncritical"] and dialog.errors.score.text().startswith("Score 99")


def test_choosing_stat_shows_the_new_due_time(context):
    dictations = context.workspace.dictations
    dialog = JobDialog(context, dictations.get(dictations.add("visit", "Dr. Lee", Audio(b"sound", 9.0))))
    dialog.priority.setCurrentIndex(dialog.priority.findData(Priority.STAT.value))
    assert dialog.due.text()
    dialog.priority.setCurrentIndex(dialog.priority.findData(Priority.ROUTINE.value))
    assert not dialog.due.text()


def test_a_servers_people(context, qtbot, office):  # noqa: F811
    def fill(workspace, name, role="", passwords=(), new=False):
        dialog = PersonDialog(
            listed, SimpleNamespace(workspace=workspace), "" if new else name, role, bool(passwords)
        )
        for field, text in zip(
            (dialog.name, dialog.password, dialog.again), (name, *passwords), strict=False
        ):
            field.setText(text)
        dialog.accept()
        return dialog.outcome or dialog.complaint.text()

    listed, owner, sue = PeopleDialog(context), office.owner, office.open("sue")
    qtbot.waitUntil(lambda: listed.cells.rowCount() == 1)
    name, secret = "window's trainee", ["long enough"] * 2
    assert "needs a password" in fill(owner, name, "trainee", new=True)
    assert "differ" in fill(owner, name, "trainee", ["long enough", "other"], new=True)
    assert fill(owner, name, "trainee", secret, new=True) == f"{name} is a trainee."
    assert fill(owner, name, passwords=secret) == f"{name}'s password is changed."
    assert owner.people.all()[-1].role == "trainee"
    assert "owns the database" in fill(sue, name, passwords=secret)
    assert fill(sue, name, "transcriptionist") == f"{name} is a transcriptionist."
    assert "Only a supervisor" in fill(office.open("tom"), "una", "trainee")
