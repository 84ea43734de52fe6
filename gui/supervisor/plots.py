"""Any result's plot. Drag or scroll to move about, point at a mark to read it, click the legend to hide."""

import html
import math
from collections.abc import Callable
from typing import Any

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import Qt
from PySide6.QtGui import QKeyEvent, QMouseEvent

from engine.evaluation import plots
from engine.evaluation.plots import COLORS, SHAPES, PlotMark
from engine.evaluation.results import Plot, Series
from gui.common.theme import Theme
from gui.common.widgets import plain_tip

_SYMBOLS = dict(zip(SHAPES, ("o", "s", "t1", "d", "t"), strict=True))
_FEW, _LEAST_LABEL = 14, 50
_LEGEND_ROWS, _LEGEND_ROW = 9, 22
_ZOOMS = {Qt.Key.Key_Plus: 0.8, Qt.Key.Key_Equal: 0.8, Qt.Key.Key_Minus: 1.25}
_MOVES = {Qt.Key.Key_Left: (-1, 0), Qt.Key.Key_Right: (1, 0), Qt.Key.Key_Up: (0, 1), Qt.Key.Key_Down: (0, -1)}


class _Axis(pg.AxisItem):
    """Has the same ticks as the exported report."""

    def __init__(self, side: str, ticks: Callable[[float, float, float], list[tuple[float, str]]]) -> None:
        super().__init__(side)
        self._ticks = ticks
        self._texts: dict[float, str] = {}
        self.enableAutoSIPrefix(False)

    def tickValues(self, low: float, high: float, pixels: float) -> list[tuple[float, list[float]]]:
        self._texts = dict(self._ticks(min(low, high), max(low, high), pixels))
        return [(1, list(self._texts))]

    def tickStrings(self, values: list[float], scale: float, spacing: float) -> list[str]:
        return [self._texts.get(value, "") for value in values]


class PlotView(pg.PlotWidget):
    def __init__(self, plot: Plot, theme: Theme) -> None:
        axes = {
            "bottom": _Axis("bottom", self._x_ticks),
            "left": _Axis("left", lambda low, high, _: plots.y_ticks(plot, low, high)),
        }
        self.shown_plot, self._theme, self._widest = plot, theme, 1
        super().__init__(axisItems=axes, enableMenu=False)
        self._widest = 14 + max(map(self.fontMetrics().horizontalAdvance, plot.categories), default=0)
        self.setAccessibleName(plot.title)
        self.setAntialiasing(True)
        self.setMinimumHeight(180)
        self.plotItem.hideButtons()
        self.plotItem.setContentsMargins(6, 10, 6, 6)
        self.plotItem.showGrid(y=True, alpha=0.18)
        # Beside the plot, where it hides no marks.
        self.legend = pg.LegendItem(frame=False, colCount=max(1, math.ceil(len(plot.series) / _LEGEND_ROWS)))
        self.legend.layout.setContentsMargins(6, 0, 0, 0)
        self.legend.setMaximumHeight(_LEGEND_ROW * min(len(plot.series), _LEGEND_ROWS))
        self.plotItem.layout.addItem(self.legend, 2, 3, Qt.AlignmentFlag.AlignTop)
        theme.changed.connect(self._draw)
        self._draw()
        self.show_all()

    def show_all(self) -> None:
        across, up = plots.extent(self.shown_plot)
        self.plotItem.setRange(xRange=across, yRange=up, padding=0)

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        self.show_all()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        view, key = self.plotItem.vb, Qt.Key(event.key())
        if key in _ZOOMS:
            view.scaleBy((_ZOOMS[key], _ZOOMS[key]))
        elif key in _MOVES:
            size, (right, up) = view.viewRect(), _MOVES[key]
            view.translateBy((right * size.width() / 10, up * size.height() / 10))
        elif key == Qt.Key.Key_Home:
            self.show_all()
        else:
            event.ignore()

    def _x_ticks(self, low: float, high: float, pixels: float) -> list[tuple[float, str]]:
        """Many weeks can lose some of their labels, but a few models or doctors each need theirs."""
        plot = self.shown_plot
        room = min(self._widest, _LEAST_LABEL) if len(plot.categories) <= _FEW else self._widest
        ticks = plots.x_ticks(plot, low, high, max(1, int(pixels / room)))
        width = int(pixels / max(1, len(ticks))) - 4
        return [
            (x, self.fontMetrics().elidedText(text, Qt.TextElideMode.ElideMiddle, width)) for x, text in ticks
        ]

    def _draw(self) -> None:
        plot, text, muted = self.shown_plot, self._theme.color("text"), self._theme.color("muted")
        self.plotItem.clear()
        self.legend.clear()
        self.legend.setLabelTextColor(text)
        self.setBackground(self._theme.color("base"))
        for side, column in (("bottom", plot.x), ("left", plot.y)):
            axis = self.plotItem.getAxis(side)
            axis.setPen(muted)
            axis.setTextPen(text)
            axis.setLabel(html.escape(column.name), color=text.name())
        dashed = pg.mkPen(muted, style=Qt.PenStyle.DashLine)
        for x in plot.x_marks:
            self.plotItem.addItem(pg.InfiniteLine(plots.along(plot, x), pen=dashed))
        for number, (series, marks) in enumerate(zip(plot.series, plots.marks_of(plot), strict=True)):
            if marks:
                self._add(number, series, marks)

    def _add(self, number: int, series: Series, marks: list[PlotMark]) -> None:
        color, bars = COLORS[number % len(COLORS)], series.kind == "bars"
        x, y, low, high = np.array([(mark.x, mark.y, mark.low, mark.high) for mark in marks], float).T
        points = pg.ScatterPlotItem(
            x,
            y,
            data=[plain_tip(mark.tip) for mark in marks],
            symbol="s" if bars else _SYMBOLS[SHAPES[number % len(SHAPES)]],
            size=10,
            brush=color,
            pen=None,
            hoverable=True,
            hoverSize=15,
            tip=lambda x, y, data: data,
        )
        others: list[Any] = []
        if bars:
            look = {
                "width": plots.slot_width(self.shown_plot),
                "brush": color,
                "pen": self._theme.color("base"),
            }
            for mark in marks:
                others.append(pg.BarGraphItem(x=[mark.x], height=[mark.y], **look))
                others[-1].setToolTip(plain_tip(mark.tip))
            points.setPointsVisible(False)
        elif series.kind == "line":
            others.append(pg.PlotCurveItem(x, y, pen=pg.mkPen(color, width=2), antialias=True))
        if (high > low).any():
            pen = self._theme.color("text") if bars else color
            others.append(pg.ErrorBarItem(x=x, y=y, top=high - y, bottom=y - low, pen=pen))
        for item in (*others, points):
            self.plotItem.addItem(item)
        points.visibleChanged.connect(lambda: [item.setVisible(points.isVisible()) for item in others])
        self.legend.addItem(points, html.escape(series.name))
