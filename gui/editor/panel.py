"""The side panel: how good the draft was in the part reviewed so far, and its least confident words."""

from dataclasses import replace
from typing import Any

import numpy as np
from PySide6.QtCore import QAbstractTableModel, QEvent, QModelIndex, QPersistentModelIndex, Qt, QTimer
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import (
    QAbstractItemView,
    QFrame,
    QGridLayout,
    QHBoxLayout,
    QHeaderView,
    QLabel,
    QProgressBar,
    QTableView,
    QVBoxLayout,
)

from engine.document.live_score import FEWEST_FOR_RATES, LiveScore
from engine.document.timeline import Timeline
from engine.office.editing import load_aligner
from engine.scoring.counts import Counts
from engine.workspace.productivity import LINE_CHARACTERS, lines_in
from gui.common.widgets import label, set_role
from gui.editor.context import EditorContext
from gui.editor.doubts import Doubts

_Index = QModelIndex | QPersistentModelIndex
_COLUMNS = ("Word", "Sure", "State")
_STATES = ("", "must check", "heard", "edited")

_RATES = {"accuracy": "Accuracy", "correctness": "Correctness", "wer": "WER"}
_FEW = {"hits": "Right", "errors": "Errors", "words": "Words said"}  # In their place, at first.
_COUNTS = {"substitutions": "Substituted", "deletions": "Deleted", "insertions": "Inserted"}
_TIPS = {
    "accuracy": "Right words less inserted ones, as a share of the words said",
    "correctness": "Right words as a share of the words said",
    "wer": "Word error rate: 100% less the accuracy",
    "substitutions": "Words that the draft had wrong",
    "deletions": "Words that were said and are missing from the draft",
    "insertions": "Words in the draft that nobody said",
}
_FEW_TIP = f"Percentages follow once {FEWEST_FOR_RATES} words are reviewed"
_WIDEST_LINE = "Reviewed: 8,888 of 8,888 words (100%)"
_DERIVED = "Truth: derived, not checked"
_SHOWN = "editor.panel"
_NOTHING = LiveScore(Counts(), 0, 0, None)


class _Words(QAbstractTableModel):
    def __init__(self, parent: QTableView) -> None:
        super().__init__(parent)
        self.timeline: Timeline | None = None
        self.rows: list[tuple[int, str, float]] = []
        self.states = np.zeros(0, np.intp)

    def list_words(self, timeline: Timeline | None) -> None:
        self.beginResetModel()
        self.timeline = timeline
        passages = enumerate(timeline.passages if timeline else ())
        rows = [
            (index, passage.text if passage.text[:1].isalnum() else passage.spoken, passage.confidence)
            for index, passage in passages
            if passage.words and (passage.text or passage.must_check)
        ]
        self.rows = sorted(rows, key=lambda row: row[2])
        self.endResetModel()

    def rowCount(self, parent: _Index = QModelIndex()) -> int:  # noqa: B008
        return len(self.rows)

    def columnCount(self, parent: _Index = QModelIndex()) -> int:  # noqa: B008
        return len(_COLUMNS)

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = 0) -> Any:
        shown = role == Qt.ItemDataRole.DisplayRole and orientation == Qt.Orientation.Horizontal
        return _COLUMNS[section] if shown else None

    def data(self, index: _Index, role: int = 0) -> Any:
        if role or self.timeline is None:
            return None
        number, text, confidence = self.rows[index.row()]
        state = self.states[number] or bool(self.timeline[number].must_check)
        return (text, f"{confidence:.0%}", _STATES[state])[index.column()]


