"""The recording beside its text, with time running downwards as the lines do."""

import math
from collections.abc import Iterator, Sequence

import numpy as np
from PySide6.QtCore import QPointF, QRectF, QSize, Qt, Signal
from PySide6.QtGui import QBrush, QImage, QMouseEvent, QPainter, QPaintEvent, QPen, QPixmap, QWheelEvent
from PySide6.QtWidgets import QWidget

from engine.audio.playback import FRAMES_PER_SECOND, Sound
from engine.draft import clock
from gui.common.context import Context

Spans = Sequence[tuple[float, float]]

USUAL_SECONDS = 40.0
LEAST_SECONDS = 3.0

_PADDING = 10
_MARK_WIDTH = 14
_TICKS = (1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 900, 1800, 3600, 7200)


def row_peaks(sound: Sound, edges: np.ndarray) -> np.ndarray:
    """The highest peak between each two times, so that the cost follows what is in view."""
    frames = np.clip((edges * FRAMES_PER_SECOND).astype(np.int64), 0, len(sound.peaks) - 1)
    peaks = np.maximum.reduceat(sound.peaks[frames[0] : frames[-1] + 1], frames[:-1] - frames[0])
    return np.where((edges[:-1] >= 0) & (edges[:-1] < sound.duration), peaks, -1)


def _table(spans: Spans) -> np.ndarray:
    return np.array(spans, np.float64).reshape(-1, 2)


