"""The draft's words, the least confident first."""

from typing import Any

import numpy as np
from PySide6.QtCore import QAbstractTableModel, QModelIndex, QPersistentModelIndex, Qt
from PySide6.QtWidgets import QAbstractItemView, QHeaderView, QTableView

from engine.document.timeline import Timeline
from gui.editor.desk import EditorContext
from gui.editor.doubts import Doubts

_Index = QModelIndex | QPersistentModelIndex
_COLUMNS = ("Word", "Sure", "State")
_STATES = ("", "must check", "heard", "edited")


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
            (index, p.text if p.text[:1].isalnum() else p.spoken, p.confidence)
            for index, p in passages
            if p.words and (p.text or p.must_check)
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
        editor.action("words", "Words by &confidence", "Ctrl+L", lambda _work: self._enter(), "Review")

    def keyPressEvent(self, event: Any) -> None:
        if event.key() == Qt.Key.Key_Escape:
            self._editor.view.setFocus()
        else:
            super().keyPressEvent(event)

    def _enter(self) -> None:
        self.setFocus()
        self.selectRow(max(0, self.currentIndex().row()))

    def _refresh(self) -> None:
        work, words = self._editor.work, self._words
        timeline = work.document.timeline if work else None
        earlier = words.states
        if work and timeline:
            words.states = np.where(work.truth_builder.truth.edited, 3, 2 * timeline.played)
        if timeline is not words.timeline:
            words.list_words(timeline)
            return
        first = max(0, self.rowAt(0))
        for row in range(
            first,
            min(len(words.rows), first + self.height() // self.rowHeight(first) + 1) if words.rows else 0,
        ):
            if earlier[words.rows[row][0]] != words.states[words.rows[row][0]]:
                self.update(words.index(row, 2))

    def _visit(self, index: QModelIndex) -> None:
        if self._words.timeline:
            passage = self._words.timeline[self._words.rows[index.row()][0]]
            place = self._editor.page.range_at(passage.start) or (0, 0)
            self._doubts.visit(*place, passage.start, passage.end)
