"""The supervisor's screen."""

from collections.abc import Callable
from typing import Any

from PySide6.QtCore import Qt, QTimer
from PySide6.QtWidgets import QHBoxLayout, QStackedWidget, QTabWidget, QVBoxLayout

from engine.errors import EarmarkError
from engine.evaluation.comparison import jobs, presenting
from engine.evaluation.comparison.outcome import Comparison
from engine.evaluation.readiness import Readiness, readiness
from engine.evaluation.studies.catalog import STUDIES, run_study
from engine.office.date_order import puts_day_first
from engine.office.models.overview import choose_default
from gui.common.context import Context
from gui.common.dialogs import ask_save_file
from gui.common.notices import LostJob
from gui.common.screen import Screen
from gui.common.widgets import label
from gui.importing import ask_and_add_folder
from gui.supervisor.grid import ComparisonGrid
from gui.supervisor.guide import FIND, GuidePane
from gui.supervisor.options import ComparisonOptions
from gui.supervisor.profiles import ProfilesPane
from gui.supervisor.reader import DraftReader
from gui.supervisor.result_view import ResultView
from gui.supervisor.studies import StudiesPane

_EXPORTS = {
    "PDF (*.pdf)": ".pdf",
    "Web page (*.html)": ".html",
    "Spreadsheet (*.csv)": ".csv",
    "JSON (*.json)": ".json",
}
_TOOLBAR = ("compare", "study", "learn", "stop", "default", "read", "word", "export")
_NO_TRUTH = (
    "There is no truth to grade on yet. Finish some dictations, or import them with their truth files."
)


