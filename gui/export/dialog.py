"""Exporting to a folder. The last format and folder are offered again, so Enter is enough."""

from collections.abc import Sequence
from pathlib import Path

from PySide6.QtCore import QStandardPaths

from engine.errors import EarmarkError
from engine.office.export.exporting import Exported, export_job, refuse_held, write_export
from engine.office.export.formats import Format
from engine.office.export.tables import csv_bytes
from engine.workspace.records import Status
from engine.workspace.worklist import Listing
from gui.common.context import Context
from gui.common.dialogs import Dialog, ask_save_file, confirm
from gui.common.fields import FolderField, choice
from gui.common.widgets import label

# More than this go to the engine process, which shows progress and can be cancelled.
_MAX_ON_A_THREAD = 10


def sendable(context: Context, ids: Sequence[int]) -> tuple[list[int], str]:
    """Those to export or print, and what to say about them. Of several, only the finished ones go."""
    workspace = context.workspace
    if len(ids) == 1:
        refuse_held(workspace, ids[0])
        dictation = workspace.dictations.get(ids[0])
        mark = (
            "" if dictation.status is Status.FINISHED else " It is not finished, so it is marked preliminary."
        )
        return list(ids), f"Job {dictation.id}: {dictation.job.patient or dictation.name}.{mark}"
    workspace.database.require_supervisor("export or print several jobs at once")
    finished = set(workspace.worklist.ids(Listing(statuses=(Status.FINISHED,)))) - workspace.team.held()
    if not (ready := [each for each in ids if each in finished]):
        raise EarmarkError("None of the selected dictations is finished and free to leave.")
    left_out = (
        f" {len(ids) - len(ready):,} unfinished or held will be left out." if ready != list(ids) else ""
    )
    return ready, f"{len(ids):,} dictations are selected.{left_out}"


def export_dictations(context: Context, ids: Sequence[int]) -> None:
    try:
        ExportDialog(context, *sendable(context, ids)).ask()
    except EarmarkError as error:
        context.notices.error(error)


class ExportDialog(Dialog):
    """Asks for the format and the folder, and starts the export."""

    def __init__(self, context: Context, ids: list[int], description: str) -> None:
        super().__init__(context.window, "Export", ok="Export")
        self._context, self._ids = context, ids
        formats = [(form.label, form.value) for form in Format]
        self.format = choice("Format", formats, context.settings.get("export.format", Format.PDF.value))
        # Not Documents, which is often copied to a cloud drive.
        home = Path(QStandardPaths.writableLocation(QStandardPaths.StandardLocation.HomeLocation))
        self.folder = FolderField(
            "Export folder", context.settings.get("export.folder", str(home / "Earmark reports"))
        )
        self.form.addRow(label(description, wrap=True))
        self.form.addRow("&Format", self.format)
        self.form.addRow("F&older", self.folder)
        self.setMinimumWidth(560)
        self.format.setFocus()

    def accept(self) -> None:
        folder = Path(self.folder.text()).expanduser()
        if not folder.is_absolute():
            self.complain("Give the folder's whole path, or choose it with Browse.")
            return
        self._context.settings.set("export.format", self.format.currentData())
        self._context.settings.set("export.folder", str(folder))
        _export(self._context, self._ids, Format(self.format.currentData()), folder)
        super().accept()


def _export(context: Context, ids: list[int], form: Format, folder: Path, overwrite: bool = False) -> None:
    def done(outcome: Exported) -> None:
        files, left = outcome.files, len(outcome.existing)
        said = (
            [f"Exported {files[0].name if len(files) == 1 else f'{len(files):,} files'} to {folder}."]
            if files
            else []
        )
        if remarks := [*outcome.problems, *outcome.notes]:
            more = [f"And {len(remarks) - 1:,} more."] if len(remarks) > 1 else []
            text = " ".join(said + remarks[:1] + more)
            context.notices.warn(text, key="export", details=remarks if more else ())
        elif files:
            context.notices.dismiss("export")
            context.notices.status(said[0])
        there = f"A file for job {outcome.existing[0]} is" if left == 1 else f"Files for {left:,} jobs are"
        if left and confirm(context.window, f"{there} already in {folder}. Replace?", "Replace"):
            _export(context, outcome.existing, form, folder, overwrite=True)

    arguments = (context.workspace.location, ids, form, folder, overwrite)
    if len(ids) <= _MAX_ON_A_THREAD:
        context.background.run(export_job, *arguments, done=done)
    else:
        context.engine.submit(
            export_job,
            *arguments,
            done=done,
            label="Exporting",
            name=f"Exporting {len(ids):,} dictations",
            again=lambda: _export(context, ids, form, folder),  # It asks afresh before replacing.
        )


def save_table(dialog: Dialog, name: str, table: Sequence[Sequence[object]]) -> bool:
    """Whether it was saved."""
    if file := ask_save_file(dialog, "Save as CSV", name, {"CSV files (*.csv)": ".csv"}):
        try:
            write_export(file, csv_bytes(table))
            return True
        except EarmarkError as error:
            dialog.complain(error)
    return False
