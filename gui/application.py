"""Starts the window, and once it is on screen, everything that can wait."""

import gc
import os
import signal
import sys
from collections.abc import Callable
from contextlib import ExitStack
from functools import partial
from pathlib import Path

from PySide6.QtCore import QSettings, QTimer
from PySide6.QtWidgets import QApplication

from engine.errors import EarmarkError
from engine.preferences import Preferences, remember_workspace, workspace_location
from engine.workspace.failures import PasswordMissing
from engine.workspace.records import NotFound, Status
from engine.workspace.store import Workspace
from gui.common.background import explained
from gui.common.context import Context
from gui.common.dialogs import Dialog
from gui.common.theme import Theme
from gui.common.widgets import label
from gui.screens import SCREENS
from gui.sound.portaudio import PortAudio
from gui.window import MainWindow

_BREATH_MILLISECONDS = 60


def run(workspace: str | None, recording: Path | None) -> int:
    application = QApplication(["earmark"])
    application.setApplicationName("Earmark")
    if sys.platform != "linux":
        application.focusWindowChanged.connect(lambda: QTimer.singleShot(0, forget_folders))
        application.aboutToQuit.connect(forget_folders)
    try:
        settings = Preferences()
    except EarmarkError as error:
        if _unseen():
            dialog = Dialog(None, "Earmark cannot start", ok="Close", cancel=None)
            dialog.body.addWidget(label(str(error), wrap=True))
            dialog.exec()
        raise
    # A remembered workspace that is missing is on an unplugged drive. An empty one must not take its place.
    named = bool(workspace or os.environ.get("EARMARK_WORKSPACE"))
    opened, remark = _open(workspace_location(workspace), settings, create=named)
    while successor := _work_in(opened, settings, recording, remark):
        location, remark = successor
        opened, recording = _open(location, settings)[0], None
        remember_workspace(opened.location)
    return 0


def forget_folders() -> None:
    """On Windows and macOS, Qt writes a file dialog's folders to the system's store, whatever path is set."""
    stored = QSettings(QSettings.Scope.UserScope, "QtProject")
    for key in ("lastVisited", "history"):
        stored.remove(f"FileDialog/{key}")


def _unseen() -> bool:
    """Someone who started Earmark from an icon has no terminal to read."""
    return not sys.stderr.isatty() and QApplication.platformName() != "offscreen"


def _open(location: str, settings: Preferences, create: bool = False) -> tuple[Workspace, str]:
    """If it does not open, the user can sign in, try again, choose another or restore a backup."""
    try:
        with ExitStack() as refused:
            opened = refused.enter_context(Workspace(location, create=create))
            opened.database.require_unmoved()
            refused.pop_all()
        return opened, ""
    except EarmarkError as error:
        if QApplication.platformName() == "offscreen":
            raise
        from gui.workspace.choosing import WorkspaceDialog

        # Its own message would send the user to this very dialog.
        problem = "Sign in with your password." if isinstance(error, PasswordMissing) else str(error)
        theme = Theme(settings)
        dialog = WorkspaceDialog(None, location, problem)
        theme.setParent(dialog)
        offered = dialog.location
        if not dialog.ask():
            raise
    if dialog.location != offered:
        remember_workspace(dialog.location)
    return Workspace(dialog.location), dialog.remark


def _work_in(
    workspace: Workspace, settings: Preferences, recording: Path | None, remark: str
) -> tuple[str, str] | None:
    with workspace:
        # Qt's file dialog keeps a history of folders, and their names can be patients'.
        QSettings.setPath(QSettings.Format.NativeFormat, QSettings.Scope.UserScope, str(workspace.folder))
        window = MainWindow(workspace, settings, PortAudio())
        sys.excepthook = lambda _kind, error, _trace: window.context.notices.error(explained(error))
        _close_on_signals(window)
        start(window, recording)
        if remark:
            window.context.notices.info(remark)
        QApplication.exec()
        sys.excepthook = sys.__excepthook__
        if window.successor:
            window.deleteLater()
        return window.successor


def start(window: MainWindow, recording: Path | None = None) -> None:
    """Shows the window with `recording`, else with the dictation last worked on, else with the worklist."""
    # A busy background thread must hand the interpreter to sound and typing sooner than the usual 5 ms.
    sys.setswitchinterval(0.001)
    context = window.context
    last = None if recording else _unfinished_last(context)
    context.show_screen("worklist" if recording is None and last is None else "editor")
    window.show()
    if context.settings.problem:
        context.notices.warn(context.settings.problem)
    if last is not None:
        context.open_dictation(last)
    _one_by_one(
        window,
        lambda: _start_services(context, recording),
        window.playback.look_for_devices,
        *(partial(window.screens.get, name) for name in SCREENS),
        lambda: window.screens.office_actions,
        lambda: _start_pedal(context),
        gc.freeze,  # Or every full collection would walk all the modules, and stall typing and sound.
    )


def _unfinished_last(context: Context) -> int | None:
    last: dict = context.settings.get("last_dictation", {})
    if last.get("workspace") != context.workspace.label or not isinstance(last.get("id"), int):
        return None
    try:
        dictation = context.workspace.dictations.get(last["id"])
    except NotFound:
        return None
    return None if dictation.status is Status.FINISHED else dictation.id


def _start_services(context: Context, recording: Path | None) -> None:
    from gui.importing import open_without_asking
    from gui.services import start_services

    start_services(context)
    if recording:
        open_without_asking(context, recording)


def _start_pedal(context: Context) -> None:
    from gui.pedal.control import PedalControl

    PedalControl(context)


def _one_by_one(window: MainWindow, *steps: Callable[[], object]) -> None:
    """With pauses in between, so that the window paints and takes keys meanwhile."""

    def step() -> None:
        if window.isVisible():
            try:
                steps[0]()
            finally:
                _one_by_one(window, *steps[1:])

    if steps:
        QTimer.singleShot(_BREATH_MILLISECONDS, window, step)


def _close_on_signals(window: MainWindow) -> None:
    def close() -> None:
        while dialog := QApplication.activeModalWidget():
            dialog.hide()
        window.close()

    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda *_: QTimer.singleShot(0, window, close))
    # Python runs a signal's handler only when it next runs any code.
    heartbeat = QTimer(window, interval=250)
    heartbeat.timeout.connect(lambda: None)
    heartbeat.start()
