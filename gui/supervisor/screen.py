"""The supervisor's screen."""

from collections.abc import Callable
from typing import Any

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QHBoxLayout, QStackedWidget, QTabWidget, QVBoxLayout

from engine.errors import EarmarkError
from engine.evaluation.comparison import jobs, presenting
from engine.evaluation.comparison.outcome import Comparison
from engine.evaluation.studies.catalog import STUDIES, run_study
from engine.office.models.overview import choose_default
from gui.common.context import Context
from gui.common.dialogs import ask_save_file
from gui.common.notices import LostJob
from gui.common.screen import Screen
from gui.common.widgets import label
from gui.supervisor.grid import ComparisonGrid
from gui.supervisor.options import ComparisonOptions
from gui.supervisor.profiles import ProfilesPane
from gui.supervisor.reader import DraftReader
from gui.supervisor.result_view import ResultView
from gui.supervisor.studies import StudiesPane

_EXPORTS = {"Report (*.html)": ".html", "Spreadsheet (*.csv)": ".csv", "JSON (*.json)": ".json"}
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
        self.figures, self.weeks = ResultView(context), ResultView(context)
        self.profiles = ProfilesPane(context, self.choices.doctors.ticked)
        self.invitation, self.first_page, self.tabs = (
            label(role="muted", wrap=True),
            QStackedWidget(),
            QTabWidget(),
        )
        commands = [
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
        self._lay_out([f"supervisor.{name}" for name, *_ in commands if name != "roll_back"])
        self.grid.adopt.clicked.connect(self.adopt)
        self.grid.dictations.activated.connect(self.read)
        self.studies.run_button.clicked.connect(self.run_study)
        row_changes = self.studies.view.word_chosen, self.profiles.view.word_chosen
        for changed in (self.grid.moved, *row_changes, self.profiles.changed, self.tabs.currentChanged):
            changed.connect(self._enable)
        self._enable()

    def activated(self) -> None:
        context = self.context
        context.background.run(jobs.on_offer, context.workspace, done=self._offer, owner=self)
        self.studies.refresh()
        (self.grid.cells if self.grid.isVisible() else self.tabs).setFocus()

    def compare(self) -> None:
        self._start("Comparing", self._compared, jobs.compare_models, lambda: [self.choices.request()])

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
        verdict, context = self.grid.verdict, self.context
        if not (verdict and (model := verdict.advice.model)):
            return

        def adopted(message: str) -> None:
            verdict.default = model
            self.grid.show_current()
            context.notices.info(message, key="supervisor")
            context.models_changed.emit()

        context.background.run(
            choose_default, context.workspace, model, verdict.doctor, done=adopted, owner=self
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
                done=lambda _: self.context.notices.info(f"Saved to {file}.", key="supervisor"),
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
        self._job = context.engine.submit(
            job,
            context.workspace.location,
            *arguments,
            done=ending(done),
            failed=ending(complain),
            cancelled=ending(lambda: context.notices.status("Stopped. What was computed is kept.")),
            background=True,  # Whoever opens a dictation meanwhile gets its draft first.
            owner=self,
            label=activity,
            again=again,
        )
        self._enable()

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

    def _offer(self, offered: tuple[dict[str, int], list[str]]) -> None:
        counts, models = offered
        self.choices.doctors.offer({name: f"{name} ({number:,})" for name, number in counts.items()})
        self.choices.models.offer({name: name for name in models})
        key = self.context.actions.key_text("supervisor.compare")
        invitation = f"Tick doctors and models, then compare them with {key}." if counts else _NO_TRUTH
        self._invitation = invitation
        self._enable()
        if not self.grid.comparison:
            self.figures.present(None, invitation)
            self.weeks.present(None, invitation)

    def _enable(self) -> None:
        page, verdict = self.tabs.currentWidget(), self.grid.verdict
        possible = {
            "compare": not self._job,
            "study": not self._job,
            "learn": not self.profiles.busy,
            "roll_back": page is self.profiles and self.profiles.doctor and not self.profiles.busy,
            "stop": self._job or self.profiles.busy,
            "default": page is self.first_page
            and verdict
            and verdict.advice.model not in (None, verdict.default),
            "read": page is self.first_page and self.grid.item,
            "word": page is self.studies and self.studies.view.word,
        }
        for name, allowed in possible.items():
            self.context.actions[f"supervisor.{name}"].setEnabled(bool(allowed))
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
        pages = self.first_page, self.figures, self.weeks, self.studies, self.profiles
        for page, title in zip(
            pages, ("Comparison", "All figures", "Over the weeks", "Studies", "Profiles"), strict=True
        ):
            self.tabs.addTab(page, title)
        layout, body = QVBoxLayout(self), QHBoxLayout()
        layout.setContentsMargins(0, 0, 0, 0)
        layout.setSpacing(0)
        body.setContentsMargins(12, 4, 12, 4)
        body.setSpacing(14)
        body.addWidget(self.choices)
        body.addWidget(self.tabs, 1)
        layout.addWidget(self.context.actions.toolbar(*actions))
        layout.addLayout(body, 1)
