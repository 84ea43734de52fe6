"""The outbox: what is waiting or rejected, and one job's deliveries and corrections."""

from collections.abc import Callable, Iterable
from typing import Any

from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QHBoxLayout

from engine.errors import EarmarkError
from engine.office.delivery.presenting import deliveries_table, outbox_summary
from engine.workspace.deliveries import DeliveryState
from engine.workspace.outbox import Delivery
from gui.common.context import Context
from gui.common.dialogs import Dialog, confirm
from gui.common.fields import choice, side_button
from gui.common.tables import Cells, RowTable
from gui.common.widgets import label

_REFRESH_MILLISECONDS = 1000
_PENDING, _JOB, _LATEST = "pending", "job", "latest"


class OutboxDialog(Dialog):
    """It opens on `job`, if one is selected that has deliveries or corrections."""

    def __init__(self, context: Context, job: int | None = None) -> None:
        super().__init__(context.window, "Outbox", ok="Close", cancel=None)
        self._context, self._outbox, self._job = context, context.workspace.outbox, job
        self.entries: list[Delivery] = []
        views = [("Waiting and rejected", _PENDING), ("The latest", _LATEST)]
        known = job and (self._outbox.entries([job]) or self._outbox.amendments(job))
        self.view = choice("Show", [*views, (f"Job {job}", _JOB)] if job else views, _JOB if known else None)
        self.cells = Cells(self)
        routed = context.workspace.routes.all()
        empty = (
            "Nothing is here."
            if routed
            else "Nothing is delivered until a supervisor adds a route in Settings."
        )
        self.table = RowTable("Deliveries", self.cells, empty)
        self.summary, self.reason, self.corrections = label(role="muted"), label(wrap=True), label(wrap=True)
        self.again, self.stop = side_button("&Send again"), side_button("S&top…")
        self.stop.setVisible(context.workspace.is_supervisor)
        top, prompt = QHBoxLayout(), label("S&how")
        prompt.setBuddy(self.view)
        for widget in (prompt, self.view):
            top.addWidget(widget)
        top.addStretch(1)
        top.addWidget(self.summary)
        self.body.addLayout(top)
        self.body.addWidget(self.table, 1)
        for line in (self.reason, self.corrections):
            self.body.addWidget(line)
        for button in (self.again, self.stop):
            self.buttons.addButton(button, self.buttons.ButtonRole.ResetRole)
        self.again.clicked.connect(self._send_again)
        self.stop.clicked.connect(self._stop)
        self.view.currentIndexChanged.connect(self._load)
        self.table.selectionModel().selectionChanged.connect(self._describe)
        timer = QTimer(self, interval=_REFRESH_MILLISECONDS)
        timer.timeout.connect(self._load)
        timer.start()
        self.resize(980, 480)
        self.table.setFocus()
        self._load()

    def _chosen(self) -> list[Delivery]:
        return [self.entries[row] for row in self.table.selected_rows()]

    def _load(self) -> None:
        view = self.view.currentData()
        self._context.background.run(self._read, view, done=self._show, failed=self.complain, owner=self)

    def _read(self, view: str) -> tuple[str, list[Delivery], list[str], str]:
        jobs = [self._job] if self._job and view == _JOB else []
        corrections = [str(each) for job in jobs for each in self._outbox.amendments(job)]
        entries = self._outbox.entries(jobs, everything=view == _LATEST)
        return view, entries, corrections, outbox_summary(self._context.workspace)

    def _show(self, found: tuple[str, list[Delivery], list[str], str]) -> None:
        view, entries, corrections, summary = found
        if view != self.view.currentData():
            return
        self.summary.setText(summary)
        self.corrections.setText("\n".join(corrections))
        self.corrections.setVisible(bool(corrections))
        if entries != self.entries or not self.cells.columnCount():
            chosen, self.entries = {each.id for each in self._chosen()}, entries
            self.cells.show(deliveries_table(entries))
            self.table.set_widths((7, 14, 13, 11, 17, 25))
            self.table.go_to_row(next((row for row, each in enumerate(entries) if each.id in chosen), 0))
        self._describe()

    def _describe(self) -> None:
        chosen = self._chosen()
        self.reason.setText(chosen[0].reason if chosen else "")
        unsent = self.view.currentData() == _JOB and not self.entries
        self.again.setText("&Send" if unsent else "&Send again")
        self.again.setEnabled(unsent or any(each.state != DeliveryState.WITHDRAWN for each in chosen))
        self.stop.setEnabled(any(each.pending for each in chosen))

    def _send_again(self) -> None:
        if chosen := self._chosen():
            self._do(self._outbox.resend, chosen)
        elif job := self._job:
            self._do(self._outbox.send_job, [job])

    def _stop(self) -> None:
        pending = [each for each in self._chosen() if each.pending]
        what = (
            f"{len(pending):,} deliveries"
            if pending[1:]
            else f"this delivery of job {pending[0].dictation_id}"
        )
        if confirm(self, f"Stop {what}? Someone will have to tell the receiver another way.", "Stop"):
            self._do(self._outbox.stop, pending)

    def _do(self, change: Callable[[Any], object], items: Iterable[object]) -> None:
        def over(outcome: object) -> None:
            self.complain(outcome if isinstance(outcome, EarmarkError) else "")
            self._context.dictations_changed.emit()
            self._load()

        self._context.background.run(lambda: list(map(change, items)), done=over, failed=over, owner=self)
