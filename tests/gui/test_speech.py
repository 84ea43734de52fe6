import time

import pytest

from engine.acoustic.installation import CTC, BuiltInModel
from gui import application, speech_setup
from gui.speech_setup import SpeechSetup


def slow_download(folder, *, progress):
    """Ends only when it is given a folder."""
    while folder is None:
        progress.update("Downloading", 1, 10)
        time.sleep(0.01)
    (folder / "installed").touch()


def nothing(*, progress):
    pass


@pytest.fixture
def first_run(window, monkeypatch, tmp_path):
    monkeypatch.setattr(BuiltInModel, "install", staticmethod(slow_download))
    monkeypatch.setattr(BuiltInModel, "ready", property(lambda _: (tmp_path / "installed").exists()))
    monkeypatch.setattr(speech_setup, "warm_up", nothing)
    monkeypatch.setattr(speech_setup, "prepare_text_job", nothing)
    monkeypatch.setattr(speech_setup.QFileDialog, "getExistingDirectory", lambda *_: str(tmp_path))
    SpeechSetup(window.context).begin()
    return window.context


def test_the_first_download_can_be_stopped_restarted_and_replaced_by_a_folder(window, first_run, qtbot):
    notices = first_run.notices
    qtbot.waitUntil(lambda: window.progress.bar.value() == 100, timeout=60_000)
    first_run.engine.submit(slow_download, None)  # As a draft would.
    qtbot.keySequence(window, "Ctrl+Shift+F12")
    qtbot.waitUntil(lambda: first_run.engine.idle, timeout=60_000)
    assert "not drafted" in notices.shown[0].text
    assert not first_run.speech_ready
    qtbot.keySequence(window, "Ctrl+Shift+Y")
    assert notices.shown[0].button[0] == "Use a folder instead"
    with qtbot.waitSignal(first_run.speech_model_ready, timeout=60_000):
        qtbot.keySequence(window, "Ctrl+Shift+Y")
    assert first_run.speech_ready
    assert not notices.shown


def test_the_second_download_holds_nothing_up_and_can_be_stopped_or_replaced(
    window, qtbot, monkeypatch, tmp_path
):
    context, done = window.context, []
    monkeypatch.delenv("EARMARK_QUICK")
    monkeypatch.setattr(BuiltInModel, "ready", property(lambda own: own is CTC))
    monkeypatch.setattr(speech_setup, "install_second_model", slow_download)
    monkeypatch.setattr(speech_setup, "comes_unasked", lambda: True)
    monkeypatch.setattr(speech_setup, "folder_at_hand", lambda: None)
    monkeypatch.setattr(speech_setup, "warm_up", nothing)
    monkeypatch.setattr(speech_setup.QFileDialog, "getExistingDirectory", lambda *_: str(tmp_path))
    SpeechSetup(context).begin()
    qtbot.waitUntil(lambda: window.progress.bar.value() == 100, timeout=60_000)
    context.engine.submit(nothing, done=done.append)  # As a draft would.
    qtbot.waitUntil(lambda: bool(done), timeout=60_000)
    assert context.speech_ready and not context.notices.shown
    qtbot.keySequence(window, "Ctrl+Shift+F12")
    qtbot.waitUntil(lambda: context.engine.idle, timeout=60_000)
    assert "first pass alone" in context.notices.shown[0].text
    with qtbot.waitSignal(context.speech_model_ready, timeout=60_000):
        qtbot.keySequence(window, "Ctrl+Shift+F3")
    assert (tmp_path / "installed").exists() and not context.notices.shown


def test_the_whole_window_starts_without_the_second_model(window, qtbot, monkeypatch):
    """Only then are the keys for getting it added, beside those of every screen."""
    context, asked = window.context, []
    monkeypatch.delenv("EARMARK_QUICK")
    monkeypatch.setattr(BuiltInModel, "ready", property(lambda own: own is CTC))
    monkeypatch.setattr(speech_setup, "comes_unasked", lambda: False)
    monkeypatch.setattr(speech_setup, "warm_up", nothing)
    monkeypatch.setattr(SpeechSetup, "install", lambda *_: asked.append(True))
    monkeypatch.setattr(application, "_start_services", lambda *_: None)
    application.start(window)
    qtbot.waitUntil(lambda: "pedal.set_up" in context.actions.entries, timeout=30_000)
    SpeechSetup(context).begin()
    qtbot.keySequence(window, "Ctrl+Shift+F6")
    assert asked
