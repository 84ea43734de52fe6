"""Draws a `Plot` with matplotlib, for the window and the exported page alike. Slow to import."""

import io
import math
import re
import textwrap
import warnings
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import cache, partial
from typing import TypeGuard
from xml.etree import ElementTree

import matplotlib
from matplotlib import font_manager, ticker
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.collections import Collection, PolyCollection
from matplotlib.figure import Figure

from engine.evaluation.point_labels import PointLabels
from engine.evaluation.results import Column, Plot, Series

PAGE_INCHES = 9.4, 4.0

# Each has a contrast of 3 to 1 or more on white and on near black. Shapes tell the series apart too.
_COLORS = ("#2a7fd4", "#d4661a", "#1a9467", "#c2549f", "#8a6fdc", "#9a8700", "#dc4a56", "#1793a8")
_SHAPES = "os^Dv"
_FONT = "DejaVu Sans"  # It comes with matplotlib.
_FEW_CATEGORIES, _MOST_CATEGORIES, _LEGEND_ROWS = 7, 14, 9
_AXIS_CHARACTERS, _LONGEST_NAME, _NAME_LINE = 80, 64, 26
_UPRIGHT_LINE = 17  # Letters that fit beside the shortest plot that the window shows.
_PAGE_INK = "#010203"  # Stands for the page's text colour, which follows the reader's theme.
_SVG, _XLINK = "{http://www.w3.org/2000/svg}", "{http://www.w3.org/1999/xlink}"

# Users' text is never a formula, and stays text in a page. The salt gives a plot the same SVG every time.
matplotlib.rcParams.update(
    {"text.parse_math": False, "text.usetex": False, "svg.fonttype": "none", "svg.hashsalt": "earmark"}
)
# Neither a letter that no font has nor a window too small for the legend is worth a word on the terminal.
warnings.filterwarnings("ignore", r"Glyph \d+ .* missing from|constrained_layout not applied")


@dataclass(frozen=True)
class DrawnSeries:
    """A series' artists: `marks` holds its points or bars, with a tip for each, and `others` its lines."""

    name: str
    marks: Collection
    tips: list[str]
    others: list[Artist]


def draw(plot: Plot, figure: Figure, ink: str) -> list[DrawnSeries]:
    """Replaces what `figure` shows. The series come in the legend's order."""
    figure.clear()
    figure.set_layout_engine("constrained")
    axes = figure.add_subplot(facecolor="none", xscale="log" if plot.log_x else "linear")
    axes.set_ymargin(0.12)  # A short plot still has room for a whole mark.
    for x in plot.x_marks:
        axes.axvline(x, color=ink, alpha=0.5, linestyle="--", linewidth=1)
    labels = PointLabels(axes, ink, _fonts(plot))
    each_series = (_draw_series(plot, number, axes, ink, labels) for number in range(len(plot.series)))
    drawn = list(filter(None, each_series))
    _draw_axes(plot, axes, ink)
    if drawn:
        figure.legend(
            [each.marks for each in drawn],
            [_wrapped(each.name) for each in drawn],
            loc="outside right upper",
            ncols=math.ceil(len(drawn) / _LEGEND_ROWS),
            frameon=False,
            labelcolor=ink,
            handlelength=0.8,
            prop={"family": _fonts(plot), "size": 9},
        )
    return drawn


def png_of(plot: Plot) -> bytes:
    """Black on white, and fine enough to print."""
    figure = Figure(figsize=PAGE_INCHES)
    draw(plot, figure, "black")
    figure.savefig(stored := io.BytesIO(), format="png", dpi=170, facecolor="white")
    return stored.getvalue()


