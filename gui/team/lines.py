"""Lines and editing time, per day or per report."""

from datetime import date

from PySide6.QtWidgets import QHBoxLayout

from engine.draft import clock
from engine.office.export.tables import Table, work_table
from engine.office.team import overseen
from engine.workspace.log import Action
from engine.workspace.productivity import LINE_CHARACTERS, WorkDone
from gui.common.context import Context
from gui.common.dialogs import Dialog
from gui.common.fields import choice, periods, side_button
from gui.common.tables import Cells, RowTable
from gui.common.widgets import label
from gui.export.dialog import save_table


class LinesDialog(Dialog):
    """The table of lines and editing time for a period."""

    def __init__(self, context: Context) -> None:
        super().__init__(context.window, "Lines and time", ok="Close", cancel=None)
        self._context, self._periods = context, periods(date.today())
        self.per_report = choice("Rows", [("Per day", False), ("Per report", True)])
        self.period = choice("Period", [(name, name) for name in self._periods])
        self.cells = Cells(self)
        empty = "No work in this period.\nEach report that is finished adds its lines and editing time here."
        self.table = RowTable("Lines and time", self.cells, empty)
        self.total = label(role="heading")
        top = QHBoxLayout()
        for box in (self.per_report, self.period):
            box.currentIndexChanged.connect(self._load)
            top.addWidget(box)
        top.addStretch()
        top.addWidget(self.total)
        self.body.addLayout(top)
        self.body.addWidget(self.table, 1)
        note = f"A line is {LINE_CHARACTERS} characters with spaces, counted when a report is first finished."
        self.body.addWidget(label(note, "muted"))
        save = side_button("&Save as CSV…")
        save.clicked.connect(self._save)
        self.buttons.addButton(save, self.buttons.ButtonRole.ResetRole)
        self.resize(900, 480)
        self.per_report.setFocus()
        self._load()

    def _save(self) -> None:
        if save_table(self, "lines.csv", self.cells.table):
            log = self._context.workspace.log
            self._context.background.run(lambda: log.add(Action.EXPORTED, detail="table of lines"))

    def _asked(self) -> tuple[bool, date | None, date | None]:
        return self.per_report.currentData(), *self._periods[self.period.currentData()]

    def _load(self) -> None:
        workspace, asked = self._context.workspace, self._asked()

        def show(result: tuple[Table, WorkDone]) -> None:
            table, total = result
            if asked == self._asked():
                self.cells.show(table)
                self.table.set_widths([11, 15, 6, 28, 14, 8, 9] if asked[0] else [14, 22, 12, 12, 12])
                self.total.setText(
                    f"{total.reports:,} finished, {total.lines:,.1f} lines, {clock(total.seconds)} editing"
                )

        self._context.background.run(
            lambda: (
                work_table(workspace, *asked),
                workspace.productivity.total(*asked[1:], overseen(workspace)),
            ),
            done=show,
            failed=self.complain,
            owner=self,
        )
