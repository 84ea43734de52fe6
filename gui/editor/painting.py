"""Draws marks behind the text. Each kind has its own shape, so none depends on colour alone."""

from collections.abc import Callable, Iterable, Iterator
from enum import Enum, auto
from typing import NamedTuple

from PySide6.QtCore import QEvent, QObject, QPoint, QPointF, QRectF, Qt, QTimer
from PySide6.QtGui import QHelpEvent, QPainter, QPaintEvent, QPen
from PySide6.QtWidgets import QToolTip

from gui.common.theme import Theme
from gui.common.widgets import plain_tip
from gui.editor.mirror import difference
from gui.editor.text_view import TextView


class Look(Enum):
    """A kind of mark. Later ones are painted over earlier ones."""

    FACT = auto()  # A must-check word that is likely right, and has not been heard.
    DOUBT = auto()
    MUST_CHECK = auto()  # One that may well be wrong.
    CHECKED = auto()  # Either kind, once it has been heard.
    UNSAFE = auto()
    BLANK = auto()
    FOUND = auto()
    PLAYING = auto()
    SPELLING = auto()
    GAP = auto()


class Mark(NamedTuple):
    """A marked stretch of the page, with its reason and the audio to play for it."""

    start: int
    end: int
    look: Look
    why: str = ""
    time: float | None = None
    until: float | None = None


# Gives the marks that touch a range of the page on show.
Layer = Callable[[int, int], Iterable[Mark]]

_FILLS = {
    Look.DOUBT: "doubt_fill",
    Look.MUST_CHECK: "must_check_fill",
    Look.UNSAFE: "must_check_fill",
    Look.BLANK: "blank_fill",
    Look.FOUND: "found_fill",
    Look.PLAYING: "playing_fill",
}
GAP_REACH = 6

_NEAR_KEY = 120  # Characters.
_PAUSE_MILLISECONDS = 250


class _Painted(NamedTuple):
    """The marks from `start` to `end` of a text, as they were last painted."""

    text: str
    start: int
    end: int
    marks: list[Mark]


class Painter(QObject):
    """Paints its layers' marks. It asks only about the lines on screen, so a long text costs no more."""

    def __init__(self, view: TextView, theme: Theme) -> None:
        super().__init__(view)
        self.layers: list[Layer] = []
        self._view, self._theme = view, theme
        self._painted: _Painted | None = None
        self._pause = QTimer(self, singleShot=True, interval=_PAUSE_MILLISECONDS)
        self._pause.timeout.connect(lambda: view.viewport().update())
        view.paint_under = self._paint
        view.viewport().installEventFilter(self)

    def marks(self, start: int, end: int) -> list[Mark]:
        found = [mark for layer in self.layers for mark in layer(start, end)] if self._view.page else []
        touching = [mark for mark in found if mark.end >= start and mark.start <= end]
        return sorted(touching, key=lambda mark: mark.look.value)

    def marks_at(self, point: QPoint) -> list[Mark]:
        position = self._view.position_at(point)

        def hit(mark: Mark) -> bool:
            reach = GAP_REACH if mark.look is Look.GAP else 0
            return any(
                box.adjusted(0, 0, reach, 0).contains(point) for box in self.boxes(mark.start, mark.end)
            )

        return [mark for mark in self.marks(max(0, position - 1), position + 1) if hit(mark)]

    def boxes(self, start: int, end: int) -> Iterator[QRectF]:
        """One for each line on screen that the range runs over."""
        view = self._view
        start, end = view.mirror.positions.to_qt(start), view.mirror.positions.to_qt(end)
        block = view.document().findBlock(start)
        while block.isValid() and block.position() <= end:
            corner = view.corner_of(block)
            layout, first, last = block.layout(), start - block.position(), end - block.position()
            line = layout.lineForTextPosition(max(0, first))
            while line.isValid():
                line_end = line.textStart() + line.textLength()
                left = line.cursorToX(max(first, line.textStart()))[0]  # type: ignore[index]
                right = line.cursorToX(min(last, line_end))[0]  # type: ignore[index]
                yield QRectF(left, line.y(), right - left, line.height()).translated(corner)
                if last <= line_end or line.lineNumber() + 1 == layout.lineCount():
                    break
                line = layout.lineAt(line.lineNumber() + 1)
            block = block.next()

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if not (isinstance(event, QHelpEvent) and event.type() == QEvent.Type.ToolTip):
            return False
        reasons = "\n".join(mark.why for mark in self.marks_at(event.pos()) if mark.why)
        QToolTip.showText(event.globalPos(), plain_tip(reasons), self._view)
        return True

    def _paint(self, event: QPaintEvent) -> None:
        view, area = self._view, event.rect()
        start = view.position_at(QPoint(0, area.top() - 2))
        end = view.position_at(QPoint(view.viewport().width(), area.bottom() + 2))
        marks = self._marks_after_key(start, end)
        marks = self.marks(start, end) if marks is None else marks
        if area.contains(view.viewport().rect()):
            self._painted = _Painted(view.mirror.text, start, end, marks)
        with QPainter(view.viewport()) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            for mark in marks:
                for box in self.boxes(mark.start, mark.end):
                    draw(painter, self._theme, mark.look, box)

    def _marks_after_key(self, start: int, end: int) -> list[Mark] | None:
        """A tall page's marks take half a frame to find, so those far from a key wait for a pause.

        None unless the text differs from what was last painted by one key.
        """
        old, text = self._painted, self._view.mirror.text
        if not old or self._view.typed_to is None or abs(shift := len(text) - len(old.text)) != 1:
            return None
        first, last, new = difference(old.text, text)
        if last - first + len(new) != 1 or start < old.start or not old.start <= first <= old.end:
            return None
        near = max(0, first - _NEAR_KEY), first + _NEAR_KEY
        kept = [
            mark if mark.start < first else mark._replace(start=mark.start + shift, end=mark.end + shift)
            for mark in old.marks
        ]
        kept = [mark for mark in kept if mark.end < near[0] or mark.start > near[1]]
        below = self.marks(old.end + shift, end) if end > old.end + shift else []
        self._pause.start()
        return sorted({*kept, *self.marks(*near), *below}, key=lambda mark: mark.look.value)


