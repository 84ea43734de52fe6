"""Asking for a note, a person, or the size of a sample."""

from collections.abc import Callable, Sequence
from datetime import date, timedelta

from PySide6.QtCore import Qt
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import QListWidget, QPlainTextEdit, QSpinBox, QWidget

from engine.errors import EarmarkError
from engine.office import team
from engine.office.review import Reviewed, proposed_review, summary
from engine.workspace.team import note
from gui.common.context import Context
from gui.common.dialogs import Dialog
from gui.common.widgets import label
from gui.team.changes import ChangesView
from gui.team.errors import ErrorList


class _NoteField(QPlainTextEdit):
    def keyPressEvent(self, event: QKeyEvent) -> None:
        """Enter is the dialog's, and Shift+Enter starts a line."""
        enter = event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter)
        if enter and not event.modifiers() & Qt.KeyboardModifier.ShiftModifier:
            self.window().accept()  # type: ignore[attr-defined]
        else:
            super().keyPressEvent(event)


class NoteDialog(Dialog):
    """Asks for a question, an answer or a comment."""

    required = True

    def __init__(self, parent: QWidget, title: str, prompt: str, ok: str, text: str = "") -> None:
        super().__init__(parent, title, ok=ok)
        self.note = _NoteField(tabChangesFocus=True)
        self.note.setAccessibleName(prompt)
        self.note.setFixedHeight(4 * self.fontMetrics().height() + 16)
        self.note.insertPlainText(text)
        self.body.addWidget(label(prompt, wrap=True))
        self.body.addWidget(self.note)
        self.note.setFocus()
        self.setMinimumWidth(560)

    @property
    def text(self) -> str:
        return note(self.note.toPlainText())

    def accept(self) -> None:
        try:
            if self.text or not self.required:
                super().accept()
            else:
                self.complain("Write something first.")
        except EarmarkError as error:
            self.complain(error)


class ReviewDialog(NoteDialog):
    """Shows a supervisor their changes to class, and asks for a comment for the report's author."""

    required = False

    def __init__(self, context: Context, dictation_id: int, author: str, report: str) -> None:
        super().__init__(context.window, "Finish the review", f"A comment for {author}", "Finish the review")
        self.heading, self.changes = label("Comparing…", "heading"), ChangesView(context.theme)
        self.body.insertWidget(0, self.heading)
        self.body.insertWidget(1, self.changes, 1)
        self.errors = ErrorList(self.changes, may_change=True)
        self.body.insertWidget(2, self.errors, 1)
        self.setTabOrder(self.note, self.errors.table)
        self._compared = self._wanted = False
        self.resize(960, 680)
        context.background.run(
            lambda: proposed_review(context.workspace, dictation_id, author, report),
            done=self._show,
            failed=self.complain,
            owner=self,
        )

    def accept(self) -> None:
        """A quick Enter waits for the comparison, or the review would go unscored."""
        self._wanted = True
        if self._compared:
            super().accept()

    def _show(self, review: Reviewed) -> None:
        more = ". Tab goes to their list, where C, N or F changes a class." * bool(review.errors)
        self.heading.setText(summary(review.stretches) + more)
        self.changes.show_changes(review.stretches)
        self.errors.show_errors(review.errors, review.classes)
        self._compared = True
        if self._wanted:
            self.accept()


def assign_jobs(context: Context, ids: Sequence[int]) -> None:
    def people() -> list[tuple[str, int]]:
        team.require_supervisor(context.workspace, "assign jobs")
        loads = context.workspace.worklist.loads()
        return [(name, loads.get(name, (0, 0))[0]) for name in context.workspace.people.names()]

    def choose(found: list[tuple[str, int]]) -> None:
        dialog = Dialog(context.window, "Assign", ok="Assign")
        choices = QListWidget()
        choices.setAccessibleName("People")
        choices.addItems([*(f"{name}  ({count:,} assigned)" for name, count in found), "Nobody"])
        choices.setCurrentRow(0)
        choices.itemDoubleClicked.connect(dialog.accept)
        dialog.body.addWidget(
            label(f"Assign job {ids[0]} to:" if len(ids) == 1 else f"Assign {len(ids):,} jobs to:")
        )
        dialog.body.addWidget(choices)
        choices.setFocus()
        if dialog.ask():
            name = [*dict(found), None][choices.currentRow()]
            _change(context, team.assign, ids, name)

    context.background.run(people, done=choose)


def draw_sample(context: Context) -> bool:
    dialog = Dialog(context.window, "Draw a sample for review", ok="Draw")
    percent = QSpinBox(minimum=1, maximum=100, suffix="%", value=team.SAMPLE_PERCENT)
    days = QSpinBox(minimum=1, maximum=366, suffix=" days", value=team.SAMPLE_DAYS)
    dialog.form.addRow("&Share of each person's reports", percent)
    dialog.form.addRow("&Finished in the last", days)
    dialog.body.addWidget(
        label("Reports that were drawn or reviewed before count toward the share.", "muted")
    )
    percent.setFocus()
    percent.selectAll()
    if drawn := dialog.ask():
        _change(context, team.draw_sample, percent.value(), date.today() - timedelta(days.value() - 1))
    return drawn


def _change(context: Context, function: Callable[..., str], *arguments: object) -> None:
    def tell(message: str) -> None:
        context.notices.status(message)
        context.dictations_changed.emit()

    context.background.run(function, context.workspace, *arguments, done=tell)
