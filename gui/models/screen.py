"""The Models screen."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

from PySide6.QtWidgets import QFileDialog, QHBoxLayout, QVBoxLayout

from engine.acoustic.sources import SpeechModelSource
from engine.lm.measures import Measures
from engine.lm.storage import SUFFIX
from engine.office.models import language_models as jobs
from engine.office.models.choice import remove_source
from engine.office.models.language_models import Saved, TextSources
from engine.office.models.overview import Overview, choose_default, overview
from engine.workspace.models import STARTER, ModelChoice
from gui.common.context import Context
from gui.common.dialogs import ask_save_file, confirm
from gui.common.screen import Screen
from gui.common.widgets import label
from gui.models import dialogs
from gui.models.dialogs import SpeechModelDialog, language_model_list
from gui.models.table import ModelDetails, ModelTable

_EXPORTS = {
    f"Earmark model (*{SUFFIX})": SUFFIX,
    "ARPA (*.arpa)": ".arpa",
    "Compressed ARPA (*.gz)": ".arpa.gz",
}
_PURPOSE = "A language model tells the recognizer which words your doctors are likely to say. "


class ModelsScreen(Screen):
    """The screen where models are trained, measured and made the default."""

    def __init__(self, context: Context) -> None:
        super().__init__(context)
        self.table, self.details, self.summary = (
            ModelTable(),
            ModelDetails(),
            label(_PURPOSE, "muted", wrap=True),
        )
        self.fits: dict[str, Measures] = {}
        self._known = Overview()
        self._coming: list[str] = []  # The names of the models that are being made.
        self._training_text: TextSources | None = None
        self._test_text: TextSources | None = None

        commands = [
            ("train", "&Train…", "Ctrl+T", self.train, "add"),
            ("mix", "Mi&x…", "Ctrl+Shift+M", self.mix, "models"),
            ("measure", "Measure &fit…", "Ctrl+F", self.measure, "search"),
            ("default", "Make &default…", "Ctrl+D", self.make_default, "check"),
            ("words", "Add &words…", "Ctrl+Shift+A", self.add_words, "edit"),
            ("import", "&Import…", "Ctrl+Shift+O", self.import_model, "open"),
            ("speech", "Add &speech model…", "Ctrl+Shift+H", self.add_speech_model, "headset"),
            ("export", "&Export…", "Ctrl+Shift+S", self.export_model, "export"),
            ("delete", "De&lete…", "Ctrl+Shift+D", self.delete, "remove"),
        ]
        for name, text, keys, slot, icon in commands:
            context.actions.add(f"models.{name}", text, keys, slot, menu="Models", screen="models", icon=icon)

        layout, body, columns = QVBoxLayout(self), QVBoxLayout(), QHBoxLayout()
        layout.setContentsMargins(0, 0, 0, 0)
        layout.setSpacing(0)
        body.setContentsMargins(12, 10, 12, 4)
        body.setSpacing(8)
        layout.addWidget(context.actions.toolbar(*(f"models.{name}" for name, *_ in commands)))
        layout.addLayout(body, 1)
        body.addWidget(self.summary)
        body.addLayout(columns, 1)
        columns.addWidget(self.table, 5)
        columns.addWidget(self.details, 3)
        self.table.currentItemChanged.connect(self._show_current)
        self._show_current()

    def activated(self) -> None:
        self.refresh()
        self.table.setFocus()

    def refresh(self, select: str = "") -> None:
        self.context.background.run(
            overview, self.context.workspace, done=lambda found: self._fill(found, select), owner=self
        )

    def train(self) -> None:
        text = self._training_text or TextSources(reports=self._known.has_reports)
        dialog = dialogs.TrainDialog(self, self._known.entries, self._known.doctors, text, self._taken)
        if self._ask(dialog, "Training"):
            self._training_text = dialog.text.text()

    def mix(self) -> None:
        text = self._test_text or TextSources(truth=True)
        self._ask(
            dialogs.MixDialog(self, self._known.entries, self._known.doctors, text, self._taken), "Mixing"
        )

    def measure(self) -> None:
        text = self._test_text or TextSources(truth=True)
        dialog = dialogs.MeasureDialog(self, self._known.entries, self._known.doctors, text)
        if dialog.ask():
            self._test_text, self.fits = dialog.text.text(), {}
            self._measure(dialog.job()[1], self._test_text)

    def make_default(self) -> None:
        if entry := self.table.current:
            names = [each.name for each in self._known.entries]
            usual = ModelChoice.parse(self._known.default or STARTER).names[-1]
            partner = language_model_list(names, usual) if entry.source else None
            agreed, doctor = dialogs.ask_whose_default(self, entry.name, self._known.doctors, partner)
            if agreed:
                choice = (
                    ModelChoice(entry.name)
                    if partner is None
                    else ModelChoice(partner.currentData(), entry.name)
                )
                self._change(choose_default, self.context.workspace, str(choice), doctor)

    def add_speech_model(self) -> None:
        dialog = SpeechModelDialog(self)
        if dialog.ask():
            job = dialog.job()
            self._submit(job, "Adding the speech model", str(job[-1]), self._added)

    def add_words(self) -> None:
        if (entry := self.table.current) and entry.info:
            self._ask(dialogs.AddWordsDialog(self, entry.name, entry.info.classes), "Adding words")

    def import_model(self) -> None:
        kinds = f"Models (*{SUFFIX} *.arpa *.lm *.gz *.bz2 *.xz);;All files (*)"
        if file := QFileDialog.getOpenFileName(self, "Import a model", "", kinds)[0]:
            name = Path(file).name.partition(".")[0]
            self._ask(dialogs.ImportDialog(self, self._known.entries, file, name, self._taken), "Importing")

    def export_model(self) -> None:
        if not (entry := self.table.current):
            return
        title = "Export (a model holds phrases from patients' reports)"
        if file := ask_save_file(self, title, entry.name, _EXPORTS):
            self._submit(
                (jobs.copy_model, entry.name, str(file)),
                "Exporting",
                entry.name,
                lambda _: self.context.notices.info(f"Saved to {file}."),
            )

    def delete(self) -> None:
        if entry := self.table.current:
            used = f" It is the default for {', '.join(entry.default_for)}." if entry.default_for else ""
            workspace = self.context.workspace
            if confirm(self, f"Delete the model {entry.name}?{used}"):
                self._change(
                    partial(remove_source, workspace) if entry.source else workspace.models.remove, entry.name
                )

    def _taken(self) -> set[str]:
        """As of now: the table lacks models that are on their way, and those of other windows."""
        return {*self._coming, *(model.name for model in self.context.workspace.models.all())}

    def _ask(self, dialog: dialogs.ModelJobDialog, activity: str) -> bool:
        if agreed := dialog.ask():
            self._make(dialog.job(), activity)
        return agreed

    def _make(self, job: dialogs.Job, activity: str) -> None:
        """For a job whose last argument names the model that it saves."""
        name = str(job[-1])

        def ending(then: Callable[..., object]) -> Callable[..., None]:
            def ended(*outcome: object) -> None:
                self._coming.remove(name)
                then(*outcome)

            return ended

        def again() -> None:
            if name not in self._taken() or dialogs.may_replace(self, name):
                self._make(job, activity)

        self._coming.append(name)
        ends = {"failed": ending(self.context.notices.error), "cancelled": ending(lambda: None)}
        self._submit(job, activity, name, ending(self._saved), again=again, **ends)

    def _submit(self, job: dialogs.Job, activity: str, subject: str, done: Any, **options: Any) -> None:
        location, name = self.context.workspace.location, f"{activity}: {subject}"
        self.context.notices.status(f"{activity}…")  # The engine may have other work to finish first.
        self.context.engine.submit(
            job[0], location, *job[1:], done=done, owner=self, label=activity, name=name, **options
        )

    def _measure(self, names: list[str], text: TextSources) -> None:
        def measured(fits: dict[str, Measures]) -> None:
            if text is self._test_text:
                self.fits |= fits
                self.refresh()

        self._submit((jobs.measure_models, names, text), "Measuring", ", ".join(names), measured)

    def _change(self, function: Any, *arguments: Any) -> None:
        def changed(_: object) -> None:
            self.context.models_changed.emit()
            self.refresh()

        self.context.background.run(function, *arguments, done=changed, owner=self)

    def _saved(self, saved: Saved) -> None:
        self.fits.pop(saved.name, None)
        if saved.left_out:
            self.context.notices.warn(
                " ".join([f"Files left out: {len(saved.left_out):,}.", *saved.left_out[:3]])
            )
        self.context.notices.info(
            f"{saved.name} is ready." + " It is now the office's default." * saved.is_default, key="models"
        )
        self.context.models_changed.emit()
        self.refresh(saved.name)
        if self._test_text:
            self._measure([saved.name], self._test_text)

    def _added(self, source: SpeechModelSource) -> None:
        self.context.notices.info(f"{source.name} is ready to be compared and chosen.", key="models")
        self.context.models_changed.emit()
        self.refresh(source.name)

    def _fill(self, found: Overview, select: str) -> None:
        self._known = found
        self.table.fill(found.entries + found.speech_models, self.fits, select)
        self._show_current()
        summary = f"{_PURPOSE}The office drafts with {found.default or 'the starter model'}."
        if not found.entries:
            summary += f" {self.context.actions.key_text('models.train')} trains one on your own reports."
        self.summary.setText(summary)

    def _show_current(self) -> None:
        entry = self.table.current
        info = entry.info if entry else None
        self.details.describe(entry, self.fits.get(entry.name) if entry else None)
        self.details.setVisible(bool(entry))
        possible = {
            "mix": sum(other.mixable for other in self.table.entries) > 1,
            "measure": self._known.entries,
            "default": info or (entry and entry.source),
            "words": info and info.classes,
            "export": info,
            "delete": entry,
        }
        for name, allowed in possible.items():
            self.context.actions[f"models.{name}"].setEnabled(bool(allowed))
