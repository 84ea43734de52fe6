"""What every screen is given."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from PySide6.QtCore import QObject, Signal
from PySide6.QtWidgets import QWidget

from engine.preferences import Preferences
from gui.common.actions import Actions
from gui.common.background import Background
from gui.common.bridge import EngineBridge
from gui.common.notices import Notices
from gui.common.screen import Screens
from gui.common.theme import Theme
from gui.playback.controls import PlaybackControls
from gui.playback.output import SoundSystem
from gui.playback.player import Player

if TYPE_CHECKING:
    from engine.workspace.store import Workspace


class Context(QObject):
    dictations_changed = Signal()
    models_changed = Signal()
    report_finished = Signal(int)  # A dictation's id, once its finished or reviewed report is stored.
    speech_model_ready = Signal()
    closing = Signal()

    def __init__(self, window: QWidget, workspace: "Workspace", settings: Preferences, sound: SoundSystem):
        super().__init__(window)
        self.window = window
        self.workspace = workspace
        self.settings = settings
        self.speech_ready = False
        self.theme = Theme(settings, self)
        self.notices = Notices(self)
        self.actions = Actions(window, settings, self.theme)
        self.background = Background(self.notices.error, self)
        self.engine = EngineBridge(self.notices.error, self)
        self.player = Player(sound, settings, self)
        self.playback = PlaybackControls(self)
        self.screens = Screens(self)
        self.screen: Callable[[str], Any] = self.screens.get
        self.show_screen = self.screens.bring_forward

    def open_dictation(self, dictation_id: int) -> None:
        self.show_screen("editor")
        self.screen("editor").open_dictation(dictation_id)
        self.settings.set("last_dictation", {"workspace": self.workspace.label, "id": dictation_id})

    def open_recordings(self, paths: Sequence[Path] = (), open_first: bool = True) -> None:
        """Asks for the doctor and the model, and for the files too if none are given."""
        from gui.importing import ask_and_add

        ask_and_add(self, paths, open_first)

    def set_title(self, text: str) -> None:
        """Task bars and screen shares show the title, so it must not name a patient."""
        self.window.setWindowTitle(f"{text} – Earmark" if text else "Earmark")

    def close(self) -> None:
        self.window.hide()  # What follows can wait some seconds for a server that has gone.
        self.closing.emit()
        self.player.load(None)
        self.player.outlet.close()
        self.engine.close()
        self.background.close()
