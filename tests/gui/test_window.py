import itertools
import re

import pytest
import soundfile
from PySide6.QtWidgets import QAbstractButton, QLabel, QMenu, QWidget

from engine.errors import EarmarkError
from engine.office.importing.recordings import import_recording
from gui import application
from gui import window as window_module
from gui.screens import SCREENS
from tests.conftest import ROOT
from tests.sounds import RATE, tone


@pytest.fixture
def whole(window, monkeypatch, qtbot):
    """The window after its start, without the recognizer."""
    monkeypatch.setattr(application, "_start_services", lambda *_: None)
    application.start(window)
    qtbot.waitUntil(lambda: "pedal.set_up" in window.context.actions.entries, timeout=30_000)
    return window


def test_a_notice_is_plain_text_and_leaves_by_key(window, qtbot):
    window.context.notices.error("<b>Smith</b> & co")
    assert window.notice_bar.isVisible()
    shown = window.notice_bar.text
    assert (shown.text(), shown.textFormat().name) == ("<b>Smith</b> & co", "PlainText")
    qtbot.keySequence(window, "Ctrl+Shift+X")
    assert not window.notice_bar.isVisible()


def test_an_error_stays_in_front_and_a_key_replaces(window, qtbot):
    notices, pressed = window.context.notices, []
    notices.error("First", button=("Go", lambda: pressed.append(1)))
    notices.info("Second", key="same")
    notices.info("Third", key="same")
    assert (window.notice_bar.text.text(), window.notice_bar.more.text()) == ("First", "1 more")
    assert window.statusBar().currentMessage() == "Third"
    for key in ("Ctrl+Shift+Y", "Ctrl+Shift+X"):
        qtbot.keySequence(window, key)
    assert (pressed, notices.shown) == ([1], [])


def test_news_does_not_pile_up_and_no_number_of_warnings_drops_an_error(window):
    notices = window.context.notices
    notices.failures(["a.wav is damaged.", "b.wav is empty."], "files could not be added")
    for number in range(3):
        notices.info(f"Saved {number}.")
    assert [notice.text for notice in notices.shown] == ["2 files could not be added.", "Saved 2."]
    for number in range(40):
        notices.warn(f"Warning {number}")
    assert notices.by_urgency[0].details == ("a.wav is damaged.", "b.wav is empty.")


def test_a_notice_neither_moves_nor_covers_the_screen(window, qtbot):
    qtbot.wait(20)
    before = window.size(), window.screens.geometry()
    window.context.notices.error("A long story. " * 200, button=("Try again", print))
    qtbot.wait(20)
    assert (window.size(), window.screens.geometry()) == before
    assert window.statusBar().y() > window.screens.geometry().bottom()
    assert window.notice_bar.text.text().endswith("(Ctrl+Shift+F1 shows all)")


def test_each_screen_has_its_key(whole, qtbot):
    for name, listing in SCREENS.items():
        qtbot.keySequence(whole, listing.key)
        assert whole.screens.get(name).isVisible()


def test_every_screen_fits_a_small_display(whole):
    whole.context.notices.warn("A notice")
    assert whole.minimumSizeHint().width() <= 1280
    assert whole.minimumSizeHint().height() <= 680


def test_whatever_takes_the_focus_has_a_name(whole):
    labelled = {each.buddy() for each in whole.findChildren(QLabel)}
    nameless = [
        f"{type(widget).__name__} in {type(widget.parent()).__name__}"
        for widget in whole.findChildren(QWidget)
        if widget.focusPolicy().value & 1
        and widget.window() is whole
        and not (widget.accessibleName() or widget in labelled or widget.focusProxy())
        and not (isinstance(widget, QAbstractButton) and widget.text())
    ]
    assert not nameless


def test_menus_have_one_order_whichever_screen_came_first(whole):
    ids = {entry.action: entry.id for entry in whole.context.actions.entries.values()}
    menu = next(menu for menu in whole.findChildren(QMenu) if menu.title() == "&File")
    parts = [ids[action].partition(".")[0] for action in menu.actions() if action in ids]
    assert [part for part, _ in itertools.groupby(parts)] == ["app", "editor", "office", "app"]


def test_the_manual_names_every_key(whole):
    manual = " ".join(page.read_text(encoding="utf-8") for page in (ROOT / "docs").rglob("*.md"))
    named = set(re.findall(r"(?:(?:Ctrl|Shift|Alt)\+)*(?:\w+|\S)", manual.replace("Enter", "Return")))
    entries = whole.context.actions.entries.values()
    assert [each.id for each in entries if not each.native and each.defaults[0] not in named] == []


def test_the_last_dictation_is_opened_again(window, monkeypatch, tmp_path):
    context, opened = window.context, []
    monkeypatch.setattr(application, "_one_by_one", lambda *_: None)
    monkeypatch.setattr(context.window.screens.get("editor"), "open_dictation", opened.append)
    soundfile.write(tmp_path / "note.wav", tone(1), RATE)
    added = import_recording(context.workspace, tmp_path / "note.wav", "Okafor").dictation_id
    context.open_dictation(added)
    application.start(window)
    assert opened == [added, added]
    context.workspace.dictations.delete(added)
    application.start(window)
    assert (len(opened), context.current_screen) == (2, "worklist")


def test_a_workspace_that_cannot_be_opened_gets_one_line(earmark, tmp_path, monkeypatch):
    monkeypatch.setenv("QT_QPA_PLATFORM", "offscreen")
    (tmp_path / "file").touch()
    result = earmark("--workspace", tmp_path / "file" / "workspace")
    assert (result.returncode, result.stderr.count("\n")) == (1, 1)


def test_closing_asks_first_if_edits_cannot_be_saved(window, monkeypatch):
    def refuse():
        raise EarmarkError("The disk is full.")

    questions = []
    with monkeypatch.context() as patch:
        patch.setattr(window.screens.get("editor"), "shut_down", refuse)
        patch.setattr(window_module, "confirm", lambda _parent, question, _yes: questions.append(question))
        assert not window.close()
    assert "The disk is full." in questions[0]
    assert window.isVisible()
