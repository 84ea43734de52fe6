"""The worklist: what there is to do, most urgent first."""

from datetime import date
from functools import partial

from PySide6.QtCore import Qt, QTimer
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import QComboBox, QHBoxLayout, QVBoxLayout

from engine.workspace.records import Status
from engine.workspace.worklist import UNFINISHED, Listing
from gui.common.actions import STRETCH
from gui.common.context import Context
from gui.common.fields import choice
from gui.common.screen import REFRESH_MILLISECONDS, Screen, Selection
from gui.common.tables import SearchField
from gui.common.widgets import label
from gui.worklist.table import COLUMNS, WorklistModel, WorklistView

TODAY, ALL, MINE, OVERDUE, QUESTIONS = "today", "all", "mine", "overdue", "questions"
UNDELIVERED = "undelivered"
_VIEWS = [
    ("Today's work", TODAY),
    ("All dictations", ALL),
    ("Mine", MINE),
    ("Overdue", OVERDUE),
    ("With a question", QUESTIONS),
    ("Not delivered", UNDELIVERED),
    *((status.label, status.value) for status in Status),
]
_TOOLS = (
    *("worklist.add", "worklist.open", "office.job", "worklist.assign", "worklist.delete", None),
    *("office.export", "office.print", STRETCH),
    *("office.earlier", "office.words", "office.lines", "office.settings"),
)


