"""Input fields that several dialogs have."""

from collections.abc import Callable, Sequence
from datetime import date, timedelta
from pathlib import Path

from PySide6.QtWidgets import QComboBox, QFileDialog, QHBoxLayout, QLineEdit, QPushButton, QWidget

from engine.errors import EarmarkError
from engine.text.dates import parse_day
from gui.common.widgets import label


def choice(name: str, items: Sequence[tuple[str, object]], chosen: object = None) -> QComboBox:
    """Each item is what is shown and what `currentData` gives."""
    box = QComboBox()
    box.setAccessibleName(name)
    for text, value in items:
        box.addItem(text, value)
    box.setCurrentIndex(next((row for row, (_, value) in enumerate(items) if value == chosen), 0))
    return box


def periods(today: date) -> dict[str, tuple[date | None, date | None]]:
    month = today.replace(day=1)
    before = month - timedelta(1)
    return {
        "Last 14 days": (today - timedelta(13), None),
        "Today": (today, None),
        "This month": (month, None),
        "Last month": (before.replace(day=1), before),
        "All time": (None, None),
    }


def open_choice(items: Sequence[str], text: str) -> QComboBox:
    """One that also takes a new name."""
    box = QComboBox(editable=True)
    box.setInsertPolicy(QComboBox.InsertPolicy.NoInsert)
    box.addItems(list(items))
    box.setCurrentText(text)
    return box


def side_button(text: str) -> QPushButton:
    """Enter in a field does not press it."""
    return QPushButton(text, autoDefault=False)


def with_reading(
    field: QLineEdit, day_first: bool, parse: Callable[[str, bool], date | None] = parse_day
) -> QWidget:
    """A field for a day, with that day in words beside it, so that 01/03 cannot be mistaken."""
    holder, reading = QWidget(), label(role="muted")

    def read(text: str) -> None:
        try:
            day = parse(text, day_first)
        except EarmarkError:
            day = None
        reading.setText(f"{day:%a, %b} {day.day}, {day.year}" if day else "")

    reading.setMinimumWidth(reading.fontMetrics().horizontalAdvance("Wed, May 28, 2088 "))
    field.textChanged.connect(read)
    read(field.text())
    row = QHBoxLayout(holder)
    row.setContentsMargins(0, 0, 0, 0)
    row.addWidget(field, 1)
    row.addWidget(reading)
    holder.setFocusPolicy(field.focusPolicy())  # Or its label's key would pass it by.
    holder.setFocusProxy(field)
    return holder


class FolderField(QWidget):
    """A folder's path, with a button to browse for it."""

    def __init__(self, name: str, folder: str) -> None:
        super().__init__()
        self.line = QLineEdit(folder)
        self.line.setAccessibleName(name)
        browse = side_button("&Browse…")
        browse.clicked.connect(self._browse)
        row = QHBoxLayout(self)
        row.setContentsMargins(0, 0, 0, 0)
        row.addWidget(self.line, 1)
        row.addWidget(browse)
        self.setFocusPolicy(self.line.focusPolicy())  # Or its label's key would pass it by.
        self.setFocusProxy(self.line)

    def text(self) -> str:
        """Without the quotes that Windows puts around a copied path."""
        return self.line.text().strip().strip('"')

    def _browse(self) -> None:
        if folder := QFileDialog.getExistingDirectory(self, self.line.accessibleName(), self.text()):
            self.line.setText(str(Path(folder)))
