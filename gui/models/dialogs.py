"""The dialogs of the Models screen. Each turns its fields into a job for the engine."""

from collections.abc import Callable
from itertools import count
from typing import Any

from PySide6.QtWidgets import (
    QCheckBox,
    QComboBox,
    QFileDialog,
    QGridLayout,
    QHBoxLayout,
    QLineEdit,
    QPlainTextEdit,
    QPushButton,
    QScrollArea,
    QSpinBox,
    QTabWidget,
    QWidget,
)

from engine.acoustic.sources import check_name
from engine.errors import EarmarkError
from engine.office.models import language_models as jobs
from engine.office.models.choice import BUILT_IN_NAMES, add_source
from engine.office.models.language_models import TextSources
from engine.office.models.overview import ModelEntry, checked_new_name
from gui.common.dialogs import Dialog, confirm
from gui.common.widgets import label
from gui.models.options import RecipeOptions
from gui.models.text_chooser import TextChooser

# A function of `engine.office.models.language_models`, then its arguments after the workspace's location.
Job = tuple[Callable[..., Any], *tuple[Any, ...]]
Taken = Callable[[], set[str]]  # Gives the names in use at this moment, which the listed entries may lack.

PARTS_OF_SPEECH = {
    "NOUN": "Nouns: drugs, diseases, devices",
    "PROPN": "Names: people, places, brands",
    "ADJ": "Adjectives",
    "VERB": "Verbs",
    "ADV": "Adverbs",
    "NUM": "Numbers",
}

_ABOUT = (
    "Any CTC or Whisper model, by its name on the Hugging Face hub or from a folder. For French, enter "
    "nvidia/parakeet-tdt-0.6b-v3. It is downloaded once and runs on this PC. Drafts stay with the built-in "
    "speech model until you choose this one."
)


class ModelJobDialog(Dialog):
    """A dialog whose fields make a job. Stays open, with a complaint, until its fields make sense."""

    def job(self) -> Job:
        raise NotImplementedError

    def accept(self) -> None:
        try:
            self.job()
        except EarmarkError as error:
            self.complain(error)
        else:
            if self.confirmed():
                super().accept()

    def confirmed(self) -> bool:
        return True


class NewModelDialog(ModelJobDialog):
    """A dialog for a job that saves a model under a name."""

    def __init__(
        self, parent: QWidget, title: str, ok: str, entries: list[ModelEntry], name: str, taken: Taken
    ) -> None:
        super().__init__(parent, title, ok)
        self._taken = lambda: taken() | {entry.name for entry in entries}
        names = self._taken()
        choices = (f"{name} {number}" if number > 1 else name for number in count(1))
        self.name = QLineEdit(next(choice for choice in choices if choice not in names))
        self.name.selectAll()
        self.form.addRow("&Name", self.name)
        self.name.setFocus()

    def out(self) -> str:
        return checked_new_name(self.name.text())

    def confirmed(self) -> bool:
        return self.out() not in self._taken() or may_replace(self, self.out())


class TrainDialog(NewModelDialog):
    """Asks what to train a language model on, and how."""

    def __init__(
        self,
        parent: QWidget,
        entries: list[ModelEntry],
        doctors: list[str],
        text: TextSources,
        taken: Taken = set,
    ) -> None:
        super().__init__(parent, "Train a model", "Train", entries, "Office", taken)
        self.text, self.options = TextChooser(doctors, text), RecipeOptions()
        tabs = QTabWidget()
        tabs.addTab(self.text, "Te&xt")
        tabs.addTab(self.options, "O&ptions")
        self.body.addWidget(tabs, 1)

    def job(self) -> Job:
        return jobs.train_model, self.text.text(), self.options.recipe(), self.out()


class MixDialog(NewModelDialog):
    """Asks which language models to interpolate, and with what weights."""

    def __init__(
        self,
        parent: QWidget,
        entries: list[ModelEntry],
        doctors: list[str],
        text: TextSources,
        taken: Taken = set,
    ) -> None:
        super().__init__(parent, "Mix models", "Mix", entries, "Mixture", taken)
        listed = QWidget()
        grid, self.parts = QGridLayout(listed), {}
        grid.setColumnStretch(0, 1)
        mixable = [entry.name for entry in entries if entry.mixable]
        for row, name in enumerate(mixable):
            box = QCheckBox(name.replace("&", "&&"))
            box.setChecked(len(mixable) == 2)
            weight = QSpinBox(minimum=1, maximum=100, value=50, prefix="Weight ")
            weight.setAccessibleName(f"Weight of {name}")
            grid.addWidget(box, row, 0)
            grid.addWidget(weight, row, 1)
            self.parts[name] = box, weight
        scrolling = QScrollArea(widgetResizable=True)
        scrolling.setWidget(listed)
        scrolling.setMinimumHeight(130)
        self.fitted = QCheckBox("Find the best &weights on text that these models have not seen")
        self.text = TextChooser(doctors, text)
        for widget in scrolling, self.fitted, self.text:
            self.body.addWidget(widget)
        self.fitted.toggled.connect(self._enable)
        self._enable()

    def job(self) -> Job:
        chosen = {name: weight.value() for name, (box, weight) in self.parts.items() if box.isChecked()}
        if len(chosen) < 2:
            raise EarmarkError("Tick at least two models.")
        weights, held_out = (
            ([], self.text.text()) if self.fitted.isChecked() else ([*chosen.values()], TextSources())
        )
        return jobs.mix_models, list(chosen), weights, held_out, self.out()

    def _enable(self) -> None:
        self.text.setEnabled(self.fitted.isChecked())
        for _, weight in self.parts.values():
            weight.setEnabled(not self.fitted.isChecked())