def svg_of(plot: Plot) -> str:
    """An element for a page, with no script. A mark's tip is its title, which browsers show on pointing."""
    figure = Figure(figsize=PAGE_INCHES)
    drawn = draw(plot, figure, _PAGE_INK)
    for number, series in enumerate(drawn):  # A link is all that matplotlib can attach to one mark.
        series.marks.set_urls([f"{number} {at}" for at in range(len(series.tips))])
    figure.savefig(stored := io.BytesIO(), format="svg", transparent=True)
    root = ElementTree.fromstring(stored.getvalue())
    root.remove(*root.iter(f"{_SVG}metadata"))
    for element in list(root.iter()):
        element.tag, link = element.tag.removeprefix(_SVG), element.attrib.pop(f"{_XLINK}href", None)
        if element.tag in ("a", "g"):
            element.attrib.pop("id", None)  # Those of a page's other plots are the same.
        if link and element.tag == "a":
            number, at = map(int, link.split())
            element.tag, element.attrib = "g", {}
            ElementTree.SubElement(element, "title").text = drawn[number].tips[at]
        elif link:
            element.set("href", link)
        if style := element.get("style"):
            style = style.replace(f"'{_FONT}'", f"'{_FONT}', sans-serif")  # The reader may not have it.
            element.set("style", style.replace(_PAGE_INK, "currentColor"))
    root.attrib = {"role": "img", "aria-label": _printable(plot.title), "viewBox": root.attrib["viewBox"]}
    return ElementTree.tostring(root, "unicode")


def _draw_series(plot: Plot, number: int, axes: Axes, ink: str, labels: PointLabels) -> DrawnSeries | None:
    series, color = plot.series[number], _COLORS[number % len(_COLORS)]
    if not (points := list(_points(plot, series))):
        return None
    x, y, low, high, names, tips = map(list, zip(*points, strict=True))
    # Bars, and points that share a category, stand side by side.
    width = (0.8 if any(each.kind == "bars" for each in plot.series) else 0.5) / len(plot.series)
    if series.kind == "bars" or (series.kind == "points" and plot.categories):
        x = [place + (number - (len(plot.series) - 1) / 2) * width for place in x]
    marks: Collection
    if series.kind == "bars":
        sides = ((place - width / 2, place + width / 2, top) for place, top in zip(x, y, strict=True))
        corners = [[(left, 0), (left, top), (right, top), (right, 0)] for left, right, top in sides]
        marks = axes.add_collection(PolyCollection(corners, facecolors=color))
        marks.sticky_edges.y.append(0)
    else:
        marks = axes.scatter(x, y, color=color, marker=_SHAPES[number % len(_SHAPES)], zorder=3)
        if len(series.labels):
            labels.add(marks, list(map(_wrapped, names)))
            axes.margins(0.1, 0.15)
    others: list[Artist] = [*axes.plot(x, y, color=color)] if series.kind == "line" else []
    if low != high:
        others.append(axes.vlines(x, low, high, ink if series.kind == "bars" else color, linewidth=1))
    return DrawnSeries(series.name, marks, tips, others)


def _points(plot: Plot, series: Series) -> Iterator[tuple[float, float, float, float, str, str]]:
    """x, y, the ends of the interval, the name and the tip, for each point that has a place."""
    for at, (x, y) in enumerate(zip(series.x, series.y, strict=True)):
        if _finite(x) and _finite(y) and (x > 0 or not plot.log_x):
            ends = (series.low[at], series.high[at]) if len(series.low) else (y, y)
            low, high = (end if _finite(end) else y for end in ends)
            place = plot.categories[round(x)] if plot.categories else plot.x.show(x)
            names = [series.name, *series.labels[at : at + 1], f"{plot.x.name}: {place}"]
            lines = [*filter(None, names), f"{plot.y.name}: {plot.y.show(y)}"]
            yield x, y, low, high, "".join(names[1:-1]), "\n".join(map(_printable, lines))


