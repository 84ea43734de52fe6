"""Importing a doctor's finished reports, with their recordings and truth files where there are any."""

from pathlib import Path

from engine.office.batch import Outcome, import_files
from gui.context import Context
from gui.dialogs import Dialog
from gui.widgets import label
from gui.worklist.fields import FolderField, open_choice


class ArchiveDialog(Dialog):
    def __init__(self, context: Context, doctor: str) -> None:
        super().__init__(context.window, "Import finished reports", ok="Import")
        self._context = context
        self.folder = FolderField("Folder of reports", "")
        self.doctor = open_choice(context.workspace.doctors.names(), doctor)
        self.form.addRow("&Folder", self.folder)
        self.form.addRow("&Doctor", self.doctor)
        note = "Each TXT, DOCX or RTF file is one report. You can search them, and drafts take their style."
        self.body.addWidget(label(note, "muted", wrap=True))
        self.setMinimumWidth(560)

    def accept(self) -> None:
        context, folder, doctor = (
            self._context,
            Path(self.folder.text()).expanduser(),
            self.doctor.currentText(),
        )
        if not self.folder.text() or not folder.is_dir() or not doctor.strip():
            self.complain("Choose a folder that exists, and name the doctor.")
            return

        def done(outcome: Outcome) -> None:
            say = context.notices.warn if outcome.problems else context.notices.info
            say(" ".join([str(outcome), *[*outcome.problems, *outcome.notes][:3]]))
            context.dictations_changed.emit()

        location = context.workspace.location
        context.engine.submit(
            import_files,
            *(location, [folder.absolute()], doctor),
            done=done,
            label="Importing",
            name=f"Importing the reports of {doctor}",
        )
        super().accept()
