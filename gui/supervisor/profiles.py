"""Doctors' profiles: learning them, before and after, and rolling back."""

from collections.abc import Callable, Sequence

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QCheckBox, QHBoxLayout, QProgressBar, QPushButton, QVBoxLayout, QWidget

from engine.adaptation import jobs
from engine.adaptation.presenting import profiles_result
from engine.errors import EarmarkError
from gui.common.bridge import EngineBridge
from gui.common.context import Context
from gui.common.dialogs import confirm
from gui.common.notices import LostJob
from gui.common.widgets import label, set_role
from gui.supervisor.result_view import ResultView, TableView


class ProfilesPane(QWidget):
    """The page that learns doctors' profiles and shows what they gained."""

    changed = Signal()

    def __init__(self, context: Context, ticked: Callable[[], Sequence[str]]) -> None:
        super().__init__()
        self._context, self._ticked = context, ticked
        self._engine: EngineBridge | None = None
        self.view = ResultView(context)
        self.learn_button, self.back_button = (
            QPushButton("Learn the ticked doctors"),
            QPushButton("Roll back…"),
        )
        set_role(self.learn_button, "primary")
        self.voice = QCheckBox("Voices too")
        self.voice.setEnabled(False)
        self._offer_voices()
        context.engine.jobs_changed.connect(self._offer_voices)  # One of them may install the extra.
        self.voice.setToolTip("Takes minutes for each doctor. You can go on working meanwhile.")
        self.stage, self.bar = label(role="muted"), QProgressBar(textVisible=False)
        self.bar.hide()
        self.bar.setAccessibleName("Progress of learning")
        self.bar.setFixedWidth(140)
        top, layout = QHBoxLayout(), QVBoxLayout(self)
        for part in (self.learn_button, self.voice, self.back_button, self.stage, self.bar):
            top.addWidget(part, part is self.stage)
        layout.setContentsMargins(0, 8, 0, 0)
        layout.addLayout(top)
        layout.addWidget(self.view, 1)
        self.learn_button.clicked.connect(self.learn)
        self.back_button.clicked.connect(self.roll_back)
        context.closing.connect(self._end_process)

    @property
    def busy(self) -> bool:
        return self._engine is not None

    @property
    def doctor(self) -> str | None:
        """Of the current row, if anything has been learned."""
        view = self.view.tables.currentWidget()
        return view.current[0] if isinstance(view, TableView) and view.current and view.current[1] else None

    def showEvent(self, _event: object) -> None:
        self.refresh()

    def _offer_voices(self) -> None:
        if not self.voice.isEnabled() and jobs.can_learn_voices():
            self.voice.setEnabled(True)
            self.voice.setChecked(True)

    def refresh(self) -> None:
        context = self._context
        context.background.run(profiles_result, context.workspace, done=self.view.present, owner=self)

    def learn(self) -> None:
        try:
            self._learn(jobs.LearningRequest(self._ticked(), voice=self.voice.isChecked()))
        except EarmarkError as error:
            self._context.notices.error(error, key="supervisor")

    def _learn(self, request: jobs.LearningRequest) -> None:
        """In a process of its own, so that no draft waits for it and its memory is freed afterwards."""
        context = self._context
        if self.busy:
            return
        context.notices.dismiss("supervisor")
        self._engine = EngineBridge(context.notices.error, self)
        self._engine.submit(
            jobs.learn,
            context.workspace.location,
            request,
            done=self._learned,
            failed=self._failed,
            progress=self._show_progress,
            apart=True,
            name="Learning the doctors' profiles",
            again=lambda: self._learn(request),
        )
        self._show_progress("Starting", 0, None)
        self.changed.emit()

    def stop(self) -> None:
        if self.busy:
            self._ended()
            self._context.notices.status("Stopped. Profiles that were finished are kept.")

    def roll_back(self) -> None:
        context, doctor = self._context, self.doctor
        if doctor and confirm(self, f"Undo the last learning for {doctor}?", "Roll back"):
            context.background.run(jobs.roll_back, context.workspace, doctor, done=self._announce, owner=self)

    def _show_progress(self, stage: str, done: float, total: float | None) -> None:
        self.stage.setText(stage)
        self.bar.setMaximum(1000 if total else 0)
        self.bar.setValue(round(1000 * done / total) if total else 0)
        self.bar.show()

    def _learned(self, _doctors: object) -> None:
        self._ended()
        self._announce("Learning is done. The Profiles page shows what is now in use.")

    def _failed(self, error: EarmarkError) -> None:
        self._ended()
        self._context.notices.error(error, key="" if isinstance(error, LostJob) else "supervisor")

    def _announce(self, message: str) -> None:
        self._context.notices.info(message, key="supervisor")
        self._context.dictations_changed.emit()
        self.refresh()

    def _ended(self) -> None:
        self._end_process()
        self.stage.clear()
        self.bar.hide()
        self.refresh()
        self.changed.emit()

    def _end_process(self) -> None:
        if self._engine:
            self._engine.close()
            self._engine.deleteLater()
            self._engine = None
