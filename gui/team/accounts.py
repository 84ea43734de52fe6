"""Turnaround, late jobs, billing and quality, for a period."""

from datetime import date

from PySide6.QtGui import QKeySequence, QShortcut
from PySide6.QtWidgets import QHBoxLayout, QLineEdit, QTabBar

from engine.errors import EarmarkError
from engine.office.accounts import Grouping, account_table
from engine.office.date_order import puts_day_first
from engine.office.team import Table
from engine.text.dates import parse_day, written_day
from engine.workspace.log import Action
from engine.workspace.productivity import LINE_CHARACTERS
from engine.workspace.review_scores import PASSING_SCORE
from gui.common.actions import on_this_system
from gui.common.context import Context
from gui.common.dialogs import Dialog
from gui.common.fields import choice, periods, side_button
from gui.common.tables import Cells, RowTable
from gui.common.widgets import label
from gui.export.dialog import save_table

_NOTES = {
    "turnaround": "From a recording's arrival until its report is first finished, and not held for review.",
    "late jobs": "Those overdue now, then those of this period that were finished late.",
    "billing": f"A line is {LINE_CHARACTERS} characters with spaces. Deleted jobs still count.",
    "quality": f"100, less 3 for a critical error and 1 for a noncritical one. {PASSING_SCORE} passes.",
}
_GROUPINGS = {"By doctor": Grouping.DOCTOR, "By work type": Grouping.WORK_TYPE, "By both": Grouping.BOTH}
_WIDE = {"Doctor": 20, "Work type": 20, "Transcriptionist": 17, "Due": 16, "Finished": 16}


class AccountsDialog(Dialog):
    """One table at a time. A transcriptionist has only their own quality."""

    def __init__(self, context: Context) -> None:
        super().__init__(context.window, "Turnaround, billing and quality", ok="Close", cancel=None)
        self._context, self._periods = context, periods(date.today())
        self._day_first, self._asked = puts_day_first(context.workspace), object()
        self._names = list(_NOTES) if context.workspace.is_supervisor else ["quality"]
        self.tabs = QTabBar(drawBase=False, expanding=False)
        self.tabs.setAccessibleName("Tables")
        for name in self._names:
            self.tabs.addTab(f"&{name.capitalize()}")
        self.by = choice("Rows", [(text, by.value) for text, by in _GROUPINGS.items()])
        self.period = choice("Period", [(name, name) for name in self._periods], "This month")
        self.since, self.until = QLineEdit(placeholderText="Any day"), QLineEdit(placeholderText="Any day")
        self.cells, self.note = Cells(self), label(role="muted")
        self.table = RowTable("Table", self.cells, "Nothing in this period.")
        self.save_button = side_button("&Save as CSV…")
        self._lay_out()
        self._fill_period()
        self.period.currentIndexChanged.connect(self._fill_period)
        self.save_button.clicked.connect(self._save)
        for changed in (self.tabs.currentChanged, self.by.currentIndexChanged):
            changed.connect(self._load)
        for field in (self.since, self.until):
            field.textEdited.connect(self._load)
        for keys, step in (("Ctrl+Tab", 1), ("Ctrl+Shift+Tab", -1)):
            QShortcut(QKeySequence(on_this_system(keys)), self).activated.connect(
                lambda step=step: self._turn(step)
            )

    def _lay_out(self) -> None:
        top = QHBoxLayout()
        fields = {"&Period": self.period, "&From": self.since, "&Until": self.until, "&Rows": self.by}
        for text, field in fields.items():
            caption = label(text)
            caption.setBuddy(field)
            field.setAccessibleName(text[1:])
            top.addWidget(caption)
            top.addWidget(field)
        self.body.addWidget(self.tabs)
        self.body.addLayout(top)
        self.body.addWidget(self.table, 1)
        self.body.addWidget(self.note)
        self.buttons.addButton(self.save_button, self.buttons.ButtonRole.ResetRole)
        self.resize(1040, 540)
        self.table.setFocus()

    @property
    def _name(self) -> str:
        return self._names[self.tabs.currentIndex()]

    def _turn(self, step: int) -> None:
        self.tabs.setCurrentIndex((self.tabs.currentIndex() + step) % self.tabs.count())

    def _fill_period(self) -> None:
        for field, day in zip(
            (self.since, self.until), self._periods[self.period.currentData()], strict=True
        ):
            field.setText(written_day(day, self._day_first) if day else "")
        self._load()

    def _load(self) -> None:
        """Until the new table is there, the old one cannot be saved under its name."""
        self._asked = asked = object()
        self.cells.show([()])
        self.save_button.setEnabled(False)
        self.by.setEnabled(self._name in ("turnaround", "billing"))
        self.note.setText(_NOTES[self._name])
        self.complain("")
        try:
            days = [parse_day(field.text(), self._day_first) for field in (self.since, self.until)]
        except EarmarkError as error:
            self.complain(error)
            return

        def show(table: Table) -> None:
            if asked is self._asked:
                self.cells.show(table)
                self.table.set_widths([_WIDE.get(str(name), len(str(name)) + 4) for name in table[0]])
                self.save_button.setEnabled(True)

        asking = self._context.workspace, self._name, *days, Grouping(self.by.currentData())
        self._context.background.run(account_table, *asking, done=show, failed=self.complain, owner=self)

    def _save(self) -> None:
        name, log = self._name, self._context.workspace.log
        if save_table(self, f"{name}.csv", self.cells.table):
            self._context.background.run(lambda: log.add(Action.EXPORTED, detail=f"table of {name}"))
