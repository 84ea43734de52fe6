"""The main window: a frame around the screens."""

import functools
from importlib import metadata
from pathlib import Path

from PySide6.QtCore import QByteArray, QEvent, QMimeData, QObject, QSize, Qt, QTimer
from PySide6.QtGui import QCloseEvent, QDropEvent, QIcon, QShowEvent
from PySide6.QtWidgets import QHBoxLayout, QMainWindow, QSizePolicy, QVBoxLayout, QWidget

from engine.errors import EarmarkError
from engine.preferences import Preferences
from engine.workspace.store import Workspace
from gui.bars import JobProgress, MenuBar, NoticeBar
from gui.common.context import Context
from gui.common.dialogs import Dialog, confirm
from gui.common.screen import SCREENS
from gui.common.theme import ICONS, MODES
from gui.common.widgets import label, set_role
from gui.playback.output import SoundSystem

STATUS_SECONDS = 5
USUAL_SIZE = QSize(1440, 900)


class MainWindow(QMainWindow):
    def __init__(self, workspace: Workspace, settings: Preferences, sound: SoundSystem) -> None:
        super().__init__()
        self.context = context = Context(self, workspace, settings, sound)
        self._closed = False
        self.successor: tuple[str, str] | None = None  # The workspace to open next, and what to say there.
        self.setWindowIcon(QIcon(str(ICONS / "earmark.svg")))
        context.set_title("")
        self._register()
        self.notice_bar = NoticeBar(context)
        self.progress = JobProgress(context)
        context.actions.separator("View")
        self._lay_out()
        context.screens.shown.connect(self._mark_tab)
        context.notices.status_given.connect(self._show_status)
        self.setAcceptDrops(True)
        geometry = QByteArray.fromBase64(settings.get("window", "").encode())
        if not self.restoreGeometry(geometry):
            room = self.screen().availableSize()
            self.resize(USUAL_SIZE.boundedTo(room * 0.94))
            if room.width() <= USUAL_SIZE.width():
                self.setWindowState(Qt.WindowState.WindowMaximized)

    def showEvent(self, event: QShowEvent) -> None:
        self.windowHandle().installEventFilter(self)

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        """Takes dropped files before the text under the pointer can insert their names."""
        if not isinstance(event, QDropEvent) or not (paths := _files(event.mimeData())):
            return False
        event.setDropAction(Qt.DropAction.CopyAction)
        event.accept()
        if event.type() == QEvent.Type.Drop:
            # Later, since the program that the files came from waits until this returns.
            QTimer.singleShot(0, self, lambda: self.context.open_recordings(paths))
        return True

    def closeEvent(self, event: QCloseEvent) -> None:
        if self._closed:
            return
        self.context.player.stop()
        # The editor comes first: it alone may refuse, and the others must then still be running.
        for name in SCREENS:
            try:
                if screen := self.context.screens.built.get(name):
                    screen.shut_down()
            except EarmarkError as error:
                if not confirm(self, f"{error}\n\nQuit anyway and lose what is not saved?", "Quit"):
                    event.ignore()
                    return
        self._closed = True
        self.context.settings.set("window", bytes(self.saveGeometry().toBase64().data()).decode())
        self.context.close()

    def _register(self) -> None:
        context, add = self.context, self.context.actions.add
        add("app.open", "&Open recordings…", "Ctrl+O", context.open_recordings, menu="File", icon="open")
        context.actions.separator("File")
        add("app.workspace", "Wor&kspace…", "Ctrl+Shift+W", self._choose_workspace, menu="File")
        add("app.log", "Lo&g…", "Ctrl+H", self._show_log, menu="File")
        add("app.backup", "&Back up…", "Ctrl+Shift+C", self._back_up, menu="File")
        context.actions.separator("File")
        add("app.quit", "&Quit", "Ctrl+Q", self.close, menu="File")
        for name, listing in SCREENS.items():
            show = functools.partial(lambda name, _on: context.show_screen(name), name)
            add(f"app.{name}", f"&{listing.title}", listing.key, show, menu="View", icon=name, checkable=True)
        context.actions.separator("View")
        add("app.keys", "&Keys…", "F1", self._show_keys, menu="Help", icon="keys")
        add("app.about", "&About Earmark", "Shift+F1", self._show_about, menu="Help", icon="info")
        add("app.theme", "Next &theme", "Ctrl+Shift+L", self._next_theme, menu="Settings")

    def _lay_out(self) -> None:
        menus, tabs = MenuBar(self.context), QHBoxLayout()
        tabs.setContentsMargins(0, 0, 8, 0)
        tabs.setSpacing(0)
        tabs.addWidget(menus, 1)
        for name in SCREENS:
            tab = self.context.actions.button(f"app.{name}")
            set_role(tab, "tab")
            tab.setSizePolicy(QSizePolicy.Policy.Fixed, QSizePolicy.Policy.Preferred)
            tabs.addWidget(tab)
        top = QWidget()
        top.setLayout(tabs)
        set_role(top, "top")
        self.setMenuWidget(top)
        middle = QWidget()
        column = QVBoxLayout(middle)
        column.setContentsMargins(0, 0, 0, 0)
        column.setSpacing(0)
        column.addWidget(self.notice_bar)
        column.addWidget(self.context.screens, 1)
        self.setCentralWidget(middle)
        self.statusBar().setSizeGripEnabled(False)
        self.statusBar().addPermanentWidget(self.progress)
        self.statusBar().setMinimumHeight(26)
        self.statusBar().setContentsMargins(6, 0, 0, 0)
        self.progress.hide()

    def _mark_tab(self, shown: str) -> None:
        for name in SCREENS:
            self.context.actions[f"app.{name}"].setChecked(name == shown)

    def _show_status(self, text: str) -> None:
        self.statusBar().showMessage(text, STATUS_SECONDS * 1000)

    def _next_theme(self) -> None:
        theme = self.context.theme
        # The first step from the system's look is always to the other one.
        order = ["system", "light", "dark"] if theme.system_dark else ["system", "dark", "light"]
        theme.choose(order[(order.index(theme.mode) + 1) % len(order)])
        self._show_status(f"Theme: {MODES[theme.mode]}")

    def _choose_workspace(self) -> None:
        from gui.workspace.choosing import WorkspaceDialog

        dialog = WorkspaceDialog(self, self.context.workspace.location)
        if dialog.ask():
            self.successor = dialog.location, dialog.remark
            if not self.close():
                self.successor = None

    def _show_log(self) -> None:
        from gui.workspace.records import LogDialog

        LogDialog(self.context).ask()

    def _back_up(self) -> None:
        from gui.workspace.records import BackupDialog

        if self.context.workspace.is_supervisor:
            BackupDialog(self.context).ask()
        else:
            self.context.notices.warn("Only a supervisor can back up the workspace.")

    def _show_keys(self) -> None:
        from gui.settings.keys import KeySheet

        for name in SCREENS:
            self.context.screen(name)
        KeySheet(self, self.context.actions).ask()

    def _show_about(self) -> None:
        dialog = Dialog(self, "About Earmark", ok="Close", cancel=None)
        dialog.body.addWidget(label(f"Earmark {_version()}".strip(), "title"))
        for text in (
            "An offline editor for medical transcription. Audio and text stay in your workspace:",
            self.context.workspace.label,
            f"You are working as {self.context.workspace.author}.",
            "Speech model: Parakeet CTC 0.6B by NVIDIA, under CC BY 4.0, converted to 8 bits.",
        ):
            dialog.body.addWidget(label(text, wrap=True))
        dialog.ask()


def _files(dragged: QMimeData) -> list[Path]:
    return [Path(url.toLocalFile()) for url in dragged.urls() if url.isLocalFile()]


def _version() -> str:
    try:
        return metadata.version("earmark")
    except metadata.PackageNotFoundError:
        return ""  # Run from a checkout.
