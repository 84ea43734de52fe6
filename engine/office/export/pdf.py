"""A letter as a PDF file. A character that no font can draw stops the export; it never vanishes."""

import html
import io
import textwrap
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
from reportlab.pdfbase.ttfonts import TTFError, TTFont
from reportlab.platypus import Flowable, HRFlowable, Image, KeepTogether, Paragraph, SimpleDocTemplate, Spacer

from engine.errors import EarmarkError
from engine.office.export.letter import MARGIN, TEXT_SIZE, Letter, split_heading

# Regular and bold, in order of preference, as Windows, macOS and Linux name them. ReportLab brings Vera.
_FILES = (
    ("arial.ttf", "arialbd.ttf"),
    ("/System/Library/Fonts/Supplemental/Arial.ttf", "/System/Library/Fonts/Supplemental/Arial Bold.ttf"),
    ("liberation/LiberationSans-Regular.ttf", "liberation/LiberationSans-Bold.ttf"),
    ("DejaVuSans.ttf", "DejaVuSans-Bold.ttf"),
    ("Vera.ttf", "VeraBd.ttf"),
)

# For symbols and East Asian scripts.
_RARER = (
    *("seguisym.ttf", "msyh.ttc", "msgothic.ttc", "malgun.ttf"),
    "/System/Library/Fonts/Supplemental/Arial Unicode.ttf",
    *("DroidSansFallbackFull.ttf", "wqy/wqy-zenhei.ttc"),
)

_LEADING = 14.5
_FRAME_PADDING = 6
_LONGEST = 12_000
_TEXT = ParagraphStyle("text", fontSize=TEXT_SIZE, leading=_LEADING, allowWidows=0)
_HEADING = ParagraphStyle("heading", _TEXT, keepWithNext=1)
_TITLE = ParagraphStyle("title", _TEXT, fontSize=12, spaceAfter=6)
_OFFICE = ParagraphStyle("office", _TEXT, fontSize=15, leading=20, alignment=TA_CENTER)
_ADDRESS = ParagraphStyle("address", _TEXT, fontSize=9, leading=12, alignment=TA_CENTER)
_FOOTER = ParagraphStyle("footer", fontSize=8.5, leading=10)
_PAGE_NUMBER = ParagraphStyle("page", _FOOTER, alignment=TA_RIGHT)


def markup(text: str, bold: bool = False) -> str:
    """Text for a ReportLab paragraph: escaped, and with each run in a font that has its characters."""
    runs = groupby(unicodedata.normalize("NFC", text.expandtabs(4)), lambda letter: _font_for(letter, bold))
    return "".join(
        f'<font face="{font}">{html.escape("".join(run)).replace("  ", "&nbsp; ")}</font>'
        for font, run in runs
    )


@cache
def _font_for(letter: str, bold: bool) -> str:
    # Right-to-left script would come out backwards.
    if unicodedata.bidirectional(letter) not in ("R", "AL"):
        for font in map(_load, [*(pair[bold] for pair in _FILES), *_RARER]):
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

    document.build([*_head(letter), *_body(letter)], onFirstPage=footer, onLaterPages=footer)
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


def _body(letter: Letter) -> list[Flowable]:
    # ReportLab wraps what is left of a paragraph anew on each page, so one of many pages is cut up.
    texts = [
        part
        for text in letter.body
        for part in (
            textwrap.wrap(text, _LONGEST, break_on_hyphens=False) if len(text) > _LONGEST else [text]
        )
    ]
    lines = [_line(heading, rest, _TEXT if rest else _HEADING) for heading, rest in map(split_heading, texts)]
    signature = [Spacer(0, 2 * _LEADING), *(_line("", line) for line in letter.signature)]
    # A signature takes the last paragraph with it to a new page, unless that would leave a wide gap.
    alone = len(lines) - (len(letter.body[-1]) < 1000)
    return [*lines[:alone], KeepTogether([*lines[alone:], *signature])]


def _line(bold: str, plain: str, style: ParagraphStyle = _TEXT) -> Flowable:
    if not (bold or plain):
        return Spacer(0, _LEADING * 0.7)
    return Paragraph(markup(bold, bold=True) + markup(plain), style)


def _rule() -> Flowable:
    return HRFlowable(width="100%", thickness=0.6, color="grey", spaceBefore=8, spaceAfter=12)