class WordTable(QTableView):
    """The draft's words, the least confident first."""

    def __init__(self, editor: EditorContext, doubts: Doubts) -> None:
        super().__init__()
        self._editor, self._doubts = editor, doubts
        self._words = _Words(self)
        self.setModel(self._words)
        self.setAccessibleName("Words by confidence")
        self.setSelectionBehavior(QAbstractItemView.SelectionBehavior.SelectRows)
        self.setSelectionMode(QAbstractItemView.SelectionMode.SingleSelection)
        self.setShowGrid(False)
        self.setWordWrap(False)
        self.setTabKeyNavigation(False)
        self.verticalHeader().hide()
        self.verticalHeader().setDefaultSectionSize(self.fontMetrics().height() + 7)
        header = self.horizontalHeader()
        header.setSectionResizeMode(0, QHeaderView.ResizeMode.Stretch)
        header.setDefaultAlignment(Qt.AlignmentFlag.AlignLeft)
        header.setHighlightSections(False)
        for column, widest in ((1, "100%"), (2, _STATES[1])):
            header.resizeSection(column, self.fontMetrics().horizontalAdvance(widest) + 20)
        self.clicked.connect(self._visit)
        self.activated.connect(self._visit)
        editor.changed.connect(self._refresh)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() == Qt.Key.Key_Escape:
            self._editor.view.setFocus()
        else:
            super().keyPressEvent(event)

    def enter(self) -> None:
        self.setFocus()
        self.selectRow(max(0, self.currentIndex().row()))

    def _refresh(self) -> None:
        dictation, words = self._editor.dictation, self._words
        timeline = dictation.document.timeline if dictation else None
        earlier = words.states
        if dictation and timeline:
            words.states = np.where(dictation.truth_builder.truth.edited, 3, 2 * timeline.played)
        if timeline is not words.timeline:
            words.list_words(timeline)
            return
        first = max(0, self.rowAt(0))
        shown = self.height() // self.rowHeight(first) + 1 if words.rows else 0
        for row in range(first, min(len(words.rows), first + shown)):
            if earlier[words.rows[row][0]] != words.states[words.rows[row][0]]:
                self.update(words.index(row, 2))

    def _visit(self, index: QModelIndex) -> None:
        if self._words.timeline:
            passage = self._words.timeline[self._words.rows[index.row()][0]]
            place = self._editor.page.range_at(passage.start) or (0, 0)
            self._doubts.visit(*place, passage.start, passage.end)


class LineCount(QLabel):
    """The report's length in the lines that are paid for."""

    def __init__(self, editor: EditorContext) -> None:
        super().__init__()
        self._editor = editor
        self.setAccessibleDescription("Line count")
        self.setToolTip(f"Lines of {LINE_CHARACTERS} characters, as they are counted on finishing")
        self.setAlignment(Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter)
        self.setMinimumWidth(self.fontMetrics().horizontalAdvance("888.8 lines"))
        editor.changed.connect(self._refresh)

    def _refresh(self) -> None:
        dictation = self._editor.dictation
        _set(self, f"{lines_in(dictation.document.text):,.1f} lines" if dictation else "")