class ImportDialog(NewModelDialog):
    """Asks what to call a model that comes from a file."""

    def __init__(
        self, parent: QWidget, entries: list[ModelEntry], file: str, name: str, taken: Taken = set
    ) -> None:
        super().__init__(parent, "Import a model", "Import", entries, name, taken)
        self._file = file

    def job(self) -> Job:
        return jobs.copy_model, self._file, self.out()


class MeasureDialog(ModelJobDialog):
    """Asks for the text to measure the models' perplexity on."""

    def __init__(
        self, parent: QWidget, entries: list[ModelEntry], doctors: list[str], text: TextSources
    ) -> None:
        super().__init__(parent, "Measure fit", "Measure")
        self._names = [entry.name for entry in entries if entry.info]
        self.text = TextChooser(doctors, text)
        self.body.addWidget(
            label("Choose text like the coming dictations, that the models have not seen.", wrap=True)
        )
        self.body.addWidget(self.text, 1)

    def job(self) -> Job:
        return jobs.measure_models, self._names, self.text.text()


class AddWordsDialog(ModelJobDialog):
    """Asks for words to add to one class of a class model."""

    def __init__(self, parent: QWidget, model: str, classes: tuple[str, ...]) -> None:
        super().__init__(parent, "Add words to a class", "Add")
        self._model = model
        self.words = QPlainTextEdit(tabChangesFocus=True, placeholderText="One word a line")
        self.tag = QComboBox()
        for tag in classes:
            self.tag.addItem(PARTS_OF_SPEECH.get(tag, tag), tag)
        self.form.addRow("&Words", self.words)
        self.form.addRow("&Class", self.tag)
        self.words.setFocus()

    def job(self) -> Job:
        if not (words := self.words.toPlainText().replace(",", " ").split()):
            raise EarmarkError("Type at least one word.")
        return jobs.add_class_words, self._model, words, self.tag.currentData(), self._model


def may_replace(parent: QWidget, model: str) -> bool:
    return confirm(parent, f"There is already a model named {model}. Replace it?", "Replace")


def ask_whose_default(
    parent: QWidget, model: str, doctors: list[str], partner: QComboBox | None = None
) -> tuple[bool, str | None]:
    """Whether the user agreed, and the doctor, or None for the office.

    `partner` lists the language models that a speech model can go with.
    """
    dialog, who = Dialog(parent, "Make default", "Make default"), QComboBox()
    who.addItems(["The whole office", *doctors])
    dialog.form.addRow(label(f"New dictations will be drafted with {model}.", wrap=True))
    dialog.form.addRow("&For", who)
    if partner is not None:
        dialog.form.addRow("&Language model", partner)
    return dialog.ask(), who.currentText() if who.currentIndex() else None


class SpeechModelDialog(ModelJobDialog):
    """Asks for a speech model's name on the hub, or its folder."""

    def __init__(self, parent: QWidget) -> None:
        super().__init__(parent, "Add a speech model", "Add")
        self.setMinimumWidth(560)
        self.model = QLineEdit(placeholderText="facebook/wav2vec2-base-960h")
        self.model.setAccessibleName("Model")
        browse, row, caption = QPushButton("&Folder…", autoDefault=False), QHBoxLayout(), label("&Model")
        browse.clicked.connect(self._browse)
        row.addWidget(self.model, 1)
        row.addWidget(browse)
        caption.setBuddy(self.model)
        self.form.addRow(caption, row)
        self.body.insertWidget(0, label(_ABOUT, "muted", wrap=True))
        self.model.setFocus()

    def job(self) -> Job:
        check_name(text := self.model.text().strip())
        return add_source, text

    def _browse(self) -> None:
        if folder := QFileDialog.getExistingDirectory(self, "The folder with the model's config.json"):
            self.model.setText(folder)


def language_model_list(names: list[str], chosen: str) -> QComboBox:
    listed = QComboBox()
    for name in (*names, *BUILT_IN_NAMES):
        listed.addItem(BUILT_IN_NAMES.get(name, name), name)
    listed.setCurrentIndex(max(0, listed.findData(chosen)))
    return listed
