"""Shows a report with what a supervisor changed in it."""

from PySide6.QtGui import QTextCharFormat, QTextCursor
from PySide6.QtWidgets import QPlainTextEdit

from engine.office.error_classes import Stretch
from gui.common.theme import Theme


class ChangesView(QPlainTextEdit):
    """A report with its changes struck through and underlined, so that it reads without colour too."""

    def __init__(self, theme: Theme) -> None:
        super().__init__(readOnly=True, tabChangesFocus=True, undoRedoEnabled=False)
        self.setAccessibleName("The report, with its changes")
        self.document().setDocumentMargin(12)
        self._theme = theme
        self._stretches: list[Stretch] = []
        self._places: list[int] = []
        theme.changed.connect(self._write)

    def show_changes(self, stretches: list[Stretch]) -> None:
        self._stretches = stretches
        self._write()

    def next_change(self) -> None:
        later = [place for place in self._places if place > self.textCursor().position()]
        self._go_to((later or self._places or [0])[0])

    def go_to_change(self, number: int) -> None:
        if 0 <= number < len(self._places):
            self._go_to(self._places[number])

    def _go_to(self, place: int) -> None:
        cursor = self.textCursor()
        cursor.setPosition(place)
        self.setTextCursor(cursor)
        self.centerCursor()

    def _write(self) -> None:
        plain, gone, new = QTextCharFormat(), QTextCharFormat(), QTextCharFormat()
        gone.setFontStrikeOut(True)
        gone.setBackground(self._theme.color("must_check_fill"))
        new.setFontUnderline(True)
        new.setBackground(self._theme.color("playing_fill"))
        self.clear()
        cursor, self._places = QTextCursor(self.document()), []
        cursor.beginEditBlock()
        for kept, removed, added in self._stretches:
            cursor.insertText(kept, plain)
            if not kept:
                self._places.append(cursor.position())
            for text, look in ((removed.replace("\n", " ¶"), gone), (added.replace("\n", " ¶\n"), new)):
                words = text.lstrip(" \t")
                cursor.insertText(text.removesuffix(words), plain)
                cursor.insertText(words, look)
        cursor.endEditBlock()
        self.next_change()  # From the end, to the first.
