"""The main window: a frame around the screens."""

from functools import partial
from importlib import metadata
from pathlib import Path

from PySide6.QtCore import QByteArray, QEvent, QMimeData, QObject, QSize, Qt, QTimer
from PySide6.QtGui import QCloseEvent, QDropEvent, QIcon, QShowEvent
from PySide6.QtWidgets import QHBoxLayout, QMainWindow, QSizePolicy, QWidget

from engine.errors import EarmarkError
from engine.preferences import Preferences
from engine.workspace.store import Workspace
from gui.bars import JobProgress, MenuBar, NoticeBar
from gui.common.context import Context
from gui.common.dialogs import Dialog, confirm
from gui.common.theme import ICONS, MODES
from gui.common.widgets import label, set_role
from gui.key_sheet import KeySheet
from gui.playback.controls import PlaybackControls
from gui.screens import SCREENS, Screens
from gui.settings.extras import ExtrasInstaller
from gui.sound.output import SoundSystem

STATUS_SECONDS = 5
USUAL_SIZE = QSize(1440, 900)


class MainWindow(QMainWindow):
    """The menus, tabs and bars around the screens, with the actions that belong to no one screen."""

    def __init__(self, workspace: Workspace, settings: Preferences, sound: SoundSystem) -> None:
        super().__init__()
        self.context = context = Context(self, workspace, settings, sound)
        self.playback = PlaybackControls(context)
        self.screens = Screens(context)
        self._closed = False
        self.successor: tuple[str, str] | None = None  # The workspace to open next, and what to say there.
        self.setWindowIcon(QIcon(str(ICONS / "earmark.svg")))
        context.set_title("")
        self._register_window_actions()
        self._register_office_actions()
        self.notice_bar = NoticeBar(context)
        self.progress = JobProgress(context)
        context.actions.separator("View")
        self._lay_out()
        self.screens.shown.connect(self._mark_tab)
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
            QTimer.singleShot(0, self, lambda: self.screens.office_actions.add_recordings(paths))
        return True

    def closeEvent(self, event: QCloseEvent) -> None:
        if self._closed:
            return
        self.context.player.stop()
        # The editor comes first: it alone may refuse, and the others must then still be running.
        for name in SCREENS:
            try:
                if screen := self.screens.built.get(name):
                    screen.shut_down()
            except EarmarkError as error:
                if not confirm(self, f"{error}\n\nQuit anyway and lose what is not saved?", "Quit"):
                    event.ignore()
                    return
        self._closed = True
        self.context.settings.set("window", bytes(self.saveGeometry().toBase64().data()).decode())
        self.context.close()

    def _register_window_actions(self) -> None:
        context, screens, add = self.context, self.screens, self.context.actions.add
        file = partial(add, menu="File")
        file(
            "app.open",
            "&Open recordings…",
            "Ctrl+O",
            lambda: screens.office_actions.add_recordings(),
            icon="open",
        )
        context.actions.separator("File")
        file("app.workspace", "Wor&kspace…", "Ctrl+Shift+W", self._choose_workspace)
        file("app.log", "Lo&g…", "Ctrl+H", lambda: screens.office_actions.show_log())
        file("app.backup", "&Back up…", "Ctrl+Shift+C", lambda: screens.office_actions.back_up())
        context.actions.separator("File")
        file("app.quit", "&Quit", "Ctrl+Q", self.close)
        for name, entry in SCREENS.items():
            show = partial(lambda name, _on: context.show_screen(name), name)
            add(f"app.{name}", f"&{entry.title}", entry.key, show, menu="View", icon=name, checkable=True)
        context.actions.separator("View")
        add("app.keys", "&Keys…", "F1", self._show_keys, menu="Help", icon="keys")
        add("app.about", "&About Earmark", "Shift+F1", self._show_about, menu="Help", icon="info")
        add("app.extras", "E&xtras…", "Ctrl+Shift+F11", ExtrasInstaller(context).ask, menu="Settings")
        add("app.theme", "Next &theme", "Ctrl+Shift+L", self._next_theme, menu="Settings")

    def _register_office_actions(self) -> None:
        context, screens = self.context, self.screens
        file, worklist, settings = (
            partial(context.actions.add, menu=menu) for menu in ("File", "Worklist", "Settings")
        )
        rows = partial(worklist, screen="worklist")
        context.actions.separator("File")
        file("office.export", "&Export…", "Ctrl+E", lambda: screens.office_actions.export(), icon="export")
        file("office.print", "&Print…", "Ctrl+P", lambda: screens.office_actions.print(), icon="print")
        worklist("office.next", "&Next dictation", "Ctrl+Shift+N", self._open_next, icon="next")
        worklist(
            "office.job",
            "&Job details…",
            "Ctrl+Shift+F2",
            lambda: screens.office_actions.edit_job(),
            icon="edit",
        )
        worklist(
            "office.earlier",
            "&Earlier reports…",
            "Ctrl+Shift+F",
            lambda: screens.office_actions.search_reports(),
            icon="search",
        )
        worklist(
            "office.lines",
            "&Lines and time…",
            "Ctrl+Shift+P",
            lambda: screens.office_actions.show_lines(),
            icon="list",
        )
        worklist("office.outbox", "Outbo&x…", "Ctrl+Shift+F7", lambda: screens.office_actions.show_outbox())
        settings(
            "office.words",
            "&Word lists…",
            "Ctrl+Shift+I",
            lambda: screens.office_actions.edit_words(),
            icon="verbatim",
        )
        settings(
            "office.settings",
            "&Office settings…",
            "Ctrl+Shift+E",
            lambda: screens.office_actions.edit_settings(),
            icon="settings",
        )
        context.actions.separator("Worklist")
        rows(
            "worklist.open",
            "&Open",
            "Return",
            lambda: screens.worklist.open_selected(),
            icon="editor",
            native=True,
        )
        for supervised in (
            settings(
                "office.routes", "&Delivery routes…", "Ctrl+F11", lambda: screens.office_actions.edit_routes()
            ),
            settings(
                "office.retention",
                "&Retention…",
                "Ctrl+Shift+F8",
                lambda: screens.office_actions.edit_retention(),
            ),
            rows(
                "worklist.hold",
                "Legal &hold",
                "Ctrl+Shift+F10",
                lambda: screens.office_actions.toggle_legal_hold(),
            ),
            rows(
                "worklist.delete",
                "&Delete…",
                "Del",
                lambda: screens.office_actions.delete(),
                icon="remove",
                native=True,
            ),
            rows(
                "worklist.assign",
                "Assi&gn…",
                "Ctrl+G",
                lambda: screens.office_actions.assign(),
                icon="office",
            ),
        ):
            supervised.setEnabled(context.workspace.is_supervisor)
        rows(
            "worklist.add",
            "&Add recordings…",
            "Ctrl+N",
            lambda: screens.office_actions.add_recordings(open_first=False),
            icon="add",
        )
        rows(
            "worklist.import",
            "&Import finished reports…",
            "Ctrl+Shift+O",
            lambda: screens.office_actions.import_reports(),
            icon="folder",
        )

    def _lay_out(self) -> None:
        menus, tabs = MenuBar(self.context.actions), QHBoxLayout()
        self.screens.shown.connect(menus.hide_empty)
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
        self.setCentralWidget(self.screens)
        bar = self.statusBar()
        bar.setSizeGripEnabled(False)
        bar.addPermanentWidget(self.notice_bar, 1)
        bar.addPermanentWidget(self.progress)
        bar.setFixedHeight(self.notice_bar.height() + 6)
        bar.messageChanged.connect(self._make_room)
        self.notice_bar.setVisible(bool(self.context.notices.shown))
        self.progress.hide()

    def _make_room(self, message: str) -> None:
        """For a status message, to the left of a notice."""
        wanted = self.statusBar().fontMetrics().horizontalAdvance(message) + 24 if message else 0
        self.statusBar().setContentsMargins(min(wanted, self.width() * 2 // 5), 0, 0, 0)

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

    def _open_next(self) -> None:
        self.screens.editor.open_next(partial(self.context.notices.status, "No other dictation is waiting."))

    def _choose_workspace(self) -> None:
        self.successor = self.screens.office_actions.choose_workspace()
        if self.successor and not self.close():
            self.successor = None

    def _show_keys(self) -> None:
        for name in SCREENS:
            self.screens.get(name)  # Each registers its actions as it is built.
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
