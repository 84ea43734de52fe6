"""Picks text: the workspace's own, files and folders."""

from collections.abc import Iterable
from datetime import date
from pathlib import Path
from typing import cast

from PySide6.QtCore import QDate
from PySide6.QtWidgets import (
    QCheckBox,
    QComboBox,
    QDateEdit,
    QFileDialog,
    QHBoxLayout,
    QListWidget,
    QPushButton,
    QVBoxLayout,
    QWidget,
)

from engine.errors import EarmarkError
from engine.office.models.language_models import TextSources
from gui.common.widgets import label

_TEXT_FILES = "Text (*.txt *.docx *.rtf *.conllu *.gz);;All files (*)"


def row(*widgets: QWidget) -> QHBoxLayout:
    layout = QHBoxLayout()
    for widget in widgets:
        layout.addWidget(widget)
    layout.addStretch()
    return layout


def _day_field(name: str) -> QDateEdit:
    field = QDateEdit()
    field.setCalendarPopup(True)
    field.setDisplayFormat("yyyy-MM-dd")
    field.setAccessibleName(name)
    return field


class TextChooser(QWidget):
    """The fields that choose text to train or measure on."""

    def __init__(self, doctors: list[str], chosen: TextSources) -> None:
        super().__init__()
        self.reports = QCheckBox("Finished &reports")
        self.truth = QCheckBox("Tr&uth files (every word said)")
        self.doctor = QComboBox()
        self.doctor.setAccessibleName("Doctor")
        self.doctor.addItems(["All doctors", *doctors])
        self.dated = QCheckBox("Only &from")
        self.since, self.until = _day_field("First day"), _day_field("Last day")
        self.paths = QListWidget()
        self.paths.setAccessibleName("Files and folders")
        self.paths.setMinimumHeight(70)
        self.raw = QCheckBox("These files are already split into words, one sentence a &line")
        add_folder = QPushButton("Add f&older…", autoDefault=False)
        add_files = QPushButton("Add f&iles…", autoDefault=False)
        self._remove = QPushButton("R&emove", autoDefault=False)

        layout = QVBoxLayout(self)
        layout.addWidget(label("From this workspace", "heading"))
        layout.addLayout(row(self.reports, self.truth))
        layout.addLayout(row(self.doctor, self.dated, self.since, label("to"), self.until))
        layout.addSpacing(8)
        layout.addWidget(label("From files: TXT, DOCX or RTF", "heading"))
        layout.addLayout(row(add_folder, add_files, self._remove))
        layout.addWidget(self.paths, 1)
        layout.addWidget(self.raw)

        add_folder.clicked.connect(lambda: self.add([QFileDialog.getExistingDirectory(self, "Add a folder")]))
        add_files.clicked.connect(
            lambda: self.add(QFileDialog.getOpenFileNames(self, "Add files", "", _TEXT_FILES)[0])
        )
        self._remove.clicked.connect(lambda: self.paths.takeItem(self.paths.currentRow()))
        for changed in (
            self.reports.toggled,
            self.truth.toggled,
            self.dated.toggled,
            self.paths.currentRowChanged,
        ):
            changed.connect(self._enable)
        self._show(chosen, doctors)

    def add(self, paths: Iterable[str | Path]) -> None:
        self.paths.addItems([str(Path(path)) for path in paths if path])
        self.paths.setCurrentRow(self.paths.count() - 1)

    def text(self) -> TextSources:
        since, until = (
            cast(date, day.date().toPython()) if self.dated.isChecked() else None
            for day in (self.since, self.until)
        )
        chosen = TextSources(
            tuple(Path(self.paths.item(at).text()) for at in range(self.paths.count())),
            self.raw.isChecked(),
            self.reports.isChecked(),
            self.truth.isChecked(),
            (self.doctor.currentText(),) if self.doctor.currentIndex() else (),
            since,
            until,
        )
        if not chosen:
            raise EarmarkError("Choose some text: tick the workspace's reports or truth, or add a folder.")
        return chosen

    def _show(self, chosen: TextSources, doctors: list[str]) -> None:
        self.reports.setChecked(chosen.reports)
        self.truth.setChecked(chosen.truth)
        self.raw.setChecked(chosen.raw)
        self.doctor.setCurrentIndex(
            next((at for at, name in enumerate(doctors, 1) if name in chosen.doctors), 0)
        )
        self.dated.setChecked(bool(chosen.since))
        today = QDate.currentDate()
        for field, day, otherwise in (
            (self.since, chosen.since, today.addYears(-1)),
            (self.until, chosen.until, today),
        ):
            field.setDate(QDate(day.year, day.month, day.day) if day else otherwise)
        self.add(chosen.paths)
        self._enable()

    def _enable(self) -> None:
        stored = self.reports.isChecked() or self.truth.isChecked()
        for widget in self.doctor, self.dated:
            widget.setEnabled(stored)
        for field in self.since, self.until:
            field.setEnabled(stored and self.dated.isChecked())
        self._remove.setEnabled(self.paths.currentRow() >= 0)
