"""Looking through a doctor's earlier reports, in a window that stays open beside the text."""

import re
from typing import Any

from PySide6.QtCore import QRegularExpression, Qt
from PySide6.QtGui import QTextCursor
from PySide6.QtWidgets import QHBoxLayout, QSplitter, QTextEdit

from engine.office.deleting import delete_report
from engine.workspace.records import Report
from engine.workspace.reports import MAX_FOUND
from engine.workspace.searching import query_words
from gui.common.context import Context
from gui.common.dialogs import Dialog, confirm
from gui.common.fields import choice, side_button
from gui.common.report_view import ReportView
from gui.common.screen import Editor
from gui.common.tables import Cells, RowTable, SearchField
from gui.common.widgets import label

_MAX_MARKS = 200


class EarlierReports(Dialog):
    """The search through finished and imported reports."""

    def __init__(self, context: Context) -> None:
        super().__init__(context.window, "Earlier reports", ok="&Insert selection", cancel="Close")
        self._context = context
        self._editor: Editor | None = None
        self._dictation_id: int | None = None
        self._asked: tuple[str | None, str] | None = None
        self.found: list[Report] = []
        self._cells = Cells(self)
        empty = "No reports found.\nSearch finished and imported reports for a spelling, or text to reuse."
        self.table = RowTable("Reports", self._cells, empty)
        self.table.setSelectionMode(RowTable.SelectionMode.SingleSelection)
        self.search = SearchField('Words, or "a phrase"', self.table)
        self.doctor = choice("Doctor", [])
        self.text = ReportView()
        self.text.setAccessibleName("Report")
        flags = Qt.TextInteractionFlag
        self.text.setTextInteractionFlags(flags.TextSelectableByMouse | flags.TextSelectableByKeyboard)
        self.count = label(role="muted")
        self.remove_button = side_button("&Remove report…")
        self._lay_out()
        self.search.textChanged.connect(self._ask)
        self.doctor.activated.connect(self._ask)
        self.table.selectionModel().currentRowChanged.connect(self._show_report)
        self.remove_button.clicked.connect(self._remove)

    def look_up(self, doctor: str | None, query: str, editor: Editor | None = None) -> None:
        """With an `editor`, what is selected here can go into the dictation that it has open now."""
        self._editor, self._dictation_id = editor, editor.dictation_id if editor else None
        self.ok_button.setEnabled(bool(editor))
        self.doctor.clear()
        for name in (None, *self._context.workspace.doctors.names()):
            self.doctor.addItem(name or "All doctors", name)
        self.doctor.setCurrentIndex(max(self.doctor.findData(doctor), 0))
        if query.strip():
            self.search.setText(" ".join(query.split())[:100])
        self.complain("")
        self._ask()
        self.show()
        self.activateWindow()
        self.search.setFocus()
        self.search.selectAll()

    def accept(self) -> None:
        """Enter in the search field goes to the report; it never inserts text that was not chosen."""
        selected = self.text.textCursor().selection().toPlainText()
        if self.search.hasFocus() or self.table.hasFocus() or not selected:
            self.text.setFocus()
        elif self._editor is None or self._editor.dictation_id != self._dictation_id:
            self.complain("Another dictation is open now. Search again from it.")
        else:
            super().accept()
            self._editor.insert_text(selected)

    def _lay_out(self) -> None:
        top, sides = QHBoxLayout(), QSplitter()
        top.addWidget(self.search, 1)
        top.addWidget(self.doctor)
        sides.addWidget(self.table)
        sides.addWidget(self.text)
        sides.setSizes([340, 560])
        self.body.addLayout(top)
        self.body.addWidget(sides, 1)
        self.body.addWidget(self.count)
        self.buttons.addButton(self.remove_button, self.buttons.ButtonRole.ResetRole)
        self.setTabOrder(self.search, self.text)
        self.resize(940, 540)

    def _ask(self) -> None:
        busy, self._asked = self._asked is not None, (self.doctor.currentData(), self.search.text())
        if not busy:
            self._run(self._asked)

    def _run(self, asked: tuple[str | None, str]) -> None:
        def done(found: list[Report]) -> None:
            if self._asked and self._asked != asked:
                self._run(self._asked)
            else:
                self._asked = None
                self._list(found)

        def failed(error: Exception) -> None:
            self._asked = None
            self.complain(error)

        self._context.background.run(
            self._context.workspace.reports.search, *asked, done=done, failed=failed, owner=self
        )

    def _list(self, found: list[Report]) -> None:
        self.found = found
        self._cells.show(
            [("Date", "Report", "Doctor"), *((each.written_on, each.name, each.doctor) for each in found)]
        )
        self.table.set_widths([11, 20, 8])
        self.table.setColumnHidden(2, self.doctor.currentData() is not None)
        self.text.clear()
        self.remove_button.setEnabled(False)
        self.table.go_to_row(0)
        number = f"The newest {MAX_FOUND}" if len(found) == MAX_FOUND else f"{len(found)} found"
        self.count.setText(
            f"{number}. Up and Down choose a report, Tab goes into it, Shift and the arrows select."
        )

    def _show_report(self) -> None:
        if not self.table.currentIndex().isValid():
            return
        report = self.found[self.table.currentIndex().row()]
        self.remove_button.setEnabled(report.dictation_id is None)
        self.text.show_report(report.text)
        self._context.background.run(
            self._context.workspace.reports.note_read, report, failed=self.complain, owner=self
        )
        words = "|".join(re.escape(word) for word in query_words(self.search.text()))
        pattern = QRegularExpression(words, QRegularExpression.PatternOption.CaseInsensitiveOption)
        marks: list[Any] = []
        cursor = QTextCursor(self.text.document())
        while (
            words
            and len(marks) < _MAX_MARKS
            and not (cursor := self.text.document().find(pattern, cursor)).isNull()
        ):
            mark: Any = QTextEdit.ExtraSelection()
            mark.cursor = cursor
            mark.format.setBackground(self._context.theme.color("found_fill"))
            marks.append(mark)
        self.text.setExtraSelections(marks)
        if marks:
            first = QTextCursor(self.text.document())
            first.setPosition(marks[0].cursor.selectionStart())
            self.text.setTextCursor(first)
            self.text.centerCursor()

    def _remove(self) -> None:
        report = self.found[self.table.currentIndex().row()]
        if confirm(self, f"Remove the imported report {report.name} from the workspace?", "Remove"):
            self._context.background.run(
                delete_report, self._context.workspace, report, done=lambda _: self._ask(), owner=self
            )
