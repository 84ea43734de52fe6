from datetime import date, datetime

import pytest
from PySide6.QtCore import QEvent, Qt
from PySide6.QtGui import QKeyEvent, QKeySequence
from PySide6.QtWidgets import QApplication

from engine.draft import Term
from engine.office.settings import office_settings
from engine.workspace.records import Job, Position, Priority, Snapshot
from gui.earlier_reports import EarlierReports
from gui.worklist import table

PATIENT = [column.title for column in table.COLUMNS].index("Patient")


@pytest.fixture
def screen(window, add, settle):
    add("Zhou")
    add("<b>Adams</b>", due=datetime(2020, 1, 1))
    add("Muñoz", "Dr. Roe", priority=Priority.STAT)
    window.context.show_screen("worklist")
    screen = window.screens.get("worklist")
    settle()
    return screen


@pytest.fixture
def opened(window, monkeypatch):
    ids = []
    monkeypatch.setattr(window.context, "open_dictation", ids.append)
    return ids


def patients(screen):
    return [screen.rows.index(row, PATIENT).data() for row in range(screen.rows.rowCount())]


def test_the_most_urgent_comes_first_and_lateness_is_in_words(screen, press, settle):
    assert patients(screen) == ["Muñoz", "<b>Adams</b>", "Zhou"]
    assert screen.rows.index(1, 1).data().endswith("late")
    assert "&lt;b&gt;" in screen.rows.index(1, PATIENT).data(Qt.ItemDataRole.ToolTipRole)
    screen.order.activated.emit(PATIENT)
    press("Ctrl+Shift+R")
    settle()
    assert patients(screen) == ["Zhou", "Muñoz", "<b>Adams</b>"]


def test_enter_straight_after_typing_opens_what_was_typed(screen, qtbot, press, settle, opened):
    qtbot.keyClick(screen.table, "H", Qt.KeyboardModifier.ShiftModifier)
    settle()
    assert screen.table.selected_ids() == [1]
    press("Backspace", "z", "h", "Return")
    settle()
    assert opened == [1]
    press("Escape")
    settle()
    press("Down", "Return", "End", "Return")
    assert opened == [1, 2, 1]


def test_the_selection_stays_with_its_dictations_as_work_arrives(screen, window, add, press, settle):
    press("Down", "Shift+Down")
    add("New", priority=Priority.STAT)
    window.context.dictations_changed.emit()
    settle()
    assert (screen.table.selected_rows(), screen.table.selected_ids()) == ([2, 3], [2, 1])


def test_rows_are_read_a_page_at_a_time(screen, monkeypatch, add, press, settle):
    monkeypatch.setattr(table, "PAGE_ROWS", 2)
    for number in range(5):
        add(f"Patient {number}")
    press("Ctrl+L")
    settle()
    assert screen.rows.rowCount() == 8
    patients(screen)
    settle()
    assert patients(screen)[-1] == "Patient 4"


def test_deleting_asks_first(screen, press, answer, settle):
    answer(lambda: press("Del"), lambda _: press("Return"))
    answer(lambda: press("Down", "Del"), lambda dialog: dialog.accept())
    settle()
    assert patients(screen) == ["Muñoz", "Zhou"]
    assert screen.table.selected_ids() == [1]


def test_job_details_by_keyboard(screen, workspace, qtbot, press, answer):
    def fill(dialog):
        for text in ("Doe, Jane", "0042", "3/44/2026"):
            qtbot.keyClicks(QApplication.focusWidget(), text)
            press("Tab")
        press("Return")
        assert "3/44/2026" in dialog.complaint.text()
        dialog.service_date.setText("3/4/2026")
        press("Return")

    answer(lambda: press("Ctrl+Shift+F2"), fill)
    assert workspace.dictations.get(3).job == Job(
        "Doe, Jane", "0042", date(2026, 3, 4), priority=Priority.STAT
    )


