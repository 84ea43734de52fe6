"""A text widget that shows a report as its page: a column of readable width, with its tables ruled."""

from PySide6.QtCore import QEvent, QPoint, QPointF, Qt
from PySide6.QtGui import QFont, QKeyEvent, QPainter, QPaintEvent, QResizeEvent, QTextBlock, QWheelEvent
from PySide6.QtWidgets import QTextEdit

from engine.text.emphasis import Emphases
from engine.text.layout import CELL_PADDING, LINE_WIDTH
from gui.common.typesetting import RULE_WIDTH, Typesetter

_MARGIN = 16  # Pixels.


class ReportView(QTextEdit):
    """Holds plain text. Its formats come from the report's layout, and from nowhere else."""

    def __init__(self) -> None:
        super().__init__(readOnly=True, tabChangesFocus=True)
        self.typesetter = Typesetter(self.font())
        self.setAcceptRichText(False)
        self.setUndoRedoEnabled(False)
        self.setVerticalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOn)  # Or the lines would jump.
        self.document().setDocumentMargin(_MARGIN)

    def show_report(self, text: str, emphasis: Emphases | None = None) -> None:
        """For reading. The editor keeps its text in step by itself."""
        self.setPlainText(text)
        self.set_text_font(self.font())
        held = self.document().toRawText().replace("\u2029", "\n")
        self.typesetter.set_plain(self.document())
        self.typesetter.set(self.document(), held, emphasis if held == text else None)

    def set_text_font(self, font: QFont) -> None:
        # Qt shapes a whole paragraph at each key. Scripts that need shaping still get it.
        font.setStyleStrategy(QFont.StyleStrategy.PreferNoShaping)
        self.setFont(font)
        self.typesetter = Typesetter(font)
        self._centre()

    def corner_of(self, block: QTextBlock) -> QPointF:
        """Where the block's lines are measured from, in the viewport."""
        scrolled = QPointF(self.horizontalScrollBar().value(), self.verticalScrollBar().value())
        return self.document().documentLayout().blockBoundingRect(block).topLeft() - scrolled

    def centerCursor(self) -> None:
        self.ensureCursorVisible()  # The scroll bar reaches only as far as Qt has laid the text out.
        bar = self.verticalScrollBar()
        bar.setValue(bar.value() + self.cursorRect().center().y() - self.viewport().height() // 2)

    def event(self, event: QEvent) -> bool:
        if isinstance(event, QWheelEvent):  # Beside the page.
            self.wheelEvent(event)
            return True
        if isinstance(event, QResizeEvent):  # The widget's own. `resizeEvent` is the viewport's.
            self._centre()
        return super().event(event)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        super().keyPressEvent(event)
        self.reveal_margins()

    def reveal_margins(self) -> None:
        """Qt scrolls only as far as the cursor, which leaves the first line against the page's edge."""
        for bar in (self.verticalScrollBar(), self.horizontalScrollBar()):
            if bar.value() <= _MARGIN:
                bar.setValue(0)

    def paintEvent(self, event: QPaintEvent) -> None:
        super().paintEvent(event)
        block = self.cursorForPosition(QPoint(0, event.rect().top())).block()
        block = block.previous() if block.previous().isValid() else block
        with QPainter(self.viewport()) as painter:
            painter.setPen(self.palette().mid().color())
            while block.isValid() and (corner := self.corner_of(block)).y() <= event.rect().bottom():
                if width := block.blockFormat().doubleProperty(RULE_WIDTH):
                    low = block.layout().boundingRect().bottom() + CELL_PADDING * self.typesetter.em + 1
                    painter.drawLine(corner + QPointF(0, low), corner + QPointF(width, low))
                block = block.next()

    def _centre(self) -> None:
        room = self.width() - 2 * self.frameWidth() - self.verticalScrollBar().sizeHint().width()
        side = max(0, int(room - LINE_WIDTH * self.typesetter.em) // 2 - _MARGIN)
        if side != self.viewportMargins().left():
            self.setViewportMargins(side, 0, side, 0)
