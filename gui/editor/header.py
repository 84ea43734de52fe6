"""The job's fields, its doctor and its language model."""

from functools import partial

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QComboBox, QHBoxLayout, QSizePolicy, QVBoxLayout, QWidget

from engine.errors import EarmarkError
from engine.office.delivery.presenting import correction_note, delivery_word
from engine.office.models.choice import model_choices
from engine.workspace.records import Dictation, Priority, Status
from gui.common.widgets import label, plain_tip, set_role
from gui.editor.context import EditorContext, OpenDictation
from gui.editor.drafting import Drafting
from gui.editor.panel import LineCount


class _Choice(QComboBox):
    def __init__(self, name: str) -> None:
        super().__init__()
        self.setAccessibleName(name)
        self.setEnabled(False)  # It follows its action.
        self.setMinimumContentsLength(12)
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)  # Or letters meant for the text would pick an entry.
        self.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)

    def offer(self, choices: list[str], chosen: str) -> None:
        if not self.view().isVisible():
            self.clear()
            self.addItems([*dict.fromkeys([*choices, chosen])])
            self.setCurrentText(chosen)
            self.setToolTip(plain_tip(chosen))
            self.view().setMinimumWidth(self.view().sizeHintForColumn(0) + 24)

    def open(self, _dictation: OpenDictation) -> None:
        self.showPopup()

    def wheelEvent(self, event: object) -> None:
        """A stray turn of the wheel must not give the report to another doctor."""


class Header(QWidget):
    """The bar above the text."""

    refreshed = Signal()

    def __init__(self, editor: EditorContext, drafting: Drafting) -> None:
        super().__init__()
        self._editor, self._drafting = editor, drafting
        self._choices: tuple[list[str], list[str]] = [], []
        self._finished: str | None = None  # The open report's text as it was finished.
        self._corrected = self._delivered = ""
        self.title, self.details = label(role="title"), label(role="muted")
        self.doctor, self.model = _Choice("Doctor"), _Choice("Model")
        job, row = QVBoxLayout(), QHBoxLayout(self)
        job.setSpacing(0)
        for line in (self.title, self.details):
            line.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
            job.addWidget(line)
        self.offers = label(wrap=True)
        self.offers.hide()
        job.addWidget(self.offers)
        row.setContentsMargins(4, 0, 0, 0)
        row.addLayout(job, 1)
        self.lines, panel = LineCount(editor), editor.context.actions["editor.panel"]
        row.addWidget(self.lines)
        self.lines.setHidden(panel.isChecked())
        panel.toggled.connect(self.lines.setHidden)
        for choice in (self.doctor, self.model):
            row.addSpacing(8)
            row.addWidget(label(choice.accessibleName(), "muted"))
            row.addWidget(choice)
        for name, text, key, box in (
            ("doctor", "C&hoose the doctor", "Ctrl+Shift+M", self.doctor),
            ("model", "Choose the mode&l", "Ctrl+M", self.model),
        ):
            editor.action(name, text, key, box.open, "Review", changes=True).enabledChanged.connect(
                box.setEnabled
            )
        self.doctor.textActivated.connect(self._choose_doctor)
        self.model.textActivated.connect(self._choose_model)
        editor.opened.connect(self._begin)
        editor.changed.connect(self._describe)
        drafting.changed.connect(self.refresh)
        editor.context.models_changed.connect(self.refresh)

    def refresh(self) -> None:
        dictation, workspace = self._editor.dictation, self._editor.context.workspace
        if dictation:
            self.title.setText(dictation.record.job.patient or dictation.record.name)
            self._describe()
            self._offer()
            self.refreshed.emit()
            self._editor.context.background.run(
                lambda: (workspace.doctors.active(), model_choices(workspace)),
                done=self._offer,
                failed=lambda _: None,  # The earlier choices stay.
                owner=dictation,
            )
            self._editor.context.background.run(
                lambda: (
                    correction_note(workspace, dictation.id),
                    delivery_word(workspace, dictation.id),
                ),
                done=self._note_delivery,
                failed=lambda _: None,
                owner=dictation,
            )

    def offer(self, text: str, role: str = "") -> None:
        """A line under the job's details, for what the dictation says of them."""
        self.offers.setText(text)
        self.offers.setVisible(bool(text))
        set_role(self.offers, role)

    def _begin(self) -> None:
        dictation, self._corrected, self._delivered = self._editor.dictation, "", ""
        finished = dictation and dictation.record.status is Status.FINISHED
        self._finished = dictation.document.text if dictation and finished else None

    def _note_delivery(self, found: tuple[str, str]) -> None:
        self._corrected, self._delivered = found
        self._describe()

    def _describe(self) -> None:
        """A report is finished for as long as its text is the one that was finished, as in the workspace."""
        if dictation := self._editor.dictation:
            same = dictation.document.text == self._finished
            state = (
                "" if self._finished is None else Status.FINISHED.label if same else "Changed since finished"
            )
            if self._corrected:
                state = "Details corrected: finish it again"
            elif self._delivered:
                state = self._delivered + ("" if same else ": Finish sends a correction or an addendum")
            self.details.setText(_details(dictation.record, state))

    def _offer(self, choices: tuple[list[str], list[str]] | None = None) -> None:
        self._choices = doctors, models = choices or self._choices
        if dictation := self._editor.dictation:
            self.doctor.offer(doctors, dictation.record.doctor)
            self.model.offer(models, self._drafting.wanted or dictation.model)

    def _choose_model(self, model: str) -> None:
        if (dictation := self._editor.dictation) and model != (self._drafting.wanted or dictation.model):
            self._drafting.request(dictation, model)

    def _choose_doctor(self, doctor: str) -> None:
        dictation, context = self._editor.dictation, self._editor.context
        if not dictation or doctor == dictation.record.doctor:
            return

        def done(_: None) -> None:
            self._drafting.request(dictation)
            context.dictations_changed.emit()

        def failed(error: EarmarkError) -> None:
            context.notices.error(error)
            context.dictations_changed.emit()

        change = partial(context.workspace.dictations.update, was=dictation.record.job)
        context.background.run(
            change, dictation.id, dictation.record.job, doctor, done=done, failed=failed, owner=dictation
        )


def _details(dictation: Dictation, state: str) -> str:
    job = dictation.job
    parts = (
        state,
        job.priority is not Priority.ROUTINE and job.priority.label,
        job.record_number and f"Record {job.record_number}",
        job.work_type,
        job.service_date and f"Service {job.service_date:%Y-%m-%d}",
        job.due and f"Due {job.due:%Y-%m-%d %H:%M}",
        job.patient and dictation.name,
    )
    return "  ·  ".join(part for part in parts if part)
