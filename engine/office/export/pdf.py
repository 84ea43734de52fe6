"""A letter as a PDF file. A character that no font can draw stops the export; it never vanishes."""

import html
import io
import re
import unicodedata
from contextlib import suppress
from functools import cache
from itertools import groupby
from typing import Any

from reportlab.lib import pagesizes
from reportlab.lib.enums import TA_CENTER, TA_RIGHT
from reportlab.lib.styles import ParagraphStyle
from reportlab.lib.utils import ImageReader
from reportlab.pdfbase import pdfmetrics
from reportlab.pdfbase.ttfonts import TTFError, TTFont, shapeStr
from reportlab.platypus import (
    Flowable,
    HRFlowable,
    Image,
    KeepTogether,
    LongTable,
    Paragraph,
    SimpleDocTemplate,
    Spacer,
)

from engine.errors import EarmarkError
from engine.office.export.letter import MARGIN, RULE_COLOR, TEXT_SIZE, Letter
from engine.text.emphasis import Emphasis
from engine.text.layout import (
    ABOVE_HEADING,
    CELL_PADDING,
    LIST_INDENT,
    TAB_WIDTH,
    Line,
    TabbedTable,
    lines_of,
)

# Regular, bold, italic and bold italic, in order of preference, as Windows, macOS and Linux name them.
# ReportLab brings Vera.
_FILES = tuple(
    tuple(f"{family}{face}.ttf" for face in faces)
    for family, faces in (
        ("arial", ("", "bd", "i", "bi")),
        ("/System/Library/Fonts/Supplemental/Arial", ("", " Bold", " Italic", " Bold Italic")),
        ("liberation/LiberationSans-", ("Regular", "Bold", "Italic", "BoldItalic")),
        ("DejaVuSans", ("", "-Bold", "-Oblique", "-BoldOblique")),
        ("Vera", ("", "Bd", "It", "BI")),
    )
)

# For symbols and Asian scripts.
_RARER = (
    *("seguisym.ttf", "msyh.ttc", "msgothic.ttc", "malgun.ttf", "LeelawUI.ttf", "Nirmala.ttf", "Nirmala.ttc"),
    "/System/Library/Fonts/Supplemental/Arial Unicode.ttf",
    *("DroidSansFallbackFull.ttf", "wqy/wqy-zenhei.ttc", "nanum/NanumGothic.ttf", "tlwg/Loma.ttf"),
    *("lohit-devanagari/Lohit-Devanagari.ttf", "noto/NotoSansThai-Regular.ttf"),
    "noto/NotoSansDevanagari-Regular.ttf",
)

_SHAPED = re.compile("[\u0900-\u0eff]+")  # Indic scripts, Thai and Lao, whose letters join and change places.
_LEADING = 14.5
_FRAME_PADDING = 6
_LONGEST = 12_000
_TALL_CELL = 18  # Lines, if each character were an em wide. Such a row may go on over the page.
_DEEPEST = 300  # Points of indent.
_TAB = "\xa0" * 7 + " "  # Inside a paragraph, for which ReportLab has no tab stops.
_PLAIN = Emphasis(0)
_TEXT = ParagraphStyle("text", fontSize=TEXT_SIZE, leading=_LEADING, allowWidows=0)
_TITLE = ParagraphStyle("title", _TEXT, fontSize=12, spaceAfter=6)
_OFFICE = ParagraphStyle("office", _TEXT, fontSize=15, leading=20, alignment=TA_CENTER)
_ADDRESS = ParagraphStyle("address", _TEXT, fontSize=9, leading=12, alignment=TA_CENTER)
_FOOTER = ParagraphStyle("footer", fontSize=8.5, leading=10)
_PAGE_NUMBER = ParagraphStyle("page", _FOOTER, alignment=TA_RIGHT)


