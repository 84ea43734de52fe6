"""The training options, in a supervisor's words."""

from PySide6.QtWidgets import (
    QCheckBox,
    QComboBox,
    QDoubleSpinBox,
    QFormLayout,
    QSpinBox,
    QVBoxLayout,
    QWidget,
)

from engine.lm.layout import MAX_ORDER
from engine.lm.recipe import Normalization, Recipe, Smoothing
from gui.common.widgets import label
from gui.models.text_chooser import row

_METHODS = {
    Smoothing.KNESER_NEY: "Kneser-Ney (recommended)",
    Smoothing.KATZ: "Katz back-off with Good-Turing",
    Smoothing.WITTEN_BELL: "Witten-Bell",
}
_WORD_FORMS = {
    "fold_case": "Ignore capitals (reports always do)",
    "strip_diacritics": "Ignore accents: é is e",
    "split_compounds": "Split compounds: follow-up is follow up",
    "split_contractions": "Split contractions: don't is do n't",
    "split_characters": "Split Chinese words into characters",
}


class RecipeOptions(QWidget):
    """The fields of a training `Recipe`."""

    def __init__(self) -> None:
        super().__init__()
        self.order = QSpinBox(minimum=1, maximum=MAX_ORDER, value=Recipe.order, suffix=" words")
        self.method = QComboBox()
        self.method.addItems(list(_METHODS.values()))
        self.classes = QCheckBox("Group &words by part of speech, so that new ones can join a group")
        self.vocabulary = QSpinBox(maximum=10_000_000, singleStep=1000, suffix=" commonest words")
        self.vocabulary.setSpecialValueText("Every word")
        self.size_limit = QDoubleSpinBox(maximum=8000, decimals=1, singleStep=5, suffix=" MB")
        self.size_limit.setSpecialValueText("No limit")
        self.cutoffs = [QSpinBox(maximum=99, prefix=f"{length}: ") for length in range(1, MAX_ORDER + 1)]
        self.word_forms = {name: QCheckBox(text) for name, text in _WORD_FORMS.items()}

        form, forms = QFormLayout(self), QVBoxLayout()
        form.addRow(label("These settings suit most offices as they are.", "muted"))
        form.addRow("&Longest phrase", self.order)
        form.addRow("&Method", self.method)
        form.addRow("Classes", self.classes)
        form.addRow("&Vocabulary", self.vocabulary)
        form.addRow("Largest &size", self.size_limit)
        form.addRow("Cutoffs", row(*self.cutoffs))
        form.addRow("", label("By length: phrases seen this often or less are left out.", "muted"))
        for box in self.word_forms.values():
            forms.addWidget(box)
        form.addRow("Word forms", forms)

        self.order.valueChanged.connect(self._settle_cutoffs)
        for length, cutoff in enumerate(self.cutoffs, 1):
            cutoff.setAccessibleName(f"Cutoff for length {length}")
            cutoff.valueChanged.connect(self._settle_cutoffs)
        self._settle_cutoffs()

    def recipe(self) -> Recipe:
        return Recipe(
            self.order.value(),
            list(_METHODS)[self.method.currentIndex()],
            tuple(cutoff.value() for cutoff in self.cutoffs[: self.order.value()]),
            self.vocabulary.value() or None,
            round(self.size_limit.value() * 1e6) or None,
            Normalization(**{name: box.isChecked() for name, box in self.word_forms.items()}),
            classes=self.classes.isChecked(),
        )

    def _settle_cutoffs(self) -> None:
        """A phrase cannot be kept once a part of it is left out."""
        for at, cutoff in enumerate(self.cutoffs):
            cutoff.setEnabled(at < self.order.value())
            cutoff.setMinimum(self.cutoffs[at - 1].value() if at else 0)
