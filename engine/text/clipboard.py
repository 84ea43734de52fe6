"""Part of a report as HTML, for the clipboard."""

import html
import re

from engine.text.emphasis import Emphases, Emphasis
from engine.text.layout import (
    ABOVE_HEADING,
    CELL_PADDING,
    COLUMN_GAP,
    LIST_INDENT,
    Counting,
    Line,
    Marker,
    TabbedTable,
    layout,
    lines_of,
)

_TAGS = {Emphasis.BOLD: "b", Emphasis.ITALIC: "i", Emphasis.UNDERLINE: "u"}
_TYPES = {
    Counting.DECIMAL: "1",
    Counting.LOWER_LETTER: "a",
    Counting.UPPER_LETTER: "A",
    Counting.LOWER_ROMAN: "i",
    Counting.UPPER_ROMAN: "I",
}
_EM = 11  # Points. Word ignores a margin in ems.
_CELL = (
    f"padding:{CELL_PADDING * _EM:.1f}pt {COLUMN_GAP * _EM:.0f}pt {CELL_PADDING * _EM:.1f}pt 0;"
    "border-bottom:0.5pt solid #bbb;vertical-align:top"
)


def html_of(text: str, emphasis: Emphases, start: int, end: int) -> str:
    """Part of one line is not made a paragraph, so that it joins the one that it is pasted into."""
    blocks = layout(text, emphasis, start, end)
    if "\n" not in text[start:end]:
        line = next(line for line in lines_of(blocks) if line.start <= start <= line.end)
        body = _inline(line, start - line.start, end - line.start)
    else:
        body = _blocks(blocks, start, end)
    head = '<head><meta charset="utf-8"></head>'
    return f"<html>{head}<body><!--StartFragment-->{body}<!--EndFragment--></body></html>"


def _blocks(blocks: list[Line | TabbedTable], start: int, end: int) -> str:
    parts: list[str] = []
    previous: Marker | None = None  # Of the item before, while a list is open.
    for block in blocks:
        lines = [line for line in lines_of([block]) if start <= line.end and line.start < end]
        if not lines:
            continue
        line = lines[0]
        marker = (
            line.marker
            if start <= line.start and line.marker and line.start + line.marker.end <= end
            else None
        )
        last = end - line.start
        if isinstance(block, TabbedTable):
            parts.append(_table(lines, max(len(row.cells) for row in lines), start, end))
        elif marker and marker.pattern in ("{}.", "•"):
            tag, opening = _list(marker)
            if previous and marker.follows(previous):
                opening, parts[-1] = "", parts[-1].removesuffix(f"</{tag}>")
            parts.append(f"{opening}<li>{_inline(line, marker.end, last)}</li></{tag}>")
        elif marker:  # HTML's lists would show another marker than the text's.
            left, hang = LIST_INDENT * (marker.level + 1) * _EM, 0.5 * (len(marker.label) + 0.5) * _EM
            style = f"margin:0 0 0 {left:.0f}pt;text-indent:-{min(left, hang):.0f}pt"
            parts.append(f'<p style="{style}">{_inline(line, len(marker.indent), last)}</p>')
        else:
            above = ABOVE_HEADING * _EM if line.heading else 0
            words = _inline(line, max(0, start - line.start), last) or "&nbsp;"
            parts.append(f'<p style="margin:{above:.0f}pt 0 0 0">{words}</p>')
        previous = marker
    return "\n".join(parts)


def _list(marker: Marker) -> tuple[str, str]:
    left = f";margin-left:{LIST_INDENT * (marker.level + 1) * _EM:.0f}pt" if marker.level else ""
    style = f'style="margin-top:0;margin-bottom:0{left}"'
    if marker.counting is Counting.BULLET:
        return "ul", f"<ul {style}>"
    return "ol", f'<ol type="{_TYPES[marker.counting]}" start="{marker.number}" {style}>'


def _table(rows: list[Line], columns: int, start: int, end: int) -> str:
    """A cell outside the selection is left empty, so that the others stay in their columns."""

    def cells(row: Line) -> str:
        inside = [(max(first, start - row.start), min(last, end - row.start)) for first, last in row.cells]
        texts = [_inline(row, first, max(first, last)) for first, last in inside]
        return "".join(f'<td style="{_CELL}">{text}</td>' for text in texts + [""] * (columns - len(texts)))

    body = "".join(f"<tr>{cells(row)}</tr>" for row in rows)
    return f'<table cellspacing="0" style="border-collapse:collapse">{body}</table>'


def _inline(line: Line, start: int, end: int) -> str:
    parts = []
    for text, flags in line.runs(start, end):
        part = re.sub("(?<= ) ", "&nbsp;", html.escape(text)).replace("\t", "&emsp;&emsp;")
        for flag, tag in _TAGS.items():
            part = f"<{tag}>{part}</{tag}>" if flags & flag else part
        parts.append(part)
    return "".join(parts)
