"""The Office screen: each person's load and lines, what is overdue, questions and reviews."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date
from functools import partial

from PySide6.QtCore import QSignalBlocker, Qt, QTimer
from PySide6.QtWidgets import QHBoxLayout, QSplitter, QTabBar, QVBoxLayout, QWidget

from engine.errors import EarmarkError
from engine.office.team import Table, overseen, people_table, whose
from engine.workspace.store import Workspace
from engine.workspace.team import MOST_LISTED, Referral, ReferralKind
from engine.workspace.worklist import Listing, Order
from gui.common.actions import STRETCH
from gui.common.context import Context
from gui.common.fields import choice, periods
from gui.common.screen import REFRESH_MILLISECONDS, Screen
from gui.common.tables import Cells, RowTable
from gui.common.widgets import label
from gui.team.accounts import AccountsDialog
from gui.team.dialogs import assign_jobs, draw_sample
from gui.team.feedback import FeedbackPane, FeedbackWatch
from gui.team.people import PeopleDialog

OVERDUE, QUESTIONS, SAMPLE, FEEDBACK = range(4)
TITLES = ("Overdue", "Questions", "To review", "Feedback")

_EMPTY = (
    "Nothing is overdue.",
    "No question is waiting.",
    "No report is waiting for review.",
    "No answer or review has come back yet.",
)


@dataclass(frozen=True)
class Tray:
    """One tab's list. `keys` holds each row's dictation and referral, and `count` is what the tab shows."""

    table: Table
    keys: list[tuple[int, int | None]]
    count: int
    referrals: Sequence[Referral] = ()


def read_trays(workspace: Workspace) -> list[Tray]:
    waiting, returned = (
        workspace.team.waiting(overseen(workspace)),
        workspace.team.returned(overseen(workspace)),
    )
    questions, sample, held = ([each for each in waiting if each.kind == kind] for kind in ReferralKind)
    sample = held + sample
    unseen = sum(not each.seen and each.author == workspace.author for each in returned)
    return [
        _overdue(workspace),
        _referred(workspace, questions, len(questions)),
        _referred(workspace, sample, len(sample)),
        _referred(workspace, returned, unseen),
    ]


def _overdue(workspace: Workspace) -> Tray:
    ids = workspace.worklist.ids(Listing(order=Order.DUE, overdue=True))
    found = workspace.worklist.page(ids[:MOST_LISTED])
    jobs = [found[each] for each in ids[:MOST_LISTED] if each in found]
    rows = [
        (
            each.id,
            each.job.patient or each.name,
            whose(each),
            f"{each.job.due:%Y-%m-%d %H:%M}",
            each.stage,
            each.job.priority.label,
        )
        for each in jobs
    ]
    headings = "Job", "Patient", "With", "Due", "Status", "Priority"
    return Tray([headings, *rows], [(each.id, None) for each in jobs], len(ids))


def _referred(workspace: Workspace, referrals: list[Referral], count: int) -> Tray:
    jobs = workspace.worklist.page([each.dictation_id for each in referrals])
    referrals = [each for each in referrals if each.dictation_id in jobs]
    table: Table = [("Job", "Patient", "Author", "Since", "State", "Note")]
    for each in referrals:
        job, when = jobs[each.dictation_id], f"{each.returned_at or each.sent_at:%Y-%m-%d %H:%M}"
        said = " ".join((each.comment or each.question).split())
        table.append((job.id, job.job.patient or job.name, each.author, when, each.state, said))
    return Tray(table, [(each.dictation_id, each.id) for each in referrals], count, referrals)


class OfficeScreen(Screen):
    """The table of people, above the lists of jobs that need someone."""

    def __init__(self, context: Context) -> None:
        super().__init__(context)
        self.period = choice("Period", [(name, name) for name in periods(date.today())])
        self.people, self.jobs = Cells(self), Cells(self)
        self.people_table, self.table = RowTable("People", self.people), RowTable("Jobs", self.jobs)
        self.tabs, self.hint = QTabBar(drawBase=False, expanding=False), label(role="muted")
        self.tabs.setAccessibleName("Lists")
        for title in TITLES:
            self.tabs.addTab(title)
        self.pane, self.watch = FeedbackPane(context), FeedbackWatch(context, self.show_referral)
        self._trays = [Tray([()], [], 0)] * len(TITLES)
        self._shown, self._wanted = self._trays[0], 0
        self._busy = self._again = False
        self._timer = QTimer(self, interval=REFRESH_MILLISECONDS)
        self._register()
        self._lay_out()
        for changed in (
            self._timer.timeout,
            context.dictations_changed,
            self.period.currentIndexChanged,
            self.pane.seen,
        ):
            changed.connect(self.refresh)
        self.period.activated.connect(lambda: self.table.setFocus())
        self.tabs.currentChanged.connect(self._show_tray)
        self.table.selectionModel().currentRowChanged.connect(self._fill_pane)
        self.table.activated.connect(self._open)

    def activated(self) -> None:
        self.table.setFocus()
        self._timer.start()
        self.refresh()

    def deactivated(self) -> None:
        self._timer.stop()
        self.context.notices.dismiss("office")

    def shut_down(self) -> None:
        self._timer.stop()
        self.watch.stop()

    def show_referral(self, referral: Referral) -> None:
        self._wanted, held = referral.id, referral.kind == ReferralKind.HOLD
        with QSignalBlocker(self.tabs):  # The list as last read may lack it, and another would count as seen.
            self.tabs.setCurrentIndex(FEEDBACK if referral.returned_at else SAMPLE if held else QUESTIONS)
        self.context.show_screen("office")
        self.refresh()

    def refresh(self) -> None:
        self._again = self._busy
        if self._timer.isActive() and not self._busy:
            self._busy, workspace = True, self.context.workspace
            period = periods(date.today())[self.period.currentData()]
            self.context.background.run(
                lambda: (people_table(workspace, *period), read_trays(workspace)),
                done=self._take,
                failed=self._failed,
                owner=self,
            )

    def _take(self, result: tuple[Table, list[Tray]]) -> None:
        (people, self._trays), self._busy = result, False
        self.context.notices.dismiss("office")
        if people != self.people.table:
            self.people.show(people)
            self.people_table.set_widths([22, 12, 12, 22, 12, 12, 16, 12])
        for at, (title, tray) in enumerate(zip(TITLES, self._trays, strict=True)):
            new = " new" * (at == FEEDBACK)
            self.tabs.setTabText(at, f"{title} ({tray.count:,}{new})" if tray.count else title)
        self._show_tray()
        if self._again:
            self.refresh()

    def _failed(self, error: EarmarkError) -> None:
        self._busy = False
        self.context.notices.error(error, key="office")

    def _show_tray(self) -> None:
        tray, row = self._trays[self.tabs.currentIndex()], self.table.currentIndex().row()
        wanted = [key for key in tray.keys if key[1] == self._wanted]
        kept = [key for key in wanted or self._shown.keys[row : row + 1] if key in tray.keys]
        if tray != self._shown or wanted:
            self._shown, self._wanted = tray, 0 if wanted else self._wanted
            self.jobs.show(tray.table)
            self.table.set_widths([6, 20, 18, 16, 10])
            self.table.go_to_row(tray.keys.index(kept[0]) if kept else 0)
        self.hint.setText(_EMPTY[self.tabs.currentIndex()])
        self.hint.setVisible(not tray.keys)
        self._fill_pane()

    def _fill_pane(self) -> None:
        row = self.table.currentIndex().row()
        self.pane.show_referral(next(iter(self._shown.referrals[row : row + 1]), None))

    def _selected(self) -> list[int]:
        if not (ids := [self._shown.keys[row][0] for row in self.table.selected_rows()]):
            self.context.notices.status("Select a job in the lower list first.")
        return ids

    def _open(self) -> None:
        for dictation_id in self._selected()[:1]:
            self.context.open_dictation(dictation_id)

    def _assign(self) -> None:
        if ids := self._selected():
            assign_jobs(self.context, sorted(set(ids)))

    def _draw(self) -> None:
        if draw_sample(self.context):
            self.tabs.setCurrentIndex(SAMPLE)

    def _show_accounts(self) -> None:
        AccountsDialog(self.context).ask()

    def _show_people(self) -> None:
        PeopleDialog(self.context).ask()

    def _turn(self, step: int) -> None:
        self.tabs.setCurrentIndex((self.tabs.currentIndex() + step) % len(TITLES))
        self.table.setFocus()

    def _register(self) -> None:
        add = partial(self.context.actions.add, menu="Worklist", screen="office")
        self.context.actions.separator("Worklist")
        add("team.open", "&Open", "Return", self._open, icon="editor", native=True)
        for supervised in (
            add("team.assign", "&Assign…", "Ctrl+G", self._assign, icon="office"),
            add("team.sample", "&Draw a sample…", "Ctrl+D", self._draw, icon="check"),
        ):
            supervised.setEnabled(self.context.workspace.is_supervisor)
        add(
            "team.accounts", "Turnaround, &billing and quality…", "Ctrl+B", self._show_accounts, icon="list"
        ).setIconText("Turnaround and billing")
        add("team.people", "Peop&le…", "Ctrl+Shift+U", self._show_people, icon="office")
        add("team.change", "Next &change", "F3", self.pane.changes.next_change, icon="next")
        add("team.next_list", "Nex&t list", "Ctrl+Tab", partial(self._turn, 1))
        add("team.previous_list", "Pre&vious list", "Ctrl+Shift+Tab", partial(self._turn, -1))
        add("team.period", "Choose the &period", "Ctrl+U", self.period.showPopup)

    def _lay_out(self) -> None:
        top, upper, lower = QHBoxLayout(), QWidget(), QWidget()
        top.addWidget(label("People", "heading"), 1)
        top.addWidget(label("Finished in", "muted"))
        top.addWidget(self.period)
        self.hint.setAlignment(Qt.AlignmentFlag.AlignCenter)
        QVBoxLayout(self.table.viewport()).addWidget(self.hint)
        sides = QSplitter(childrenCollapsible=False, handleWidth=12)
        sides.addWidget(self.table)
        sides.addWidget(self.pane)
        sides.setSizes([790, 540])
        above, below = QVBoxLayout(upper), QVBoxLayout(lower)
        above.addLayout(top)
        above.addWidget(self.people_table)
        below.addWidget(self.tabs)
        below.addWidget(sides, 1)
        halves = QSplitter(Qt.Orientation.Vertical, childrenCollapsible=False)
        for half, column in ((upper, above), (lower, below)):
            column.setContentsMargins(12, 6, 12, 6)
            halves.addWidget(half)
        halves.setSizes([240, 420])
        page = QVBoxLayout(self)
        page.setContentsMargins(0, 0, 0, 0)
        page.setSpacing(0)
        page.addWidget(
            self.context.actions.toolbar(
                "team.open",
                "team.assign",
                "team.sample",
                "team.accounts",
                "team.people",
                STRETCH,
                "team.change",
            )
        )
        page.addWidget(halves, 1)