def markup(text: str, flags: Emphasis = _PLAIN) -> str:
    """Text for a ReportLab paragraph: escaped, and with each run in a font that has its characters."""
    runs = "".join(
        f'<font face="{font}">{html.escape(run).replace("  ", "&nbsp; ")}</font>'
        for font, run in _by_font(text.replace("\t", _TAB), flags)
    )
    return f"<u>{runs}</u>" if flags & Emphasis.UNDERLINE else runs


def _by_font(text: str, flags: Emphasis) -> list[tuple[str, str]]:
    face = int(flags & (Emphasis.BOLD | Emphasis.ITALIC))
    runs = groupby(unicodedata.normalize("NFC", text), lambda letter: _font_for(letter, face))
    return [(font, _shaped("".join(run), font)) for font, run in runs]


def _shaped(run: str, font: str) -> str:
    """ReportLab's own `shaping` takes one font for a whole word, and so spoils a name in brackets."""
    return _SHAPED.sub(lambda word: str(shapeStr(word[0], font, TEXT_SIZE)), run)


def _width(text: str, flags: Emphasis) -> float:
    return sum(pdfmetrics.stringWidth(run, font, TEXT_SIZE) for font, run in _by_font(text, flags))


@cache
def _font_for(letter: str, face: int) -> str:
    # Right-to-left script would come out backwards.
    if unicodedata.bidirectional(letter) not in ("R", "AL"):
        # A slanted face may lack a character, or not be installed.
        for font in map(_load, [*(files[at] for at in (face, face & 1, 0) for files in _FILES), *_RARER]):
            if font and font.face.charToGlyph.get(ord(" " if letter.isspace() else letter)):
                return str(font.fontName)
    raise EarmarkError(
        f"PDF export cannot draw “{letter}” (U+{ord(letter):04X}). Print it, or export it as DOCX."
    )


@cache
def _load(file: str) -> TTFont | None:
    with suppress(TTFError):
        font = TTFont("".join(filter(str.isalnum, file)).lower(), file)
        pdfmetrics.registerFont(font)
        return font
    return None


def pdf_bytes(letter: Letter) -> bytes:
    """Laid out twice, since each page says how many there are."""
    return _build(letter, pages=_build(letter, pages=0)[1])[0]


def _build(letter: Letter, pages: int) -> tuple[bytes, int]:
    file = io.BytesIO()
    size = getattr(pagesizes, letter.paper.upper())
    margins = {f"{side}Margin": MARGIN - _FRAME_PADDING for side in ("left", "right", "top", "bottom")}
    title = letter.title.capitalize() or "Report"
    document = SimpleDocTemplate(
        file, pagesize=size, title=title, author="", subject="", creator="Earmark", **margins
    )
    width = size[0] - 2 * MARGIN

    def footer(canvas: Any, _: object) -> None:
        number = f"Page {canvas.getPageNumber()} of {pages}"
        for text, style, room in ((letter.footer, _FOOTER, width - 80), (number, _PAGE_NUMBER, width)):
            paragraph = Paragraph(markup(text), style)
            paragraph.drawOn(canvas, MARGIN, MARGIN - 20 - paragraph.wrap(room, MARGIN)[1])

    document.build([*_head(letter), *_body(letter, width)], onFirstPage=footer, onLaterPages=footer)
    return file.getvalue(), document.page


def _head(letter: Letter) -> list[Flowable]:
    parts: list[Flowable] = []
    if letter.logo:
        size = letter.logo_size(*ImageReader(io.BytesIO(letter.logo)).getSize())
        parts += [Image(io.BytesIO(letter.logo), *size), Spacer(0, 4)]
    parts += [_line(line, "", _OFFICE) for line in letter.letterhead[:1]]
    parts += [_line("", line, _ADDRESS) for line in letter.letterhead[1:]]
    if parts:
        parts.append(_rule())
    if letter.title:
        parts.append(_line(letter.title, "", _TITLE))
    parts += [_line(f"{name}:", f" {value}") for name, value in letter.fields]
    return [*parts, *(_line(notice, "") for notice in letter.notices), _rule()]


