import shutil
import threading

import pytest
import soundfile
from PySide6.QtCore import QMimeData, QPointF, Qt, QTimer, QUrl
from PySide6.QtGui import QDropEvent
from PySide6.QtWidgets import QApplication

from engine.audio.errors import PasswordNeeded
from engine.workspace.records import Status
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
    again = shutil.copy(good[0], tmp_path / "again.wav")
    importing.BatchImport(context, "Okafor", None, open_first=True).start(
        [tmp_path / "bad.wav", *good, again]
    )
    qtbot.waitUntil(lambda: bool(context.notices.shown))
    assert "bad.wav" in context.notices.shown[0].text
    assert (
        window.statusBar().currentMessage()
        == "Imported 2 recordings and 0 reports. 1 already in the workspace. 1 failed."
    )
    assert [context.workspace.dictations.get(id).name for id in opened] == ["200"]


def test_a_missing_file_is_named(window, opened, qtbot, tmp_path):
    importing.open_without_asking(window.context, tmp_path / "gone.wav")
    qtbot.waitUntil(lambda: bool(window.context.notices.shown))
    assert "gone.wav" in window.context.notices.shown[0].text


def test_an_encrypted_recording_asks_until_the_password_is_right(window, opened, qtbot, monkeypatch, shared):
    prompts, answers = [], iter(["0000", "1234"])
    monkeypatch.setattr(
        importing, "ask_text", lambda *asked, password: prompts.append(asked[2]) or next(answers)
    )
    importing.open_without_asking(window.context, min(shared.glob("audio-formats/*encrypted*.ds2")))
    qtbot.waitUntil(lambda: bool(opened), timeout=30_000)
    assert ["encrypted" in prompts[0], "wrong" in prompts[1]] == [True, True]
    assert "1234" not in str(window.context.settings._values)


@pytest.mark.parametrize("action", ["worklist.add", "app.open", "worklist.import"])
@pytest.mark.parametrize("status", [Status.FINISHED, Status.WAITING])
def test_every_way_in_takes_the_texts_beside_a_recording_unless_told_not_to(
    window, opened, qtbot, tmp_path, monkeypatch, action, status
):
    def agree(dialog):
        if status is Status.WAITING:
            dialog.texts.click()
        return True

    context, file = window.context, recording(tmp_path / "in" / "visit.wav")
    file.with_name("visit.truth.txt").write_text("no edema period")
    file.with_name("visit.final.txt").write_text("No edema.")
    monkeypatch.setattr(importing, "_browse", lambda _: [file])
    monkeypatch.setattr(importing.QFileDialog, "getExistingDirectory", lambda *_: str(file.parent))
    monkeypatch.setattr(importing.AddDialog, "ask", agree)
    context.show_screen("worklist")
    with qtbot.waitSignal(context.dictations_changed):
        context.actions[action].trigger()
    assert context.workspace.dictations.get(1).status is status
    assert opened == [1] * (action == "app.open")


def test_closing_ends_an_import_that_waits_for_a_password(window, tmp_path, monkeypatch):
    tried, waiting = [], threading.Event()

    def locked(_workspace, file, *_, **__):
        tried.append(file.name)
        waiting.set()
        raise PasswordNeeded("it is encrypted")

    monkeypatch.setattr("engine.office.importing.batch.import_recording", locked)
    files = [recording(tmp_path / name) for name in ("first.wav", "second.wav")]
    importing.BatchImport(window.context, None, None, open_first=False).start(files)
    assert waiting.wait(10) and window.close()
    assert tried == ["first.wav"]


def test_one_enter_takes_the_doctor_who_is_offered(window, qtbot, tmp_path):
    window.context.workspace.doctors.add("Okafor")
    window.context.settings.set("open.doctor", "Okafor")
    found = importing.survey(window.context.workspace, [recording(tmp_path / "visit.wav")])
    dialog = importing.AddDialog(window.context, found, "Open")
    with qtbot.waitActive(dialog):
        dialog.show()
    qtbot.keyClick(dialog.doctor, Qt.Key.Key_Return)
    assert (dialog.result(), dialog.doctor_name) == (dialog.DialogCode.Accepted, "Okafor")
