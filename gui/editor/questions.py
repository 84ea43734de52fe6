"""Sending a report up with a question, answering one, and showing what was said about the open report."""

from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING

from PySide6.QtCore import QObject

from engine.errors import EarmarkError
from engine.office import team as teamwork
from engine.workspace.team import Referral, ReferralKind
from gui.editor.context import OpenDictation
from gui.team.dialogs import NoteDialog

if TYPE_CHECKING:
    from gui.editor.screen import EditorScreen

_NOTICE = "editor.referral"


class Questions(QObject):
    def __init__(self, screen: "EditorScreen") -> None:
        super().__init__(screen)
        self._screen, self._editor, self._context = screen, screen.editor, screen.context
        self._unsent = ""  # What was written for a note that failed, so that it need not be typed again.
        add = partial(self._editor.action, menu="File", changes=True)
        add("ask", "Send up with a &question…", "Ctrl+Shift+Q", self._ask, icon="question").setIconText("Ask")
        add("answer", "Answer and send &back…", "Ctrl+Shift+B", self._answer)
        self._editor.opened.connect(self._begin)

    def _begin(self) -> None:
        work, notices, workspace = self._editor.work, self._context.notices, self._context.workspace
        self._unsent = ""
        notices.dismiss(_NOTICE)
        if work is None:
            return
        latest = work.opened.referral
        said = "   ".join(teamwork.exchange(latest)) if latest else ""
        if latest and latest.kind == ReferralKind.QUESTION and not latest.returned_at:
            may_answer = workspace.is_supervisor and not work.viewing
            notices.info(
                said,
                ("Answer", self._context.actions["editor.answer"].trigger) if may_answer else None,
                _NOTICE,
            )
        elif work.opened.reviewing:
            how = f"Correct it, and {self._editor.key('finish')} shows your changes to them with a comment."
            notices.info(f"This is {work.opened.reviewing}'s report. {how}", key=_NOTICE)
        elif latest and latest.returned_at and latest.author == workspace.author:
            notices.info(said, ("Show the changes", partial(self._show_changes, latest)), _NOTICE)
            self._context.background.run(workspace.team.mark_seen, latest.id)

    def _show_changes(self, referral: Referral) -> None:
        self._context.screen("office").show_referral(referral)

    def _ask(self, work: OpenDictation) -> None:
        team, number = self._context.workspace.team, work.dictation.id
        dialog = NoteDialog(self._screen, "Send up with a question", "Your question", "Send up", self._unsent)
        if (selected := " ".join(self._screen.selected_text().split())[:200]) and not self._unsent:
            dialog.note.insertPlainText(f"“{selected}”: ")

        def ask(question: str) -> str:
            team.ask(number, question)
            return f"Job {number} has gone up with your question."

        self._send(work, dialog, ask, self._screen.move_on)

    def _answer(self, work: OpenDictation) -> None:
        question, workspace = work.opened.referral, self._context.workspace
        if not (workspace.is_supervisor and question and question.question and not question.returned_at):
            self._context.notices.status("This dictation has no question for you to answer.")
            return
        dialog = NoteDialog(
            self._screen, "Answer and send back", teamwork.exchange(question)[0], "Send back", self._unsent
        )
        self._send(
            work, dialog, partial(teamwork.answer, workspace, work.dictation.id), self._screen.back_to_office
        )

    def _send(
        self, work: OpenDictation, dialog: NoteDialog, send: Callable[[str], str], then: Callable[[str], None]
    ) -> None:
        self._context.player.stop()
        if not (dialog.ask() and self._editor.work is work):
            return
        self._unsent = dialog.text
        if self._screen.autosave.flush(keep=True):
            self._context.background.run(send, self._unsent, done=then, failed=self._failed, owner=work)
        else:
            self._context.notices.status("Nothing was sent, because the text is not in the workspace yet.")

    def _failed(self, error: EarmarkError) -> None:
        self._context.notices.error(f"Nothing was sent. {error}")