def draw(painter: QPainter, theme: Theme, look: Look, box: QRectF) -> None:
    box = box.adjusted(-1, 1, 1, -0.5)
    base = box.bottom() - 1
    if look in _FILLS:
        painter.fillRect(box, theme.color(_FILLS[look]))
    painter.setBrush(Qt.BrushStyle.NoBrush)
    if look is Look.DOUBT:
        painter.setPen(QPen(theme.color("doubt"), 2, Qt.PenStyle.DotLine, Qt.PenCapStyle.FlatCap))
        painter.drawLine(QPointF(box.left(), base), QPointF(box.right(), base))
    elif look is Look.MUST_CHECK:
        painter.setPen(QPen(theme.color("must_check"), 1.5))
        painter.drawRoundedRect(box, 2, 2)
    elif look is Look.FACT:
        # A tray under the word, whose ends tell it from an underline.
        left, right, low = round(box.left()) + 0.5, round(box.right()) - 0.5, round(box.bottom()) + 0.5
        painter.setPen(QPen(theme.color("fact"), 1))
        corners = ((left, low - 4), (left, low), (right, low), (right, low - 4))
        painter.drawPolyline([QPointF(*corner) for corner in corners])
    elif look is Look.CHECKED:
        painter.setPen(QPen(theme.color("checked"), 1))
        painter.drawRoundedRect(box, 2, 2)
    elif look is Look.UNSAFE:
        painter.setPen(QPen(theme.color("must_check"), 1))
        for height in (base, base - 2.5):
            painter.drawLine(QPointF(box.left(), height), QPointF(box.right(), height))
    elif look is Look.PLAYING:
        painter.fillRect(QRectF(box.left(), base - 1, box.width(), 2), theme.color("accent"))
    elif look is Look.SPELLING:
        painter.setPen(QPen(theme.color("spelling"), 1))
        steps = range(int(box.width() / 2.5) + 1)
        painter.drawPolyline([QPointF(box.left() + 2.5 * step, base - 2 * (step % 2)) for step in steps])
    elif look is Look.GAP:
        middle, top = box.left() + GAP_REACH / 2, box.top()
        painter.fillRect(QRectF(middle - 0.75, top, 1.5, box.height()), theme.color("gap"))
        painter.setPen(Qt.PenStyle.NoPen)
        painter.setBrush(theme.color("gap"))
        painter.drawPolygon(
            [QPointF(middle - 5, top - 1), QPointF(middle + 5, top - 1), QPointF(middle, top + 6)]
        )
