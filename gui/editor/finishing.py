"""Finishing a report, and splitting a recording that covers two patients."""

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import QObject

from engine.document.serialization import DocumentWriter
from engine.document.splitting import split
from engine.document.truth import TruthBuilder
from engine.document.unresolved_items import Concern, UnresolvedItem
from engine.draft import clock
from engine.errors import EarmarkError
from engine.office.editing import snapshot_of
from engine.office.finish_checks import finish_checks
from engine.office.splitting import split_dictation
from engine.office.truth_files import TruthFiles
from engine.workspace.dictations import require_no_legal_hold
from engine.workspace.records import NoAudio
from engine.workspace.team import Review
from gui.common.dialogs import confirm
from gui.editor.autosave import Autosave
from gui.editor.context import EditorContext, OpenDictation
from gui.editor.doubts import CONTEXT_SECONDS, Doubts
from gui.editor.finish_list import FinishList
from gui.editor.navigation import Navigation
from gui.editor.truth_file import TruthFile
from gui.job_dialog import edit_job
from gui.team.dialogs import ReviewDialog


class Finishing(QObject):
    """The Finish and Split actions."""

    def __init__(
        self,
        editor: EditorContext,
        autosave: Autosave,
        navigation: Navigation,
        doubts: Doubts,
        truth_file: TruthFile,
    ) -> None:
        super().__init__(editor)
        self._editor, self._context = editor, editor.context
        self._autosave, self._navigation = autosave, navigation
        self._doubts, self._truth_file = doubts, truth_file
        self._passed: set[tuple[str, str, float]] = set()  # What was ticked off as right.
        editor.opened.connect(self._passed.clear)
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

    def _finish(self, dictation: OpenDictation) -> None:
        self._context.player.stop()
        shown = dictation.document.text
        if not self._may_finish(dictation):
            return
        author, review = dictation.loaded.reviewing, None
        if author:
            dialog = ReviewDialog(self._context, dictation.id, author, dictation.document.text)
            if not (dialog.ask() and self._editor.dictation is dictation):
                return
            review = Review(dialog.text, dialog.errors.classes)
        if dictation.document.text != shown:
            self._context.notices.warn("More of the draft has arrived. Check it, and finish again.")
            return
        dictation.document.timeline.touched[:] = (
            True  # It has all been let stand, so no later draft changes it.
        )
        if not self._autosave.flush(finish=True, review=review):
            self._context.notices.status(
                "The report is not finished yet, because it is not in the workspace."
            )
            return
        self._truth_file.update_file(dictation)
        if author:
            self._navigation.back_to_office(f"The review has gone to {author}.")
        elif dictation.loaded.trainee:
            self._navigation.move_on("The report has gone to a supervisor, and is held until it is reviewed.")
        else:
            self._navigation.move_on("The report is finished.")

    def _may_finish(self, dictation: OpenDictation) -> bool:
        unfinished = "The draft does not reach the end of the recording. Finish the report anyway?"
        if not dictation.document.state.complete and not confirm(self._context.window, unfinished, "Finish"):
            return False
        if self._editor.dictation is not dictation:
            return False
        document, known = dictation.document, dictation.usual_case.known
        found = finish_checks(dictation.truth_builder, dictation.record.job, known or None, dictation.ismp)
        identity = partial(_identity, document.text)
        if not dictation.record.has_audio:
            found = [item for item in found if item.concern is not Concern.UNPLAYED]
        if not (items := [item for item in found if identity(item) not in self._passed]):
            return True
        dialog = FinishList(self._context, document, items)
        accepted = dialog.ask()
        if self._editor.dictation is not dictation:
            return False
        self._passed.update(map(identity, dialog.passed))
        if accepted and not dialog.anyway:
            self._go_to(dictation, dialog.chosen)
        return accepted and dialog.anyway

    def _go_to(self, dictation: OpenDictation, item: UnresolvedItem) -> None:
        if item.concern is Concern.PATIENT:
            edit_job(self._context, dictation.id)
            return
        self._editor.show_verbatim(dictation, False)
        if item.concern is Concern.UNPLAYED:
            self._doubts.visit(item.start, item.end, None)
            self._context.player.play((item.time or 0.0) - CONTEXT_SECONDS)
        else:
            self._doubts.visit(item.start, item.end, item.time, item.until)

    def _split(self, dictation: OpenDictation) -> None:
        self._context.player.stop()
        try:
            require_no_legal_hold(dictation.record)
            if not dictation.record.has_audio:
                raise NoAudio
            time, *parts = split(dictation.document, self._editor.report_cursor)
        except EarmarkError as error:
            self._context.notices.error(error)
            return
        question = (
            f"Split the recording at {clock(time)}? The text from “{parts[1].text[:40]}…” on becomes a "
            "dictation of its own. This cannot be undone."
        )
        if not (confirm(self._context.window, question, "Split") and self._editor.dictation is dictation):
            return
        if not self._autosave.flush(keep=True):
            return
        snapshots = [snapshot_of(TruthBuilder(part), DocumentWriter(part)) for part in parts]
        session, first = dictation.session, dictation.id
        self._navigation.put_away("Splitting the recording…")
        workspace, truth = self._context.workspace, snapshots[0].truth

        def split_all() -> tuple[int, TruthFiles, list[EarmarkError]]:
            files = TruthFiles(workspace, first)
            return split_dictation(workspace, session, time, *snapshots), files, files.rewrite_all(truth)

        def go_on(outcome: tuple[int, TruthFiles, list[EarmarkError]]) -> None:
            second, files, left = outcome
            self._truth_file.settle_after_split(files, truth, left)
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
            if self._navigation.dictation_id is None:
                self._navigation.open(first)
            then(result)

        return reopen

    def _name_second(self, second: int) -> None:
        self._context.notices.status("The second part is on the worklist. Enter its patient's details.")
        edit_job(self._context, second)


def _identity(text: str, item: UnresolvedItem) -> tuple[str, str, float]:
    """What stays the same when text is typed elsewhere. Without a time, only the place tells two apart."""
    return item.why, text[item.start : item.end], item.start if item.time is None else item.time
