"""What the office-wide actions do. The window registers them, and loads this module after it is shown."""

from collections.abc import Callable, Sequence
from functools import cached_property, partial
from pathlib import Path

from PySide6.QtWidgets import QCheckBox

from engine.office.deleting import delete_dictations
from gui.common.context import Context
from gui.common.dialogs import confirm
from gui.common.screen import Selection
from gui.delivery.outbox import OutboxDialog
from gui.delivery.routes import RoutesDialog
from gui.earlier_reports import EarlierReports
from gui.export.dialog import export_dictations
from gui.export.printing import print_dictations
from gui.importing import ask_and_add, ask_and_add_folder
from gui.job_dialog import edit_job
from gui.settings.office import OfficeDialog
from gui.settings.word_lists import edit_words
from gui.team.dialogs import assign_jobs
from gui.team.lines import LinesDialog
from gui.workspace.choosing import WorkspaceDialog
from gui.workspace.records import BackupDialog, LogDialog
from gui.workspace.retention import RetentionDialog, toggle_legal_hold


class OfficeActions:
    """The actions of the day's work. Most apply to the editor's dictation or to the worklist's selection."""

    def __init__(self, context: Context, selection: Callable[[], Selection]) -> None:
        self._context, self._selection = context, selection

    def add_recordings(self, paths: Sequence[Path] = (), open_first: bool = True) -> None:
        ask_and_add(self._context, paths, open_first)

    def import_reports(self) -> None:
        ask_and_add_folder(self._context)

    def export(self) -> None:
        if ids := self._chosen(saved=True):
            export_dictations(self._context, ids)

    def print(self) -> None:
        if ids := self._chosen(saved=True):
            print_dictations(self._context, ids)

    def assign(self) -> None:
        if ids := self._chosen():
            assign_jobs(self._context, ids)

    def edit_job(self) -> None:
        if ids := self._chosen():
            edit_job(self._context, ids[0])

    def delete(self) -> None:
        context, selection = self._context, self._selection()
        if not (ids := selection.ids):
            return
        one = f"job {ids[0]}" + (f" ({selection.title})" if selection.title else "")
        what = one if len(ids) == 1 else f"{len(ids):,} dictations"

        def tell(show: Callable[..., None], outcome: object) -> None:
            show(outcome)
            context.dictations_changed.emit()

        question = f"Delete {what} for good, with the audio, the text and every version?"
        # Clearing out old jobs must not empty the charts.
        withdraw = QCheckBox("&Cancel what was delivered, so that it leaves the chart")
        withdraw.setChecked(len(ids) == 1)
        delivered = bool(context.workspace.outbox.delivered(ids))
        if confirm(context.window, question, option=withdraw if delivered else None):
            done, failed = partial(tell, context.notices.info), partial(tell, context.notices.error)
            context.background.run(
                delete_dictations,
                context.workspace,
                ids,
                delivered and withdraw.isChecked(),
                done=done,
                failed=failed,
            )

    def search_reports(self) -> None:
        editor = self._selection().editor
        self._with_doctor_and_words(partial(self._earlier_reports.look_up, editor=editor))

    def edit_words(self) -> None:
        self._with_doctor_and_words(partial(edit_words, self._context))

    def show_lines(self) -> None:
        LinesDialog(self._context).ask()

    def edit_settings(self) -> None:
        if not self._context.workspace.is_supervisor:
            self._context.notices.warn("Only a supervisor can change the office's settings.")
        elif OfficeDialog(self._context).ask():
            self._context.office_settings_changed.emit()

    def show_outbox(self) -> None:
        OutboxDialog(self._context, next(iter(self._selection().ids), None)).ask()

    def edit_routes(self) -> None:
        RoutesDialog(self._context).ask()

    def show_log(self) -> None:
        LogDialog(self._context).ask()

    def back_up(self) -> None:
        if self._context.workspace.is_supervisor:
            BackupDialog(self._context).ask()
        else:
            self._context.notices.warn("Only a supervisor can back up the workspace.")

    def edit_retention(self) -> None:
        RetentionDialog(self._context).ask()

    def toggle_legal_hold(self) -> None:
        if ids := self._chosen():
            toggle_legal_hold(self._context, ids)

    def choose_workspace(self) -> tuple[str, str] | None:
        """The workspace to open next, and what to say there."""
        dialog = WorkspaceDialog(self._context.window, self._context.workspace.location)
        return (dialog.location, dialog.remark) if dialog.ask() else None

    @cached_property
    def _earlier_reports(self) -> EarlierReports:
        """It stays open beside the text, and keeps its last search."""
        dialog = EarlierReports(self._context)
        self._context.closing.connect(dialog.close)
        return dialog

    def _chosen(self, saved: bool = False) -> list[int]:
        """With `saved`, what is in the editor is stored first, so that nothing stale leaves the office."""
        selection = self._selection()
        if not selection.ids:
            self._context.notices.status("Open a dictation, or select one in the worklist.")
        elif saved and selection.editor and not selection.editor.flush():
            self._context.notices.warn("The text on screen could not be saved, so it was not sent.")
            return []
        return selection.ids

    def _with_doctor_and_words(self, then: Callable[[str | None, str], object]) -> None:
        """The open dictation's doctor and the words selected in it, or else the worklist's doctor."""
        selection = self._selection()
        if editor := selection.editor:
            self._context.background.run(
                self._context.workspace.dictations.get,
                editor.dictation_id,
                done=lambda dictation: then(dictation.doctor, editor.selected_text()),
            )
        else:
            then(selection.doctor, "")
