"""Doctors by models, the current doctor's recommendation, and the current cell's dictations."""

from dataclasses import replace

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import (
    QComboBox,
    QFrame,
    QHBoxLayout,
    QHeaderView,
    QPushButton,
    QSplitter,
    QTableWidget,
    QTableWidgetItem,
    QVBoxLayout,
    QWidget,
)

from engine.evaluation.comparison import presenting
from engine.evaluation.comparison.outcome import Cell, Comparison, Verdict
from engine.evaluation.comparison.presenting import MEASURES, caveats, evidence, recommendation
from engine.workspace.evaluations import EvalItem
from engine.workspace.models import ModelChoice
from gui.common.widgets import label, plain_tip, set_role
from gui.supervisor.result_view import RIGHT, TableView

_SIGNS = {"training unknown": "? "}
_KEY = "✓ recommended     ? training text unknown"
_JOB = 2  # The column of a dictation's number.


class ComparisonGrid(QWidget):
    """A comparison as a table of doctors by models."""

    moved = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.comparison: Comparison | None = None
        self._in_use: dict[str, str] = {}
        self.measure, self.key = QComboBox(maxVisibleItems=len(MEASURES)), label(_KEY, "muted", wrap=True)
        self.measure.setAccessibleName("Measure")
        for name, column in MEASURES.items():
            self.measure.addItem(column.name, name)
        self.cells = QTableWidget()
        self.cells.setAccessibleName("Doctors by models")
        self.cells.setEditTriggers(QTableWidget.EditTrigger.NoEditTriggers)
        self.cells.setSelectionMode(QTableWidget.SelectionMode.SingleSelection)
        self.cells.setTabKeyNavigation(False)
        self.cells.setWordWrap(False)
        self.cells.horizontalHeader().setSectionResizeMode(QHeaderView.ResizeMode.ResizeToContents)
        self.cells.horizontalHeader().setMinimumSectionSize(72)
        self.cells.horizontalHeader().setDefaultAlignment(RIGHT)
        self.cells.verticalHeader().setDefaultSectionSize(self.fontMetrics().height() + 10)
        self.advice, self.caveats = label(wrap=True), label(role="muted", wrap=True)
        self.evidence = label(role="muted", wrap=True)
        self.adopt, self.heading = QPushButton("Make default"), label(role="heading")
        set_role(self.adopt, "primary")
        self.dictations = TableView("Dictations", self)
        self._lay_out()
        self.measure.currentIndexChanged.connect(self._fill_cells)
        self.cells.currentCellChanged.connect(self.show_current)
        self.cells.activated.connect(lambda: self.dictations.setFocus())

    @property
    def verdict(self) -> Verdict | None:
        row = self.cells.currentRow()
        return self.comparison.verdicts[row] if self.comparison and row >= 0 else None

    @property
    def cell(self) -> Cell | None:
        return list(self.verdict.cells.values())[self.cells.currentColumn()] if self.verdict else None

    @property
    def item(self) -> EvalItem | None:
        row, items = self.dictations.current, self.verdict.items if self.verdict else []
        return next((item for item in items if row and item.id == row[0]), None)

    @property
    def can_adopt(self) -> bool:
        """A candidate that was not graded for this doctor is another doctor's, or cannot be built."""
        verdict, cell = self.verdict, self.cell
        return bool(verdict and cell and (cell.scores or cell.size) and cell.model != self._model_of(verdict))

    def follow(self, in_use: dict[str, str]) -> None:
        """The doctors' defaults may have changed since they were compared."""
        if in_use != self._in_use:
            self._in_use = in_use
            self.show_current()

    def present(self, comparison: Comparison) -> None:
        self.cells.clear()
        self.comparison = comparison
        self.cells.setRowCount(len(comparison.verdicts))
        self.cells.setColumnCount(len(comparison.models))
        self.cells.setVerticalHeaderLabels([verdict.doctor for verdict in comparison.verdicts])
        choices = map(ModelChoice.parse, comparison.models)
        self.cells.setHorizontalHeaderLabels(["\n+ ".join(choice.names) for choice in choices])
        self._fill_cells()
        self.select(0)

    def select(self, row: int) -> None:
        """At the model that is advised."""
        if self.comparison:
            best = self.comparison.verdicts[row].advice.model
            self.cells.setCurrentCell(row, self.comparison.models.index(best) if best else 0)

    def show_current(self) -> None:
        verdict, cell = self.verdict, self.cell
        if verdict and cell:
            now = self._model_of(verdict)
            advised = "" if now == verdict.default else "The advice was: "
            self.advice.setText(f"{verdict.doctor} now drafts with {now}. {advised}{recommendation(verdict)}")
            self.evidence.setText(evidence(verdict))
            self.caveats.setText(" ".join(caveats(verdict)))
            self.caveats.setVisible(bool(self.caveats.text()))
            self.adopt.setText(f"Make {cell.model} the default".replace("&", "&&"))
            self.adopt.setVisible(self.can_adopt)
            self.heading.setText(f"{verdict.doctor} with {cell.model}: {presenting.standing(cell)}")
            table = presenting.dictations_table([(verdict, cell)])
            self.dictations.fill(
                replace(table, columns=table.columns[_JOB:], rows=[row[_JOB:] for row in table.rows])
            )
        self.moved.emit()

    def _model_of(self, verdict: Verdict) -> str:
        return self._in_use.get(verdict.doctor, verdict.default)

    def _fill_cells(self) -> None:
        name = self.measure.currentData()
        self.key.setText(presenting.PERPLEXITY if name == "perplexity" else _KEY)
        for row, verdict in enumerate(self.comparison.verdicts if self.comparison else ()):
            for column, cell in enumerate(verdict.cells.values()):
                figures, standing = presenting.figures(verdict, cell), presenting.standing(cell)
                best = cell.model == verdict.advice.model
                text = ("✓ " if best else _SIGNS.get(standing, "")) + MEASURES[name].show(figures.get(name))
                item = QTableWidgetItem(text if cell.scores else standing)
                item.setTextAlignment(RIGHT)
                known = [(MEASURES[key], figures[key]) for key in MEASURES if figures.get(key) is not None]
                item.setToolTip(
                    plain_tip("\n".join(f"{each.name}: {each.show(value)}" for each, value in known))
                )
                font = self.font()
                font.setBold(best)
                item.setFont(font)
                self.cells.setItem(row, column, item)

    def _lay_out(self) -> None:
        top, card, words, below = QHBoxLayout(), QFrame(), QVBoxLayout(), QWidget()
        top.addWidget(self.measure)
        top.addSpacing(10)
        top.addWidget(self.key, 1)
        set_role(card, "panel")
        words.addWidget(self.advice)
        words.addWidget(self.evidence)
        words.addWidget(self.caveats)
        inside = QHBoxLayout(card)
        inside.addLayout(words, 1)
        inside.addWidget(self.adopt)
        lower = QVBoxLayout(below)
        lower.setContentsMargins(0, 0, 0, 0)
        for part in (card, self.heading, self.dictations):
            lower.addWidget(part, part is self.dictations)
        parts = QSplitter(Qt.Orientation.Vertical, childrenCollapsible=False)
        parts.addWidget(self.cells)
        parts.addWidget(below)
        parts.setSizes([2000, 3200])
        layout = QVBoxLayout(self)
        layout.setContentsMargins(0, 8, 0, 0)
        layout.addLayout(top)
        layout.addWidget(parts, 1)
