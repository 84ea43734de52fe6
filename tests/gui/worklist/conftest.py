import pytest
from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QApplication

from engine.workspace.records import Audio, Job


@pytest.fixture
def workspace(window):
    return window.context.workspace


@pytest.fixture
def add(workspace):
    def add(patient, doctor="Dr. Lee", **fields):
        return workspace.dictations.add(
            "visit", doctor, Audio(patient.encode(), 5.0), job=Job(patient, **fields)
        )

    return add


@pytest.fixture
def settle(qtbot, window):
    return lambda: qtbot.waitUntil(lambda: window.context.background.idle, timeout=30_000)


@pytest.fixture
def press(qtbot):
    """Keys such as "Ctrl+E" go to whatever has the focus."""

    def press(*keys):
        for key in keys:
            qtbot.keySequence(QApplication.focusWidget(), key)

    return press


@pytest.fixture
def answer(qtbot, window):
    """Has the next modal dialog handled by a function, and waits for the main window to come back."""

    def answer(start, handle):
        failures, timer = [], QTimer(interval=10)

        def look():
            if (dialog := QApplication.activeModalWidget()) and dialog.isActiveWindow():
                timer.stop()
                try:
                    handle(dialog)
                    assert not dialog.isVisible(), dialog.complaint.text()
                except BaseException as failure:
                    failures.append(failure)
                    dialog.reject()

        timer.timeout.connect(look)
        timer.start()
        start()
        qtbot.waitUntil(lambda: not timer.isActive(), timeout=30_000)
        if failures:
            raise failures[0]
        window.activateWindow()
        qtbot.waitUntil(window.isActiveWindow)

    return answer
