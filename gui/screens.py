"""The table of screens. Each is imported and built when it is first needed, to keep the start quick."""

import pkgutil
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, cast

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QStackedWidget

from engine.workspace.team import Referral
from gui.common.context import Context
from gui.common.screen import Editor, Screen, Selection

if TYPE_CHECKING:
    from gui.editor.screen import EditorScreen
    from gui.office_actions import OfficeActions
    from gui.team.screen import OfficeScreen
    from gui.worklist.screen import WorklistScreen


@dataclass(frozen=True)
class ScreenEntry:
    """A screen's tab, its key, and where its class is."""

    title: str
    key: str
    screen_class: str


SCREENS = {
    "editor": ScreenEntry("Editor", "Ctrl+1", "gui.editor.screen:EditorScreen"),
    "worklist": ScreenEntry("Worklist", "Ctrl+2", "gui.worklist.screen:WorklistScreen"),
    "models": ScreenEntry("Models", "Ctrl+3", "gui.models.screen:ModelsScreen"),
    "supervisor": ScreenEntry("Supervisor", "Ctrl+4", "gui.supervisor.screen:SupervisorScreen"),
    "office": ScreenEntry("Office", "Ctrl+5", "gui.team.screen:OfficeScreen"),
    "doctors": ScreenEntry("Doctors", "Ctrl+6", "gui.doctors.screen:DoctorsScreen"),
    "patients": ScreenEntry("Patients", "Ctrl+7", "gui.patients.screen:PatientsScreen"),
}
_OFFICE_ACTIONS = "gui.office_actions:OfficeActions"


class Screens(QStackedWidget):
    """The window's screens, one in front, and the actions that work across them."""

    shown = Signal(str)

    def __init__(self, context: Context) -> None:
        super().__init__(context.window)
        self.built: dict[str, Screen] = {}
        self._context = context
        context.screen_requested.connect(self._bring_forward)
        context.dictation_requested.connect(self._open_dictation)
        context.truth_requested.connect(self._open_truth)
        context.referral_requested.connect(self._show_referral)

    @property
    def editor(self) -> Editor:
        return cast("EditorScreen", self.get("editor"))

    @property
    def worklist(self) -> "WorklistScreen":
        return cast("WorklistScreen", self.get("worklist"))

    @cached_property
    def office_actions(self) -> "OfficeActions":
        return pkgutil.resolve_name(_OFFICE_ACTIONS)(self._context, self._selection)

    def get(self, name: str) -> Screen:
        if name not in self.built:
            self.built[name] = pkgutil.resolve_name(SCREENS[name].screen_class)(self._context)
            self.built[name].setAccessibleName(SCREENS[name].title)
            self.addWidget(self.built[name])
        return self.built[name]

    def _selection(self) -> Selection:
        front = self._context.current_screen
        if front == "editor" and self.editor.dictation_id:
            return Selection([self.editor.dictation_id], self.editor)
        selection = self.worklist.selection()
        return selection if front == "worklist" else Selection([], doctor=selection.doctor)

    def _bring_forward(self, name: str) -> None:
        context, screen = self._context, self.get(name)
        if name != context.current_screen:
            if context.current_screen:
                self.built[context.current_screen].deactivated()
            context.current_screen = name
            context.actions.enter_screen(name)
            self.setCurrentWidget(screen)
            context.set_title(SCREENS[name].title)
            screen.activated()
        self.shown.emit(name)

    def _open_dictation(self, dictation_id: int) -> None:
        context = self._context
        self._bring_forward("editor")
        self.editor.open_dictation(dictation_id)
        context.settings.set("last_dictation", {"workspace": context.workspace.label, "id": dictation_id})

    def _open_truth(self, dictation_id: int) -> None:
        self._open_dictation(dictation_id)
        cast("EditorScreen", self.editor).show_truth(dictation_id)

    def _show_referral(self, referral: Referral) -> None:
        cast("OfficeScreen", self.get("office")).show_referral(referral)
