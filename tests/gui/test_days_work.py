"""The whole product by keyboard alone, with the real recognizer."""

import pytest
import soundfile
from PySide6.QtCore import Qt, QTimer
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

from engine.audio.recording import SAMPLE_RATE, Recording
from engine.workspace.records import Status
from engine.workspace.worklist import Listing
from gui.application import start
from resources import FOLDER

PATIENCE = 600_000  # The first run compiles the search and builds the starter model.

# Parts of the sample dictation: seconds, and words that are said in them.
CLIPS = {
    "Alder_Ann_1001": (0, 3.7, "shortness of breath"),
    "Birch_Ben_1002": (17.5, 22.6, "chest pain"),
    "Cedar_Cy_1003": (50, 56.2, "lung bases"),
}


class Typist:
    """Sends keys to whatever has the focus, as a keyboard does."""

    def __init__(self, qtbot, window):
        self._qtbot, self._window = qtbot, window

    def press(self, *keys):
        for key in keys:
            self._qtbot.keySequence(QApplication.focusWidget() or QApplication.activeWindow(), key)
            # Or Qt goes on believing that a shortcut's Ctrl and Shift are held.
            QTest.keyRelease(self._window.windowHandle(), Qt.Key.Key_Shift)

    def type(self, text):
        self._qtbot.keyClicks(QApplication.focusWidget(), text)

    def in_dialog(self, key, answer):
        """Presses `key`, and calls `answer` if a dialog opens. Says whether one did."""
        answered = []

        def look():
            dialog = QApplication.activeModalWidget()
            if dialog and dialog is QApplication.activeWindow():
                timer.stop()
                try:
                    answer()
                    answered.append(not dialog.isVisible())
                finally:
                    dialog.hide()

        timer = QTimer(interval=10, timeout=look)
        timer.start()
        self.press(key)
        timer.stop()
        self._window.activateWindow()  # What a window manager would do.
        self._qtbot.waitUntil(lambda: QApplication.activeWindow() is self._window)
        assert all(answered), "the dialog did not accept the answer"
        return bool(answered)


@pytest.mark.speech
def test_three_dictations_go_from_the_watched_folder_to_exported_reports(window, speaker, qtbot, tmp_path):
    context, typist = window.context, Typist(qtbot, window)
    watched, exported = tmp_path / "incoming", tmp_path / "reports"
    (watched / "Okafor").mkdir(parents=True)
    start(window)

    def name_the_folder():
        typist.type(str(watched))
        typist.press("Alt+N")
        typist.type("{last}_{first}_{record}")
        typist.press("Return")

    assert typist.in_dialog("Ctrl+Shift+E", name_the_folder)
    samples = Recording(FOLDER / "sample" / "dictation.opus").samples()
    for name, (begin, end, _) in CLIPS.items():
        clip = samples[int(begin * SAMPLE_RATE) : int(end * SAMPLE_RATE)]
        soundfile.write(watched / "Okafor" / f"{name}.wav", clip, SAMPLE_RATE)

    def with_status(status):
        return context.workspace.worklist.ids(Listing(statuses=(status,)))

    def problems():
        return [notice.text for notice in context.notices.shown if notice.level == "error"]

    qtbot.waitUntil(lambda: len(with_status(Status.READY)) == 3 or bool(problems()), timeout=PATIENCE)
    assert not problems()
    worklist, editor = context.window.screens.get("worklist"), context.window.screens.get("editor")
    qtbot.waitUntil(lambda: len(worklist.rows.ids) == 3 and worklist.rows.settled, timeout=PATIENCE)

    def finish_anyway():
        dialog = QApplication.activeModalWidget()
        typist.press("Alt+F")
        qtbot.waitUntil(dialog.isHidden)

    typist.press("Return")
    for finished in (1, 2, 3):
        qtbot.waitUntil(lambda: context.player.sound is not None or bool(problems()), timeout=PATIENCE)
        assert not problems()
        dictation = editor.editor.dictation.record
        typist.press("F9")
        assert speaker.pull(context.player.duration + 0.5).any()
        assert not context.player.playing
        typist.press("Ctrl+End")
        typist.type(f" Seen in room {dictation.job.record_number}.")
        typist.in_dialog("Ctrl+Return", finish_anyway)
        assert len(with_status(Status.FINISHED)) == finished

    def export_as_text():
        typist.press("Down", "Down", "Tab", "Ctrl+A")
        typist.type(str(exported))
        assert QApplication.focusWidget().text() == str(exported)
        typist.press("Return")

    qtbot.waitUntil(lambda: context.current_screen == "worklist", timeout=PATIENCE)
    qtbot.waitUntil(lambda: worklist.rows.settled, timeout=PATIENCE)
    typist.press("Ctrl+A")
    assert typist.in_dialog("Ctrl+E", export_as_text)
    qtbot.waitUntil(lambda: "Exported 3" in window.statusBar().currentMessage(), timeout=PATIENCE)

    reports = [" ".join(path.read_text(encoding="utf-8").split()) for path in exported.glob("*.txt")]
    for name, (_, _, said) in CLIPS.items():
        last, _, record = name.split("_")
        [report] = [report for report in reports if last in report]
        assert said in report.lower()
        assert f"Seen in room {record}." in report
        assert "Okafor" in report
    assert not problems()
