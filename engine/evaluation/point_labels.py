"""Names a plot's points, each in the nearest free place. Slow to import."""

import math
from collections.abc import Iterator, Sequence
from functools import partial

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.backend_bases import RendererBase
from matplotlib.collections import Collection
from matplotlib.lines import Line2D
from matplotlib.path import Path
from matplotlib.text import Text
from matplotlib.transforms import Bbox, IdentityTransform

MOST_LABELS = 60  # More would hide the plot, and take long to place.
_GAPS = (10, 18, 28, 42, 60, 80, 105, 135)  # From a point to its name, in printer's points.
_DEGREES = (0, 180, 45, 135, -45, -135, 90, -90, 20, 160, -20, -160, 70, 110, -70, -110)
_MARK_RADIUS, _MARGIN = 4, 1.5


class PointLabels(Artist):
    """The names of points, placed anew at each drawing, since the window resizes and zooms.

    A name never covers a point or another name, nor leaves the axes. One with no room is not drawn.
    """

    zorder = 4

    def __init__(self, axes: Axes, ink: str, fonts: Sequence[str]) -> None:
        super().__init__()
        self._plot_axes, self._ink, self._fonts = axes, ink, list(fonts)
        self._named: list[tuple[Collection, int, Text]] = []
        self.shown: list[Text] = []
        self.set_in_layout(False)
        axes.add_artist(self)

    def add(self, marks: Collection, names: Sequence[str]) -> None:
        for at, name in enumerate(names[: MOST_LABELS - len(self._named)]):
            text = Text(text=name, color=self._ink, family=self._fonts, size=8, ha="center", va="center")
            text.set(figure=self._plot_axes.figure, transform=IdentityTransform())
            self._named.append((marks, at, text))

    def draw(self, renderer: RendererBase) -> None:
        axes, unit = self._plot_axes, float(np.asarray(renderer.points_to_pixels(1.0)))
        places = {
            marks: axes.transData.transform(np.asarray(marks.get_offsets()))
            for marks in axes.collections
            if marks.get_visible()
        }
        taken = [Bbox([xy, xy]).padded(_MARK_RADIUS * unit) for each in places.values() for xy in each]
        lines = [line.get_transform().transform_path(line.get_path()) for line in axes.lines]
        self.shown = []
        for marks, at, text in self._named:
            if marks not in places or not axes.bbox.contains(*(point := places[marks][at])):
                continue
            size = np.array(text.get_window_extent(renderer).padded(_MARGIN * unit).size)
            free = [
                box
                for box in _around(point, size, unit)
                if axes.bbox.count_contains(box.corners()) == 4 and not box.count_overlaps(taken)
            ]
            if not free:
                continue
            box = min(free, key=partial(_crossings, point, lines, taken[len(taken) - len(self.shown) :]))
            taken.append(box)
            text.set_position(tuple(box.get_points().mean(axis=0)))
            text.draw(renderer)
            self.shown.append(text)
            # Among close points, only a line tells whose name it is.
            xs, ys = zip(point, np.clip(point, box.min, box.max), strict=True)
            leader = Line2D(xs, ys, color=self._ink, alpha=0.6, linewidth=0.7)
            leader.draw(renderer)
            lines.append(leader.get_path())


def _crossings(point: np.ndarray, lines: Sequence[Path], names: Sequence[Bbox], box: Bbox) -> int:
    """How many lines would run through a name in `box`, and through how many names its own line would."""
    leader = Path([point, np.clip(point, box.min, box.max)])
    return sum(line.intersects_bbox(box, False) for line in lines) + sum(map(leader.intersects_bbox, names))


def _around(point: np.ndarray, size: np.ndarray, unit: float) -> Iterator[Bbox]:
    """Boxes of that size, the nearest first."""
    for gap in _GAPS:
        for angle in map(math.radians, _DEGREES):
            way = np.array([math.cos(angle), math.sin(angle)])
            center = point + way * gap * unit + np.sign(way.round(6)) * size / 2
            yield Bbox([center - size / 2, center + size / 2])
