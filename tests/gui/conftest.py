import threading
import time
from contextlib import nullcontext

import numpy as np
import pytest
from PySide6.QtCore import QEvent
from PySide6.QtWidgets import QApplication

from engine.preferences import Preferences
from engine.workspace.store import Workspace
from gui.sound.output import NoSound, Output
from gui.window import MainWindow


class Speaker:
    """A sound system in memory, which is also its own stream. Time passes only in `pull`."""

    rate = 16000
    dropouts = 0

    def __init__(self):
        self.plugged = [Output("usb", "USB headset"), Output("built-in", "Speakers")]
        self.output = None
        self.alive = False
        self.latency = 0.0
        self.player = None
        self._clock = 0.0

    def outputs(self):
        if not self.plugged:
            raise NoSound("No sound device was found. You can still edit.")
        return self.plugged

    def open(self, device, fill):
        self.output = next((each for each in self.outputs() if each.device == device), self.plugged[0])
        self.alive, self._fill = True, fill
        return self

    def now(self):
        return self._clock

    def afresh(self):
        return nullcontext()

    def close(self):
        self.alive = False

    def pull(self, seconds):
        """The samples that a device would be handed in that time."""
        blocks = np.zeros((round(seconds * 100), self.rate // 100), np.float32)
        for number, block in enumerate(blocks):
            while self.alive and not self._fill(memoryview(block), self._clock + self.latency):
                time.sleep(0.001)
            self._clock += 0.01
            if number % 3 == 2 or number == len(blocks) - 1:
                self.player.follow()
        return blocks.ravel()


def pytest_itemcollected(item):
    # The offscreen platform warns about what only a window manager can do.
    item.add_marker(pytest.mark.qt_log_ignore("This plugin does not support", extend=True))


def delete_now(widget):
    widget.deleteLater()
    QApplication.sendPostedEvents(None, QEvent.Type.DeferredDelete)


@pytest.fixture(autouse=True)
def nothing_leaks(qapp):
    threads, widgets = set(threading.enumerate()), set(qapp.topLevelWidgets())
    yield
    QApplication.sendPostedEvents(None, QEvent.Type.DeferredDelete)
    left_open = [widget for widget in set(qapp.topLevelWidgets()) - widgets if widget.isVisible()]
    for widget in left_open:
        widget.hide()
    assert not left_open
    # tqdm starts one monitor for the whole process, and Python lists Qt's own threads as dummies.
    started = [t for t in set(threading.enumerate()) - threads if not t.name.startswith(("tqdm", "Dummy"))]
    for thread in started:
        thread.join(2)
    assert not [thread.name for thread in started if thread.is_alive()]


@pytest.fixture
def speaker():
    return Speaker()


@pytest.fixture
def context(qtbot, private_folders, speaker):
    """Everything that a screen is given, in a main window that is not shown."""
    with Workspace() as workspace:
        window = MainWindow(workspace, Preferences(), speaker)
        speaker.player = window.context.player
        yield window.context
        for screen in window.screens.built.values():
            screen.shut_down()
        window.context.close()
        delete_now(window)


@pytest.fixture
def window(qtbot, private_folders, speaker):
    """The main window, active and with no screen built yet. `gui.application.start` does the rest."""
    with Workspace() as workspace:
        window = MainWindow(workspace, Preferences(), speaker)
        speaker.player = window.context.player
        window.resize(1366, 740)
        with qtbot.waitActive(window):
            window.show()
            window.activateWindow()
        yield window
        window.close()
        delete_now(window)
