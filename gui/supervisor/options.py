"""Which doctors, which models and which truth."""

from collections.abc import Mapping

from PySide6.QtCore import Qt
from PySide6.QtWidgets import (
    QComboBox,
    QLineEdit,
    QListWidget,
    QListWidgetItem,
    QVBoxLayout,
    QWidget,
)

from engine.errors import EarmarkError
from engine.evaluation.comparison.outcome import ComparisonRequest, TruthChoice
from engine.text.dates import parse_day
from gui.common.widgets import label, plain_tip

_TRUTHS = {
    "Verified, where there is enough": TruthChoice.BEST,
    "Verified only": TruthChoice.VERIFIED,
    "Verified and derived": TruthChoice.ALL,
}
_NAME = Qt.ItemDataRole.UserRole


class TickList(QListWidget):
    """A list of names with a check box each."""

    def __init__(self, what: str) -> None:
        super().__init__()
        self._what = what
        self.setAccessibleName(f"{what.capitalize()}s")
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setTextElideMode(Qt.TextElideMode.ElideMiddle)
        self.itemActivated.connect(self._tick_only)

    def offer(self, texts: Mapping[str, str]) -> None:
        """By name. A new one starts ticked."""
        before = self._ticks()
        self.clear()
        for name, text in texts.items():
            item = QListWidgetItem(text, self)
            item.setData(_NAME, name)
            item.setToolTip(plain_tip(text))
            item.setCheckState(Qt.CheckState.Checked if before.get(name, True) else Qt.CheckState.Unchecked)

    def ticked(self) -> tuple[str, ...]:
        names = tuple(name for name, ticked in self._ticks().items() if ticked)
        if self.count() and not names:
            raise EarmarkError(f"Tick at least one {self._what}.")
        return names

    def _ticks(self) -> dict[str, bool]:
        items = map(self.item, range(self.count()))
        return {item.data(_NAME): item.checkState() == Qt.CheckState.Checked for item in items}

    def _tick_only(self, chosen: QListWidgetItem) -> None:
        """Or all again, if it was the only one."""
        alone = [name for name, ticked in self._ticks().items() if ticked] == [chosen.data(_NAME)]
        for item in map(self.item, range(self.count())):
            item.setCheckState(Qt.CheckState.Checked if alone or item is chosen else Qt.CheckState.Unchecked)


class ComparisonOptions(QWidget):
    """The fields of a `ComparisonRequest`."""

    def __init__(self) -> None:
        super().__init__()
        self.doctors, self.models = TickList("doctor"), TickList("model")
        self.truth, self.since = QComboBox(), QLineEdit(placeholderText="Any day")
        self.truth.addItems(list(_TRUTHS))
        self.setFixedWidth(self.truth.sizeHint().width() + 4)
        layout = QVBoxLayout(self)
        layout.setContentsMargins(0, 6, 0, 0)
        self._comparing_only: list[QWidget] = [self.models, self.truth, self.since]
        fields = {
            "Doctors": self.doctors,
            "Models": self.models,
            "Truth": self.truth,
            "Dictated since": self.since,
        }
        for name, field in fields.items():
            field.setAccessibleName(name)
            layout.addWidget(label(name, "heading"))
            layout.addWidget(field, {"Doctors": 2, "Models": 3}.get(name, 0))

    def set_comparing(self, comparing: bool) -> None:
        """A study trains its own models."""
        for field in self._comparing_only:
            field.setEnabled(comparing)

    def request(self, day_first: bool) -> ComparisonRequest:
        truth, since = _TRUTHS[self.truth.currentText()], parse_day(self.since.text(), day_first)
        return ComparisonRequest(self.doctors.ticked(), self.models.ticked(), truth, since)
