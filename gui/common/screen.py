"""The window's screens, each imported and built when it is first needed."""

import pkgutil
from dataclasses import dataclass
from typing import TYPE_CHECKING

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QStackedWidget, QWidget

if TYPE_CHECKING:
    from gui.common.context import Context


@dataclass(frozen=True)
class ScreenEntry:
    title: str
    key: str
    screen_class: str


SCREENS = {
    "editor": ScreenEntry("Editor", "Ctrl+1", "gui.editor.screen:EditorScreen"),
    "worklist": ScreenEntry("Worklist", "Ctrl+2", "gui.worklist.screen:WorklistScreen"),
    "models": ScreenEntry("Models", "Ctrl+3", "gui.models.screen:ModelsScreen"),
    "supervisor": ScreenEntry("Supervisor", "Ctrl+4", "gui.supervisor.screen:SupervisorScreen"),
    "office": ScreenEntry("Office", "Ctrl+5", "gui.team.screen:OfficeScreen"),
}


class Screen(QWidget):
    """It registers its actions as it is built."""

    def __init__(self, context: "Context") -> None:
        super().__init__()
        self.context = context

    def activated(self) -> None:
        """The screen has come to the front."""

    def deactivated(self) -> None:
        """Another screen is coming to the front."""

    def shut_down(self) -> None:
        """The window is closing. Raises `EarmarkError`, and keeps working, if edits cannot be saved."""


class Screens(QStackedWidget):
    shown = Signal(str)

    def __init__(self, context: "Context") -> None:
        super().__init__(context.window)
        self.built: dict[str, Screen] = {}
        self.current = ""
        self._context = context

    def get(self, name: str) -> Screen:
        if name not in self.built:
            self.built[name] = pkgutil.resolve_name(SCREENS[name].screen_class)(self._context)
            self.built[name].setAccessibleName(SCREENS[name].title)
            self.addWidget(self.built[name])
        return self.built[name]

    def bring_forward(self, name: str) -> None:
        screen = self.get(name)
        if name != self.current:
            if self.current:
                self.built[self.current].deactivated()
            self.current = name
            self._context.actions.enter_screen(name)
            self.setCurrentWidget(screen)
            self._context.set_title(SCREENS[name].title)
            screen.activated()
        self.shown.emit(name)
