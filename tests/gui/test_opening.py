import pytest
import soundfile
from PySide6.QtCore import QMimeData, QPointF, Qt, QTimer, QUrl
from PySide6.QtGui import QDropEvent
from PySide6.QtWidgets import QApplication

from gui import importing
from tests.sounds import RATE, tone


@pytest.fixture
def opened(window, monkeypatch):
    ids = []
    monkeypatch.setattr(window.context, "open_dictation", ids.append)
    return ids


def recording(path, hertz=220):
    path.parent.mkdir(exist_ok=True)
    soundfile.write(path, tone(0.5, hertz), RATE)
    return path


def test_a_drop_asks_for_the_doctor_and_the_model(window, opened, qtbot, tmp_path):
    def answer():
        if dialog := QApplication.activeModalWidget():
            timer.stop()
            qtbot.keyClicks(dialog.doctor, "Dr <b>Okafor")
            dialog.model.setCurrentText("No language model")
            qtbot.keyClick(dialog.doctor, Qt.Key.Key_Return)

    timer = QTimer(interval=10, timeout=answer)
    timer.start()
    dragged = QMimeData()
    dragged.setUrls([QUrl.fromLocalFile(recording(tmp_path / "Müller #1.wav"))])
    held = Qt.MouseButton.NoButton, Qt.KeyboardModifier.NoModifier
    QApplication.sendEvent(
        window.windowHandle(), QDropEvent(QPointF(9, 9), Qt.DropAction.CopyAction, dragged, *held)
    )
    qtbot.waitUntil(lambda: bool(opened))
    dictation = window.context.workspace.dictations.get(opened[0])
    assert (dictation.name, dictation.doctor, dictation.model) == ("Müller #1", "Dr <b>Okafor", "none")
    assert "Müller" not in window.context.settings.path.read_text()


def test_a_bad_file_is_named_and_the_rest_are_added(window, opened, qtbot, tmp_path):
    context = window.context
    (tmp_path / "bad.wav").write_text("not a recording")
    good = [recording(tmp_path / f"{hertz}.wav", hertz) for hertz in (200, 300)]
    importing.ImportQueue(
        context, [tmp_path / "bad.wav", *good, good[0]], "Okafor", None, open_first=True
    ).go_on()
    qtbot.waitUntil(lambda: bool(context.notices.shown))
    assert "bad.wav" in context.notices.shown[0].text
    assert (
        window.statusBar().currentMessage() == "Added 2 recordings. 1 recording was already in the workspace."
    )
    assert [context.workspace.dictations.get(id).name for id in opened] == ["200"]


def test_a_missing_file_is_named(window, opened, qtbot, tmp_path):
    importing.add_without_asking(window.context, tmp_path / "gone.wav")
    qtbot.waitUntil(lambda: bool(window.context.notices.shown))
    assert "gone.wav" in window.context.notices.shown[0].text


def test_an_encrypted_recording_asks_until_the_password_is_right(window, opened, qtbot, monkeypatch, shared):
    prompts, answers = [], iter(["0000", "1234"])
    monkeypatch.setattr(
        importing, "ask_text", lambda *asked, password: prompts.append(asked[2]) or next(answers)
    )
    importing.add_without_asking(window.context, min(shared.glob("audio-formats/*encrypted*.ds2")))
    qtbot.waitUntil(lambda: bool(opened), timeout=30_000)
    assert ["encrypted" in prompts[0], "wrong" in prompts[1]] == [True, True]
    assert "1234" not in str(window.context.settings._values)
