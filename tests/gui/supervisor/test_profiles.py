import pytest

from engine.workspace.profiles import ProfilePart, in_effect
from gui.services import learn_after_reports
from gui.supervisor import profiles


@pytest.fixture
def settle(qtbot, window):
    context = window.context
    return lambda: qtbot.waitUntil(lambda: context.engine.idle and context.background.idle, timeout=180_000)


def test_learning_and_rolling_back_by_keys(qtbot, window, office, settle, monkeypatch):
    office.dictate("<b>", count=3, length=26)
    window.context.show_screen("supervisor")
    settle()
    screen = window.screens.get("supervisor")
    page = screen.profiles
    page.voice.setChecked(False)
    qtbot.keySequence(screen, "Ctrl+L")
    qtbot.keySequence(screen, "Ctrl+K")
    assert not page.busy and not office.workspace.profiles.history("<b>")
    qtbot.keySequence(screen, "Ctrl+L")
    qtbot.waitUntil(lambda: not page.busy, timeout=180_000)
    settle()
    assert page.view.finding.text().startswith("Drafts for <b> use the learned words.")

    monkeypatch.setattr(profiles, "confirm", lambda *_: True)
    qtbot.keySequence(screen, "Ctrl+Shift+B")
    qtbot.waitUntil(lambda: "paused" in page.view.finding.text(), timeout=30_000)
    assert in_effect(office.workspace.profiles.history("<b>"), ProfilePart.WORDS) is None


def test_a_finished_report_is_learned_from_by_itself(window, office, settle):
    [number] = office.dictate()
    learn_after_reports(window.context)
    window.context.report_finished.emit(number)
    settle()
    assert "zorvex" in in_effect(office.workspace.profiles.history("Lee"), ProfilePart.WORDS).habits
