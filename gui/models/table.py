"""The list of models."""

from typing import TYPE_CHECKING

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QHeaderView, QTreeWidget, QTreeWidgetItem

from engine.lm.describing import megabytes
from engine.office.model_list import ModelEntry

if TYPE_CHECKING:
    from engine.lm.measures import Measures

COLUMNS = "Name", "Kind", "Default for", "Size", "Unknown words", "Perplexity"
_FIRST_FIGURE, _PERPLEXITY = 3, 5
_RIGHT = Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter


class ModelTable(QTreeWidget):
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

    def fill(self, entries: list[ModelEntry], fits: dict[str, "Measures"], select: str = "") -> None:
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
