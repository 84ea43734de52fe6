"""Results as a PDF file, on landscape pages. Slow to import."""

import io
import unicodedata
from collections.abc import Iterator, Sequence
from functools import cache
from typing import Any

from reportlab.lib import pagesizes
from reportlab.lib.enums import TA_RIGHT
from reportlab.lib.styles import ParagraphStyle
from reportlab.platypus import (
    CondPageBreak,
    Flowable,
    Image,
    KeepTogether,
    LongTable,
    PageBreak,
    Paragraph,
    SimpleDocTemplate,
)

from engine.errors import EarmarkError
from engine.evaluation.plots import PAGE_INCHES, png_of
from engine.evaluation.results import Result, Table
from engine.office.export.pdf import markup
from engine.text.emphasis import Emphasis

MOST_ROWS = 1_000  # Of one table: some thirty pages.
_PAGE = pagesizes.LETTER[1], pagesizes.A4[0]  # It prints whole on either paper.
_MARGIN, _PADDING = 36, 4
_WIDTH = _PAGE[0] - 2 * _MARGIN - 12
_PLOT_WIDTH = 540  # Two fit on a page.
_WIDEST_CELL, _LONGEST_TEXT, _NAMING_COLUMNS = 170, 1_000, 2

_TEXT = ParagraphStyle("text", fontSize=10.5, leading=14, spaceAfter=5)
_TITLE = ParagraphStyle("title", _TEXT, fontSize=16, leading=20)
_HEADING = ParagraphStyle("heading", _TEXT, fontSize=11.5, spaceBefore=12)
_NOTE = ParagraphStyle("note", fontSize=8.5, leading=11, spaceAfter=3, textColor="#444444")
_CELL = ParagraphStyle("cell", fontSize=8, leading=10)
_FIGURE = ParagraphStyle("figure", _CELL, alignment=TA_RIGHT)
_NO_FONT = (
    "Letters that no font on this computer can put into a PDF are given by their Unicode numbers, in square "
    "brackets. The HTML and CSV exports have them as they are."
)


def results_pdf(results: Sequence[Result]) -> bytes:
    parts = [part for result in results for part in (PageBreak(), *_pages(result))]
    margins = {f"{side}Margin": _MARGIN for side in ("left", "right", "top", "bottom")}
    document = SimpleDocTemplate(
        file := io.BytesIO(), pagesize=_PAGE, title="Earmark report", author="", creator="Earmark", **margins
    )
    document.build(parts[1:], onFirstPage=_number_page, onLaterPages=_number_page)
    return file.getvalue()


def _number_page(canvas: Any, _: object) -> None:
    canvas.setFont("Helvetica", 8)
    canvas.drawRightString(_PAGE[0] - _MARGIN, _MARGIN / 2, f"Page {canvas.getPageNumber()}")


def _pages(original: Result) -> Iterator[Flowable]:
    data = original.as_dict()
    drawable = _drawable(data)
    lacks_letters = repr(drawable).count("[U+") > repr(data).count("[U+")
    result = Result.from_dict(drawable)
    yield Paragraph(markup(result.title, Emphasis.BOLD), _TITLE)
    yield Paragraph(markup(result.made), _NOTE)
    yield from (Paragraph(markup(line), _TEXT) for line in result.finding.splitlines())
    yield from (Paragraph(markup(note), _NOTE) for note in [*result.notes, *[_NO_FONT] * lacks_letters])
    for plot in result.plots:
        picture = Image(io.BytesIO(png_of(plot)), _PLOT_WIDTH, _PLOT_WIDTH * PAGE_INCHES[1] / PAGE_INCHES[0])
        yield KeepTogether([_heading(plot.title), picture])
    for table in result.tables:
        yield from _table(table)


def _heading(text: str) -> Flowable:
    return Paragraph(markup(text, Emphasis.BOLD), _HEADING)


def _table(table: Table) -> Iterator[Flowable]:
    """One that is wider than the page goes on below, with its first columns again."""
    rows = [[cell[:_LONGEST_TEXT] for cell in row] for row in table.shown()[:MOST_ROWS]]
    widths = [
        min(_WIDEST_CELL, max(map(_width, {"", *column.name.split(), *(row[at] for row in rows)})) * 1.2)
        + 2 * _PADDING
        for at, column in enumerate(table.columns)
    ]
    looks = [_FIGURE if column.format else _CELL for column in table.columns]
    for number, part in enumerate(_side_by_side(widths)):
        spare = min(40, (_WIDTH - sum(widths[at] for at in part)) / len(part))
        cells = [[Paragraph(markup(table.columns[at].name, Emphasis.BOLD), looks[at]) for at in part]]
        cells += [[Paragraph(markup(row[at]), looks[at]) for at in part] for row in rows]
        whole = (0, 0), (-1, -1)
        style = [("LINEBELOW", *whole, 0.4, "#bbbbbb"), ("VALIGN", *whole, "BOTTOM")]
        style += [(f"{side}PADDING", *whole, _PADDING) for side in ("LEFT", "RIGHT")]
        yield CondPageBreak(110)
        yield _heading(table.title + ", more columns" * bool(number))
        yield LongTable(cells, [widths[at] + spare for at in part], style=style, repeatRows=1, hAlign="LEFT")
    if len(table.rows) > MOST_ROWS:
        cut = f"These are the first {MOST_ROWS:,} of {len(table.rows):,} rows. The CSV export has them all."
        yield Paragraph(markup(cut), _NOTE)


def _side_by_side(widths: Sequence[float]) -> Iterator[list[int]]:
    part: list[int] = []
    for at, width in enumerate(widths):
        if sum(widths[each] for each in part) + width > _WIDTH:
            yield part
            part = part[:_NAMING_COLUMNS]
        part.append(at)
    if part:
        yield part


def _width(text: str) -> float:
    line = Paragraph(markup(text), _CELL)
    line.wrap(1e6, 1e6)
    return float(max(line.getActualLineWidths0(), default=0))


def _drawable(value: Any) -> Any:
    """A name that lost its letters could pass for another."""
    if isinstance(value, dict):
        return {key: _drawable(item) for key, item in value.items()}
    if isinstance(value, list):
        return list(map(_drawable, value))
    return "".join(map(_letter, unicodedata.normalize("NFC", value))) if isinstance(value, str) else value


@cache
def _letter(letter: str) -> str:
    try:
        markup(letter)
    except EarmarkError:
        return f"[U+{ord(letter):04X}]"
    return letter