class Waveform(QWidget):
    """The recording's peaks, with the position, what has been heard, and the draft's marks."""

    clicked = Signal(float)

    def __init__(self, context: Context) -> None:
        super().__init__()
        self.setAccessibleName("Waveform")
        self.setMinimumWidth(110)
        self.setCursor(Qt.CursorShape.PointingHandCursor)
        self.top, self.span = 0.0, USUAL_SECONDS
        self._player, self._theme = context.player, context.theme
        self._must_check = self._gaps = self._heard = _table(())
        self._drafted: float | None = None
        self._zoom, self._loud = USUAL_SECONDS, 1.0
        self._picture: QPixmap | None = None
        self._last_position = 0.0
        self._player.loaded.connect(self._load)
        self._player.moved.connect(self._follow)
        context.zoom_requested.connect(self._zoom_by)
        self._theme.changed.connect(self._redraw)
        self._load()

    def set_marks(self, must_check: Spans, gaps: Spans) -> None:
        self._must_check, self._gaps = _table(must_check), _table(gaps)
        self._redraw()

    def set_heard(self, spans: Spans) -> None:
        self._heard = _table(spans)
        self._redraw()

    def set_drafted(self, seconds: float | None) -> None:
        """Dims the recording after this time; None dims nothing."""
        self._drafted = seconds
        self._redraw()

    def y_of(self, seconds: float) -> float:
        return _PADDING + (seconds - self.top) * self._scale

    def time_at(self, y: float) -> float:
        return self.top + (y - _PADDING) / self._scale

    def sizeHint(self) -> QSize:
        return QSize(150, 400)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if event.button() == Qt.MouseButton.LeftButton and self._player.sound:
            self._player.seek(self.time_at(event.position().y()))
            self.clicked.emit(self._player.position)

    def wheelEvent(self, event: QWheelEvent) -> None:
        notches, y = event.angleDelta().y() / 120, event.position().y()
        if event.modifiers() & Qt.KeyboardModifier.ControlModifier:
            self._zoom_by(notches, y)
        else:
            self._scroll_to(self.top - notches * self.span / 8)

    def paintEvent(self, event: QPaintEvent) -> None:
        density = self.devicePixelRatioF()
        if self._picture is None or self._picture.size() != self.size() * density:
            self._picture = QPixmap(self.size() * density)
            self._picture.setDevicePixelRatio(density)
            self._picture.fill(self._theme.color("base"))
            with QPainter(self._picture) as painter:
                if self._player.sound:
                    self._draw_recording(painter, self._player.sound)
                painter.setPen(QPen(self._theme.color("border"), 2))
                painter.setBrush(Qt.BrushStyle.NoBrush)
                painter.drawRect(self.rect())
        with QPainter(self) as painter:
            painter.drawPixmap(0, 0, self._picture)
            if self._player.sound:
                y, color = self.y_of(self._player.position), self._theme.color("playhead")
                painter.setRenderHint(QPainter.RenderHint.Antialiasing)
                painter.fillRect(QRectF(self._left - 4, y - 1, self.width(), 2), color)
                painter.setPen(Qt.PenStyle.NoPen)
                painter.setBrush(color)
                painter.drawEllipse(QPointF(self._left - 2, y), 3.5, 3.5)

    @property
    def _scale(self) -> float:
        return max(self.height() - 2 * _PADDING, 1) / self.span

    @property
    def _left(self) -> int:
        return self.fontMetrics().horizontalAdvance(clock(self._player.duration)) + 14

    def _load(self) -> None:
        sound = self._player.sound
        self._loud = max(float(np.percentile(sound.peaks, 99.5)), 0.01) if sound else 1.0
        self._fit()
        self._scroll_to(self._player.position - self.span / 4)

    def _zoom_by(self, notches: float, y: float | None = None) -> None:
        """What is at `y`, or else the position, stays in its place."""
        y = min(max(self.y_of(self._player.position), 0), self.height()) if y is None else y
        fixed = self.time_at(y)
        self._zoom = max(self.span * 0.7**notches, LEAST_SECONDS)
        self._fit()
        self._scroll_to(self.top + fixed - self.time_at(y))

    def _fit(self) -> None:
        self.span = max(min(self._zoom, self._player.duration), LEAST_SECONDS)

    def _follow(self, seconds: float) -> None:
        """Turns the page when the position jumps or runs off it, but not while the user looks elsewhere."""
        earlier, self._last_position = self._last_position, seconds
        watched = self.top <= earlier <= self.top + self.span or not 0 < seconds - earlier < 1
        if watched and not self.top <= seconds <= self.top + 0.95 * self.span:
            self._scroll_to(seconds - self.span / 8)
        self.update()

    def _scroll_to(self, top: float) -> None:
        self.top = max(min(top, self._player.duration - self.span), 0.0)
        self._redraw()

    def _redraw(self) -> None:
        self._picture = None
        self.update()

    def _bands(self, spans: np.ndarray) -> Iterator[QRectF]:
        """The spans in view, at most one for each row of pixels."""
        visible = spans[(spans[:, 1] >= self.time_at(0)) & (spans[:, 0] <= self.time_at(self.height()))]
        rows = np.clip(_PADDING + (visible - self.top) * self._scale, -_PADDING, self.height() + _PADDING)
        for first, last in set(map(tuple, rows.round().tolist())):
            yield QRectF(self._left, first, self.width() - self._left, max(last - first, 2))

    def _draw_recording(self, painter: QPainter, sound: Sound) -> None:
        color = self._theme.color
        self._draw_ruler(painter)
        gaps, must_check = list(self._bands(self._gaps)), list(self._bands(self._must_check))
        for band in gaps:
            painter.fillRect(band, color("gap_fill"))
            painter.fillRect(band, QBrush(color("gap"), Qt.BrushStyle.BDiagPattern))
        for band in must_check:
            painter.fillRect(band, color("must_check_fill"))
        painter.drawImage(QPointF(self._left + 2, 0), self._wave_image(sound))
        if self._drafted is not None:
            veil, y = color("base"), max(self.y_of(self._drafted), 0)
            veil.setAlpha(135)
            painter.fillRect(QRectF(self._left, y, self.width(), self.height()), veil)
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        x = self.width() - _MARK_WIDTH / 2 - 2
        painter.setPen(QPen(color("gap"), 1.5))
        for band in gaps:
            painter.drawEllipse(QPointF(x, band.center().y()), 3.5, 3.5)
        painter.setPen(Qt.PenStyle.NoPen)
        painter.setBrush(color("must_check"))
        for band in must_check:
            y = band.center().y()
            painter.drawPolygon([QPointF(x, y - 4), QPointF(x + 4.5, y + 4), QPointF(x - 4.5, y + 4)])

    def _draw_ruler(self, painter: QPainter) -> None:
        step = next((step for step in _TICKS if step * self._scale >= 48), _TICKS[-1])
        font = self.font()
        font.setPointSizeF(font.pointSizeF() * 0.9)
        painter.setFont(font)
        painter.setPen(self._theme.color("muted"))
        right = Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter
        for seconds in range(math.ceil(self.top / step) * step, int(self.top + self.span) + 1, step):
            y = round(self.y_of(seconds))
            painter.drawText(QRectF(0, y - 10, self._left - 8, 20), right, clock(seconds))
            painter.fillRect(QRectF(self._left - 4, y, 4, 1), self._theme.color("border"))

    def _wave_image(self, sound: Sound) -> QImage:
        density = self.devicePixelRatioF()
        width = max(round((self.width() - self._left - _MARK_WIDTH - 4) * density), 2)
        height = max(round(self.height() * density), 1)
        edges = np.linspace(self.time_at(0), self.time_at(self.height()), height + 1)
        peaks = row_peaks(sound, edges)
        reach = np.where(peaks < 0, -1, np.maximum(np.minimum(peaks / self._loud, 1) * width / 2, 0.6))
        inside = np.abs(np.arange(width) - (width - 1) / 2) < reach[:, None]
        starts, ends = (np.searchsorted(np.sort(times), edges[:-1], "right") for times in self._heard.T)
        inks = np.where(starts > ends, *(self._theme.color(name).rgba() for name in ("wave_heard", "wave")))
        pixels = inside * inks.astype(np.uint32)[:, None]
        image = QImage(pixels.data, width, height, QImage.Format.Format_ARGB32_Premultiplied).copy()
        image.setDevicePixelRatio(density)
        return image