def _body(letter: Letter, width: float) -> list[Flowable]:
    blocks = letter.layout()
    parts = [
        part
        for block in blocks
        for part in ([_table(block, width)] if isinstance(block, TabbedTable) else _paragraphs(block))
    ]
    signature = [Spacer(0, 2 * _LEADING), *(_line("", line) for line in letter.signature)]
    # A signature takes the last paragraph with it to a new page, unless that would leave a wide gap.
    alone = len(parts) - (sum(len(line.text) + 80 for line in lines_of(blocks[-1:])) < 1000)
    return [*parts[:alone], KeepTogether([*parts[alone:], *signature])]


def _paragraphs(line: Line) -> list[Flowable]:
    if not line.text:
        return [Spacer(0, _LEADING)]
    style = ParagraphStyle("line", _TEXT, keepWithNext=line.only_heading)
    style.spaceBefore = ABOVE_HEADING * TEXT_SIZE if line.heading else 0
    start, label = len(line.text) - len(line.text.lstrip()), ""
    indent = line.text[:start]
    style.firstLineIndent = min(_DEEPEST, indent.count("\t") * TAB_WIDTH * TEXT_SIZE + _width(indent, _PLAIN))
    if marker := line.marker:
        runs = line.runs(len(marker.indent), len(marker.indent) + len(marker.label))
        label = "".join(markup(*run) for run in runs) + markup("\xa0")
        hang = sum(_width(*run) for run in runs) + _width(" ", _PLAIN)
        style.leftIndent = max(hang, LIST_INDENT * (marker.level + 1) * TEXT_SIZE)
        start, style.firstLineIndent = marker.end, -hang
    paragraphs = []
    # ReportLab wraps what is left of a paragraph anew on each page, so one of many pages is cut up.
    while start < len(line.text):
        end = len(line.text)
        if end - start > _LONGEST:
            end = line.text.rfind(" ", start, start + _LONGEST) + 1 or start + _LONGEST
        paragraphs.append(Paragraph(label + _marked_up(line, start, end), style))
        start, label, style = end, "", ParagraphStyle("rest", style, firstLineIndent=0, spaceBefore=0)
    return paragraphs


def _table(table: TabbedTable, room: float) -> Flowable:
    scale, gap, widths = table.fitted(room, _width, TEXT_SIZE)
    look = ParagraphStyle("cell", _TEXT, fontSize=TEXT_SIZE * scale, leading=_LEADING * scale, allowWidows=1)
    rows = [[Paragraph(_marked_up(row, *cell), look) for cell in row.cells] for row in table.rows]
    whole, padding = ((0, 0), (-1, -1)), CELL_PADDING * TEXT_SIZE
    style = [
        ("LEFTPADDING", *whole, 0),
        ("RIGHTPADDING", *whole, gap / 2),
        ("TOPPADDING", *whole, padding),
        ("BOTTOMPADDING", *whole, padding),
        ("VALIGN", *whole, "TOP"),
        ("LINEBELOW", *whole, 0.5, RULE_COLOR),
    ]
    tall = any(
        (end - start) * TEXT_SIZE * scale > _TALL_CELL * width
        for row in table.rows
        for (start, end), width in zip(row.cells, widths, strict=False)
    )
    if not tall:  # The first row names the columns, and must not be left behind alone.
        style.append(("NOSPLIT", (0, 0), (-1, min(1, len(rows) - 1))))
    cells = [row + [""] * (len(widths) - len(row)) for row in rows]
    return LongTable(cells, widths, style=style, hAlign="LEFT", splitInRow=tall, spaceAfter=padding)


def _marked_up(line: Line, start: int, end: int) -> str:
    return "".join(markup(*run) for run in line.runs(start, end))


def _line(bold: str, plain: str, style: ParagraphStyle = _TEXT) -> Flowable:
    if not (bold or plain):
        return Spacer(0, _LEADING * 0.7)
    return Paragraph(markup(bold, Emphasis.BOLD) + markup(plain), style)


def _rule() -> Flowable:
    return HRFlowable(width="100%", thickness=0.6, color="grey", spaceBefore=8, spaceAfter=12)
