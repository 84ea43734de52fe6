"""Sending a report up with a question, answering one, and showing what was said about the open report."""

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import QObject

from engine.errors import EarmarkError
from engine.office import team as teamwork
from engine.workspace.team import ReferralKind
from gui.editor.autosave import Autosave
from gui.editor.context import EditorContext, OpenDictation
from gui.editor.navigation import Navigation
from gui.team.dialogs import NoteDialog

_NOTICE = "editor.referral"


class Questions(QObject):
    """The Ask and Answer actions, and the notice about the latest referral."""

    def __init__(self, editor: EditorContext, autosave: Autosave, navigation: Navigation) -> None:
        super().__init__(editor)
        self._editor, self._context = editor, editor.context
        self._autosave, self._navigation = autosave, navigation
        self._unsent = ""  # What was written for a note that failed, so that it need not be typed again.
        add = partial(self._editor.action, menu="File", changes=True)
        add("ask", "Send up with a &question…", "Ctrl+Shift+Q", self._ask, icon="question").setIconText("Ask")
        self._answering = add("answer", "Answer and send &back…", "Ctrl+Shift+B", self._answer)
        self._editor.opened.connect(self._begin)

    def _begin(self) -> None:
        dictation, notices, workspace = self._editor.dictation, self._context.notices, self._context.workspace
        self._unsent = ""
        notices.dismiss(_NOTICE)
        if dictation is None:
            return
        latest = dictation.loaded.referral
        said = "   ".join(teamwork.exchange(latest)) if latest else ""
        if latest and latest.kind == ReferralKind.QUESTION and not latest.returned_at:
            may_answer = workspace.is_supervisor and not dictation.viewing
            notices.info(
                said,
                ("Answer", self._answering.trigger) if may_answer else None,
                _NOTICE,
            )
        elif dictation.loaded.reviewing:
            how = f"Correct it, and {self._editor.key('finish')} shows your changes to them with a comment."
            notices.info(f"This is {dictation.loaded.reviewing}'s report. {how}", key=_NOTICE)
        elif latest and latest.kind == ReferralKind.HOLD:
            notices.info(said, key=_NOTICE)
        elif latest and latest.returned_at and latest.author == workspace.author:
            notices.info(said, ("Show the changes", partial(self._context.show_referral, latest)), _NOTICE)
            self._context.background.run(workspace.team.mark_seen, latest.id)

    def _ask(self, dictation: OpenDictation) -> None:
        team, number = self._context.workspace.team, dictation.id
        dialog = NoteDialog(
            self._context.window, "Send up with a question", "Your question", "Send up", self._unsent
        )
        if (selected := " ".join(self._editor.view.selected_text.split())[:200]) and not self._unsent:
            dialog.note.insertPlainText(f"“{selected}”: ")

        def ask(question: str) -> str:
            team.ask(number, question)
            return f"Job {number} has gone up with your question."

        self._send(dictation, dialog, ask, self._navigation.move_on)

    def _answer(self, dictation: OpenDictation) -> None:
        question, workspace = dictation.loaded.referral, self._context.workspace
        if not (workspace.is_supervisor and question and question.question and not question.returned_at):
            self._context.notices.status("This dictation has no question for you to answer.")
            return
        dialog = NoteDialog(
            self._context.window,
            "Answer and send back",
            teamwork.exchange(question)[0],
            "Send back",
            self._unsent,
        )
        self._send(
            dictation,
            dialog,
            partial(teamwork.answer, workspace, dictation.id),
            self._navigation.back_to_office,
        )

    def _send(
        self,
        dictation: OpenDictation,
        dialog: NoteDialog,
        send: Callable[[str], str],
        then: Callable[[str], None],
    ) -> None:
        self._context.player.stop()
        if not (dialog.ask() and self._editor.dictation is dictation):
            return
        self._unsent = dialog.text
        if self._autosave.flush(keep=True):
            self._context.background.run(send, self._unsent, done=then, failed=self._failed, owner=dictation)
        else:
            self._context.notices.status("Nothing was sent, because the text is not in the workspace yet.")

    def _failed(self, error: EarmarkError) -> None:
        self._context.notices.error(f"Nothing was sent. {error}")
