"""The way in: three steps, and then the advice in plain sentences."""

from PySide6.QtCore import Signal
from PySide6.QtWidgets import (
    QFrame,
    QHBoxLayout,
    QHeaderView,
    QProgressBar,
    QPushButton,
    QVBoxLayout,
    QWidget,
)

from engine.evaluation.comparison.outcome import Comparison, Verdict
from engine.evaluation.comparison.presenting import overall, recommendation
from engine.evaluation.readiness import Readiness
from engine.office.importing.batch import some_of
from engine.text.wording import counted
from gui.common.tables import Cells, RowTable
from gui.common.widgets import label, set_role

FIND = "Find the best model for each doctor"


class Step(QFrame):
    """One step: what it is for, how it stands, and its button."""

    def __init__(self, title: str, purpose: str, button: str) -> None:
        super().__init__()
        set_role(self, "panel")
        self.standing, self.button = label(wrap=True), QPushButton(button)
        layout = QVBoxLayout(self)
        layout.setContentsMargins(14, 12, 14, 12)
        layout.addWidget(label(title, "heading"))
        layout.addWidget(label(purpose, "muted", wrap=True))
        layout.addStretch()
        layout.addWidget(self.standing)
        layout.addWidget(self.button)

    def mark(self, done: str, is_next: bool) -> None:
        self.standing.setText(f"✓ {done}" if done else "▸ Do this next" if is_next else "Not done yet")
        self.button.setAccessibleDescription(self.standing.text())
        set_role(self.standing, "good" if done else "heading" if is_next else "muted")
        set_role(self.button, "primary" if is_next else "")


