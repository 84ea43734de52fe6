"""The list of doctors, with the current one's accuracy over time."""

from collections.abc import Callable, Sequence

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QFrame, QHBoxLayout, QPushButton, QSplitter, QVBoxLayout, QWidget

from engine.evaluation.doctors import (
    DoctorSummary,
    WeeklyCounts,
    accuracy_over_time,
    doctors_table,
    summaries,
    weekly_accuracy,
)
from engine.text.wording import counted
from engine.workspace.roster import Roster, RosterEntry
from gui.common.context import Context
from gui.common.dialogs import Dialog, ask_text
from gui.common.fields import choice
from gui.common.widgets import label, set_role
from gui.supervisor.result_view import ResultView, TableView


class RosterPane(QWidget):
    """The page that lists, renames, merges and retires doctors."""

    moved = Signal()

    def __init__(self, context: Context) -> None:
        super().__init__()
        self._context = context
        self._roster = Roster(context.workspace.database, context.workspace.author)
        self.doctors: dict[str, DoctorSummary] = {}
        self._accuracy: dict[str, WeeklyCounts] = {}
        self._scoring = 0
        self.table, self.trend = TableView("Doctors", self), ResultView(context)
        self.table.empty_text = "Doctors appear here when their recordings or reports are imported."
        self.offer, self.question, self.offer_button = QFrame(), label(wrap=True), QPushButton("Merge them…")
        set_role(self.offer, "panel")
        inside = QHBoxLayout(self.offer)
        inside.addWidget(self.question, 1)
        inside.addWidget(self.offer_button)
        self.offer.hide()
        parts = QSplitter(Qt.Orientation.Vertical, childrenCollapsible=False)
        parts.addWidget(self.table)
        parts.addWidget(self.trend)
        parts.setSizes([3000, 3000])
        layout = QVBoxLayout(self)
        layout.setContentsMargins(0, 8, 0, 0)
        layout.addWidget(self.offer)
        layout.addWidget(parts, 1)
        self.offer_button.clicked.connect(lambda: self._merge(self._twin()))
        self.table.selectionModel().currentChanged.connect(self._show_current)

    @property
    def current(self) -> DoctorSummary | None:
        return self.doctors.get(self.table.current[0]) if self.table.current else None

    def refresh(self) -> None:
        self._context.background.run(summaries, self._context.workspace, done=self._fill, owner=self)

    def score(self) -> None:
        def scored(accuracy: dict[str, WeeklyCounts]) -> None:
            self._accuracy = accuracy
            self.refresh()

        engine, location = self._context.engine, self._context.workspace.location
        engine.cancel(self._scoring)
        self._scoring = engine.submit(
            weekly_accuracy, location, done=scored, owner=self, name="Scoring drafts"
        )

    def rename(self) -> None:
        if self.current:
            old = self.current.entry.name
            prompt = f"The new name of {old}. Folders and files with the old one will still find this doctor."
            if (name := ask_text(self, "Rename", prompt, old)) not in (None, old):
                self._change(self._roster.rename, old, name)

    def merge(self) -> None:
        self._merge(self.current.entry if self.current else None)

    def retire(self) -> None:
        if self.current:
            self._change(self._roster.retire, self.current.entry.name, not self.current.entry.retired)

    def _twin(self) -> RosterEntry | None:
        """Of the doctors who look like another, the one with the least work."""
        alike = (each.entry for each in self.doctors.values() if each.entry.twins)
        return min(alike, key=lambda entry: entry.dictations + entry.reports, default=None)

    def _merge(self, doctor: RosterEntry | None) -> None:
        if doctor:
            dialog = MergeDialog(self, doctor, [each.entry for each in self.doctors.values()])
            if dialog.ask():
                self._change(self._roster.merge, doctor.name, dialog.into.currentData())

    def _change(self, function: Callable[..., str], *arguments: object) -> None:
        context = self._context

        def changed(sentence: str) -> None:
            context.notices.info(sentence, key="doctors")
            context.models_changed.emit()
            context.dictations_changed.emit()
            self.score()

        def failed(error: Exception) -> None:
            context.notices.error(error, key="doctors")

        context.background.run(function, *arguments, done=changed, failed=failed, owner=self)

    def _fill(self, doctors: list[DoctorSummary]) -> None:
        was = self.current.entry.name if self.current else None
        self.doctors = {each.entry.name: each for each in doctors}
        self.table.fill(doctors_table(doctors, self._accuracy))
        self.table.horizontalHeader().setStretchLastSection(True)
        for row, each in enumerate(doctors):
            if was in (each.entry.name, *each.entry.former_names):
                self.table.go_to_row(row)
        twin = self._twin() if self._context.workspace.is_supervisor else None
        self.offer.setVisible(bool(twin))
        if twin:
            self.question.setText(f"{' and '.join((*twin.twins, twin.name))} look like one doctor.")
        self._show_current()

    def _show_current(self) -> None:
        name = self.current.entry.name if self.current else ""
        result = accuracy_over_time(name, self._accuracy.get(name, {})) if name else None
        if not (result and self.trend.result) or result.finding != self.trend.result.finding:
            self.trend.present(result)
        self.moved.emit()


class MergeDialog(Dialog):
    """Asks which doctor stays. Cancel is the default button, since a merge cannot be undone."""

    def __init__(self, parent: QWidget, doctor: RosterEntry, everyone: Sequence[RosterEntry]) -> None:
        super().__init__(parent, "Merge two doctors", ok="&Merge")
        others = [each for each in everyone if each.name != doctor.name]
        twins = [each for each in others if each.name in doctor.twins]
        likeliest = max(twins, key=lambda each: each.dictations + each.reports).name if twins else None
        offered = [("Choose who stays", None), *((_with_work(each), each.name) for each in others)]
        self.into = choice("The doctor who stays", offered, likeliest)
        self.form.addRow("Merge", label(_with_work(doctor), wrap=True))
        self.form.addRow("&Into", self.into)
        note = (
            "Dictations, reports, words, normals and pay records all move, and the old name finds the doctor "
            "who stays. Where both have a default model or a profile, that doctor's is used. "
            "This cannot be undone."
        )
        self.body.addWidget(label(note, "muted", wrap=True))
        self.buttons.button(self.buttons.StandardButton.Cancel).setDefault(True)
        self.setMinimumWidth(560)

    def accept(self) -> None:
        if self.into.currentData():
            super().accept()
        else:
            self.complain("Choose the doctor who stays.")


def _with_work(doctor: RosterEntry) -> str:
    return f"{doctor.name} ({counted(doctor.dictations, 'dictation')}, {counted(doctor.reports, 'report')})"
