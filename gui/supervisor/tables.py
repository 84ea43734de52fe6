"""Any result's table."""

import math
from typing import Any

from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QPainter
from PySide6.QtWidgets import QStyledItemDelegate, QStyleOptionViewItem, QWidget

from engine.comparison.results import Table, Value
from gui.worklist.tables import DISPLAY, Cells, Index, RowTable

RIGHT = Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter
_METER_WIDTH = 90


class _Figures(Cells):
    def __init__(self, parent: QWidget) -> None:
        super().__init__(parent)
        self.source = Table("", [], [])
        self.rows: list[Any] = []

    def fill(self, table: Table, rows: list[Any]) -> None:
        self.source, self.rows = table, rows
        self.show([[column.name for column in table.columns], *rows])

    def sort(self, column: int, order: Qt.SortOrder = Qt.SortOrder.AscendingOrder) -> None:
        def rank(value: Value) -> tuple[bool, Any]:
            return (
                (True, value.casefold())
                if isinstance(value, str)
                else (False, -math.inf if value is None else value)
            )

        if 0 <= column < self.columnCount():
            falling = order == Qt.SortOrder.DescendingOrder
            self.fill(self.source, sorted(self.rows, key=lambda row: rank(row[column]), reverse=falling))

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = DISPLAY) -> Any:
        if role == Qt.ItemDataRole.TextAlignmentRole and section < self.columnCount():
            return RIGHT if self.source.columns[section].format else None
        return super().headerData(section, orientation, role)

    def data(self, index: Index, role: int = DISPLAY) -> Any:
        if role == DISPLAY:
            return self.source.columns[index.column()].show(self.rows[index.row()][index.column()])
        if role == Qt.ItemDataRole.TextAlignmentRole:
            return self.headerData(index.column(), Qt.Orientation.Horizontal, role)
        return None


class _Meters(QStyledItemDelegate):
    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: Index) -> None:
        super().paint(painter, option, index)
        model: Any = index.model()
        full, value = model.source.columns[index.column()].meter, model.rows[index.row()][index.column()]
        if full and isinstance(value, int | float):
            bar = QRectF(option.rect.left() + 6, option.rect.center().y() - 3, _METER_WIDTH, 8)
            painter.fillRect(bar, option.palette.mid())
            bar.setWidth(_METER_WIDTH * min(1.0, max(0.0, value / full)))
            painter.fillRect(bar, option.palette.accent())


class TableView(RowTable):
    """A click on a heading sorts by it."""

    def __init__(self, name: str, parent: QWidget) -> None:
        self.figures = _Figures(parent)
        super().__init__(name, self.figures)
        self.figures.setParent(self)
        self.setItemDelegate(_Meters(self))
        self.setSelectionMode(RowTable.SelectionMode.SingleSelection)
        self.horizontalHeader().setStretchLastSection(False)
        self.horizontalHeader().setResizeContentsPrecision(50)
        self.horizontalHeader().setSortIndicator(-1, Qt.SortOrder.AscendingOrder)
        self.setSortingEnabled(True)

    def fill(self, table: Table) -> None:
        self.horizontalHeader().setSortIndicator(-1, Qt.SortOrder.AscendingOrder)
        self.figures.fill(table, list(table.rows))
        self.resizeColumnsToContents()
        for at, column in enumerate(table.columns):
            if column.meter:
                self.setColumnWidth(at, self.columnWidth(at) + _METER_WIDTH)
        self.setCurrentIndex(self.figures.index(0, 0))

    @property
    def current(self) -> Any:
        """The row's values, or None."""
        index = self.currentIndex()
        return self.figures.rows[index.row()] if index.isValid() else None
