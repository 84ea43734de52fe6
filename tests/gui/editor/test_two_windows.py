"""Two real windows on one SQLite workspace."""

import pytest
from PySide6.QtTest import QTest

from engine.preferences import Preferences
from engine.workspace.records import Status
from engine.workspace.store import Workspace
from gui.editor.autosave import DELAY_MILLISECONDS
from gui.window import MainWindow
from tests.engine.document.samples import draft_of
from tests.gui.conftest import Speaker, delete_now
from tests.gui.editor.conftest import Bench, answering


@pytest.fixture
def sam(bench, qtbot, tmp_path):
    with Workspace(author="sam") as workspace:
        window = MainWindow(workspace, Preferences(), Speaker())
        window.show()
        yield Bench(window, qtbot, tmp_path)
        window.close()
        delete_now(window)


def at(bench):
    bench.window.activateWindow()
    bench.wait(bench.window.isActiveWindow)
    return bench


def press_notice(bench, text):
    bench.context.notices.press(
        next(each for each in bench.context.notices.shown if each.button and each.button[0] == text)
    )


def after_a_beat(bench, check):
    bench.wait(lambda: bench.screen.sharing.beat() or bool(check()))


def stop_asking(bench):
    """A claim's renewal, or the save that follows opening, would tell it that it has been taken over."""
    bench.screen.sharing.stop()
    QTest.qWait(2 * DELAY_MILLISECONDS)
    assert bench.screen.flush()


def write_note(text):
    answering(lambda dialog: (dialog.note.insertPlainText(text), dialog.accept()))


def test_the_second_window_reads_until_the_first_has_closed(bench, sam):
    number = at(bench).open()
    bench.type("First ")
    assert bench.screen.flush()
    at(sam).open(number)
    assert f"{bench.workspace.author} has this dictation open" in sam.notices
    sam.type("no")
    sam.press(
        "Ctrl+B",
        "Shift+F8",
        "Del",
        "Ctrl+Return",
        "Ctrl+Shift+U",
        "Ctrl+A",
        "Ctrl+X",
        "Ctrl+Shift+V",
        "Del",
        "Ctrl+Shift+V",
    )
    assert sam.text == bench.text
    at(bench).type("more ")
    bench.press("Ctrl+W")
    after_a_beat(sam, lambda: "Nobody has" in sam.notices)
    press_notice(at(sam), "Edit it")
    sam.open(number)
    sam.type("second ")
    assert sam.screen.flush() and sam.workspace.edits.current(number).report.startswith("First more second ")
    assert [each.author for each in sam.workspace.edits.history(number)] == ["sam", bench.workspace.author]


def test_taking_over_loses_neither_text(bench, sam):
    number = at(bench).open()
    stop_asking(bench)
    at(sam).open(number)
    answering(lambda dialog: dialog.accept())
    press_notice(sam, "Take it over")
    at(sam).open(number)
    sam.type("Theirs ")
    assert sam.screen.flush()
    at(bench).type("Mine ")
    bench.wait(lambda: bench.view.locked and "kept in its history" in bench.notices)
    at(sam).press("Ctrl+W")
    after_a_beat(bench, lambda: "has changed this dictation" in bench.notices)
    assert bench.workspace.edits.current(number).report.startswith("Theirs ")
    press_notice(bench, "Use my text")
    bench.wait(lambda: bench.workspace.edits.current(number).report.startswith("Mine ") and not bench.notices)

    def restore_sams(dialog):
        dialog.list.setCurrentRow(
            [each.author for each in bench.workspace.edits.history(number)].index("sam")
        )
        bench.wait(dialog.ok_button.isEnabled)
        dialog.accept()

    at(bench)
    answering(restore_sams)
    bench.press("Ctrl+Shift+H")
    bench.wait(lambda: bench.text.startswith("Theirs "))


def test_an_idle_window_does_not_take_its_dictation_back_unasked(bench, sam):
    number = at(bench).open()
    taken = sam.workspace.edits.open(number, claim=True, force=True)
    after_a_beat(bench, lambda: bench.view.locked)
    taken.close()
    after_a_beat(bench, lambda: "Nobody has" in bench.notices)
    bench.wait(lambda: not sam.workspace.team.holders())
    assert bench.view.locked


def test_asking_for_the_next_job_together_gives_each_their_own(bench, sam):
    jobs = {bench.add(draft_of(), name) for name in "ab"}
    for each in (bench, sam):
        each.screen.open_next(pytest.fail)
    bench.wait(lambda: bool(bench.dictation and sam.dictation))
    assert {bench.dictation.id, sam.dictation.id} == jobs
    assert not (bench.dictation.viewing or sam.dictation.viewing)


def test_a_question_and_a_review_come_back_to_their_author(bench, sam):
    number, finished = at(sam).open(), []
    bench.context.report_finished.connect(finished.append)
    sam.select("knee")
    write_note("or hip?")
    sam.press("Ctrl+Shift+Q")
    sam.wait(lambda: sam.context.current_screen == "worklist")
    sam.screen.autosave.last_release.result()

    office = at(bench).window.screens.get("office")
    office.watch.look()
    bench.wait(lambda: "sam has a question" in bench.notices)
    press_notice(bench, "Show")
    bench.wait(lambda: office.pane.said.toPlainText() == "sam asked: “knee”: or hip?")
    bench.press("Return")
    bench.wait(lambda: bench.dictation is not None)
    write_note("Knee.")
    bench.press("Ctrl+Shift+B")
    bench.wait(lambda: bench.context.current_screen == "office")
    bench.screen.autosave.last_release.result()

    at(sam).press("Ctrl+Shift+N")
    sam.wait(lambda: "answered: Knee." in sam.notices)
    sam.review()
    sam.press("Ctrl+Return")
    sam.screen.autosave.last_release.result()

    at(bench)
    answering(lambda dialog: dialog.accept())
    bench.press("Ctrl+D")
    bench.wait(lambda: office.tabs.tabText(office.tabs.currentIndex()) == "To review (1)")
    at(bench).press("Return")
    bench.wait(lambda: "This is sam's report" in bench.notices)
    bench.select("left")
    bench.type("right")
    write_note("<b>Side</b>")
    bench.review()
    bench.press("Ctrl+Return")
    assert finished == [number] and bench.workspace.dictations.get(number).status is Status.FINISHED
    assert bench.workspace.reports.finisher(number)[0] == "sam"

    own = at(sam).window.screens.get("office")
    own.watch.look()
    sam.wait(lambda: "reviewed your report" in sam.notices)
    press_notice(sam, "Show")
    sam.wait(lambda: own.pane.heading.text() == "1 change")
    assert "left right" in own.pane.changes.toPlainText() and "<b>Side</b>" in own.pane.said.toPlainText()
    assert not sam.workspace.team.unseen()


def test_jobs_assigned_in_the_worklist_are_mine_in_the_other_window(bench, sam):
    sam.workspace.log.add("opened")
    _, second = (bench.add(draft_of(), name) for name in "ab")
    at(bench).press("Ctrl+2")
    bench.settle()
    row = bench.workspace.people.names().index("sam")
    answering(lambda dialog: (dialog.focusWidget().setCurrentRow(row), dialog.accept()))
    bench.press("Down", "Ctrl+G")
    bench.wait(lambda: bench.workspace.worklist.next_open(person="sam") == second)
    at(sam).press("Ctrl+2", "Ctrl+M")
    sam.wait(lambda: sam.window.screens.get("worklist").rows.ids == [second])
