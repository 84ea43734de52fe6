"""Where a plot's marks go and how they look, for the screen and the report alike, and a plot as SVG."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from html import escape

from engine.evaluation.results import Plot

# Each has a contrast of 3 to 1 or more on white and on near black. Shapes tell the series apart too.
COLORS = ("#2a7fd4", "#d4661a", "#1a9467", "#c2549f", "#8a6fdc", "#9a8700", "#dc4a56", "#1793a8")
SHAPES = "●■▲◆▼"

_WIDTH, _HEIGHT, _LEFT, _TOP, _PLOT_WIDTH, _PLOT_HEIGHT = 900, 380, 80, 12, 600, 290
_MOST_CATEGORIES = 14


@dataclass(frozen=True)
class PlotMark:
    """`x` is a logarithm on a logarithmic axis."""

    x: float
    y: float
    low: float
    high: float
    tip: str


def marks_of(plot: Plot) -> list[list[PlotMark]]:
    """By series. Bars, and points that share a category, stand side by side."""
    marks = []
    for number, series in enumerate(plot.series):
        beside = series.kind == "bars" or (series.kind == "points" and bool(plot.categories))
        shift = (number - (len(plot.series) - 1) / 2) * slot_width(plot) * beside
        found = []
        for at, (x, y) in enumerate(zip(series.x, series.y, strict=True)):
            if not (_finite(x) and _finite(y)) or y is None or (plot.log_x and x <= 0):
                continue
            ends = (series.low[at], series.high[at]) if len(series.low) else (y, y)
            low, high = (end if end is not None and _finite(end) else y for end in ends)
            place = plot.categories[round(x)] if plot.categories else plot.x.show(x)
            names = [series.name, *series.labels[at : at + 1], f"{plot.x.name}: {place}"]
            tip = "\n".join([*filter(None, names), f"{plot.y.name}: {plot.y.show(y)}"])
            found.append(PlotMark(along(plot, x) + shift, y, low, high, tip))
        marks.append(found)
    return marks


def along(plot: Plot, x: float) -> float:
    return math.log10(x) if plot.log_x else x


def slot_width(plot: Plot) -> float:
    return (0.8 if any(series.kind == "bars" for series in plot.series) else 0.5) / len(plot.series)


def x_ticks(plot: Plot, low: float, high: float, most: int = _MOST_CATEGORIES) -> list[tuple[float, str]]:
    if plot.categories:
        shown = range(max(0, math.ceil(low)), min(len(plot.categories), math.floor(high) + 1))
        return [(at, plot.categories[at]) for at in shown[:: math.ceil(len(shown) / most) or 1]]
    if not plot.log_x:
        whole = all(not _finite(x) or x == round(x) for series in plot.series for x in series.x)
        return [(x, _number(plot.x.format, x)) for x in _round_numbers(low, high, float(whole))]
    powers = range(max(math.floor(low), -30), min(math.ceil(high), 30) + 1)
    values = [step * 10.0**power for power in powers for step in ((1, 2, 5) if high - low < 3 else (1,))]
    return [(math.log10(x), _number(plot.x.format, x)) for x in values if low <= math.log10(x) <= high]


def y_ticks(plot: Plot, low: float, high: float) -> list[tuple[float, str]]:
    return [(y, _number(plot.y.format, y)) for y in _round_numbers(low, high)]


def extent(plot: Plot) -> tuple[tuple[float, float], tuple[float, float]]:
    marks = [mark for series in marks_of(plot) for mark in series]
    bars = any(series.kind == "bars" for series in plot.series)
    xs = [*(mark.x for mark in marks), *(along(plot, x) for x in plot.x_marks)]
    ys = [end for mark in marks for end in (mark.low, mark.high)] + [0.0] * bars
    return (-0.5, len(plot.categories) - 0.5) if plot.categories else _padded(xs, 0.5 * bars), _padded(ys)


def svg_of(plot: Plot) -> str:
    (left, right), (bottom, top) = extent(plot)
    floor, edge = _TOP + _PLOT_HEIGHT, _LEFT + _PLOT_WIDTH

    def across(x: float) -> float:
        return round(_LEFT + (x - left) / (right - left) * _PLOT_WIDTH, 1)

    def up(y: float) -> float:
        return round(floor - (y - bottom) / (top - bottom) * _PLOT_HEIGHT, 1)

    height = max(_HEIGHT, 18 * len(plot.series) + 20)
    parts = [f'<svg role="img" aria-label="{escape(plot.title)}" viewBox="0 0 {_WIDTH} {height}">']
    for y, text in y_ticks(plot, bottom, top):
        parts += [
            f'<path d="M{_LEFT} {up(y)}H{edge}" stroke="#8884"/>',
            _text(_LEFT - 6, up(y) + 4, text, "end"),
        ]
    ticks = x_ticks(plot, left, right)
    crowded = max((len(text) for _, text in ticks), default=0) * len(ticks) > 85
    for x, text in ticks:
        parts.append(_text(across(x), floor + 16, text, *(("end", -25) if crowded else ("middle", 0))))
    for x in plot.x_marks:
        parts.append(
            f'<path d="M{across(along(plot, x))} {_TOP}V{floor}" stroke="#888" stroke-dasharray="5"/>'
        )
    parts += [_text(_LEFT + _PLOT_WIDTH / 2, _HEIGHT - 6, plot.x.name)]
    parts += [_text(14, _TOP + _PLOT_HEIGHT / 2, plot.y.name, turn=-90), *_series(plot, across, up)]
    return "".join([*parts, "</svg>"])


def _series(plot: Plot, across: Callable[[float], float], up: Callable[[float], float]) -> Iterator[str]:
    for number, (series, marks) in enumerate(zip(plot.series, marks_of(plot), strict=True)):
        color = COLORS[number % len(COLORS)]
        shape = "■" if series.kind == "bars" else SHAPES[number % len(SHAPES)]
        place = _LEFT + _PLOT_WIDTH + 16, _TOP + 12 + 18 * number
        yield _text(place[0] + 12, place[1], series.name, "start")
        yield f'<g fill="{color}">{_text(*place, shape)}'
        if series.kind == "line":
            path = " ".join(f"{across(mark.x)},{up(mark.y)}" for mark in marks)
            yield f'<polyline points="{path}" fill="none" stroke="{color}" stroke-width="2"/>'
        for mark in marks:
            x, half = across(mark.x), (across(slot_width(plot)) - across(0)) / 2
            bar = f'<path d="M{x - half:.1f} {up(0)}V{up(mark.y)}h{2 * half:.1f}V{up(0)}z"/>'
            yield f"<g><title>{escape(mark.tip)}</title>"
            yield bar if series.kind == "bars" else _text(x, up(mark.y) + 4, shape)
            yield f'<path d="M{x} {up(mark.low)}V{up(mark.high)}" stroke="currentColor"/></g>'
        yield "</g>"


def _text(x: float, y: float, text: str, anchor: str = "middle", turn: int = 0) -> str:
    return f'<text transform="translate({x} {y}) rotate({turn})" text-anchor="{anchor}">{escape(text)}</text>'


def _finite(value: float | None) -> bool:
    return value is not None and math.isfinite(value)


def _padded(values: Sequence[float], least: float = 0.0) -> tuple[float, float]:
    low, high = min(values, default=0.0), max(values, default=1.0)
    margin = max(least, 0.06 * (high - low) or 0.02 * abs(high) or 1.0)
    return low - margin, high + margin


def _round_numbers(low: float, high: float, least_step: float = 0.0) -> list[float]:
    rough = max((high - low) / 7, least_step, 1e-9)
    power = 10.0 ** math.floor(math.log10(rough))
    step = next(factor * power for factor in (1, 2, 5, 10) if factor * power >= rough)
    return [step * at for at in range(math.ceil(low / step), math.floor(high / step) + 1)]


def _number(column_format: str, value: float) -> str:
    return f"{100 * value:g}%" if column_format.endswith("%") else f"{value:,.10g}"