def _draw_axes(plot: Plot, axes: Axes, ink: str) -> None:
    fonts = _fonts(plot)
    for axis, column, room in ((axes.xaxis, plot.x, _AXIS_CHARACTERS), (axes.yaxis, plot.y, _UPRIGHT_LINE)):
        axis.set_label_text(textwrap.fill(_printable(column.name), room), color=ink, family=fonts, size=9)
        axis.set_major_formatter(partial(_number, column))
    axes.tick_params(colors=ink, labelsize=9, labelfontfamily=fonts)
    axes.minorticks_off()
    axes.spines[["top", "right"]].set_visible(False)
    axes.spines[:].set(color=ink, alpha=0.5)
    axes.grid(axis="y", color=ink, alpha=0.15)
    axes.set_axisbelow(True)
    if plot.categories:
        _name_categories(plot, axes)
    elif plot.log_x:
        low, high = axes.get_xlim()
        axes.xaxis.set_major_locator(ticker.LogLocator(subs=(1, 2, 5) if high < 1000 * low else (1,)))
    elif all(x == round(x) for series in plot.series for x in series.x if _finite(x)):
        axes.xaxis.set_major_locator(ticker.MaxNLocator("auto", steps=[1, 2, 5], integer=True, min_n_ticks=1))


def _name_categories(plot: Plot, axes: Axes) -> None:
    """Names that do not fit side by side are wrapped if they are few and short, and otherwise slanted."""
    count, names = len(plot.categories), dict(enumerate(map(_shortened, plot.categories)))
    room = _AXIS_CHARACTERS // min(count, _MOST_CATEGORIES)
    words = re.split(r"[\s-]", " ".join(names.values()))
    if count <= _FEW_CATEGORIES and max(map(len, words)) <= room:
        names = {at: textwrap.fill(name, room) for at, name in names.items()}
    elif max(map(len, names.values())) > room:
        names = {at: _shortened(name, _LONGEST_NAME // 2) for at, name in enumerate(plot.categories)}
        axes.tick_params("x", labelrotation=25, labelrotation_mode="xtick")
    edge = max(0.5, count / 50)
    axes.set_xlim(-edge, count - 1 + edge)
    axes.xaxis.set_major_locator(ticker.MaxNLocator(_MOST_CATEGORIES, integer=True, min_n_ticks=1))
    axes.xaxis.set_major_formatter(
        lambda value, _: names.get(round(value), "") if value == round(value) else ""
    )


def _fonts(plot: Plot) -> list[str]:
    """matplotlib does not look among the installed fonts for a letter that its own font lacks."""
    names = [plot.x.name, plot.y.name, *plot.categories, *(series.name for series in plot.series)]
    names += [label for series in plot.series for label in series.labels]
    return list(dict.fromkeys([_FONT, *map(_font_with, sorted(set(_printable("".join(names)))))]))


@cache
def _font_with(letter: str) -> str:
    for font in sorted(font_manager.fontManager.ttflist, key=lambda font: (font.name != _FONT, font.name)):
        with suppress(OSError, RuntimeError):  # The list is cached, and a font may have gone since.
            has_it = font_manager.get_font(font.fname).get_char_index(ord(letter))
            if has_it and not font.name.startswith("Last Resort"):
                return font.name
    return _FONT


def _finite(value: float | None) -> TypeGuard[float]:
    return value is not None and math.isfinite(value)


def _number(column: Column, value: float, _tick: int) -> str:
    value = round(value, 12) + 0.0  # Neither 1e-17 nor -0.
    return f"{100 * value:g}%" if column.format.endswith("%") else f"{value:,.10g}"


def _printable(text: str) -> str:
    """XML cannot hold control characters."""
    return re.sub("[\0-\x1f\ud800-\udfff\ufffe\uffff]", " ", text)


def _wrapped(name: str) -> str:
    return textwrap.fill(_shortened(name), _NAME_LINE)


def _shortened(name: str, longest: int = _LONGEST_NAME) -> str:
    """A long name would leave the plot no room. A mark's tip has all of it."""
    half = longest // 2
    return _printable(name if len(name) <= longest else f"{name[: half - 1]}…{name[-half:]}")
