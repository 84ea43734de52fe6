"""A review's changes as a list of errors, each with a class that a supervisor can change."""

from collections.abc import Sequence
from functools import partial

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QKeySequence, QShortcut
from PySide6.QtWidgets import QHBoxLayout, QVBoxLayout, QWidget

from engine.office.error_classes import ReviewError, errors_table, verdict
from engine.workspace.review_scores import ErrorClass
from gui.common.fields import side_button
from gui.common.tables import Cells, RowTable
from gui.common.widgets import label
from gui.team.changes import ChangesView


class ErrorList(QWidget):
    """The errors and their score. `classes` is None while there is nothing to score."""

    reclassed = Signal()

    def __init__(self, changes: ChangesView, may_change: bool, narrow: bool = False) -> None:
        super().__init__()
        self._narrow = narrow
        self.classes: list[ErrorClass] | None = None
        self._errors: Sequence[ReviewError] = ()
        self.cells, self.score = Cells(self), label(role="heading", wrap=True)
        self.table = RowTable("Errors", self.cells)
        self.table.selectionModel().currentRowChanged.connect(lambda now: changes.go_to_change(now.row()))
        row, column = QHBoxLayout(), QVBoxLayout(self)
        row.addWidget(self.score, 1)
        for chosen in ErrorClass if may_change else ():
            row.addWidget(button := side_button(f"{chosen.capitalize()} ({chosen[0].upper()})"))
            button.setFocusPolicy(Qt.FocusPolicy.NoFocus)
            button.clicked.connect(partial(self._choose, chosen))
            key = QShortcut(QKeySequence(chosen[0]), self.table, context=Qt.ShortcutContext.WidgetShortcut)
            key.activated.connect(partial(self._choose, chosen))
        column.setContentsMargins(0, 0, 0, 0)
        column.addLayout(row)
        column.addWidget(self.table)
        self.hide()

    def show_errors(
        self, errors: Sequence[ReviewError], classes: list[ErrorClass] | None, row: int = 0
    ) -> None:
        self._errors, self.classes = errors, classes
        self.setVisible(classes is not None)
        self.table.setVisible(bool(errors))
        self.cells.show(errors_table(errors, classes or []))
        self.score.setText(verdict(classes or []))
        self.table.set_widths([6, 11, 18, *[12 if self._narrow else 20] * 2])
        self.table.setColumnHidden(2, self._narrow)  # The words before it, which the report above shows too.
        self.table.go_to_row(row)

    def _choose(self, chosen: ErrorClass, *_: object) -> None:
        if self.classes and (rows := self.table.selected_rows()):
            classes = [chosen if at in rows else each for at, each in enumerate(self.classes)]
            self.show_errors(self._errors, classes, rows[-1])
            self.reclassed.emit()
