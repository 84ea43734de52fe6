"""The text widget. It shows one page of a document, and knows none of the features attached to it."""

from collections.abc import Callable

import numpy as np
from PySide6.QtCore import QEvent, QMimeData, QPoint, Qt, QTimer, Signal
from PySide6.QtGui import QFont, QKeyEvent, QKeySequence, QMouseEvent, QPaintEvent, QTextCursor

from engine.document.anchors import Fragment
from engine.document.history import Edit
from engine.document.pages import Page, ReportPage
from engine.errors import EarmarkError
from engine.text.clipboard import html_of
from gui.common.report_view import ReportView
from gui.editor.mirror import Mirror, difference, plain

_Key = QKeySequence.StandardKey
_NATIVE_LETTERS = (Qt.Key.Key_A, Qt.Key.Key_C, Qt.Key.Key_V, Qt.Key.Key_X, Qt.Key.Key_Y, Qt.Key.Key_Z)
_EMPHASIS = "application/x-earmark-emphasis"  # On the clipboard: a byte for each character.


class TextView(ReportView):
    """Shows and edits a `Page`, with positions in code points.

    Undo is the document model's: Qt's knows nothing of the audio.
    """

    clicked = Signal(QPoint)
    taken_over = Signal()  # The user has typed or moved the cursor.
    typed = Signal(int, str, str)  # After a key, a cut or a paste: where, what went and what came.
    refused = Signal(object)

    def __init__(self) -> None:
        super().__init__()
        self.page: Page | None = None
        self.key_handlers: list[Callable[[QKeyEvent], bool]] = []
        self.paint_under: Callable[[QPaintEvent], None] = lambda event: None
        self.mirror = Mirror(self.document())
        self.typed_to: int | None = None  # Where the last keystroke ended, if the cursor is still there.
        self.next_emphasis: int | None = None  # Chosen for what is typed next, while the cursor stays.
        self.locked = False
        self._placing = self._reading = self._deleting = False
        self._keyed: tuple[int, str, str] | None = None
        self.setAcceptDrops(False)
        self.setTabChangesFocus(False)
        self.document().contentsChange.connect(self._read)
        self.document().contentsChanged.connect(self._typeset)
        self.cursorPositionChanged.connect(self._cursor_moved)

    def show_page(self, page: Page | None) -> None:
        if self.page:
            self.page.document.listeners.remove(self._follow)
        self.page, self.typed_to, self.next_emphasis = page, None, None
        self.mirror.reset(page.text if page else "")
        self._set_afresh()
        self.lock(self.locked)
        self.select(0)
        if page:
            page.document.listeners.insert(0, self._follow)

    def set_text_font(self, font: QFont) -> None:
        super().set_text_font(font)
        self._set_afresh()

    def lock(self, locked: bool) -> None:
        """The cursor still moves and selects."""
        self.locked = locked
        self.setReadOnly(locked or self.page is None)
        self.setTextInteractionFlags(
            self.textInteractionFlags() | Qt.TextInteractionFlag.TextSelectableByKeyboard
        )

    @property
    def selection(self) -> tuple[int, int]:
        cursor, from_qt = self.textCursor(), self.mirror.positions.from_qt
        return from_qt(cursor.selectionStart()), from_qt(cursor.selectionEnd())

    @property
    def selected_text(self) -> str:
        return self.mirror.text[slice(*self.selection)]

    def select(self, start: int, end: int | None = None, by_user: bool = False) -> None:
        cursor, length = self.textCursor(), len(self.mirror.text)
        cursor.setPosition(self.mirror.positions.to_qt(min(start, length)))
        if end is not None:
            cursor.setPosition(self.mirror.positions.to_qt(min(end, length)), QTextCursor.MoveMode.KeepAnchor)
        self._placing = not by_user
        self.setTextCursor(cursor)
        self.reveal_margins()
        self._placing = False

    def position_at(self, point: QPoint) -> int:
        return self.mirror.positions.from_qt(self.cursorForPosition(point).position())

    def put(self, new: str | Fragment, span: tuple[int, int] | None = None) -> None:
        """Replace the selection, or `span`, as one undo step, and leave the cursor after it."""
        start, end = span or self.selection
        new = plain(new) if isinstance(new, str) else new
        if self._edit(start, end, new):
            self.select(start + len(new))
            self.taken_over.emit()

    def to_clipboard(self, cut: bool = False) -> None:
        """The document keeps the ties of the text, for when it is pasted."""
        start, end = self.selection
        if start < end:
            self.copy()
            if isinstance(self.page, ReportPage):
                self.page.document.copied = self.page.document.content[start:end]
            if cut:
                self._put_as_typed("")

    def step_back(self, redo: bool = False) -> None:
        before, self.typed_to = self.mirror.text, None
        if self.page and not self.locked and self.page.document.undo(redo) and before != self.mirror.text:
            start, _, new = difference(before, self.mirror.text)
            self.select(start + len(new), by_user=True)

    def event(self, event: QEvent) -> bool:
        # On some desktops Qt claims Ctrl+E and the like for Emacs-style editing, which would hide actions.
        if isinstance(event, QKeyEvent) and event.type() == QEvent.Type.ShortcutOverride:
            letter = Qt.Key.Key_A <= event.key() <= Qt.Key.Key_Z and event.key() not in _NATIVE_LETTERS
            if letter and event.modifiers() & Qt.KeyboardModifier.ControlModifier:
                return False
        return super().event(event)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if self.page and any(handler(event) for handler in self.key_handlers):
            return
        control_y = event.key() == Qt.Key.Key_Y and event.modifiers() == Qt.KeyboardModifier.ControlModifier
        if event.matches(_Key.Undo) or event.matches(_Key.Redo) or control_y:
            self.step_back(redo=not event.matches(_Key.Undo))
        elif event.matches(_Key.Copy) or event.matches(_Key.Cut):
            self.to_clipboard(cut=event.matches(_Key.Cut))
        elif event.matches(_Key.InsertLineSeparator):
            self.put("\n")
        else:
            self._keyed = None
            if event.matches(_Key.InsertParagraphSeparator) and not self.isReadOnly():
                self.insertPlainText("\n")  # On an empty line, Qt's own would only reset the format.
                self.ensureCursorVisible()
            else:
                super().keyPressEvent(event)
            if self._keyed:
                self.typed.emit(*self._keyed)

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        super().mouseReleaseEvent(event)
        if event.button() == Qt.MouseButton.LeftButton and not self.textCursor().hasSelection():
            self.clicked.emit(event.position().toPoint())

    def paintEvent(self, event: QPaintEvent) -> None:
        self.paint_under(event)
        super().paintEvent(event)

    def canInsertFromMimeData(self, source: QMimeData) -> bool:
        return source.hasText()

    def createMimeDataFromSelection(self) -> QMimeData:
        """Qt's own turns no-break spaces into plain ones, and the text would then not be recognized."""
        data = QMimeData()
        data.setText(self.selected_text)
        if isinstance(self.page, ReportPage) and self.page.text == self.mirror.text:
            content, (start, end) = self.page.document.content, self.selection
            data.setHtml(html_of(content.text, content.emphasis, start, end))
            data.setData(_EMPHASIS, content.emphasis[start:end].tobytes())
        return data

    def insertFromMimeData(self, source: QMimeData) -> None:
        if self.page and (text := plain(source.text())):
            copied = self.page.document.copied
            emphasis = np.frombuffer(source.data(_EMPHASIS).data(), np.uint8) & np.uint8(0x0F)
            if copied.text == text:
                self._put_as_typed(copied)
            elif len(emphasis) == len(text) and isinstance(self.page, ReportPage):  # From another report.
                typed = Fragment.of(text, number=self.page.document.passage_near(*self.selection))
                self._put_as_typed(Fragment(text, typed.anchors, emphasis))
            else:
                self._put_as_typed(text)

    def _put_as_typed(self, new: str | Fragment) -> None:
        start, old, before = self.selection[0], self.selected_text, self.mirror.text
        self.put(new)
        if self.mirror.text != before:
            self.typed.emit(start, old, new if isinstance(new, str) else new.text)

    def _read(self, position: int, removed: int, added: int) -> None:
        before = self.mirror.text
        if self.mirror.writing or not (splice := self.mirror.read(position, removed, added)):
            return
        start, end, new = splice
        if new:  # A word is one undo step, with the space after it; so is a run of deletions.
            begins_word = not new.isspace() and self.mirror.text[start - 1 : start].isspace()
            joined = self.typed_to == start == end and not self._deleting and not begins_word
        else:
            joined = self.typed_to in (start, end) and self._deleting and end - start == 1
        self._reading = True
        if self._edit(start, end, new, joined):
            self._keyed = start, before[start:end], new
        self._reading = False
        self.typed_to, self._deleting = start + len(new), not new
        self.taken_over.emit()
        if self.page and self.page.text != self.mirror.text:
            QTimer.singleShot(0, self, lambda: self._follow([]))  # Qt is still in the midst of its edit.

    def _edit(self, start: int, end: int, new: str | Fragment, joined: bool = False) -> bool:
        if self.page is None or self.locked:
            return False
        chosen, self.typed_to, self.next_emphasis = self.next_emphasis, None, None
        try:
            with self.page.document.step(joined):
                self.page.replace(start, end, new)
                if chosen is not None and isinstance(new, str) and isinstance(self.page, ReportPage):
                    self.page.document.emphasize(start, np.full(len(new), chosen, np.uint8))
        except EarmarkError as error:
            self.refused.emit(error)
            return False
        return True

    def _follow(self, edits: list[Edit]) -> None:
        if self._reading or self.page is None:
            return
        if self.page.text != self.mirror.text:
            # A draft that arrives at the cursor must not carry it along, nor join the selection.
            ends = [self.textCursor(), self.textCursor()]
            ends[0].setPosition(ends[0].anchor())
            for end in ends:
                end.setKeepPositionOnInsert(True)
            scrolled = self.verticalScrollBar().value()
            self._placing = True
            self.mirror.write(self.page.text, edits if isinstance(self.page, ReportPage) else None)
            anchor, position = (self.mirror.positions.from_qt(end.position()) for end in ends)
            self.select(anchor, position)
            self.verticalScrollBar().setValue(scrolled)
        self._typeset()
        self.viewport().update()

    def _set_afresh(self) -> None:
        self.mirror.start_setting(self.typesetter)
        self._typeset()

    def _typeset(self) -> None:
        page = self.page
        if isinstance(page, ReportPage) and not self.mirror.writing and page.text == self.mirror.text:
            self.mirror.typeset(self.typesetter, page.document.content.emphasis)

    def _cursor_moved(self) -> None:
        if not self.mirror.writing:
            self.next_emphasis = None
        if self._placing or self.mirror.writing:
            return
        if self.typed_to is not None and self.selection != (self.typed_to, self.typed_to):
            self.typed_to = None
            self.viewport().update()
        self.taken_over.emit()
