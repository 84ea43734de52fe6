"""Has the second pass follow the open dictation's draft, and takes it in where nobody has been."""

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import QObject, QTimer, Signal
from PySide6.QtWidgets import QApplication

from engine.acoustic.second_pass import second_pass_ready
from engine.document.merging import FormattedDraft, take_draft
from engine.errors import EarmarkError
from engine.jobs.process import Rank
from engine.office.editing import formatted
from engine.office.transcription import improve_draft
from engine.workspace.records import StoredDraft
from gui.editor.context import EditorContext, OpenDictation

_NOTICE = "editor.second_pass"
_RETRY_MILLISECONDS = 250


class SecondPass(QObject):
    """Nobody asked for it, so it moves no text that is being acted on. `drafting` says if a draft is due."""

    taken = Signal(object)

    def __init__(self, editor: EditorContext, drafting: Callable[[], bool]) -> None:
        super().__init__(editor)
        self._editor, self._context, self._drafting = editor, editor.context, drafting
        self._round = 0  # What an earlier round brings is dropped.
        self._job: int | None = None
        self._held: tuple[OpenDictation, FormattedDraft] | None = None
        self._finished: OpenDictation | None = None
        self._retry = QTimer(self, singleShot=True, interval=_RETRY_MILLISECONDS)
        self._retry.timeout.connect(self._take)
        editor.closed.connect(self.drop)
        editor.context.report_finished.connect(self._note_finished)
        editor.context.speech_model_ready.connect(self.follow)

    def follow(self) -> None:
        """The stored draft tells whether the pass is due, or was made while this text lay closed."""
        self.drop()
        dictation = self._editor.dictation
        if dictation and second_pass_ready() and self._may_change(dictation):
            self._context.background.run(
                self._context.workspace.drafts.latest,
                dictation.id,
                done=partial(self._arrived, dictation, self._round),
                failed=lambda _: None,  # Saving tells of a workspace that is out of reach.
                owner=dictation,
            )

    def drop(self) -> None:
        job, self._job, self._held, self._round = self._job, None, None, self._round + 1
        self._context.notices.dismiss(_NOTICE)
        if job is not None:
            self._context.engine.cancel(job)

    def _may_change(self, dictation: OpenDictation) -> bool:
        state = dictation.document.state
        own = dictation.loaded.mine and not (dictation.viewing or state.written_elsewhere)
        return own and state.complete and dictation is not self._finished and not self._drafting()

    def _note_finished(self, dictation_id: int) -> None:
        if (dictation := self._editor.dictation) and dictation.id == dictation_id:
            self._finished = dictation
            self.drop()

    def _arrived(self, dictation: OpenDictation, its_round: int, stored: StoredDraft | None) -> None:
        document = dictation.document
        if its_round != self._round or stored is None or stored.model != document.state.model:
            return
        asked, self._job = self._job is not None, None
        if stored.provisional:
            self._job = self._context.engine.submit(
                improve_draft,
                self._context.workspace.location,
                dictation.id,
                done=partial(self._arrived, dictation, its_round),
                failed=partial(self._failed, its_round),
                background=True,
                rank=Rank.OPEN,
                owner=dictation,
                label="Second pass",
                name=f"Second pass of job {dictation.id}",
                again=self.follow,
            )
        elif asked or stored.draft.text != document.draft.text:
            self._context.background.run(
                formatted,
                self._context.workspace,
                stored.draft,
                dictation.id,
                done=partial(self._hold, dictation, its_round),
                failed=partial(self._failed, its_round),
                owner=dictation,
            )

    def _failed(self, its_round: int, error: EarmarkError) -> None:
        if its_round == self._round:
            self._job = None
            text = f"This draft has had no second pass. {error}"
            self._context.notices.warn(text, ("Try again", self.follow), _NOTICE)

    def _hold(self, dictation: OpenDictation, its_round: int, draft: FormattedDraft) -> None:
        if its_round == self._round:
            self._held = dictation, draft
            self._take()

    def _take(self) -> None:
        if not self._held:
            return
        start, end = self._editor.view.selection
        if start != end or QApplication.activeModalWidget() or QApplication.activePopupWidget():
            self._retry.start()
            return
        (dictation, draft), self._held = self._held, None
        if not self._may_change(dictation):
            return
        document = dictation.document
        before = document.text
        dictation.decided |= dictation.session.snapshot is not None
        kept = take_draft(document, draft, document.state.model)
        done = "changed nothing" if document.text == before else "changed text that you have not reached"
        places = f" In {kept} place{'s' * (kept > 1)} it differs from what you reviewed, which stays."
        self._context.notices.status(f"The second pass {done}.{places if kept else ''}")
        self.taken.emit(dictation)
