"""Vector icons that are drawn at the screen's density in the theme's current colours."""

from pathlib import Path

from PySide6.QtCore import QPoint, QRect, QRectF, QSize, Qt
from PySide6.QtGui import QColor, QIcon, QIconEngine, QPainter, QPixmap
from PySide6.QtSvg import QSvgRenderer

from resources import FOLDER

ICONS = FOLDER / "icons"


class ThemedIcon(QIconEngine):
    """`colors` is the theme's own table, which changes in place."""

    def __init__(self, path: Path, colors: dict[str, QColor], color: str) -> None:
        super().__init__()
        self._path, self._colors, self._color = path, colors, color
        self._drawing = path.read_bytes()
        self._drawn: dict[tuple[int, int, str], QPixmap] = {}

    def paint(self, painter: QPainter, rect: QRect, mode: QIcon.Mode, state: QIcon.State) -> None:
        drawing = self._drawing.replace(b"currentColor", self._ink(mode, state).encode())
        renderer = QSvgRenderer(drawing)
        renderer.setAspectRatioMode(Qt.AspectRatioMode.KeepAspectRatio)
        renderer.render(painter, QRectF(rect))

    def pixmap(self, size: QSize, mode: QIcon.Mode, state: QIcon.State) -> QPixmap:
        key = size.width(), size.height(), self._ink(mode, state)
        if key not in self._drawn:
            pixmap = self._drawn[key] = QPixmap(size)
            if not pixmap.isNull():
                pixmap.fill(Qt.GlobalColor.transparent)
                with QPainter(pixmap) as painter:
                    self.paint(painter, QRect(QPoint(), size), mode, state)
        return self._drawn[key]

    def clone(self) -> QIconEngine:
        return ThemedIcon(self._path, self._colors, self._color)

    def _ink(self, mode: QIcon.Mode, state: QIcon.State) -> str:
        if mode == QIcon.Mode.Disabled:
            return self._colors["disabled"].name()
        return self._colors["accent" if state == QIcon.State.On else self._color].name()
