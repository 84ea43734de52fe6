"""The worklist's table, which keeps its place as rows come and go."""

from itertools import groupby

from PySide6.QtCore import QItemSelection, QItemSelectionModel, Qt, Signal
from PySide6.QtGui import QKeyEvent

from gui.worklist.model import COLUMNS, WorklistModel
from gui.worklist.tables import RowTable


class WorklistView(RowTable):
    opened = Signal()
    delete_pressed = Signal()
    typed = Signal(str)

    def __init__(self, rows: WorklistModel) -> None:
        super().__init__("Dictations", rows)
        self._rows = rows
        self._place: tuple[list[int], list[int], int, int] = ([], [], 0, 0)
        self.set_widths([column.width for column in COLUMNS])
        self.horizontalHeader().sectionPressed.disconnect()  # A click sorts; it would also select every row.
        self.horizontalHeader().setSortIndicatorShown(True)
        self.horizontalHeader().setSortIndicator(0, Qt.SortOrder.AscendingOrder)
        self.doubleClicked.connect(self.opened)
        rows.about_to_load.connect(self._note_place)
        rows.loaded.connect(self._find_place)

    def selected_ids(self) -> list[int]:
        return [self._rows.ids[row] for row in self.selected_rows()]

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter):
            self.opened.emit()
        elif event.key() == Qt.Key.Key_Delete:
            self.delete_pressed.emit()
        else:
            super().keyPressEvent(event)

    def keyboardSearch(self, search: str) -> None:
        if search.isprintable():
            self.typed.emit(search)

    def _note_place(self) -> None:
        self._place = (
            self._rows.ids,
            self.selected_ids(),
            self.currentIndex().row(),
            self.verticalScrollBar().value(),
        )

    def _find_place(self, another_listing: bool) -> None:
        """A refresh keeps the same dictations selected. Another listing starts at the top."""
        ids, (before, selected, current, top) = self._rows.ids, self._place
        if another_listing:
            self.go_to_row(0)
            self.scrollToTop()
        elif ids is not before:
            rows = {dictation_id: row for row, dictation_id in enumerate(ids)}
            kept = sorted(rows[each] for each in selected if each in rows)
            row = rows.get(before[current], min(current, len(ids) - 1)) if current >= 0 else 0
            self.go_to_row(row)
            if kept:
                self.selectionModel().select(
                    self._runs(kept), QItemSelectionModel.SelectionFlag.ClearAndSelect
                )
            self.updateGeometries()
            self.verticalScrollBar().setValue(top)

    def _runs(self, rows: list[int]) -> QItemSelection:
        selection = QItemSelection()
        for _, run in groupby(enumerate(rows), lambda pair: pair[1] - pair[0]):
            adjacent = [row for _, row in run]
            selection.select(
                self._rows.index(adjacent[0], 0), self._rows.index(adjacent[-1], len(COLUMNS) - 1)
            )
        return selection
