"""Shows what a supervisor said and changed, and tells its author that it has come."""

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import QObject, Qt, QTimer, Signal
from PySide6.QtWidgets import QPlainTextEdit, QVBoxLayout, QWidget

from engine.errors import EarmarkError
from engine.office.review import Reviewed, read_referral, summary
from engine.office.team import exchange
from engine.workspace.team import Referral, ReferralKind
from gui.common.context import Context
from gui.common.widgets import label
from gui.team.changes import ChangesView
from gui.team.errors import ErrorList

WATCH_MILLISECONDS = 15_000
_NOTICE = "office.feedback"


class FeedbackPane(QWidget):
    """One question or review, with the report that it is about."""

    seen = Signal()

    def __init__(self, context: Context) -> None:
        super().__init__()
        self._context = context
        self._id: int | None = None
        self.said = QPlainTextEdit(readOnly=True, tabChangesFocus=True)
        self.said.setAccessibleName("Question, answer or comment")
        self.said.setFixedHeight(4 * self.fontMetrics().height() + 16)
        self.heading, self.changes = label(role="heading"), ChangesView(context.theme)
        self.errors = ErrorList(self.changes, context.workspace.is_supervisor, narrow=True)
        self.errors.reclassed.connect(self._reclass)
        column = QVBoxLayout(self)
        column.setContentsMargins(0, 0, 0, 0)
        for widget in (self.said, self.heading, self.changes, self.errors):
            column.addWidget(widget)
        self.hide()

    def show_referral(self, referral: Referral | None) -> None:
        self.setVisible(referral is not None)
        if referral is None:
            self._id = None
        elif referral.id != self._id:
            self._id = referral.id
            self.said.setPlainText("\n".join(exchange(referral)))
            self.heading.clear()
            self.changes.show_changes([])
            self.errors.show_errors([], None)
            context, show = self._context, partial(self._show, referral)
            context.background.run(read_referral, context.workspace, referral, done=show, owner=self)

    def _reclass(self) -> None:
        """Not in the background, where two quick changes could be stored in the wrong order."""
        try:
            self._context.workspace.review_scores.reclass(self._id or 0, self.errors.classes or [])
        except EarmarkError as error:
            self._context.notices.error(error)

    def _show(self, referral: Referral, review: Reviewed) -> None:
        if referral.id == self._id:
            self.heading.setText(summary(review.stretches) if referral.returned_at else "The report")
            self.changes.show_changes(review.stretches)
            self.errors.show_errors(review.errors, review.classes)
        if referral.state == "New" and referral.author == self._context.workspace.author:
            self._context.notices.dismiss(_NOTICE)
            self.seen.emit()


class FeedbackWatch(QObject):
    """Tells once of each answer and review that comes back, and a supervisor of each question and hold."""

    def __init__(self, context: Context, show: Callable[[Referral], None]) -> None:
        super().__init__(context)
        self._context, self._show = context, show
        self._told: set[tuple[int, str]] = set()
        self._noticed: Referral | None = None
        self._timer = QTimer(self, singleShot=True, timerType=Qt.TimerType.CoarseTimer)
        self._timer.timeout.connect(self.look)
        self._timer.start(1000)

    def look(self) -> None:
        self._context.background.run(
            self._read, done=self._tell, failed=lambda _: self._timer.start(WATCH_MILLISECONDS), owner=self
        )

    def stop(self) -> None:
        self._timer.stop()

    def _read(self) -> list[Referral]:
        workspace = self._context.workspace
        waiting = workspace.team.waiting() if workspace.is_supervisor else []
        asked = [
            each for each in waiting if each.kind != ReferralKind.REVIEW and each.author != workspace.author
        ]
        return workspace.team.unseen() + asked

    def _tell(self, found: list[Referral]) -> None:
        self._timer.start(WATCH_MILLISECONDS)
        if self._noticed and self._noticed not in found:
            self._context.notices.dismiss(_NOTICE)
            self._noticed = None
        if not (new := [each for each in found if (each.id, each.state) not in self._told]):
            return
        self._told |= {(each.id, each.state) for each in new}
        first, more = new[0], f" {len(new) - 1:,} more are on the Office screen." * (len(new) > 1)
        if first.kind == ReferralKind.HOLD:
            text = f"{first.author}'s report for job {first.dictation_id} is held for review."
        elif not first.returned_at:
            text = f"{first.author} has a question about job {first.dictation_id}."
        else:
            did = "answered your question about" if first.question else "reviewed your report for"
            text = f"{first.supervisor} has {did} job {first.dictation_id}."
        self._noticed = first
        self._context.notices.info(text + more, ("Show", partial(self._show, first)), _NOTICE)
