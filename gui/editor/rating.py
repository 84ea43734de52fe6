"""Asks the transcriptionist how easy the open dictation was to understand."""

from functools import partial

from PySide6.QtWidgets import QSpinBox, QWidget

from engine.workspace.ratings import EASIEST, HARDEST
from gui.common.dialogs import Dialog
from gui.common.widgets import label
from gui.editor.context import EditorContext, OpenDictation

_NONE = HARDEST - 1


class RatingDialog(Dialog):
    """Asks for a rating, or withdraws one."""

    def __init__(self, parent: QWidget, earlier: int | None) -> None:
        super().__init__(parent, "Rate this dictation", ok="Rate")
        self.score = QSpinBox(minimum=_NONE, maximum=EASIEST)
        self.score.setSpecialValueText("No rating")
        self.score.setValue(earlier or _NONE)
        self.form.addRow("How &easy was it to understand?", self.score)
        scale = f"{HARDEST} is the hardest and {EASIEST} the easiest. {_NONE} withdraws your rating."
        self.body.addWidget(label(scale, "muted", wrap=True))
        self.score.setFocus()
        self.score.selectAll()


def add_rating(editor: EditorContext) -> None:
    editor.action("rate", "Rate this dictation…", "Ctrl+Shift+G", partial(_look_up, editor), "Review")


def _look_up(editor: EditorContext, dictation: OpenDictation) -> None:
    own, number = editor.context.workspace.ratings.own, dictation.id
    editor.context.background.run(own, number, done=partial(_ask, editor, number), owner=dictation)


def _ask(editor: EditorContext, number: int, earlier: int | None) -> None:
    context = editor.context
    dialog = RatingDialog(context.window, earlier)
    if dialog.ask():
        score = dialog.score.value() or None
        said = f"Rated {score} out of {EASIEST}." if score else "This dictation has no rating from you."
        context.background.run(
            context.workspace.ratings.give, number, score, done=lambda _: context.notices.status(said)
        )
