"""What every screen is given."""

from PySide6.QtCore import QObject, Signal
from PySide6.QtWidgets import QWidget

from engine.preferences import Preferences
from engine.workspace.store import Workspace
from engine.workspace.team import Referral
from gui.common.actions import Actions
from gui.common.background import Background
from gui.common.bridge import EngineBridge
from gui.common.notices import Notices
from gui.common.theme import Theme
from gui.sound.output import SoundSystem
from gui.sound.player import Player


class Context(QObject):
    """The workspace, the window's shared parts, and the signals by which screens and services meet."""

    dictations_changed = Signal()
    models_changed = Signal()
    patients_changed = Signal()
    office_settings_changed = Signal()
    report_finished = Signal(int)  # A dictation's id, once its finished or reviewed report is stored.
    speech_model_ready = Signal()
    folder_scanned = Signal(str)  # What to say about the watched folder.
    zoom_requested = Signal(int)  # For the waveform: 1 is in, and -1 is out.
    closing = Signal()

    # The window answers these, since it alone has the screens.
    screen_requested = Signal(str)
    dictation_requested = Signal(int)
    truth_requested = Signal(int)  # To open a dictation at its verbatim text.
    referral_requested = Signal(object)

    def __init__(self, window: QWidget, workspace: Workspace, settings: Preferences, sound: SoundSystem):
        super().__init__(window)
        self.window = window
        self.workspace = workspace
        self.settings = settings
        self.speech_ready = False
        self.current_screen = ""
        self.theme = Theme(settings, self)
        self.notices = Notices(self)
        self.actions = Actions(window, settings, self.theme)
        self.background = Background(self.notices.error, self)
        self.engine = EngineBridge(self.notices.error, self)
        self.player = Player(sound, settings, self)

    def show_screen(self, name: str) -> None:
        self.screen_requested.emit(name)

    def open_dictation(self, dictation_id: int) -> None:
        self.dictation_requested.emit(dictation_id)

    def show_referral(self, referral: Referral) -> None:
        self.referral_requested.emit(referral)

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
