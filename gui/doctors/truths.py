"""The truth files by state: opening one to check it, and exporting those listed."""

from collections.abc import Sequence
from pathlib import Path

from PySide6.QtCore import QSignalBlocker, Signal
from PySide6.QtWidgets import QHBoxLayout, QVBoxLayout, QWidget

from engine.evaluation.doctors import truths_table
from engine.office.data_sets import AudioFormat, DataSet, earlier_files, export_data_set
from engine.text.wording import counted
from engine.workspace.truths import TruthEntry, TruthState, list_truths
from gui.common.context import Context
from gui.common.dialogs import Dialog, confirm
from gui.common.fields import FolderField, choice
from gui.common.widgets import label
from gui.supervisor.result_view import TableView

_STATES = {
    None: "Every state",
    TruthState.DERIVED: "Derived: worked out from a corrected report",
    TruthState.CHECKED: "Checked: compared with the audio by a person",
    TruthState.IMPORTED: "Imported: came with its recording",
    TruthState.PARTIAL: "Partial: covers only the start of its recording",
}


class TruthsPane(QWidget):
    """The page that lists truth files."""

    moved = Signal()

    def __init__(self, context: Context) -> None:
        super().__init__()
        self._context = context
        self.listed: list[TruthEntry] = []
        self._asked = 0
        self.doctor = choice("Doctor", [("All doctors", None)])
        self.doctor.setSizeAdjustPolicy(self.doctor.SizeAdjustPolicy.AdjustToContents)
        self.state = choice("State", [(text, state) for state, text in _STATES.items()])
        self.total, self.table = label(role="muted"), TableView("Truth files", self)
        self.table.empty_text = "A truth file holds every word said. Finishing a dictation makes one."
        top, layout = QHBoxLayout(), QVBoxLayout(self)
        for part in (self.doctor, self.state, self.total):
            top.addWidget(part, part is self.total)
        layout.setContentsMargins(0, 8, 0, 0)
        layout.addLayout(top)
        layout.addWidget(self.table, 1)
        for box in (self.doctor, self.state):
            box.currentIndexChanged.connect(lambda: self.refresh(self.doctor.currentData()))
        self.table.activated.connect(self.check)
        self.table.selectionModel().currentChanged.connect(self.moved)

    def refresh(self, doctor: str | None) -> None:
        workspace, state = self._context.workspace, self.state.currentData()
        self._asked = asked = self._asked + 1

        def read() -> tuple[list[str], str | None, list[TruthEntry]]:
            found = workspace.doctors.find(doctor) if doctor else None
            truths = list_truths(workspace.database, found, [TruthState(state)] if state else [])
            return workspace.doctors.names(), found, truths

        self._context.background.run(
            read, done=lambda found: self._fill(*found) if asked == self._asked else None, owner=self
        )

    def check(self) -> None:
        if self.table.current:
            self._context.truth_requested.emit(self.table.current[0])

    def export(self) -> None:
        context, truths = self._context, self.listed
        dialog = DataSetDialog(self, truths)

        def done(made: DataSet) -> None:
            say = context.notices.warn if made.problems else context.notices.info
            say(str(made), key="doctors", details=made.problems)

        if dialog.ask():
            kind = AudioFormat(dialog.kind.currentData())
            context.engine.submit(
                export_data_set,
                *(context.workspace.location, truths, dialog.path, kind, dialog.overwrite),
                done=done,
                apart=True,
                label="Exporting",
                name="Exporting the data set",
            )

    def _fill(self, doctors: list[str], doctor: str | None, truths: list[TruthEntry]) -> None:
        with QSignalBlocker(self.doctor):
            self.doctor.clear()
            for name in (None, *doctors):
                self.doctor.addItem(name or "All doctors", name)
            self.doctor.setCurrentIndex([None, *doctors].index(doctor) if doctor in doctors else 0)
        was = self.table.current and self.table.current[0]
        self.listed = truths
        self.table.fill(truths_table(truths))
        self.table.go_to_row(next((row for row, truth in enumerate(truths) if truth.id == was), 0))
        self.total.setText(_amount(truths) + " Enter opens one for checking." * bool(truths))
        self.moved.emit()


class DataSetDialog(Dialog):
    """Asks where a data set goes, and before it replaces an earlier one."""

    def __init__(self, parent: QWidget, truths: Sequence[TruthEntry]) -> None:
        super().__init__(parent, "Export a data set", ok="Export")
        self.overwrite = False
        self.folder = FolderField("Folder for the data set", "")
        self.kind = choice(
            "Audio", [("WAV, 16 kHz", AudioFormat.WAV), ("FLAC, 16 kHz (smaller)", AudioFormat.FLAC)]
        )
        self.body.insertWidget(0, label(_amount(truths), "heading"))
        self.form.addRow("&Folder", self.folder)
        self.form.addRow("&Audio", self.kind)
        note = (
            "The listed truth files go out with their audio, as NeMo and Hugging Face read them. Files are "
            "named by job number, but the audio and the text hold all that was said, patients' names too."
        )
        self.body.addWidget(label(note, "muted", wrap=True))
        self.setMinimumWidth(560)
        self.folder.setFocus()

    @property
    def path(self) -> Path:
        return Path(self.folder.text()).expanduser()

    def accept(self) -> None:
        if not self.path.is_absolute():
            return self.complain("Choose a folder, or type its whole path.")
        try:
            self.overwrite = bool(earlier_files(self.path))
        except OSError as error:
            return self.complain(f"Cannot use that folder: {error.strerror}.")
        if not self.overwrite or confirm(self, f"{self.path} holds a data set. Replace it?", "Replace"):
            super().accept()


def _amount(truths: Sequence[TruthEntry]) -> str:
    return (
        f"{counted(len(truths), 'truth file')}, {sum(truth.seconds for truth in truths) / 60:,.1f} minutes."
    )
