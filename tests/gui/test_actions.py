import pytest
from PySide6.QtCore import QEvent, Qt, QTimer
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import QApplication, QPlainTextEdit, QWidget

from engine.errors import EarmarkError
from engine.preferences import Preferences
from gui.common.actions import Actions, objection, pressed_key
from gui.key_sheet import KeySheet


@pytest.fixture
def calls():
    return []


@pytest.fixture
def add(window, calls):
    def add(id, key, **options):
        return window.context.actions.add(id, id, key, lambda: calls.append(id), menu="Edit", **options)

    return add


@pytest.mark.parametrize(
    "key",
    [
        *("A", "Shift+A", "Space", "Tab", "Del", "Shift+Home", "Ctrl+C", "Ctrl+Shift+Left", "Ctrl+Backspace"),
        *("Ctrl+Alt+Q", "Ctrl+Alt+7", "Alt+E", "Alt+F4", "Ctrl+K, Ctrl+C", "", "Nonsense"),
    ],
)
def test_keys_for_typing_cannot_be_taken(key):
    assert objection(key)


@pytest.mark.parametrize(
    "key", ["F9", "Shift+F2", "F13", "Ctrl+Space", "Alt+Down", "Ctrl+Return", "Media Play"]
)
def test_other_keys_can(key):
    assert objection(key) is None


@pytest.mark.parametrize(("key", "named"), [(Qt.Key.Key_ParenLeft, "Ctrl+("), (Qt.Key.Key_K, "Ctrl+Shift+K")])
def test_shift_is_not_counted_twice(key, named):
    held = Qt.KeyboardModifier.ControlModifier | Qt.KeyboardModifier.ShiftModifier
    assert pressed_key(QKeyEvent(QEvent.Type.KeyPress, key, held)) == named


def test_a_key_works_from_inside_the_text_and_only_on_its_screen(window, add, calls, qtbot):
    add("one", "F20", screen="editor")
    add("two", "F20", screen="worklist")
    text = QPlainTextEdit(window)
    text.show()
    text.setFocus()
    for screen in ("worklist", "editor", "models"):
        window.context.actions.enter_screen(screen)
        qtbot.keySequence(text, "F20")
    assert calls == ["two", "one"]


def test_a_disabled_action_stays_so_when_its_screen_returns(window, add):
    action = add("one", "F20", screen="editor")
    window.context.actions.enter_screen("worklist")
    action.setEnabled(False)
    window.context.actions.enter_screen("editor")
    assert not action.isEnabled()


@pytest.mark.parametrize("key", ["F9", "ctrl+o", "Ctrl+Alt+E", ()])
def test_a_default_that_clashes_is_a_programming_error(add, key):
    with pytest.raises(ValueError, match="mine"):
        add("mine", key, screen="editor")


def test_remapping_takes_the_key_from_its_holder_and_is_remembered(window, add, calls, qtbot):
    context = window.context
    add("one", "F20")
    add("two", "F21")
    assert [holder.id for holder in context.actions.holders("one", "F21")] == ["two"]
    context.actions.remap("one", "F21")
    for key in ("F20", "F21"):
        qtbot.keySequence(window, key)
    assert calls == ["one"]
    assert context.actions["one"].toolTip() == "one (F21)"
    host = QWidget(window)
    later = Actions(host, Preferences(), context.theme)
    later.add("two", "two", "F21", print, menu="Edit")
    later.add("one", "one", "F20", print, menu="Edit")
    assert (later.key_text("one"), later.key_text("two")) == ("F21", "")
    later.remap("two", None)
    assert (later.key_text("one"), later.key_text("two")) == ("F20", "F21")


def test_a_widgets_own_key_cannot_be_remapped(window, add):
    add("undo", "Ctrl+Z", native=True)
    with pytest.raises(EarmarkError):
        window.context.actions.remap("undo", "F20")


def test_a_stored_key_that_would_steal_typing_is_ignored(window, add):
    window.context.settings.set("keys", {"one": "E", "two": 7})
    assert [add(id, key).shortcut().toString() for id, key in (("one", "F20"), ("two", "F21"))] == [
        "F20",
        "F21",
    ]


def test_the_sheet_finds_an_action_and_changes_its_key(window, qtbot):
    sheet = KeySheet(window, window.context.actions)
    qtbot.keyClicks(sheet.search, "playback faster")
    assert [id for id, row in sheet.rows.items() if not row.isHidden()] == ["playback.faster"]

    def press():
        catcher = QApplication.activeModalWidget()
        for key in ("X", "Ctrl+Alt+2", "F20"):
            qtbot.keySequence(catcher, key)

    QTimer.singleShot(0, press)
    qtbot.keySequence(sheet.search, "Return")
    assert sheet.rows["playback.faster"].text(1) == "F20 (changed)"