class WorklistScreen(Screen):
    """The table of dictations, with its search and filters. The window's actions apply to its selection."""

    def __init__(self, context: Context) -> None:
        super().__init__(context)
        self.rows = WorklistModel(context)
        self.table = WorklistView(self.rows)
        self.search = SearchField("Search by patient, record number, doctor or recording", self.table)
        self.view = choice("Show", _VIEWS)
        self.doctor = choice("Doctor", [("All doctors", None)])
        self.order = choice("Sort by", [(f"By {column.title.lower()}", column.title) for column in COLUMNS])
        self.summary, self.hint = label(role="muted"), label(role="muted")
        self.watched_folder, self.delivery = label(role="muted"), label(role="warning", wrap=True)
        self._open_when_loaded = False
        self._timer = QTimer(self, interval=REFRESH_MILLISECONDS)
        self._register()
        self._lay_out()
        self._connect()

    def activated(self) -> None:
        self.table.setFocus()
        self._timer.start()
        self.refresh()

    def deactivated(self) -> None:
        self._timer.stop()
        self.context.notices.dismiss("worklist")

    def shut_down(self) -> None:
        self._timer.stop()

    def refresh(self) -> None:
        if self._timer.isActive():
            self.rows.show(self.listing(), max(self.table.rowAt(0), 0))

    def listing(self) -> Listing:
        view, header = self.view.currentData(), self.table.horizontalHeader()
        return Listing(
            search=self.search.text(),
            doctor=self.doctor.currentData(),
            statuses=()
            if view in (ALL, UNDELIVERED)
            else tuple(each for each in Status if each == view) or UNFINISHED,
            assignee=self.context.workspace.author if view == MINE else None,
            overdue=view == OVERDUE,
            with_question=view == QUESTIONS,
            undelivered=view == UNDELIVERED,
            also_finished_on=date.today() if view == TODAY else None,
            order=COLUMNS[header.sortIndicatorSection()].order,
            descending=header.sortIndicatorOrder() == Qt.SortOrder.DescendingOrder,
        )

    def selection(self) -> Selection:
        rows = self.table.selected_rows()
        first = self.rows.dictation(rows[0]) if rows else None
        title = first.job.patient or first.name if first else ""
        return Selection(self.table.selected_ids(), doctor=self.doctor.currentData(), title=title)

    def open_selected(self) -> None:
        """Enter straight after typing waits for what was typed, so it never opens a stale first row."""
        self._open_when_loaded = not self.rows.settled
        if self.rows.settled and (ids := self.table.selected_ids()):
            self.context.open_dictation(ids[0])

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() == Qt.Key.Key_Escape:
            self.search.clear()
            self.table.setFocus()
        else:
            super().keyPressEvent(event)

    def _register(self) -> None:
        add = partial(self.context.actions.add, menu="Worklist", screen="worklist")
        to_search = partial(self.search.setFocus, Qt.FocusReason.ShortcutFocusReason)
        self.context.actions.separator("Worklist")
        add("worklist.search", "&Search", "Ctrl+F", to_search)
        add("worklist.all", "Show all or &today's", "Ctrl+L", self._switch_to_all)
        add("worklist.mine", "Show &mine or today's", "Ctrl+M", self._switch_to_mine)
        add("worklist.status", "Choose a stat&us", "Ctrl+U", partial(_drop_down, self.view))
        add("worklist.doctor", "Choose a do&ctor", "Ctrl+D", partial(_drop_down, self.doctor))
        add("worklist.sort", "Sort &by", "Ctrl+R", partial(_drop_down, self.order))
        add("worklist.reverse", "&Reverse the order", "Ctrl+Shift+R", self._reverse)

    def _lay_out(self) -> None:
        filters, footer = QHBoxLayout(), QHBoxLayout()
        filters.addWidget(self.search, 1)
        for box in (self.view, self.doctor, self.order):
            box.setMinimumContentsLength(14)
            box.setSizeAdjustPolicy(box.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
            filters.addWidget(box)
        footer.addWidget(self.summary, 1)
        footer.addWidget(self.watched_folder)
        self.hint.setAlignment(Qt.AlignmentFlag.AlignCenter)
        QVBoxLayout(self.table.viewport()).addWidget(self.hint)
        body = QVBoxLayout()
        body.setContentsMargins(12, 10, 12, 4)
        body.setSpacing(8)
        body.addLayout(filters)
        body.addWidget(self.table, 1)
        body.addWidget(self.delivery)
        body.addLayout(footer)
        page = QVBoxLayout(self)
        page.setContentsMargins(0, 0, 0, 0)
        page.setSpacing(0)
        page.addWidget(self.context.actions.toolbar(*_TOOLS))
        page.addLayout(body, 1)

    def _connect(self) -> None:
        header = self.table.horizontalHeader()
        for changed in (
            self.search.textChanged,
            self.view.currentIndexChanged,
            self.doctor.currentIndexChanged,
        ):
            changed.connect(self.refresh)
        for box in (self.doctor, self.view, self.order):
            box.activated.connect(lambda: self.table.setFocus())
        self.context.folder_scanned.connect(self.watched_folder.setText)
        self._timer.timeout.connect(self.refresh)
        self.context.dictations_changed.connect(self.refresh)
        header.sortIndicatorChanged.connect(self._sorted)
        self.order.activated.connect(
            lambda column: header.setSortIndicator(column, Qt.SortOrder.AscendingOrder)
        )
        self.search.returnPressed.connect(self.open_selected)
        self.table.opened.connect(self.open_selected)
        self.table.delete_pressed.connect(self._delete)
        self.table.typed.connect(self._start_search)
        self.rows.loaded.connect(self._loaded)
        self.table.selectionModel().selectionChanged.connect(self._explain_delivery)

    def _explain_delivery(self) -> None:
        """Under the table, since a tooltip cannot be reached by keys."""
        row = self.table.currentIndex().row()
        dictation = self.rows.dictation(row) if 0 <= row < len(self.rows.ids) else None
        self.delivery.setText(dictation.delivery_reason if dictation else "")
        self.delivery.setVisible(bool(self.delivery.text()))

    def _delete(self) -> None:
        if self.context.workspace.is_supervisor:
            self.context.actions["worklist.delete"].trigger()
        else:
            self.context.notices.status("Only a supervisor can delete dictations.")

    def _switch_to_all(self) -> None:
        self.view.setCurrentIndex(self.view.findData(ALL if self.view.currentData() == TODAY else TODAY))

    def _switch_to_mine(self) -> None:
        self.view.setCurrentIndex(self.view.findData(TODAY if self.view.currentData() == MINE else MINE))

    def _reverse(self) -> None:
        header = self.table.horizontalHeader()
        reverse = Qt.SortOrder(1 - header.sortIndicatorOrder().value)
        header.setSortIndicator(header.sortIndicatorSection(), reverse)

    def _sorted(self, column: int) -> None:
        self.order.setCurrentIndex(column)
        self.refresh()

    def _start_search(self, text: str) -> None:
        self.search.setFocus()
        self.search.setText(text)

    def _loaded(self) -> None:
        counts = self.rows.counts
        parts = [f"{counts[status]:,} {status}" for status in Status if status in counts]
        if self.rows.settled:
            self.summary.setText(
                f"{len(self.rows.ids):,} shown.  In all: {', '.join(parts)}." if parts else ""
            )
        self._explain_delivery()
        self.hint.setText(self._hint())
        self.hint.setVisible(not self.rows.ids)
        for row, name in enumerate(self.rows.doctors, 1):
            if self.doctor.findData(name) < 0:
                self.doctor.insertItem(row, name, name)
        if self._open_when_loaded:
            self.open_selected()

    def _hint(self) -> str:
        key = self.context.actions.key_text
        if not self.rows.counts:
            return (
                f"No dictations yet.\n\n{key('worklist.add')} adds recordings, or drop them here.\n"
                f"{key('office.settings')} sets a folder to watch."
            )
        wider = f" {key('worklist.all')} shows all dictations." if self.view.currentData() != ALL else ""
        return f"Nothing here {'matches' if self.search.text() else 'now'}.{wider}"


def _drop_down(box: QComboBox) -> None:
    box.setFocus()
    box.showPopup()
