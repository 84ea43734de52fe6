"""Find and replace."""

import re
from collections.abc import Iterator

from PySide6.QtCore import Qt
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import QCheckBox, QHBoxLayout, QLineEdit, QPushButton, QWidget

from engine.errors import EarmarkError
from gui.common.widgets import label
from gui.editor.context import EditorContext, OpenDictation
from gui.editor.mirror import plain
from gui.editor.painting import Look, Mark


class FindBar(QWidget):
    """The bar under the text that finds and replaces."""

    def __init__(self, editor: EditorContext) -> None:
        super().__init__()
        self._editor, self._view = editor, editor.view
        self.wanted, self.replacement = _field("Find"), _field("Replace with")
        self.case, self.whole = QCheckBox("Match case"), QCheckBox("Whole words")
        self.count = label(role="muted")
        row = QHBoxLayout(self)
        row.setContentsMargins(0, 0, 0, 0)
        for widget in (self.wanted, self.replacement, self.case, self.whole):
            row.addWidget(widget, isinstance(widget, QLineEdit))
        for text, slot in (("Replace", self.replace), ("All", self.replace_all)):
            button = QPushButton(text, autoDefault=True)
            button.setAccessibleName(f"Replace {'all' if text == 'All' else 'this one'}")
            button.clicked.connect(slot)
            row.addWidget(button)
        row.addWidget(self.count)
        self.hide()
        self.wanted.textChanged.connect(lambda: self.step(0))
        for option in (self.case, self.whole):
            option.toggled.connect(lambda: self.step(0))
        self.wanted.returnPressed.connect(lambda: self.step(1))
        self.replacement.returnPressed.connect(self.replace)
        editor.painter.layers.append(self._marks)
        editor.opened.connect(self._forget)
        editor.view.key_handlers.append(self._escape)
        editor.action("find", "&Find…", "Ctrl+F", self._open, "Edit", icon="search")
        editor.action("find_next", "Find &next", "F3", lambda _dictation: self.step(1), "Edit")
        editor.action("find_previous", "Find pre&vious", "Shift+F3", lambda _dictation: self.step(-1), "Edit")
        editor.action("replace", "R&eplace…", "Ctrl+R", self._open, "Edit", changes=True)
        editor.action("replace_all", "Replace a&ll", "Alt+Return", self._all_if_open, "Edit")

    def step(self, direction: int) -> None:
        """Select the next match, the previous one, or with 0 the first from the cursor on."""
        places, here = self._matches(), self._view.selection
        before = sum(place[0] < here[0] for place in places)
        at = before + (direction if direction < 0 or here in places else 0)
        if places:
            self._view.select(*places[at % len(places)], by_user=True)
        self.count.setText(
            f"{at % len(places) + 1} of {len(places)}" if places else "Not found" * bool(self.wanted.text())
        )
        self._view.viewport().update()

    def replace(self) -> None:
        if self._view.selection in self._matches():
            self._view.put(self.replacement.text())
        self.step(0)

    def replace_all(self) -> None:
        if self._view.locked:
            return
        places, page = self._matches(), self._editor.page
        try:
            with page.document.step():
                for start, end in reversed(places):
                    page.replace(start, end, plain(self.replacement.text()))
        except EarmarkError as error:
            self._editor.context.notices.error(error)
        else:
            self.count.setText(f"{len(places)} replaced")

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if not self._escape(event):
            super().keyPressEvent(event)

    def _escape(self, event: QKeyEvent) -> bool:
        if event.key() != Qt.Key.Key_Escape or self.isHidden():
            return False
        self._view.setFocus()
        self.hide()
        self._view.viewport().update()
        return True

    def _all_if_open(self, dictation: OpenDictation) -> None:
        if self.isHidden():
            self._open(dictation)
        else:
            self.replace_all()

    def _open(self, dictation: OpenDictation) -> None:
        selected = self._view.selected_text
        self.show()
        if selected and "\n" not in selected and self._view.selection not in self._matches():
            self.wanted.setText(selected)
        self.wanted.setFocus()
        self.wanted.selectAll()

    def _forget(self) -> None:
        """What was searched for may be one patient's name, and must not be replaced into the next report."""
        self.hide()
        self.wanted.clear()
        self.replacement.clear()

    def _matches(self, start: int = 0, end: int | None = None) -> list[tuple[int, int]]:
        text, wanted = self._view.mirror.text, re.escape(self.wanted.text())
        if not wanted:
            return []
        whole = rf"(?<!\w){wanted}(?!\w)" if self.whole.isChecked() else wanted
        pattern = re.compile(whole, 0 if self.case.isChecked() else re.IGNORECASE)
        return [found.span() for found in pattern.finditer(text, start, len(text) if end is None else end)]

    def _marks(self, start: int, end: int) -> Iterator[Mark]:
        if not self.isHidden():
            reach = len(self.wanted.text()) + 1
            for first, last in self._matches(max(0, start - reach), end + reach):
                yield Mark(first, last, Look.FOUND)


def _field(name: str) -> QLineEdit:
    field = QLineEdit(placeholderText=name)
    field.setAccessibleName(name)
    return field
