"""A result: its finding, then its plots, its tables and its notes."""

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QPlainTextEdit, QPushButton, QSplitter, QTabWidget, QVBoxLayout, QWidget

from engine.comparison.results import Result, Table
from engine.draft import Term
from gui.context import Context
from gui.supervisor.tables import TableView
from gui.widgets import label


class ResultView(QWidget):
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
        for plot in result.plots:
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
