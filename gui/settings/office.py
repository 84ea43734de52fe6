"""The office's settings: letterhead, incoming work and house style."""

from pathlib import Path

from PySide6.QtWidgets import (
    QFileDialog,
    QFormLayout,
    QHBoxLayout,
    QLineEdit,
    QPlainTextEdit,
    QSpinBox,
    QTabWidget,
    QWidget,
)

from engine.errors import EarmarkError
from engine.office import settings, style
from engine.office.job_fields import PATTERN_FIELDS
from engine.report.house_style import house_style
from gui.common.context import Context
from gui.common.dialogs import Dialog
from gui.common.fields import FolderField, choice, side_button
from gui.common.widgets import label
from gui.settings.house_style import HouseStylePage


class OfficeDialog(Dialog):
    """The office's settings, on three tabs."""

    def __init__(self, context: Context) -> None:
        super().__init__(context.window, "Office settings", ok="Save")
        self._workspace = workspace = context.workspace
        stored = settings.office_settings(workspace)
        self._logo = settings.logo(workspace)
        self.letterhead = _block(stored.letterhead, "The office's name\nIts address and telephone number")
        self.signature = _block(stored.signature)
        self.paper = choice("Paper", [(name, name) for name in settings.PAPERS], stored.paper)
        self.logo_button = side_button("")
        self.folder = FolderField("Watched folder", stored.watched_folder)
        self.pattern = QLineEdit(
            stored.name_pattern, placeholderText="Optional, such as {last}_{first}_{record}_{date}"
        )
        self.routine_hours, self.stat_hours = _hours(stored.routine_hours), _hours(stored.stat_hours)
        self.house_style = HouseStylePage(context)
        self.house_style.complained.connect(self.complain)
        self.tabs = QTabWidget()
        self._incoming_page()
        self._letter_page()
        self.tabs.addTab(self.house_style, "&House style")
        self.body.addWidget(self.tabs)
        self.resize(900, 640)
        self.folder.setFocus()

    def accept(self) -> None:
        chosen = settings.OfficeSettings(
            letterhead=self.letterhead.toPlainText().strip(),
            signature=self.signature.toPlainText().strip(),
            paper=self.paper.currentData(),
            watched_folder=self.folder.text(),
            name_pattern=self.pattern.text().strip(),
            routine_hours=self.routine_hours.value(),
            stat_hours=self.stat_hours.value(),
        )
        try:
            house_style(rules := self.house_style.toml())
            settings.save_office_settings(self._workspace, chosen)
            settings.set_logo(self._workspace, self._logo)
            style.set_house_style(self._workspace, rules)
        except EarmarkError as error:
            self.complain(error)
        else:
            super().accept()

    def _page(self, title: str) -> QFormLayout:
        page = QWidget()
        self.tabs.addTab(page, title)
        form = QFormLayout(page)
        form.setFieldGrowthPolicy(QFormLayout.FieldGrowthPolicy.AllNonFixedFieldsGrow)
        form.setContentsMargins(12, 14, 12, 12)
        form.setSpacing(10)
        return form

    def _incoming_page(self) -> None:
        form = self._page("&Incoming work")
        form.addRow("&Watched folder", self.folder)
        form.addRow(
            "", _note("Recordings that arrive here are added and drafted. Give each doctor a subfolder.")
        )
        form.addRow("File &names", self.pattern)
        form.addRow("", _note(f"How names give the job's details. Fields: {_braced(*PATTERN_FIELDS)}"))
        form.addRow("&Due after", self.routine_hours)
        form.addRow("S&TAT due after", self.stat_hours)

    def _letter_page(self) -> None:
        form = self._page("&Letterhead")
        self.logo_button.clicked.connect(self._change_logo)
        self._name_logo_button()
        form.addRow("L&etterhead", self.letterhead)
        form.addRow("Logo", _at_left(self.logo_button))
        form.addRow("&Signature block", self.signature)
        form.addRow("", _note(f"Fields: {_braced(*settings.SIGNATURE_FIELDS)}"))
        form.addRow("&Paper", self.paper)

    def _name_logo_button(self) -> None:
        self.logo_button.setText("Remove the l&ogo" if self._logo else "Ch&oose a picture…")

    def _change_logo(self) -> None:
        if self._logo:
            self._logo = b""
        elif file := QFileDialog.getOpenFileName(self, "Logo", filter="Pictures (*.png *.jpg *.jpeg)")[0]:
            try:
                self._logo = settings.read_logo(Path(file))
            except (EarmarkError, OSError) as error:
                self.complain(error)
        self._name_logo_button()


def _block(text: str, hint: str = "") -> QPlainTextEdit:
    return QPlainTextEdit(text, tabChangesFocus=True, placeholderText=hint)


def _hours(value: int) -> QSpinBox:
    box = QSpinBox(maximum=settings.MAX_TURNAROUND_HOURS, suffix=" hours")
    box.setSpecialValueText("No due time")
    box.setValue(value)
    return box


def _note(text: str) -> QWidget:
    return label(text, "muted", wrap=True)


def _braced(*names: str) -> str:
    return " ".join(f"{{{name}}}" for name in names)


def _at_left(*widgets: QWidget) -> QHBoxLayout:
    row = QHBoxLayout()
    for widget in widgets:
        row.addWidget(widget)
    row.addStretch()
    return row
