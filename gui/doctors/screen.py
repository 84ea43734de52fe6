"""The Doctors screen."""

from PySide6.QtWidgets import QTabWidget, QVBoxLayout

from gui.common.context import Context
from gui.common.screen import Screen
from gui.doctors.roster import RosterPane
from gui.doctors.truths import TruthsPane


class DoctorsScreen(Screen):
    """The screen where doctors are kept in order, and their truth files are checked and exported."""

    def __init__(self, context: Context) -> None:
        super().__init__(context)
        self.roster, self.truths, self.tabs = RosterPane(context), TruthsPane(context), QTabWidget()
        commands = [
            ("rename", "&Rename…", "Ctrl+R", self.roster.rename, "edit"),
            ("merge", "&Merge…", "Ctrl+Shift+M", self.roster.merge, "office"),
            ("retire", "Re&tire or bring back", "Ctrl+Shift+D", self.roster.retire, "undo"),
            ("truths", "Truth &files", "Ctrl+T", self.show_truths, "verbatim"),
            ("check", "&Check this truth", "Ctrl+K", self.truths.check, "check"),
            ("export", "&Export data set…", "Ctrl+Shift+S", self.export, "export"),
        ]
        for name, text, keys, slot, icon in commands:
            context.actions.add(
                f"doctors.{name}", text, keys, slot, menu="Models", screen="doctors", icon=icon
            )
        self.tabs.tabBar().setAccessibleName("Pages")
        self.tabs.addTab(self.roster, "Doctors")
        self.tabs.addTab(self.truths, "Truth files")
        layout, body = QVBoxLayout(self), QVBoxLayout()
        layout.setContentsMargins(0, 0, 0, 0)
        layout.setSpacing(0)
        body.setContentsMargins(12, 4, 12, 4)
        body.addWidget(self.tabs)
        layout.addWidget(context.actions.toolbar(*(f"doctors.{name}" for name, *_ in commands)))
        layout.addLayout(body, 1)
        for changed in (self.roster.moved, self.truths.moved, self.tabs.currentChanged):
            changed.connect(self._enable)
        context.dictations_changed.connect(self._changed)
        self._enable()

    def activated(self) -> None:
        self._changed()
        self.roster.score()
        (self.truths if self.tabs.currentWidget() is self.truths else self.roster).table.setFocus()

    def show_truths(self) -> None:
        """Those of the selected doctor."""
        doctor = self.roster.current
        self.truths.refresh(doctor.entry.name if doctor else None)
        self.tabs.setCurrentWidget(self.truths)
        self.truths.table.setFocus()

    def export(self) -> None:
        self.tabs.setCurrentWidget(self.truths)
        self.truths.export()

    def _changed(self) -> None:
        if self.context.current_screen == "doctors":
            self.roster.refresh()
            self.truths.refresh(self.truths.doctor.currentData())

    def _enable(self) -> None:
        supervisor, in_roster = self.context.workspace.is_supervisor, self.tabs.currentWidget() is self.roster
        doctor = supervisor and in_roster and self.roster.current
        possible = {
            "rename": doctor,
            "merge": doctor and len(self.roster.doctors) > 1,
            "retire": doctor,
            "truths": in_roster,
            "check": not in_roster and self.truths.table.current,
            "export": supervisor and self.truths.listed,
        }
        for name, allowed in possible.items():
            self.context.actions[f"doctors.{name}"].setEnabled(bool(allowed))
        retired = self.roster.current and self.roster.current.entry.retired
        self.context.actions["doctors.retire"].setIconText("Bring back" if retired else "Retire")
