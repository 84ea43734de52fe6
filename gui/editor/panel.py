"""The side panel: how good the draft was, in the part reviewed so far."""

from dataclasses import replace

from PySide6.QtCore import Qt, QTimer
from PySide6.QtWidgets import QFrame, QGridLayout, QLabel, QProgressBar, QVBoxLayout

from engine.document.review import LiveScore
from engine.office.editing import load_aligner
from engine.scoring.counts import Counts
from gui.editor.desk import EditorContext
from gui.editor.doubts import Doubts
from gui.editor.word_table import WordTable
from gui.widgets import label, set_role

_RATES = {"accuracy": "Accuracy", "correctness": "Correctness", "wer": "WER"}
_COUNTS = {"substitutions": "Substituted", "deletions": "Deleted", "insertions": "Inserted"}
_TIPS = {
    "accuracy": "Right words less inserted ones, as a share of the words said",
    "correctness": "Right words as a share of the words said",
    "wer": "Word error rate: 100% less the accuracy",
    "substitutions": "Words that the draft had wrong",
    "deletions": "Words that were said and are missing from the draft",
    "insertions": "Words in the draft that nobody said",
}
_NOTHING = LiveScore(Counts(), 0, 0, None)


class Panel(QFrame):
    def __init__(self, editor: EditorContext, doubts: Doubts) -> None:
        super().__init__()
        self.figures = _NOTHING
        self._editor, self._ready = editor, False
        self.setAccessibleName("Scores")
        set_role(self, "panel")
        self.setMinimumWidth(280)
        self.values = {name: label("–", "figure" if name in _RATES else "heading") for name in _TIPS}
        self.reviewed, self.predicted, self.truth = label(), label(role="muted"), label()
        self._bar = QProgressBar(textVisible=False, maximum=1000)
        self._bar.setAccessibleName("Part reviewed")
        self._bar.setFixedHeight(6)
        self.words = WordTable(editor, doubts)
        column = QVBoxLayout(self)
        column.setContentsMargins(12, 10, 12, 12)
        column.addWidget(label("Draft, in the part reviewed", "heading"))
        column.addLayout(self._grid())
        for widget in (self._bar, self.reviewed, self.predicted, self.truth):
            column.addWidget(widget)
        column.addSpacing(4)
        column.addWidget(label("Words by confidence", "heading"))
        column.addWidget(self.words, 1)
        for changing in (*self.values.values(), self.reviewed, self.predicted, self.truth):
            changing.setMinimumWidth(1)  # Or the panel would widen and narrow with the figures.
        self._pause = QTimer(self, singleShot=True, interval=1000)
        self._pause.timeout.connect(self._confirm)
        editor.opened.connect(lambda: editor.after_sound(self._warm_up))
        editor.changed.connect(self.refresh)

    def refresh(self) -> None:
        work = self._editor.work
        self._show(work.review.figures() if work and self._ready else _NOTHING)
        if len(self.figures.sections) > 1:
            self._pause.start()

    def _confirm(self) -> None:
        """A long text is counted in sections while one types, and as a whole in a pause."""
        figures = self.figures

        def done(counts: Counts) -> None:
            if self.figures is figures:
                self._show(replace(figures, counts=counts))

        if len(figures.sections) > 1:
            self._editor.context.background.run(figures.whole_counts, done=done, owner=self)

    def _show(self, figures: LiveScore) -> None:
        work, self.figures = self._editor.work, figures
        for name, shown in self.values.items():
            value = getattr(figures.counts, name)
            _set(shown, "–" if value is None else f"{value:.1%}" if name in _RATES else f"{value:,}")
        share = figures.reviewed_words / max(1, figures.draft_words)
        self._bar.setValue(int(1000 * share))
        reviewed = (
            f"Reviewed: {figures.reviewed_words:,} of {figures.draft_words:,} words ({int(100 * share)}%)"
        )
        _set(self.reviewed, reviewed if figures.draft_words else "Nothing to review yet")
        predicted = figures.predicted
        _set(self.predicted, "" if predicted is None else f"Predicted accuracy of the rest: {predicted:.0%}")
        checked = work is not None and work.truth_builder.checked
        _set(self.truth, "Truth: checked" if checked else "Truth: derived, not checked")
        set_role(self.truth, "good" if checked else "muted")

    def _grid(self) -> QGridLayout:
        grid = QGridLayout()
        grid.setVerticalSpacing(0)
        for row, names in ((0, _RATES), (3, _COUNTS)):
            for column, (name, title) in enumerate(names.items()):
                caption = label(title, "muted")
                for widget in (caption, self.values[name]):
                    widget.setToolTip(_TIPS[name])
                    widget.setAlignment(Qt.AlignmentFlag.AlignCenter)
                self.values[name].setAccessibleDescription(title)
                grid.addWidget(self.values[name], row, column)
                grid.addWidget(caption, row + 1, column)
                grid.setColumnStretch(column, 1)
        for row in (2, 5):
            grid.setRowMinimumHeight(row, 8)
        return grid

    def _warm_up(self) -> None:
        def ready(_result: None) -> None:
            self._ready = True
            self.refresh()

        if self._editor.work and not self._ready:
            self._editor.context.background.run(load_aligner, done=ready, owner=self)


def _set(shown: QLabel, text: str) -> None:
    if shown.text() != text:
        shown.setText(text)
