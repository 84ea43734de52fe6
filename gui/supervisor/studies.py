"""Chooses a study and shows what it last found."""

from pathlib import Path

from PySide6.QtWidgets import QComboBox, QFileDialog, QHBoxLayout, QPushButton, QVBoxLayout, QWidget

from engine.evaluation.comparison.jobs import kept_finding
from engine.evaluation.results import Result
from engine.evaluation.studies.catalog import STUDIES
from gui.common.context import Context
from gui.common.widgets import label, set_role
from gui.supervisor.result_view import ResultView


class StudiesPane(QWidget):
    """The page that runs a study and shows its latest result."""

    def __init__(self, context: Context) -> None:
        super().__init__()
        self._context = context
        self.other_text: list[Path] = []
        self.chooser, self.view = QComboBox(), ResultView(context)
        self.chooser.setAccessibleName("Study")
        for key, study in STUDIES.items():
            self.chooser.addItem(study.title, key)
        self.question = label(role="muted", wrap=True)
        self.text_button, self.run_button = QPushButton("Other text…"), QPushButton("Run")
        self.text_button.setToolTip("Medical text in another style, to set against the office's reports")
        set_role(self.run_button, "primary")
        top, layout = QHBoxLayout(), QVBoxLayout(self)
        for part in (self.chooser, self.run_button, self.text_button, self.question):
            top.addWidget(part, part is self.question)
        layout.setContentsMargins(0, 8, 0, 0)
        layout.addLayout(top)
        layout.addWidget(self.view, 1)
        self.chooser.currentIndexChanged.connect(self.refresh)
        self.text_button.clicked.connect(self._choose_text)

    @property
    def key(self) -> str:
        return self.chooser.currentData()

    def refresh(self) -> None:
        key, context = self.key, self._context
        self.question.setText(STUDIES[key].question)
        self.text_button.setVisible(STUDIES[key].takes_text)
        context.background.run(
            kept_finding, context.workspace, key, done=lambda kept: self.present(key, kept), owner=self
        )

    def present(self, key: str, result: Result | None) -> None:
        if key == self.key and (result is None or result != self.view.result):
            self.view.present(result, "This study has not been run yet.")
            self.question.setText(STUDIES[key].question + (f" Run on {result.made}." if result else ""))

    def _choose_text(self) -> None:
        files = QFileDialog.getOpenFileNames(self, "Medical text in another style")[0]
        self.other_text = list(map(Path, files))
        self.text_button.setText(f"Other text: {len(files)} chosen…" if files else "Other text…")
