"""Fonts for PDF. A character that no font can draw stops the export; it never becomes a blank."""

import html
import unicodedata
from contextlib import suppress
from functools import cache
from itertools import groupby

from reportlab.pdfbase import pdfmetrics
from reportlab.pdfbase.ttfonts import TTFError, TTFont

from engine.errors import EarmarkError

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
