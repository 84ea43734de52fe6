"""The worklist's table: every id in order, and the details of only the rows in view."""

from collections.abc import Callable
from dataclasses import dataclass
from datetime import date, datetime
from itertools import groupby
from typing import Any

from PySide6.QtCore import QAbstractTableModel, QItemSelection, QItemSelectionModel, Qt, Signal
from PySide6.QtGui import QFont, QKeyEvent

from engine.draft import clock
from engine.office.team import whose
from engine.workspace.records import Dictation, Priority, Status
from engine.workspace.worklist import Listing, Order
from gui.common.context import Context
from gui.common.tables import DISPLAY, ROOT, Index, RowTable
from gui.common.widgets import plain_tip

PAGE_ROWS = 100

_Role = Qt.ItemDataRole
_COLOR, _FONT, _TIP = map(int, (_Role.ForegroundRole, _Role.FontRole, _Role.ToolTipRole))


def overdue(dictation: Dictation) -> bool:
    due = dictation.job.due
    return due is not None and due < datetime.now() and _is_owed(dictation)


def _is_owed(dictation: Dictation) -> bool:
    return dictation.status is not Status.FINISHED or dictation.hands.held


def _due(dictation: Dictation) -> str:
    if not (due := dictation.job.due) or not _is_owed(dictation):
        return ""
    day = {-1: "Yesterday", 0: "Today", 1: "Tomorrow"}.get((due.date() - date.today()).days, str(due.date()))
    return f"{day} {due:%H:%M}{', late' if overdue(dictation) else ''}"


def _status(dictation: Dictation) -> str:
    if dictation.legal_hold:
        return f"§ {dictation.stage}"
    flagged = dictation.problem and dictation.status is not Status.FAILED
    return f"{dictation.stage} (!)" if flagged else dictation.stage


@dataclass(frozen=True)
class WorklistColumn:
    """A column of the worklist. `width` is in characters."""

    title: str
    order: Order
    width: int
    text: Callable[[Dictation], str]


COLUMNS = (
    WorklistColumn("Priority", Order.PRIORITY, 9, lambda row: row.job.priority.label),
    WorklistColumn("Due", Order.DUE, 19, _due),
    WorklistColumn("Status", Order.STATUS, 10, _status),
    WorklistColumn("Delivery", Order.DELIVERY, 10, lambda row: row.delivery),
    WorklistColumn("With", Order.ASSIGNEE, 14, whose),
    WorklistColumn("Doctor", Order.DOCTOR, 14, lambda row: row.doctor),
    WorklistColumn("Patient", Order.PATIENT, 18, lambda row: row.job.patient),
    WorklistColumn("Record no.", Order.RECORD_NUMBER, 12, lambda row: row.job.record_number),
    WorklistColumn("Service date", Order.SERVICE_DATE, 13, lambda row: str(row.job.service_date or "")),
    WorklistColumn("Work type", Order.WORK_TYPE, 14, lambda row: row.job.work_type),
    WorklistColumn("Length", Order.DURATION, 8, lambda row: clock(row.duration)),
    WorklistColumn("Dictated", Order.DICTATED_ON, 11, lambda row: str(row.dictated_on)),
    WorklistColumn("Job", Order.NUMBER, 6, lambda row: str(row.id)),
    WorklistColumn("Recording", Order.NAME, 12, lambda row: row.name),
)


@dataclass(frozen=True)
class _Answer:
    """What one query found. `rows` holds only the dictations near those in view."""

    listing: Listing
    ids: list[int]
    rows: dict[int, Dictation]
    counts: dict[Status, int]
    doctors: list[str]


