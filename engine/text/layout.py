"""A report's structure, read from the conventions of its plain text.

The screen, PDF, DOCX, the printer and the clipboard all set a report from `layout`, and none of
them changes a character of it: a list shows the numbers that the text has.
"""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from enum import StrEnum
from itertools import groupby, pairwise
from typing import NamedTuple

import numpy as np

from engine.text.emphasis import Emphases, Emphasis, emphasis_runs, no_emphasis

# Measures, in ems, so that they hold at any size of type.
LINE_WIDTH = 44.5
LIST_INDENT = 2.0
TAB_WIDTH = 3.4
COLUMN_GAP = 1.6
ABOVE_HEADING = 0.45
CELL_PADDING = 0.15
_LEAST_GAP = 0.6
_SMALLEST_TYPE = 0.55

DEEPEST_LEVEL = 4
_LONGEST_CELL = 60  # Characters. A tab after more than this is one in a paragraph.
_MOST_COLUMNS = 24

_BEFORE_COLON = re.compile(r" *([^\W\d_](?:[\w ,/&'’()#-]|\.(?! )){1,79}):(?=\s|$)")
_SMALL_WORDS = frozenset({"a", "an", "and", "at", "by", "for", "in", "of", "on", "or", "the", "to", "with"})
_WORD = re.compile(r"[^\W\d_][\w'’]*")
_MARKER = re.compile(
    r"([ \t]{0,16})"
    r"([#(]?([1-9]\d{0,2}|[a-zA-Z]|[ivx]{2,5}|[IVX]{2,5})(?:\.\)?|\))|#([1-9]\d{0,2}):?|[•*–-])"
    r"(?: {1,4}|\t)"
)
_UNBROKEN = re.compile(r"\S{1,25}")  # A longer word may be broken in a narrow column.
_ONES = ("", "i", "ii", "iii", "iv", "v", "vi", "vii", "viii", "ix")
_ROMAN = {"x" * (number // 10) + _ONES[number % 10]: number for number in range(1, 40)}


class Counting(StrEnum):
    """How a list counts, by Word's name for it."""

    BULLET = "bullet"
    DECIMAL = "decimal"
    LOWER_LETTER = "lowerLetter"
    UPPER_LETTER = "upperLetter"
    LOWER_ROMAN = "lowerRoman"
    UPPER_ROMAN = "upperRoman"


@dataclass(frozen=True, slots=True)
class Marker:
    """What begins a list item. `pattern` is its `label` with {} for the number; its text begins at `end`."""

    indent: str
    label: str
    end: int
    pattern: str
    counting: Counting
    number: int
    level: int = 0

    def follows(self, other: "Marker") -> bool:
        same = (self.indent, self.pattern, self.counting) == (other.indent, other.pattern, other.counting)
        return same and (self.counting is Counting.BULLET or self.number == other.number + 1)


@dataclass(frozen=True, slots=True, eq=False)
class Line:
    """A paragraph, a list item or a table's row, which begins at `start` in the report.

    `emphasis` is as it is shown, so it has the bold of the first `heading` characters.
    """

    start: int
    text: str
    emphasis: Emphases
    heading: int = 0
    marker: Marker | None = None
    cells: tuple[tuple[int, int], ...] = ()

    @property
    def end(self) -> int:
        return self.start + len(self.text)

    @property
    def only_heading(self) -> bool:
        return bool(self.heading) and not self.text[self.heading :].strip()

    def runs(self, start: int = 0, end: int | None = None) -> list[tuple[str, Emphasis]]:
        """That part of the line, in stretches that look alike."""
        text, runs, reached = self.text[start:end], [], 0
        for first, last, flags in emphasis_runs(self.emphasis[start:end]):
            runs += [(text[reached:first], Emphasis(0)), (text[first:last], Emphasis(flags))]
            reached = last
        return [run for run in (*runs, (text[reached:], Emphasis(0))) if run[0]]


Measure = Callable[[str, Emphasis], float]


class Columns(NamedTuple):
    """A table's measures on paper. Each width has the gap after it; `scale` is that of the type."""

    scale: float
    gap: float
    widths: list[float]


@dataclass(frozen=True, slots=True)
class TabbedTable:
    """Lines that follow one another and have tabs between their cells."""

    rows: tuple[Line, ...]

    def widths(self, measure: Measure, gap: float) -> list[float]:
        """Of each column, so that its widest cell fits, with a `gap` after it."""
        widths = [0.0] * max(len(row.cells) for row in self.rows)
        for row in self.rows:
            for column, cell in enumerate(row.cells):
                widths[column] = max(widths[column], sum(measure(*run) for run in row.runs(*cell)))
        return [width + gap for width in widths]

    def fitted(self, room: float, measure: Measure, em: float) -> Columns:
        """On paper. Short of `room`, wide columns wrap, then gaps close, and then the type shrinks."""
        whole = np.array(self.widths(measure, 0))
        words = np.zeros(len(whole))
        for row in self.rows:
            for column, cell in enumerate(row.cells):
                for word in _UNBROKEN.finditer(row.text, *cell):
                    words[column] = max(words[column], sum(measure(*run) for run in row.runs(*word.span())))
        words = np.minimum(words, whole)
        gap = float(np.clip((room - words.sum()) / len(words) / 2, _LEAST_GAP * em, COLUMN_GAP * em))
        whole, words = whole + gap, words + gap
        if (scale := float(room / words.sum())) < 1:
            return Columns(max(scale, _SMALLEST_TYPE), gap * scale, (words * scale).tolist())
        # All the columns that wrap are made equally wide.
        limits = np.sort([*words, *whole])
        most = np.interp(room, [np.clip(limit, words, whole).sum() for limit in limits], limits)
        return Columns(1.0, gap, np.clip(most, words, whole).tolist())


def layout(
    text: str, emphasis: Emphases | None = None, start: int = 0, end: int | None = None
) -> list[Line | TabbedTable]:
    """The lines from `start` to `end`, with the rest of any list or table that they are in or beside."""
    start, end = _reach(text, start, len(text) if end is None else end)
    flags = no_emphasis(end - start) if emphasis is None else emphasis[start:end].copy()
    texts = text[start:end].split("\n")
    cells = _cells(texts)
    markers = _markers(["" if row else line for line, row in zip(texts, cells, strict=True)])
    lines, at = [], 0
    for line, marker, row in zip(texts, markers, cells, strict=True):
        heading = 0 if marker else heading_length(line)
        own = flags[at : at + len(line)]
        if heading:
            own[:heading][own[:heading] & int(Emphasis.NOT_BOLD) == 0] |= int(Emphasis.BOLD)
        lines.append(Line(start + at, line, own, heading, marker, row))
        at += len(line) + 1
    flags &= int(Emphasis.BOLD | Emphasis.ITALIC | Emphasis.UNDERLINE)
    blocks: list[Line | TabbedTable] = []
    for tabbed, run in groupby(lines, lambda line: bool(line.cells)):
        together = tuple(run)
        blocks += [TabbedTable(together)] if tabbed else together
    return blocks


def lines_of(blocks: Sequence[Line | TabbedTable]) -> Iterator[Line]:
    for block in blocks:
        yield from block.rows if isinstance(block, TabbedTable) else (block,)


def heading_length(line: str) -> int:
    """How much of a line is its heading, as "PLAN:", "Vital Signs:" or the two in a row. 0 if it has none."""
    length = 0
    while (found := _BEFORE_COLON.match(line, length)) and (found[1].isupper() or _is_title(found[1])):
        length = found.end()
    return length


def _is_title(text: str) -> bool:
    words = _WORD.findall(text)
    capitalized = all(word[0].isupper() or word in _SMALL_WORDS for word in words)
    return capitalized and text[0].isupper() and words[0] != "Dear" and len(words) <= 8


def _reach(text: str, start: int, end: int) -> tuple[int, int]:
    def line_start(position: int) -> int:
        return text.rfind("\n", 0, position) + 1

    def line_end(position: int) -> int:
        return len(text) if (found := text.find("\n", position)) < 0 else found

    def structured(first: int, last: int) -> bool:
        return text.find("\t", first, last) >= 0 or bool(_MARKER.match(text, first, last))

    start, end = line_start(start), line_end(min(end, len(text)))
    while start and structured(earlier := line_start(start - 1), start - 1):
        start = earlier
    while end < len(text) and structured(end + 1, later := line_end(end + 1)):
        end = later
    return start, end


def _cells(lines: list[str]) -> list[tuple[tuple[int, int], ...]]:
    """Where each line's cells lie. A line outside any table has none."""
    found: list[tuple[tuple[int, int], ...]] = []
    for tabbed, run in groupby(lines, _may_be_row):
        rows = list(run)
        # Tabs that only indent make no table, and nor does the one after a heading.
        inner = [row.strip().count("\t") for row in rows] if tabbed else [0]
        if not any(inner) or (inner == [1] and heading_length(rows[0])):
            found += [()] * len(rows)
            continue
        # Typists press Tab again to get past a short name. Then a run of tabs holds no empty cell.
        padded = len({len(re.findall("\t+", row.rstrip())) for row in rows}) == 1
        padded = padded and len({row.rstrip().count("\t") for row in rows}) > 1
        for row in rows:
            edges = [(0, 0), *(tab.span() for tab in re.finditer("\t+" if padded else "\t", row))]
            found.append(tuple((left[1], right[0]) for left, right in pairwise([*edges, (len(row), 0)])))
    return found


def _may_be_row(line: str) -> bool:
    marker = _MARKER.match(line)
    if line.find("\t", marker.end() if marker else 0) < 0:
        return False
    *cells, last = line.split("\t")
    if not any(cells) and len(last) > _LONGEST_CELL:  # An indented paragraph.
        return False
    return len(cells) < _MOST_COLUMNS and max(map(len, cells)) <= _LONGEST_CELL


def _markers(lines: list[str]) -> list[Marker | None]:
    found: list[Marker | None] = []
    for listed, run in groupby(map(_readings, lines), bool):
        readings = list(run)
        found += _nested(_chosen(readings)) if listed else [None] * len(readings)
    return found


def _readings(line: str) -> list[Marker]:
    """The list markers that a line may begin with: "i." is a letter or a numeral."""
    if not (found := _MARKER.match(line)):
        return []
    count = found[3] or found[4] or ""
    lower = count.islower()
    numbers = {}
    if not count:
        numbers[Counting.BULLET] = 0
    elif count.isdigit():
        numbers[Counting.DECIMAL] = int(count)
    elif len(count) == 1:
        numbers[Counting.LOWER_LETTER if lower else Counting.UPPER_LETTER] = ord(count.lower()) - ord("a") + 1
    if count.lower() in _ROMAN:
        numbers[Counting.LOWER_ROMAN if lower else Counting.UPPER_ROMAN] = _ROMAN[count.lower()]
    pattern = found[2].replace(count, "{}") if count else found[2]
    return [Marker(found[1], found[2], found.end(), pattern, *each) for each in numbers.items()]


def _chosen(readings: list[list[Marker]]) -> list[Marker | None]:
    """A capital counts only where the one before or after it does too, since "E. coli" is no item."""
    present = {(each.pattern, each.counting, each.number) for line in readings for each in line}

    def in_series(marker: Marker) -> bool:
        return any((marker.pattern, marker.counting, marker.number + step) in present for step in (-1, 1))

    chosen: list[Marker | None] = []
    for line in readings:
        possible = [each for each in line if in_series(each)] or [e for e in line if not e.label.isupper()]
        chosen.append(min(possible, key=lambda each: each.number, default=None))
    return chosen


def _nested(markers: list[Marker | None]) -> list[Marker | None]:
    """An item lies under the one before if it is indented further, or counts in another way."""
    above: list[tuple[int, Counting, str]] = []
    nested: list[Marker | None] = []
    for marker in markers:
        if marker:
            indent = len(marker.indent.expandtabs(4))
            kind = indent, marker.counting, marker.pattern
            above = above[: above.index(kind)] if kind in above else [k for k in above if k[0] <= indent]
            if (
                marker.counting is not Counting.BULLET
                and above
                and above[-1][:2] == (indent, Counting.BULLET)
            ):
                above.pop()
            above.append(kind)
            marker = replace(marker, level=min(DEEPEST_LEVEL, len(above) - (not above[0][0])))
        nested.append(marker)
    return nested