class SupervisorScreen(Screen):
    """The screen for comparisons, studies and profiles."""

    def __init__(self, context: Context) -> None:
        super().__init__(context)
        self._job: int | None = None
        self._invitation = ""
        self.choices, self.grid, self.studies = ComparisonOptions(), ComparisonGrid(), StudiesPane(context)
        self.guide = guide = GuidePane(context.workspace.is_supervisor)
        self.figures, self.weeks = ResultView(context), ResultView(context)
        self.profiles = ProfilesPane(context, self.choices.doctors.ticked)
        self.invitation, self.first_page, self.tabs = (
            label(role="muted", wrap=True),
            QStackedWidget(),
            QTabWidget(),
        )
        commands = [
            ("find", f"&{FIND}", "Ctrl+F", self.find_best, "search"),
            ("apply", "A&pply the advice", "Ctrl+Shift+D", self.apply, "check"),
            ("undo", "&Undo the last change of models", "Ctrl+U", self.undo, "undo"),
            ("compare", "&Compare", "Ctrl+R", self.compare, "refresh"),
            ("study", "Run &study", "Ctrl+T", self.run_study, "search"),
            ("learn", "&Learn", "Ctrl+L", self.learn, "level"),
            ("stop", "S&top", "Ctrl+K", self.stop, "close"),
            ("default", "Make &default", "Ctrl+D", self.adopt, "check"),
            ("read", "Side &by side…", "Ctrl+B", self.read, "verbatim"),
            ("word", "&Add word", "Ctrl+Shift+A", self.studies.view.add_word, "add"),
            ("roll_back", "&Roll back…", "Ctrl+Shift+B", self.profiles.roll_back, "undo"),
            ("export", "&Export results…", "Ctrl+Shift+S", self.export, "export"),
        ]
        for name, text, keys, slot, icon in commands:
            context.actions.add(
                f"supervisor.{name}", text, keys, slot, menu="Models", screen="supervisor", icon=icon
            )
        self._lay_out([f"supervisor.{name}" for name in _TOOLBAR])
        for button, slot in (
            (guide.reports.button, lambda: ask_and_add_folder(context)),
            (guide.dictations.button, lambda: ask_and_add_folder(context, "Import dictations")),
            (guide.search.button, self.find_best),
            (guide.stop_button, self.stop),
            (guide.apply_button, self.apply),
            (guide.undo_button, self.undo),
        ):
            button.clicked.connect(slot)
        guide.figures_wanted.connect(self._show_figures)
        # An import says after each recording that there is more.
        self._soon = QTimer(self, singleShot=True, interval=300)
        self._soon.timeout.connect(self._refresh)
        context.dictations_changed.connect(self._workspace_changed)
        self.grid.adopt.clicked.connect(self.adopt)
        self.grid.dictations.activated.connect(self.read)
        self.studies.run_button.clicked.connect(self.run_study)
        row_changes = self.studies.view.word_chosen, self.profiles.view.word_chosen
        for changed in (self.grid.moved, *row_changes, self.profiles.changed, self.tabs.currentChanged):
            changed.connect(self._enable)
        self._enable()

    def activated(self) -> None:
        self._refresh(focus=True)
        self.studies.refresh()
        (self.grid.cells if self.grid.isVisible() else self.tabs).setFocus()

    def find_best(self) -> None:
        def found(comparison: Comparison) -> None:
            self.guide.present(comparison)
            self._compared(comparison)
            self._refresh(focus=True)

        self.tabs.setCurrentWidget(self.guide)
        self._start("Finding the best models", found, jobs.find_best_models, list)

    def apply(self) -> None:
        if (comparison := self.guide.comparison) and (pending := self.guide.pending):
            # With no doctor named, the office's own default changes too.
            doctors = [each.doctor for each in pending] if len(pending) < len(comparison.changes) else []
            self._start("Applying", self._switched, jobs.apply_advice, lambda: [comparison, doctors])

    def undo(self) -> None:
        self.context.background.run(jobs.undo_advice, self.context.workspace, done=self._switched, owner=self)

    def compare(self) -> None:
        if self.tabs.currentWidget() not in (self.figures, self.weeks):
            self.tabs.setCurrentWidget(self.first_page)
        request, workspace = self.choices.request, self.context.workspace
        self._start(
            "Comparing", self._compared, jobs.compare_models, lambda: [request(puts_day_first(workspace))]
        )

    def run_study(self) -> None:
        key, text = self.studies.key, self.studies.other_text
        self.tabs.setCurrentWidget(self.studies)
        self._start(
            STUDIES[key].title,
            lambda result: self.studies.present(key, result),
            run_study,
            lambda: [key, self.choices.doctors.ticked(), text if STUDIES[key].takes_text else []],
        )

    def learn(self) -> None:
        self.tabs.setCurrentWidget(self.profiles)
        self.profiles.learn()

    def stop(self) -> None:
        if self._job:
            self.context.engine.cancel(self._job)
        else:
            self.profiles.stop()

    def adopt(self) -> None:
        """The selected cell's model, whatever is advised."""
        comparison, verdict, cell, context = (
            self.grid.comparison,
            self.grid.verdict,
            self.grid.cell,
            self.context,
        )
        if not (verdict and cell and self.grid.can_adopt):
            return
        if cell.scores:
            chosen = [comparison, verdict.doctor, cell.model]
            self._start("Changing the default", self._switched, jobs.use_model, lambda: chosen)
        else:
            context.background.run(
                choose_default, context.workspace, cell.model, verdict.doctor, done=self._switched, owner=self
            )

    def read(self) -> None:
        verdict, cell, item = self.grid.verdict, self.grid.cell, self.grid.item
        if verdict and cell and item:
            graded = [name for name, other in verdict.cells.items() if other.scores]
            rivals = (verdict.advice.model, verdict.default, verdict.advice.rival, *graded)
            rival = next((name for name in rivals if name in graded and name != cell.model), cell.model)
            DraftReader(self.context, item, graded, [cell.model, rival]).ask()

    def export(self) -> None:
        if file := ask_save_file(self, "Export the comparison and the studies", "", _EXPORTS):
            self.context.background.run(
                jobs.export_all,
                *(self.context.workspace, self.grid.comparison, list(STUDIES), file),
                done=lambda written: self.context.notices.info(
                    f"Saved to {' and '.join(map(str, written))}.", key="supervisor"
                ),
            )

    def _start(
        self,
        activity: str,
        done: Callable[[Any], None],
        job: Callable[..., Any],
        chosen: Callable[[], list[Any]],
    ) -> None:
        context = self.context

        def ending(then: Callable[..., object]) -> Callable[..., None]:
            def ended(*outcome: object) -> None:
                self._job = None
                then(*outcome)
                self._enable()

            return ended

        def complain(error: EarmarkError) -> None:
            context.notices.error(error, key="" if isinstance(error, LostJob) else "supervisor")

        def again() -> None:
            if self._job:
                context.notices.warn(f"“{activity}” has to wait for the running job.", ("Try again", again))
            else:
                self._start(activity, done, job, lambda: arguments)

        try:
            arguments = chosen()
        except EarmarkError as error:
            return complain(error)
        context.notices.dismiss("supervisor")
        context.notices.status(f"{activity}…")
        ahead = context.engine.shown_job
        self._job = context.engine.submit(
            job,
            context.workspace.location,
            *arguments,
            done=ending(done),
            failed=ending(complain),
            cancelled=ending(lambda: context.notices.status("Stopped. What was computed is kept.")),
            progress=self.guide.show_progress,
            background=True,  # Whoever opens a dictation meanwhile gets its draft first.
            owner=self,
            label=activity,
            again=again,
        )
        self._enable()
        if ahead:
            self.guide.show_progress(f"This starts by itself after “{ahead.label}”", 0, None)

    def _compared(self, comparison: Comparison) -> None:
        self.grid.present(comparison)
        self.figures.present(presenting.summary(comparison))
        self.weeks.present(presenting.over_the_weeks(comparison))
        self.first_page.setCurrentWidget(self.grid)
        self.context.notices.status(
            f"Drafts: {comparison.computed:,} new, {comparison.reused:,} kept from before."
        )
        if self.grid.isVisible():
            self.grid.cells.setFocus()

    def _switched(self, sentence: str) -> None:
        self.context.notices.info(sentence, key="supervisor")
        self.context.models_changed.emit()
        self._refresh(focus=True)

    def _show_figures(self, row: int) -> None:
        if comparison := self.guide.comparison:
            self.tabs.setCurrentWidget(self.first_page)
            if comparison is not self.grid.comparison:
                self._compared(comparison)
            self.grid.select(row)
            self.grid.cells.setFocus()

    def _workspace_changed(self) -> None:
        if self.context.current_screen == "supervisor":
            self._soon.start()

    def _refresh(self, focus: bool = False) -> None:
        def follow(state: Readiness) -> None:
            self.guide.follow(state)
            self.grid.follow(state.in_use)
            self._enable()
            if focus:
                self.guide.take_focus()

        context = self.context
        context.background.run(jobs.on_offer, context.workspace, done=self._offer, owner=self)
        context.background.run(readiness, context.workspace, done=follow, owner=self)

    def _offer(self, offered: tuple[dict[str, int], list[str]]) -> None:
        counts, models = offered
        self.choices.doctors.offer({name: f"{name} ({number:,})" for name, number in counts.items()})
        self.choices.models.offer({name: name for name in models})
        key = self.context.actions.key_text("supervisor.compare")
        ways = f"Use “{FIND}” on the first page, or tick doctors and models and compare them with {key}."
        invitation = ways if counts else _NO_TRUTH
        self._invitation = invitation
        self._enable()
        if not self.grid.comparison:
            self.figures.present(None, invitation)
            self.weeks.present(None, invitation)

    def _enable(self) -> None:
        page, may_change = self.tabs.currentWidget(), self.context.workspace.is_supervisor and not self._job
        possible = {
            "compare": not self._job,
            "study": not self._job,
            "learn": not self.profiles.busy,
            "roll_back": page is self.profiles and self.profiles.doctor and not self.profiles.busy,
            "stop": self._job or self.profiles.busy,
            "default": page is self.first_page and self.grid.can_adopt and may_change,
            "find": not self._job and self.guide.readiness.truths,
            "apply": self.guide.pending and may_change,
            "undo": self.guide.readiness.can_undo and may_change,
            "read": page is self.first_page and self.grid.item,
            "word": page is self.studies and self.studies.view.word,
        }
        for name, allowed in possible.items():
            self.context.actions[f"supervisor.{name}"].setEnabled(bool(allowed))
        self.guide.set_busy(bool(self._job))
        self.grid.adopt.setEnabled(may_change)
        self.choices.setVisible(page is not self.guide)
        self.studies.run_button.setEnabled(not self._job)
        self.profiles.learn_button.setEnabled(bool(possible["learn"]))
        self.profiles.back_button.setEnabled(bool(possible["roll_back"]))
        self.invitation.setText(
            "Working. The status bar shows how far it is." if self._job else self._invitation
        )
        self.choices.set_comparing(page not in (self.studies, self.profiles))

    def _lay_out(self, actions: list[str]) -> None:
        self.invitation.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self.tabs.tabBar().setAccessibleName("Pages")
        self.first_page.addWidget(self.invitation)
        self.first_page.addWidget(self.grid)
        pages = {
            "Best model": self.guide,
            "Comparison": self.first_page,
            "All figures": self.figures,
            "Over the weeks": self.weeks,
            "Studies": self.studies,
            "Profiles": self.profiles,
        }
        for title, page in pages.items():
            self.tabs.addTab(page, title)
        layout, body = QVBoxLayout(self), QHBoxLayout()
        layout.setContentsMargins(0, 0, 0, 0)
        layout.setSpacing(0)
        body.setContentsMargins(12, 4, 12, 4)
        body.setSpacing(14)
        body.addWidget(self.tabs, 1)
        body.addWidget(self.choices)
        layout.addWidget(self.context.actions.toolbar(*actions))
        layout.addLayout(body, 1)
