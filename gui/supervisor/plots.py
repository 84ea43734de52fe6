"""Any result's plot. Drag or scroll to move about, point at a mark to read it, click the legend to hide."""

from typing import Any

import numpy as np
from matplotlib.backends.backend_qtagg import FigureCanvasQTAgg
from PySide6.QtCore import Qt
from PySide6.QtGui import QCursor, QKeyEvent
from PySide6.QtWidgets import QToolTip

from engine.evaluation.plots import draw
from engine.evaluation.results import Plot
from gui.common.theme import Theme
from gui.common.widgets import plain_tip

_ZOOM = 0.8
_ZOOMS = {Qt.Key.Key_Plus: _ZOOM, Qt.Key.Key_Equal: _ZOOM, Qt.Key.Key_Minus: 1 / _ZOOM}
_MOVES = {Qt.Key.Key_Left: (-1, 0), Qt.Key.Key_Right: (1, 0), Qt.Key.Key_Up: (0, 1), Qt.Key.Key_Down: (0, -1)}
_HIDDEN_ALPHA = 0.35
_FARTHEST = 1e12  # Zooming stops before the numbers run out.


class PlotView(FigureCanvasQTAgg):
    """One plot, drawn as the exported page draws it."""

    def __init__(self, plot: Plot, theme: Theme) -> None:
        super().__init__()
        self._plot, self._theme = plot, theme
        self._held = np.zeros(2)
        self.setAccessibleName(plot.title)
        self.setMinimumHeight(180)
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.mpl_connect("button_press_event", self._pressed)
        self.mpl_connect("motion_notify_event", self._moved)
        self.mpl_connect("scroll_event", self._scrolled)
        theme.changed.connect(self._show_all)
        self._show_all()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        box, key = self._axes.bbox, Qt.Key(event.key())
        if key in _ZOOMS:
            self._zoom(_ZOOMS[key], box.get_points().mean(axis=0))
        elif key in _MOVES:
            self._look_at(box.get_points() + np.multiply(box.size, _MOVES[key]) / 10)
        elif key == Qt.Key.Key_Home:
            self._show_all()
        else:
            event.ignore()

    def _show_all(self) -> None:
        self._series = draw(self._plot, self.figure, self._theme.color("text").name())
        self._axes = self.figure.axes[0]
        self.figure.set_facecolor(self._theme.color("base").name())
        self.draw_idle()

    def _pressed(self, event: Any) -> None:
        self._held = np.array([event.x, event.y])
        for legend in self.figure.legends:
            for series, name in zip(self._series, legend.get_texts(), strict=True):
                box = name.get_window_extent()
                if box.padded(2 * box.height, 2).contains(event.x, event.y):
                    shown = not series.marks.get_visible()
                    for artist in (series.marks, *series.others):
                        artist.set_visible(shown)
                    name.set_alpha(1 if shown else _HIDDEN_ALPHA)
                    return self.draw_idle()
        if event.dblclick:
            self._show_all()

    def _moved(self, event: Any) -> None:
        if event.buttons:
            held, self._held = self._held, np.array([event.x, event.y])
            self._look_at(self._axes.bbox.get_points() + held - self._held)
        else:
            QToolTip.showText(QCursor.pos(), plain_tip(self._tip(event)), self)

    def _tip(self, event: Any) -> str:
        for series in reversed(self._series if event.inaxes else []):
            pointed_at, found = series.marks.contains(event)
            if pointed_at:
                return series.tips[found["ind"][-1]]
        return ""

    def _scrolled(self, event: Any) -> None:
        self._zoom(_ZOOM ** np.clip(event.step, -3, 3), np.array([event.x, event.y]))

    def _zoom(self, factor: float, center: np.ndarray) -> None:
        self._look_at(center + (self._axes.bbox.get_points() - center) * factor)

    def _look_at(self, corners: np.ndarray) -> None:
        """`corners` are in pixels, so that a logarithmic axis moves like any other."""
        with np.errstate(over="ignore"):
            limits = self._axes.transData.inverted().transform(corners).T
        if np.abs(limits).max() < _FARTHEST and (np.diff(limits) > 1 / _FARTHEST).all():
            self._axes.set(xlim=limits[0], ylim=limits[1])
            self.draw_idle()
