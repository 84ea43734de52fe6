"""Retention in the window: its dialog, legal holds, and the daily run."""

from collections.abc import Sequence
from datetime import date
from functools import partial

from PySide6.QtCore import QObject, QTimer

from engine.errors import EarmarkError
from engine.jobs.process import Rank
from engine.office.export.tables import Table
from engine.office.retention import (
    RetentionPreview,
    due_table,
    preview,
    read_policy,
    run_retention,
    set_legal_hold,
)
from engine.workspace.retention import Policy, RetentionPaused, age_text
from gui.common.context import Context
from gui.common.dialogs import Dialog, confirm
from gui.common.fields import open_choice
from gui.common.tables import Cells, RowTable
from gui.common.widgets import label

MOST_SHOWN = 1000
FIRST_MILLISECONDS, LATER_MILLISECONDS = 60_000, 3_600_000
_NOTICE = "retention"


class RetentionDialog(Dialog):
    """Two ages, and what they would remove today. Only what has been shown can be saved."""

    def __init__(self, context: Context) -> None:
        super().__init__(context.window, "Retention", ok="Save")
        self._context = context
        self._shown: RetentionPreview | None = None
        self.audio = open_choice(["never", "30 days", "90 days", "1 year"], "")
        self.everything = open_choice(["never", "1 year", "7 years", "10 years"], "")
        about = "A job's age counts from when it was last imported, finished or changed."
        self.form.addRow(label(about, wrap=True))
        self.form.addRow("Remove &audio after", self.audio)
        self.form.addRow("Remove &everything after", self.everything)
        self.summary, self.note = label(wrap=True), label(role="muted")
        self.cells = Cells(self)
        self.table = RowTable("Jobs that are due", self.cells, "No job is due.")
        self.body.addWidget(self.summary)
        self.body.addWidget(self.table, 1)
        self.body.addWidget(self.note)
        self._soon = QTimer(self, singleShot=True, interval=300)
        self._soon.timeout.connect(self._load)
        for field in (self.audio, self.everything):
            field.currentTextChanged.connect(self._changed)
        self.ok_button.setEnabled(False)
        self.resize(720, 540)
        self.audio.setFocus()
        context.background.run(context.workspace.retention.policy, done=self._fill, owner=self)

    def accept(self) -> None:
        if not (shown := self._shown):
            return
        question = f"Remove {shown.policy}, for good, now and every day? {shown}"
        if not shown.policy or confirm(self, question, "Remove"):
            save = self._context.workspace.retention.set
            self._context.background.run(
                save, shown.policy, shown.today, done=self._saved, failed=self.complain, owner=self
            )

    def _saved(self, _: None) -> None:
        self._context.notices.dismiss(_NOTICE)
        self._context.office_settings_changed.emit()
        super().accept()

    def _fill(self, policy: Policy) -> None:
        self.audio.setCurrentText(age_text(policy.audio_days))
        self.everything.setCurrentText(age_text(policy.everything_days))

    def _typed(self) -> tuple[str, str]:
        return self.audio.currentText(), self.everything.currentText()

    def _changed(self) -> None:
        self._shown = None
        self.ok_button.setEnabled(False)
        self.summary.setText("Counting…")
        self._soon.start()

    def _load(self) -> None:
        workspace, typed = self._context.workspace, self._typed()

        def read() -> tuple[RetentionPreview, Table]:
            shown = preview(workspace, read_policy(*typed))
            return shown, due_table(workspace, shown, MOST_SHOWN)

        def show(shown: RetentionPreview | None, table: Table, problem: object = "") -> None:
            if typed == self._typed():
                self._shown = shown
                self.ok_button.setEnabled(shown is not None)
                self.complain(problem)
                self.summary.setText(str(shown or ""))
                self.cells.show(table)
                self.table.set_widths([9, 12, 12, 20])
                self.note.setText(f"These are the newest {MOST_SHOWN:,}." * (len(table) > MOST_SHOWN))

        self._context.background.run(
            read, done=lambda found: show(*found), failed=partial(show, None, [()]), owner=self
        )


def toggle_legal_hold(context: Context, ids: Sequence[int]) -> None:
    """Holds them all, or if all are held, asks to lift that."""

    def decide(held: list[int]) -> None:
        lifting = set(ids) <= set(held)
        jobs = f"job {ids[0]}" if len(ids) == 1 else f"{len(ids):,} jobs"
        question = f"Lift the legal hold on {jobs}? What is past its age goes in the next run."
        if not lifting or confirm(context.window, question, "Lift"):
            context.background.run(set_legal_hold, context.workspace, ids, not lifting, done=tell)

    def tell(outcome: str) -> None:
        context.notices.info(outcome, key="legal hold")
        context.dictations_changed.emit()

    context.background.run(context.workspace.retention.held, done=decide)


class DailyRetention(QObject):
    """Runs the policy in a supervisor's window: once a day, and when it has been changed."""

    def __init__(self, context: Context) -> None:
        super().__init__(context)
        self._context, self._running = context, False
        self._ran: tuple[Policy, date] | None = None
        self._timer = QTimer(self, interval=FIRST_MILLISECONDS)
        self._timer.timeout.connect(self.poke)
        if context.workspace.is_supervisor:
            self._timer.start()
            context.office_settings_changed.connect(self.poke)
            context.closing.connect(self._timer.stop)

    def poke(self) -> None:
        self._timer.setInterval(LATER_MILLISECONDS)
        read = self._context.workspace.retention.policy
        self._context.background.run(read, done=self._run, failed=lambda _: None, owner=self)

    def _run(self, policy: Policy) -> None:
        if policy and not self._running and self._ran != (policy, date.today()):
            self._running = True
            self._context.engine.submit(
                run_retention,
                self._context.workspace.location,
                done=partial(self._ended, (policy, date.today())),
                failed=self._failed,
                cancelled=partial(self._ended, (policy, date.today())),
                background=True,
                rank=Rank.LAST,
                owner=self,
                label="Removing by age",
            )

    def _ended(self, ran: tuple[Policy, date], outcome: str = "") -> None:
        self._ran, self._running = ran, False
        if outcome:
            self._context.notices.info(outcome, key=_NOTICE)
        self._context.dictations_changed.emit()

    def _failed(self, error: EarmarkError) -> None:
        self._running = False
        if isinstance(error, RetentionPaused):
            review = "Retention…", lambda: RetentionDialog(self._context).ask()
            self._context.notices.warn(str(error), review, _NOTICE)
        else:
            self._context.notices.error(f"Removing by age failed. {error}", key=_NOTICE)
