"""Finishing a report, and splitting a recording that covers two patients."""

from collections.abc import Callable
from typing import TYPE_CHECKING

from PySide6.QtCore import QObject
from PySide6.QtWidgets import QTreeWidget, QTreeWidgetItem

from engine.document.serialization import DocumentWriter
from engine.document.splitting import split
from engine.document.truth import TruthBuilder
from engine.document.unresolved_items import UnresolvedItem, unresolved_items
from engine.draft import clock
from engine.errors import EarmarkError
from engine.office.editing import snapshot_of
from engine.office.splitting import split_dictation
from engine.office.truth_files import TruthFiles
from gui.common.dialogs import Dialog, confirm
from gui.common.widgets import label
from gui.editor.context import OpenDictation
from gui.team.dialogs import ReviewDialog
from gui.worklist.job_dialog import edit_job

if TYPE_CHECKING:
    from gui.editor.screen import EditorScreen

_CONTEXT = 18


class LooseEndsDialog(Dialog):
    """Enter goes to the chosen place. Finishing regardless takes a key of its own."""

    def __init__(self, screen: "EditorScreen", text: str, ends: list[UnresolvedItem]) -> None:
        super().__init__(screen, "Before you finish", ok="Go there")
        self.anyway = False
        self.places = QTreeWidget()
        self.places.setRootIsDecorated(False)
        self.places.setAlternatingRowColors(True)
        self.places.setAccessibleName("Open points")
        self.places.setHeaderLabels(["Time", "Text", "Why"])
        for end in ends:
            before, after = text[max(0, end.start - _CONTEXT) : end.start], text[end.end : end.end + _CONTEXT]
            excerpt = " ".join(f"…{before}[{text[end.start : end.end]}]{after}…".split())
            QTreeWidgetItem(self.places, ["" if end.time is None else clock(end.time), excerpt, end.why])
        for column in range(2):
            self.places.resizeColumnToContents(column)
        self.places.setCurrentIndex(self.places.model().index(0, 0))
        self.places.itemDoubleClicked.connect(self.accept)
        self.body.addWidget(
            label(f"{len(ends)} {'point is' if len(ends) == 1 else 'points are'} still open.")
        )
        self.body.addWidget(self.places)
        self.finish_button = self.buttons.addButton("&Finish anyway", self.buttons.ButtonRole.ActionRole)
        self.finish_button.clicked.connect(self._finish)
        self.places.setFocus()
        self.resize(860, 420)

    def _finish(self) -> None:
        self.anyway = True
        self.accept()


class Finishing(QObject):
    def __init__(self, screen: "EditorScreen") -> None:
        super().__init__(screen)
        self._screen, self._editor, self._context = screen, screen.editor, screen.context
        finish = self._editor.action(
            "finish",
            "&Finish the report",
            ("Ctrl+Return", "Ctrl+Enter"),
            self._finish,
            "File",
            icon="check",
            changes=True,
        )
        finish.setIconText("Finish")
        self._editor.action(
            "split", "Sp&lit at the cursor…", "Ctrl+Shift+K", self._split, "File", icon="split", changes=True
        )

    def _finish(self, work: OpenDictation) -> None:
        self._context.player.stop()
        if not self._may_finish(work):
            return
        author, comment = work.opened.reviewing, None
        if author:
            dialog = ReviewDialog(self._context, work.dictation.id, author, work.document.text)
            if not (dialog.ask() and self._editor.work is work):
                return
            comment = dialog.text
        work.document.timeline.touched[:] = True  # It has all been let stand, so no later draft changes it.
        if not self._screen.autosave.flush(finish=True, comment=comment):
            self._context.notices.status(
                "The report is not finished yet, because it is not in the workspace."
            )
            return
        self._screen.truth_file.update_file(work)
        if author:
            self._screen.back_to_office(f"The review has gone to {author}.")
        else:
            self._screen.move_on("The report is finished.")

    def _may_finish(self, work: OpenDictation) -> bool:
        unfinished = "The draft does not reach the end of the recording. Finish the report anyway?"
        if not work.document.state.complete and not confirm(self._screen, unfinished, "Finish"):
            return False
        if not (ends := unresolved_items(work.truth_builder)):
            return self._editor.work is work
        dialog = LooseEndsDialog(self._screen, work.document.text, ends)
        if not dialog.ask() or self._editor.work is not work:
            return False
        if not dialog.anyway:
            end = ends[dialog.places.currentIndex().row()]
            self._editor.show_verbatim(work, False)
            self._screen.doubts.visit(end.start, end.end, end.time, end.until)
        return dialog.anyway

    def _split(self, work: OpenDictation) -> None:

        self._context.player.stop()
        try:
            time, *parts = split(work.document, self._editor.report_cursor)
        except EarmarkError as error:
            self._context.notices.error(error)
            return
        question = (
            f"Split the recording at {clock(time)}? The text from “{parts[1].text[:40]}…” on becomes a "
            "dictation of its own. This cannot be undone."
        )
        if not (confirm(self._screen, question, "Split") and self._editor.work is work):
            return
        if not self._screen.autosave.flush(keep=True):
            return
        snapshots = [snapshot_of(TruthBuilder(part), DocumentWriter(part)) for part in parts]
        session, first = work.session, work.dictation.id
        self._screen.put_away("Splitting the recording…")
        workspace, truth = self._context.workspace, snapshots[0].truth

        def split_all() -> tuple[int, TruthFiles, list[EarmarkError]]:
            files = TruthFiles(workspace, first)
            return split_dictation(workspace, session, time, *snapshots), files, files.rewrite_all(truth)

        def go_on(outcome: tuple[int, TruthFiles, list[EarmarkError]]) -> None:
            second, files, left = outcome
            self._screen.truth_file.settle_after_split(files, truth, left)
            self._name_second(second)

        self._context.background.run(
            split_all,
            done=self._after(first, go_on),
            failed=self._after(first, self._context.notices.error),
            owner=self,
        )

    def _after(self, first: int, then: Callable[..., object]) -> Callable[[object], None]:
        def reopen(result: object) -> None:
            self._context.dictations_changed.emit()
            if self._screen.dictation_id is None:
                self._screen.open_dictation(first)
            then(result)

        return reopen

    def _name_second(self, second: int) -> None:

        self._context.notices.status("The second part is on the worklist. Enter its patient's details.")
        edit_job(self._context, second)