class Panel(QFrame):
    """The live score above the table of words. It can be hidden."""

    def __init__(self, editor: EditorContext, doubts: Doubts) -> None:
        super().__init__()
        self.figures = _NOTHING
        self._editor, self._ready = editor, False
        self.setAccessibleName("Scores")
        set_role(self, "panel")
        self.values = {name: label("–", "figure" if name in _RATES else "heading") for name in _TIPS}
        self.captions = {name: label(title, "muted") for name, title in (_RATES | _COUNTS).items()}
        self.lines = LineCount(editor)
        self.reviewed, self.predicted, self.truth = label(), label(role="muted"), label()
        self._bar = QProgressBar(textVisible=False, maximum=1000)
        self._bar.setAccessibleName("Part reviewed")
        self._bar.setFixedHeight(6)
        self.words = WordTable(editor, doubts)
        column = QVBoxLayout(self)
        column.setContentsMargins(12, 10, 12, 12)
        column.addWidget(label("Draft, in the part reviewed", "heading"))
        column.addLayout(self._grid())
        for widget in (self._bar, self.reviewed, self.predicted):
            column.addWidget(widget)
        last = QHBoxLayout()
        last.addWidget(self.truth, 1)
        last.addWidget(self.lines)
        column.addLayout(last)
        column.addSpacing(4)
        column.addWidget(label("Words by confidence", "heading"))
        column.addWidget(self.words, 1)
        for changing in (*self.values.values(), self.reviewed, self.predicted, self.truth):
            changing.setMinimumWidth(1)  # Or the panel would widen and narrow with the figures.
        self._pause = QTimer(self, singleShot=True, interval=1000)
        self._pause.timeout.connect(self._confirm)
        editor.opened.connect(lambda: editor.after_sound(self._warm_up))
        editor.changed.connect(self.refresh)
        editor.action("words", "Words by &confidence", "Ctrl+L", lambda _dictation: self._enter(), "Review")
        shown = editor.context.settings.get(_SHOWN, True)
        self._toggle = editor.action(
            "panel", "Score &panel", "Ctrl+F12", self._reveal, "View", checkable=True, checked=shown
        )
        if not shown:
            self.hide()

    def event(self, event: QEvent) -> bool:
        if (
            event.type() in (QEvent.Type.Show, QEvent.Type.FontChange, QEvent.Type.StyleChange)
            and self.isVisible()
        ):
            self._fit_figures()
        return super().event(event)

    def _fit_figures(self) -> None:
        """As wide as its widest figures need, in whatever font the system has."""
        figure, plain = self.values["wer"].fontMetrics(), self.fontMetrics()
        columns = 3 * (max(figure.horizontalAdvance("88.8%"), plain.horizontalAdvance("Correctness")) + 14)
        last = plain.horizontalAdvance(_DERIVED) + self.lines.minimumWidth() + 12
        self.setMinimumWidth(max(columns, plain.horizontalAdvance(_WIDEST_LINE), last) + 26)

    def _reveal(self, _dictation: object, shown: bool) -> None:
        self._editor.context.settings.set(_SHOWN, shown)
        if not shown and self.words.hasFocus():
            self._editor.view.setFocus()
        self.setVisible(shown)
        self.refresh()

    def _enter(self) -> None:
        if self.isHidden():
            self._toggle.trigger()
        self.words.enter()

    def refresh(self) -> None:
        dictation = None if self.isHidden() else self._editor.dictation
        self._show(dictation.scorer.figures() if dictation and self._ready else _NOTHING)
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
        dictation, self.figures = self._editor.dictation, figures
        counts, rates = figures.counts, figures.rates
        for at, (name, few) in enumerate(zip(_RATES, _FEW, strict=True)):
            counted = f"{getattr(counts, few):,}" if counts.words or counts.errors else "–"
            _set(self.values[name], _percent(rates[at]) if rates else counted)
            self._entitle(name, *((_RATES[name], _TIPS[name]) if rates else (_FEW[few], _FEW_TIP)))
        for name in _COUNTS:
            _set(self.values[name], f"{getattr(counts, name):,}")
        share = figures.reviewed_words / max(1, figures.draft_words)
        self._bar.setValue(int(1000 * share))
        reviewed = (
            f"Reviewed: {figures.reviewed_words:,} of {figures.draft_words:,} words ({int(100 * share)}%)"
        )
        _set(self.reviewed, reviewed if figures.draft_words else "Nothing to review yet")
        predicted = figures.predicted
        _set(self.predicted, "" if predicted is None else f"Predicted accuracy of the rest: {predicted:.0%}")
        checked = dictation is not None and dictation.truth_builder.checked
        _set(self.truth, "Truth: checked" if checked else _DERIVED)
        set_role(self.truth, "good" if checked else "muted")

    def _entitle(self, name: str, title: str, tip: str) -> None:
        if self.values[name].accessibleDescription() != title:
            self.captions[name].setText(title)
            self.values[name].setAccessibleDescription(title)
            for widget in (self.captions[name], self.values[name]):
                widget.setToolTip(tip)

    def _grid(self) -> QGridLayout:
        grid = QGridLayout()
        grid.setVerticalSpacing(0)
        for row, names in ((0, _RATES), (3, _COUNTS)):
            for column, (name, title) in enumerate(names.items()):
                caption = self.captions[name]
                for widget in (caption, self.values[name]):
                    widget.setAlignment(Qt.AlignmentFlag.AlignCenter)
                self._entitle(name, title, _TIPS[name])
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

        if self._editor.dictation and not self._ready:
            self._editor.context.background.run(load_aligner, done=ready, owner=self)


def _percent(share: float) -> str:
    """Never more than three digits."""
    return f"{share:.0%}" if share >= 1 else f"{min(share, 0.999):.1%}"


def _set(shown: QLabel, text: str) -> None:
    if shown.text() != text:
        shown.setText(text)
