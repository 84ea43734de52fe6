"""A result: its finding, then its plots, its tables and its notes."""

import math
from typing import Any

from PySide6.QtCore import QRectF, Qt, Signal
from PySide6.QtGui import QPainter
from PySide6.QtWidgets import (
    QPlainTextEdit,
    QPushButton,
    QSplitter,
    QStyledItemDelegate,
    QStyleOptionViewItem,
    QTabWidget,
    QVBoxLayout,
    QWidget,
)

from engine.draft import Term
from engine.evaluation.results import Plot, Result, Table, Value
from gui.common.context import Context
from gui.common.tables import DISPLAY, Cells, Index, RowTable
from gui.common.widgets import label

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
    """One table of a result. A click on a heading sorts by it."""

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


def _has_marks(plot: Plot) -> bool:
    """A bar of no height leaves as little to see as a missing value does."""
    return any(
        y is not None and math.isfinite(y) and (y or series.kind != "bars")
        for series in plot.series
        for y in series.y
    )


class ResultView(QWidget):
    """Shows any `Result`. Its plots and tables are built when it is first seen."""

    word_chosen = Signal()

    def __init__(self, context: Context) -> None:
        super().__init__()
        self._context = context
        self.result: Result | None = None
        self._due = False
        self.finding = label(wrap=True)
        self.plots, self.tables = QTabWidget(), QTabWidget()
        self.plots.tabBar().setAccessibleName("Plots")
        self.tables.tabBar().setAccessibleName("Tables")
        self.add_button = QPushButton("Add the word")
        self.add_button.clicked.connect(self.add_word)
        parts = QSplitter(Qt.Orientation.Vertical, childrenCollapsible=False)
        parts.addWidget(self.plots)
        parts.addWidget(self.tables)
        parts.setSizes([3000, 2400])
        layout = QVBoxLayout(self)
        layout.setContentsMargins(0, 8, 0, 0)
        layout.addWidget(self.finding)
        layout.addWidget(parts, 1)
        layout.addWidget(self.add_button, alignment=Qt.AlignmentFlag.AlignLeft)
        self.tables.currentChanged.connect(self._offer_word)
        self.present(None)

    def present(self, result: Result | None, instead: str = "") -> None:
        self.result, self._due = result, True
        self.finding.setText(result.finding if result else instead)
        if self.isVisible() or not result:
            self._build()

    def showEvent(self, _event: object) -> None:
        if self._due:
            self._build()

    @property
    def word(self) -> tuple[str, str] | None:
        """The doctor and the word of the current row, in a table that offers words."""
        view = self.tables.currentWidget()
        if isinstance(view, TableView) and (columns := view.figures.source.adds_word) and view.current:
            doctor, word = (view.current[column] for column in columns)
            return (doctor, word) if doctor and word else None
        return None

    def add_word(self) -> None:
        if self.word:
            (doctor, word), context = self.word, self._context

            def added(_: object) -> None:
                context.notices.info(f'"{word}" is in the word list of {doctor}.', key="supervisor")
                context.dictations_changed.emit()

            context.background.run(context.workspace.words.add, [Term(word)], doctor, done=added)

    def _build(self) -> None:
        self._due, result = False, self.result or Result("", "")
        for tabs in (self.plots, self.tables):
            while page := tabs.widget(0):
                tabs.removeTab(0)
                page.deleteLater()
        for plot in filter(_has_marks, result.plots):
            from gui.supervisor.plots import PlotView

            self.plots.addTab(PlotView(plot, self._context.theme), plot.title.replace("&", "&&"))
        for table in result.tables:
            self.tables.addTab(self._table(table), table.title.replace("&", "&&"))
        if result.notes:
            notes = QPlainTextEdit("\n\n".join(result.notes), readOnly=True, tabChangesFocus=True)
            notes.setAccessibleName("Notes")
            self.tables.addTab(notes, "Notes")
        for tabs in (self.plots, self.tables):
            tabs.setVisible(bool(tabs.count()))
        self._offer_word()

    def _table(self, table: Table) -> TableView:
        view = TableView(table.title, self)
        view.fill(table)
        view.selectionModel().currentChanged.connect(self._offer_word)
        view.figures.modelReset.connect(self._offer_word)
        return view

    def _offer_word(self) -> None:
        self.add_button.setVisible(bool(self.word))
        if self.word:
            self.add_button.setText('Add "{1}" to the word list of {0}'.format(*self.word).replace("&", "&&"))
        self.word_chosen.emit()