class WorklistModel(QAbstractTableModel):
    """The worklist's rows, read off the window's thread. Requests during a query merge into the next."""

    loaded = Signal(bool)  # Whether the listing is another one.
    about_to_load = Signal()

    def __init__(self, context: Context) -> None:
        super().__init__(context)
        self.ids: list[int] = []
        self.counts: dict[Status, int] = {}
        self.doctors: list[str] = []
        self._context, self._worklist = context, context.workspace.worklist
        self._rows: dict[int, Dictation] = {}
        self._fetching: set[int] = set()
        self._shown: Listing | None = None
        self._wanted: tuple[Listing, int] | None = None
        self._busy = False
        self._bold = QFont()
        self._bold.setBold(True)

    @property
    def settled(self) -> bool:
        return not self._busy

    def show(self, listing: Listing, top_row: int = 0) -> None:
        self._wanted = listing, top_row
        if not self._busy:
            self._start()

    def dictation(self, row: int) -> Dictation | None:
        """None until its page has come."""
        found = self._rows.get(self.ids[row])
        if found is None and (page := row // PAGE_ROWS) not in self._fetching:
            self._fetching.add(page)
            ids = self.ids[page * PAGE_ROWS : (page + 1) * PAGE_ROWS]
            self._context.background.run(self._worklist.page, ids, done=self._take_page, owner=self)
        return found

    def rowCount(self, parent: Index = ROOT) -> int:
        return len(self.ids)

    def columnCount(self, parent: Index = ROOT) -> int:
        return len(COLUMNS)

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = DISPLAY) -> Any:
        return (
            COLUMNS[section].title if role == DISPLAY and orientation == Qt.Orientation.Horizontal else None
        )

    def data(self, index: Index, role: int = DISPLAY) -> Any:
        if role not in (DISPLAY, _COLOR, _FONT, _TIP) or not (dictation := self.dictation(index.row())):
            return None
        column = COLUMNS[index.column()]
        if role == DISPLAY:
            return column.text(dictation)
        if role == _TIP:
            if column.order is Order.DELIVERY:
                return plain_tip(dictation.delivery_reason)
            return plain_tip(
                dictation.problem or column.text(dictation) + "\nOn legal hold" * dictation.legal_hold
            )
        color = _color(dictation, column.order)
        if role == _FONT:
            return self._bold if color in ("error", "warning") else None
        return self._context.theme.color(color) if color else None

    def _start(self) -> None:
        wanted, self._wanted, self._busy = self._wanted, None, self._wanted is not None
        if wanted:
            self._context.background.run(
                self._query, *wanted, done=self._take, failed=self._failed, owner=self
            )

    def _query(self, listing: Listing, top_row: int) -> _Answer:
        """Another listing's first page is shown at once, since sorting all of it takes longer."""
        top_row, limit = (top_row, None) if listing == self._shown else (0, PAGE_ROWS)
        ids = self._worklist.ids(listing, limit)
        rows = self._worklist.page(ids[max(top_row - PAGE_ROWS // 2, 0) : top_row + PAGE_ROWS])
        return _Answer(listing, ids, rows, self._worklist.counts(), self._context.workspace.doctors.names())

    def _take(self, answer: _Answer) -> None:
        listing, ids = answer.listing, answer.ids
        self.counts, self.doctors = answer.counts, answer.doctors
        self.about_to_load.emit()
        self._fetching.clear()
        self._rows = answer.rows
        if ids == self.ids:
            self._repaint()
        else:
            self.beginResetModel()
            self.ids = ids
            self.endResetModel()
        another, self._shown = listing != self._shown, listing
        if another and len(ids) == PAGE_ROWS:
            self._wanted = self._wanted or (listing, 0)
        self._context.notices.dismiss("worklist")
        self._start()
        self.loaded.emit(another)

    def _failed(self, error: Exception) -> None:
        self._context.notices.error(str(error), key="worklist")
        self._start()

    def _take_page(self, rows: dict[int, Dictation]) -> None:
        self._rows.update(rows)
        self._repaint()

    def _repaint(self) -> None:
        if self.ids:
            self.dataChanged.emit(self.index(0, 0), self.index(len(self.ids) - 1, len(COLUMNS) - 1))


def _color(dictation: Dictation, column: Order) -> str:
    if column is Order.ASSIGNEE and dictation.hands.holder:
        return "accent"
    if column is Order.DELIVERY and dictation.delivery_reason:
        return "error" if dictation.delivery == "Rejected" else "warning"
    if column is Order.STATUS and dictation.stage != dictation.status.label:
        return "warning"
    if column is Order.STATUS:
        colors = {Status.READY: "good", Status.WAITING: "muted", Status.FINISHED: "muted"}
        return "error" if dictation.problem else colors.get(dictation.status, "")
    if dictation.status is Status.FINISHED:
        return "muted"
    if column is Order.PRIORITY:
        return {Priority.STAT: "error", Priority.HIGH: "warning"}.get(dictation.job.priority, "")
    return "error" if column is Order.DUE and overdue(dictation) else ""


class WorklistView(RowTable):
    """The worklist's table."""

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