class GuidePane(QWidget):
    """The page that leads from an empty workspace to each doctor's model."""

    figures_wanted = Signal(int)  # The row of a doctor.

    def __init__(self, supervisor: bool) -> None:
        super().__init__()
        self.comparison: Comparison | None = None
        self.readiness = self._found_with = Readiness()
        self._supervisor, self._busy = supervisor, False
        self.steps = self.reports, self.dictations, self.search = (
            Step(
                "1. Import finished reports",
                "Models learn your doctors’ words from them, and more is better. Choose a folder of Word, "
                "RTF or text files, with a folder inside it for each doctor.",
                "Import finished reports…",
            ),
            Step(
                "2. Import corrected dictations",
                "Models are tested on them. Each recording needs NAME.truth.txt beside it, with every word "
                "said. Dictations finished in the editor count too.",
                "Import dictations…",
            ),
            Step(
                "3. Find the best model",
                "Earmark builds the likely models and tries each on each doctor’s dictations. "
                "Nothing changes until you apply the advice.",
                FIND,
            ),
        )
        self.stage, self.bar, self.stop_button = label(), QProgressBar(textVisible=False), QPushButton("Stop")
        self.bar.setAccessibleName("Progress of the work")
        self.headline, self.remark = label(role="title", wrap=True), label(role="muted", wrap=True)
        self._rows = Cells(self)
        self.sentences = RowTable("Advice for each doctor", self._rows)
        self.sentences.setWordWrap(True)
        self.sentences.setSelectionMode(RowTable.SelectionMode.SingleSelection)
        self.sentences.verticalHeader().setMinimumSectionSize(self.fontMetrics().height() + 10)
        self.sentences.verticalHeader().setSectionResizeMode(QHeaderView.ResizeMode.ResizeToContents)
        self.apply_button, self.undo_button = (
            QPushButton("Apply these changes"),
            QPushButton("Undo the last change"),
        )
        self.figures_button = QPushButton("Show the figures")
        set_role(self.apply_button, "primary")
        self._lay_out()
        for asked in (self.figures_button.clicked, self.sentences.activated):
            asked.connect(lambda: self.figures_wanted.emit(max(0, self.sentences.currentIndex().row())))
        self._show()

    @property
    def pending(self) -> list[Verdict]:
        """The advised changes, for doctors whose model is still the one that was graded as theirs."""
        changes = self.comparison.changes if self.comparison else []
        return [each for each in changes if self.readiness.in_use.get(each.doctor) == each.default]

    def present(self, comparison: Comparison) -> None:
        self.comparison, self._found_with = comparison, self.readiness
        self._show()

    def follow(self, readiness: Readiness) -> None:
        verdicts = self.comparison.verdicts if self.comparison else []
        graded = {model for each in verdicts for model in (each.default, *each.cells)}
        if readiness.outdates(self._found_with) or readiness.uses_other_than(graded):
            self.comparison = None
        moved_on = readiness != self.readiness and any(step.button.hasFocus() for step in self.steps)
        self.readiness = readiness
        self._show()
        if moved_on:
            self.take_focus()

    def set_busy(self, busy: bool) -> None:
        if busy != self._busy:
            self._busy = busy
            self.show_progress("Starting", 0, None)
            self._show()

    def show_progress(self, stage: str, done: float, total: float | None) -> None:
        self.stage.setText(f"{stage}…")
        self.bar.setMaximum(1000 if total else 0)
        self.bar.setValue(round(1000 * done / total) if total else 0)

    def take_focus(self) -> None:
        """On what comes next."""
        buttons = (self.stop_button, self.apply_button, *(step.button for step in self.steps))
        live: list[QWidget] = [each for each in buttons if each.isVisible() and each.isEnabled()]
        primary = [each for each in live if each.property("role") == "primary"]
        if self.isVisible():
            (self.sentences if self.comparison and not primary else (primary or live or [self])[0]).setFocus()

    def _show(self) -> None:
        state, comparison = self.readiness, self.comparison
        truths = (
            f"{counted(sum(state.truths.values()), 'dictation')} by {counted(len(state.truths), 'doctor')}"
        )
        done = (
            counted(state.reports, "report") * state.has_archive,
            truths * bool(state.truths),
            "The advice is below" * bool(comparison),
        )
        upcoming = None if comparison or self._busy else next(at for at, text in enumerate(done) if not text)
        for at, step in enumerate(self.steps):
            step.mark(done[at], at == upcoming)
        self.search.button.setEnabled(bool(state.truths) and not self._busy)
        self._working.setVisible(self._busy)
        for part in (self.headline, self.sentences, self.figures_button):
            part.setVisible(bool(comparison))
        self.apply_button.setVisible(bool(self.pending))
        self.undo_button.setVisible(state.can_undo)
        for button in (self.apply_button, self.undo_button):
            button.setEnabled(self._supervisor and not self._busy)
        self.remark.setText(self._remark())
        if comparison:
            self._show_advice(comparison)

    def _show_advice(self, comparison: Comparison) -> None:
        in_use = self.readiness.in_use
        changed = sum(in_use.get(each.doctor, each.default) != each.default for each in comparison.verdicts)
        done = f"The model has been changed for {counted(changed, 'doctor')}. New drafts use it."
        self.headline.setText(done if changed and not self.pending else overall(comparison.verdicts))
        rows = [
            (verdict.doctor, recommendation(verdict), in_use.get(verdict.doctor))
            for verdict in comparison.verdicts
        ]
        if rows != self._rows.table[1:]:
            self._rows.show([("Doctor", "Advice", "Drafts with now"), *rows])
        columns = self.sentences.horizontalHeader()
        columns.setStretchLastSection(False)
        columns.setMinimumSectionSize(140)
        columns.setSectionResizeMode(QHeaderView.ResizeMode.ResizeToContents)
        columns.setSectionResizeMode(1, QHeaderView.ResizeMode.Stretch)

    def _remark(self) -> str:
        state, office = (
            self.readiness,
            self.comparison.office_model if self.comparison and self.pending else None,
        )
        remarks = (
            (state.truths and state.ungraded, f"No corrected dictation yet for {some_of(state.ungraded)}."),
            (office, f"Other doctors, and new ones, will get {office}."),
            (self.pending and not self._supervisor, "Only a supervisor can apply this."),
        )
        return " ".join(remark for applies, remark in remarks if applies)

    def _lay_out(self) -> None:
        steps, self._working, below = QHBoxLayout(), QWidget(), QHBoxLayout()
        for step in self.steps:
            steps.addWidget(step, 1)
        working = QHBoxLayout(self._working)
        working.setContentsMargins(0, 0, 0, 0)
        for part, stretch in ((self.stage, 1), (self.bar, 1), (self.stop_button, 0)):
            working.addWidget(part, stretch)
        for button in (self.apply_button, self.undo_button, self.figures_button):
            below.addWidget(button)
        below.addWidget(self.remark, 1)
        layout = QVBoxLayout(self)
        layout.setContentsMargins(0, 10, 0, 6)
        layout.setSpacing(10)
        layout.addLayout(steps)
        layout.addWidget(self._working)
        layout.addWidget(self.headline)
        layout.addLayout(below)
        layout.addWidget(self.sentences, 1)
        room = self.sentences.sizePolicy()
        room.setRetainSizeWhenHidden(True)  # Or the steps would grow to fill the page.
        self.sentences.setSizePolicy(room)
