"""Tables that are read by the row and steered from a search field."""

from collections.abc import Sequence
from typing import Any

from PySide6.QtCore import (
    QAbstractTableModel,
    QItemSelectionModel,
    QModelIndex,
    QPersistentModelIndex,
    Qt,
    Signal,
)
from PySide6.QtGui import QKeyEvent, QPainter, QPaintEvent
from PySide6.QtWidgets import QApplication, QHeaderView, QLineEdit, QTableView, QWidget

Index = QModelIndex | QPersistentModelIndex
ROOT = QModelIndex()
DISPLAY = int(Qt.ItemDataRole.DisplayRole)

ROW_KEYS = (Qt.Key.Key_Up, Qt.Key.Key_Down, Qt.Key.Key_PageUp, Qt.Key.Key_PageDown)


class RowTable(QTableView):
    """A table with rows of one height, so that the cost of showing it does not grow with its length.

    While it has no rows it shows `empty_text`, which says what would be there.
    """

    delete_pressed = Signal()

    def __init__(self, name: str, model: QAbstractTableModel, empty_text: str = "") -> None:
        super().__init__()
        self.empty_text = empty_text
        self.setAccessibleName(name)
        self.setModel(model)
        self.setSelectionBehavior(QTableView.SelectionBehavior.SelectRows)
        self.setEditTriggers(QTableView.EditTrigger.NoEditTriggers)
        self.setAlternatingRowColors(True)
        self.setTabKeyNavigation(False)
        self.setShowGrid(False)
        self.setWordWrap(False)
        rows, columns = self.verticalHeader(), self.horizontalHeader()
        rows.hide()
        rows.setSectionResizeMode(QHeaderView.ResizeMode.Fixed)
        rows.setDefaultSectionSize(self.fontMetrics().height() + 10)
        columns.setDefaultAlignment(Qt.AlignmentFlag.AlignLeft | Qt.AlignmentFlag.AlignVCenter)
        # With the table's selection, each repaint would ask every selected row whether it is selectable.
        columns.setSelectionModel(QItemSelectionModel(model, self))
        columns.setStretchLastSection(True)

    def set_widths(self, characters: Sequence[int]) -> None:
        for column, width in enumerate(characters):
            self.setColumnWidth(column, self.fontMetrics().horizontalAdvance("0" * width) + 8)

    def go_to_row(self, row: int) -> None:
        """Unlike `selectRow`, this does not depend on whether Shift or Ctrl is down just then."""
        flags = QItemSelectionModel.SelectionFlag
        self.selectionModel().setCurrentIndex(self.model().index(row, 0), flags.ClearAndSelect | flags.Rows)

    def selected_rows(self) -> list[int]:
        spans = self.selectionModel().selection()
        return sorted(
            {
                row
                for span in map(spans.at, range(spans.count()))
                for row in range(span.top(), span.bottom() + 1)
            }
        )

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() == Qt.Key.Key_Delete:
            self.delete_pressed.emit()
        super().keyPressEvent(event)

    def paintEvent(self, event: QPaintEvent) -> None:
        super().paintEvent(event)
        if self.empty_text and not self.model().rowCount():
            with QPainter(self.viewport()) as painter:
                painter.setPen(self.palette().placeholderText().color())
                flags = Qt.AlignmentFlag.AlignCenter.value | Qt.TextFlag.TextWordWrap.value
                painter.drawText(self.viewport().rect().adjusted(16, 8, -16, -8), flags, self.empty_text)

    def moveCursor(self, action: QTableView.CursorAction, modifiers: Qt.KeyboardModifier) -> QModelIndex:
        """Home and End go to the first and the last row, and the view does not jump sideways."""
        rows = {
            QTableView.CursorAction.MoveHome: 0,
            QTableView.CursorAction.MoveEnd: self.model().rowCount() - 1,
        }
        return (
            self.model().index(rows[action], 0) if action in rows else super().moveCursor(action, modifiers)
        )

    def keyboardSearch(self, search: str) -> None:
        """Qt's own would read every row."""


class SearchField(QLineEdit):
    """A search field whose arrow keys move through a table while the focus stays here."""

    def __init__(self, hint: str, table: QWidget) -> None:
        super().__init__(placeholderText=hint, clearButtonEnabled=True)
        self.setAccessibleName(hint)
        self._table = table

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() in ROW_KEYS:
            QApplication.sendEvent(self._table, event)
        else:
            super().keyPressEvent(event)


class Cells(QAbstractTableModel):
    """A table that is all in memory. Its first row holds the headings."""

    def __init__(self, parent: QWidget) -> None:
        super().__init__(parent)
        self.table: Sequence[Sequence[object]] = [()]

    def show(self, table: Sequence[Sequence[object]]) -> None:
        self.beginResetModel()
        self.table = table
        self.endResetModel()

    def rowCount(self, parent: Index = ROOT) -> int:
        return len(self.table) - 1

    def columnCount(self, parent: Index = ROOT) -> int:
        return len(self.table[0])

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = DISPLAY) -> Any:
        wanted = role == DISPLAY and orientation == Qt.Orientation.Horizontal and section < self.columnCount()
        return self.table[0][section] if wanted else None

    def cell(self, row: int, column: int) -> object:
        return self.table[row + 1][column]

    def data(self, index: Index, role: int = DISPLAY) -> Any:
        cell = self.cell(index.row(), index.column()) if role == DISPLAY else None
        return None if cell is None else str(cell)
