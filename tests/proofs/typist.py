"""The real window, for a process that has none yet."""

import time

from PySide6.QtCore import Qt, qInstallMessageHandler
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

from engine.preferences import Preferences
from engine.workspace.store import Workspace
from gui.window import MainWindow
from tests.gui.conftest import Speaker
from tests.proofs.forks import PATIENCE


class Typist:
    def __init__(self, window):
        self.window, self.context = window, window.context

    @classmethod
    def at(cls, location):
        qInstallMessageHandler(lambda *_: None)  # The offscreen platform lists what it cannot do.
        QApplication(["earmark"])
        speaker = Speaker()
        typist = cls(MainWindow(Workspace(location), Preferences(), speaker))
        typist.speaker, speaker.player = speaker, typist.context.player
        typist.window.show()
        return typist

    def open(self, job):
        self.context.open_dictation(job)
        self.wait(lambda: self.editor.dictation and self.editor.dictation.id == job)

    def wait(self, condition):
        deadline = time.monotonic() + PATIENCE
        while not condition():
            assert time.monotonic() < deadline, self.problems
            QApplication.processEvents()
            time.sleep(0.02)

    def pause(self, seconds):
        """Unlike `QTest.qWait`, this lets Python's other threads run."""
        deadline = time.monotonic() + seconds
        while time.monotonic() < deadline:
            QApplication.processEvents()
            time.sleep(0.004)

    def type(self, text):
        """At the end of the report."""
        QTest.keyClick(self.editor.view, Qt.Key.Key_End, Qt.KeyboardModifier.ControlModifier)
        QTest.keyClicks(self.editor.view, text)

    @property
    def editor(self):
        return self.context.window.screens.get("editor").editor

    @property
    def text(self):
        return self.editor.view.toPlainText()

    @property
    def problems(self):
        return [notice.text for notice in self.context.notices.shown if notice.level == "error"]
