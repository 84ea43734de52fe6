"""The list of models, and everything about the chosen one."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QFormLayout, QFrame, QHeaderView, QScrollArea, QTreeWidget, QTreeWidgetItem

from engine.lm.describing import fit_facts, flattery, megabytes, model_facts, series_rows
from engine.lm.measures import Measures
from engine.office.models.overview import ModelEntry
from gui.common.widgets import label, plain_tip, set_role

COLUMNS = "Name", "Kind", "Default for", "Size", "Unknown words", "Perplexity"
_FIRST_FIGURE, _PERPLEXITY = 3, 5
_RIGHT = Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter

_MEANINGS = {
    "N-grams by order": "How many different words, pairs of words, triples and so on the model knows.",
    "Unknown words": "Words of the text that the model has never seen. Fewer is better.",
    "Perplexity": "Among how many words the model hesitates, on average. Lower is better.",
    "Total log10": "The logarithm of the whole text's probability.",
    "Entropy": "The perplexity, in bits.",
    "Hit rate by order": "The share of the text's words, pairs, triples and so on that the model knows.",
    "Coverage": "The share of the text's words that the model knows along with the words before them.",
}
_READING = (
    "A model fits well when few words are unknown to it and its perplexity is low. "
    "Perplexities can be compared only between models that know the same words."
)
_SPEECH = (
    "It listens in place of the built-in speech model, alone or with a language model. "
    "Compare it on the Supervisor screen before you make it a default. It takes no voice profile. "
    "Its confidences are a rough guide, so every number, drug, negation and side is marked for checking."
)


class ModelTable(QTreeWidget):
    """The workspace's models, one to a row."""

    def __init__(self) -> None:
        super().__init__()
        self.entries: list[ModelEntry] = []
        self._fits: dict[str, Measures] = {}
        self.setAccessibleName("Models")
        self.setHeaderLabels(COLUMNS)
        self.setRootIsDecorated(False)
        self.setAlternatingRowColors(True)
        self.header().setStretchLastSection(False)
        self.header().setSectionResizeMode(QHeaderView.ResizeMode.ResizeToContents)
        self.header().setSectionResizeMode(0, QHeaderView.ResizeMode.Stretch)
        for column in range(_FIRST_FIGURE, len(COLUMNS)):
            self.headerItem().setTextAlignment(column, _RIGHT)
        self.currentItemChanged.connect(self._show_perplexities)

    @property
    def current(self) -> ModelEntry | None:
        at = self.currentIndex().row()
        return self.entries[at] if 0 <= at < len(self.entries) else None

    def fill(self, entries: list[ModelEntry], fits: dict[str, Measures], select: str = "") -> None:
        select = select or (self.current.name if self.current else "")
        self.entries = []
        self.clear()
        self.entries, self._fits = entries, fits
        items = []
        for entry in entries:
            unknown = f"{fits[entry.name].oov_rate:.2%}" if entry.name in fits else ""
            items.append(
                QTreeWidgetItem(
                    [entry.name, entry.kind, ", ".join(entry.default_for), megabytes(entry.size), unknown]
                )
            )
            for column in range(_FIRST_FIGURE, len(COLUMNS)):
                items[-1].setTextAlignment(column, _RIGHT)
        self.addTopLevelItems(items)
        if items:
            self.setCurrentItem(next((item for item in items if item.text(0) == select), items[0]))

    def _show_perplexities(self) -> None:
        """Only beside those of the same vocabulary: knowing fewer words would look like an advantage."""
        chosen = self._fits.get(self.current.name) if self.current else None
        for at, entry in enumerate(self.entries):
            fit, shown = self._fits.get(entry.name), ""
            if fit and chosen and fit.vocabulary_id != chosen.vocabulary_id:
                shown = "not comparable"
            elif fit and chosen:
                shown = "saw this text" if fit.documents_trained_on else f"{fit.perplexity:,.1f}"
            if item := self.topLevelItem(at):
                item.setText(_PERPLEXITY, shown)


class ModelDetails(QScrollArea):
    """The facts and measures of the chosen model."""

    def __init__(self) -> None:
        super().__init__()
        self.setWidgetResizable(True)
        self.setFrameShape(QFrame.Shape.NoFrame)
        self.setAccessibleName("About the chosen model")

    def describe(self, entry: ModelEntry | None, fit: Measures | None) -> None:
        panel = QFrame()
        set_role(panel, "panel")
        form = QFormLayout(panel)
        form.setContentsMargins(16, 14, 16, 14)
        form.setHorizontalSpacing(14)
        if entry:
            form.addRow(label(entry.name, "title", wrap=True))
            if source := entry.source:
                place = source.folder or "The Hugging Face hub"
                _add(form, {"From": place, "Version": source.version[:12], "Size": megabytes(source.size)})
                form.addRow(label(_SPEECH, "muted", wrap=True))
            elif entry.info:
                _add(
                    form, model_facts(entry.info, entry.size) | {"Made": f"{entry.created_at:%Y-%m-%d %H:%M}"}
                )
                _add_fit(form, fit)
                if rows := series_rows(entry.info):
                    form.addRow(label("From all classes to all words", "heading"))
                    form.addRow(
                        label("Coverage of new text, then perplexity of the training text.", "muted", True)
                    )
                    _add(form, {change: "   ".join(figures) for change, *figures in rows})
            else:
                form.addRow(
                    label("Its file is missing or damaged. Delete it and train it again.", "error", True)
                )
        self.setWidget(panel)


def _add_fit(form: QFormLayout, fit: Measures | None) -> None:
    form.addRow(label("Fit", "heading"))
    if fit is None:
        form.addRow(
            label("Choose Measure fit to see how well the models predict a text.", "muted", wrap=True)
        )
        return
    if warning := flattery(fit):
        form.addRow(label(warning, "warning", wrap=True))
    _add(form, fit_facts(fit))
    form.addRow(label(_READING, "muted", wrap=True))


def _add(form: QFormLayout, facts: dict[str, str]) -> None:
    for name, fact in facts.items():
        caption, value = label(name, "muted"), label(fact, wrap=True)
        for widget in caption, value:
            widget.setToolTip(plain_tip(_MEANINGS.get(name, "")))
        form.addRow(caption, value)