def test_word_lists_by_keyboard(screen, workspace, qtbot, press, answer, tmp_path):
    def fill(dialog):
        dialog.owner.setCurrentText("Dr. Roe")
        (tmp_path / "list.csv").write_text("Pradaxa\nEliquis")
        dialog.import_file(tmp_path / "list.csv")
        qtbot.keyClicks(dialog.term, "Xarelto")
        qtbot.keyClicks(dialog.sounds, "za rel toe")
        press("Return", "Down", "Tab", "Tab", "Home", "Del", "Home", "Return")
        qtbot.keyClicks(QApplication.focusWidget(), "pra dax a")
        press("Return", "Escape")

    answer(lambda: press("Ctrl+Shift+I"), fill)
    assert workspace.words.terms("Dr. Roe") == [
        Term("Pradaxa", ("pra dax a",)),
        Term("Xarelto", ("za rel toe",)),
    ]
    assert workspace.words.terms() == []


def test_office_settings_are_checked_before_they_are_saved(screen, workspace, press, answer, tmp_path):
    def fill(dialog):
        dialog.folder.line.setText(str(tmp_path / "inbox"))
        press("Return")
        assert "does not exist" in dialog.complaint.text()
        (tmp_path / "inbox").mkdir()
        press("Return")

    answer(lambda: press("Ctrl+Shift+E"), fill)
    assert office_settings(workspace).watched_folder == str(tmp_path / "inbox")


def test_of_several_only_the_finished_are_exported(screen, workspace, press, answer, settle, tmp_path):
    def fill(dialog):
        press("Alt+O")
        assert dialog.folder.line.hasFocus()
        dialog.folder.line.setText(str(tmp_path / "out"))
        dialog.format.setCurrentText("Report as text")
        press("Return")

    workspace.edits.open(1).finish(Snapshot(b"", "x" * 130, ""), Position())
    workspace.edits.open(2).save(Snapshot(b"", "Half done", ""), Position())
    answer(lambda: press("Ctrl+A", "Ctrl+E"), fill)
    settle()
    (file,) = (tmp_path / "out").iterdir()
    assert "Patient: Zhou" in file.read_text()

    def read(dialog):
        settle()
        assert dialog.total.text().startswith("1 finished, 2.0 lines")
        press("Escape")

    answer(lambda: press("Ctrl+Shift+P"), read)


def test_earlier_text_goes_only_into_the_dictation_it_was_sought_for(window, workspace, qtbot, press, settle):
    class Editor:
        dictation_id, text = 1, ""

        def insert_text(self, text):
            self.text += text

    workspace.reports.add(
        "Dr. Lee", [("a", date(2020, 1, 1), "Took Xarelto 20 mg."), ("b", date(2021, 1, 1), "No.")]
    )
    workspace.reports.add("Dr. Roe", [("c", date(2022, 1, 1), "Stopped Xarelto.")])
    dialog, editor = EarlierReports(window.context), Editor()
    dialog.look_up("Dr. Lee", "xarelto", editor)
    qtbot.waitUntil(dialog.isActiveWindow)
    settle()
    assert [report.name for report in dialog.found] == ["a"]
    editor.dictation_id = 2
    press("Return", "Shift+End", "Return")
    assert editor.text == ""
    editor.dictation_id = 1
    press("Return")
    assert editor.text == "Xarelto 20 mg."


@pytest.mark.parametrize("action", ["office.export", "worklist.doctor", "worklist.status"])
def test_the_search_box_leaves_an_action_its_key(window, screen, qtbot, action):
    key = QKeySequence(window.context.actions.key_text(action))[0]
    screen.search.setFocus()
    # A field claims these keys only on some desktops, so the claim is made here.
    screen.search.event = lambda event: event.accept() or True
    claim = QKeyEvent(QEvent.Type.ShortcutOverride, key.key(), key.keyboardModifiers())
    claim.ignore()
    QApplication.sendEvent(screen.search, claim)
    del screen.search.event
    assert not claim.isAccepted()
