"""How what Word shows is written as plain text. DOCX and RTF share these rules."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from enum import Enum, auto
from itertools import groupby

from engine.errors import EarmarkError

# Stand-ins, until the page is put together. None can occur in XML.
PAGE_NUMBER, _PICTURE, _SMALL_PICTURE = "\x01", "\x02", "\x03"

EQUATION = "an equation", "Type it as ordinary text"
EMBEDDED = "an embedded object, chart or diagram", "Replace it with ordinary text or a table"
WHITE_TEXT = "white text, which cannot be seen on the page", "Delete it or give it a colour"

_SCAN_INCHES, _CAPTION_WORDS = 4, 50  # A picture this tall, with so little text, is the report itself.
_LETTER_INCHES = 0.3  # One this small may be a symbol or a fraction.
_FIGURES = "0123456789+-−–=()"
_ABOVE, _BELOW = str.maketrans(_FIGURES, "⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻⁻⁻⁼⁽⁾"), str.maketrans(_FIGURES, "₀₁₂₃₄₅₆₇₈₉₊₋₋₋₌₍₎")
_WITH_BAR = str.maketrans("<>+", "≤≥±")
_PICTURE_AS_TEXT = re.compile(rf"\w[^\t\n\w]{{0,3}}{_SMALL_PICTURE}[^\t\n\w]{{0,3}}\w")
_PAGE_COUNT = re.compile(
    rf"(?i)(\b(page|pg|p)\b[.:]? *|- *)?{PAGE_NUMBER}( *(of|/) *[{PAGE_NUMBER}\d]+| *-)?"
)


class UnreadableDocument(EarmarkError):
    """A file whose text cannot be had, or would not be what its author sees."""


def refusal(feature: str, remedy: str) -> UnreadableDocument:
    return UnreadableDocument(f"it has {feature}. {remedy}, and save it again")


class ScriptPosition(Enum):
    """Where a run of text stands against the line."""

    BASELINE = auto()
    SUPERSCRIPT = auto()
    SUBSCRIPT = auto()
    RAISED = auto()  # By some points: an exponent, or just layout.
    UNDERLINED = auto()  # On the baseline. It is how typists make ≥, ≤ and ±.


class GatheredLine:
    """A paragraph, gathered from runs. Word may cut a run anywhere, even inside a superscript."""

    def __init__(self) -> None:
        self.runs: list[tuple[str, ScriptPosition]] = []

    def add(
        self, text: str, position: ScriptPosition = ScriptPosition.BASELINE, capitals: bool = False
    ) -> None:
        if capitals:  # A capital mu looks like M, which would turn micrograms into milligrams.
            text = "".join(letter if letter in "µμ" else letter.upper() for letter in text)
        if text:
            self.runs.append((text, position))

    def take(self) -> str:
        line = ""
        for position, runs in groupby(self.runs, lambda run: run[1]):
            text = "".join(text for text, _ in runs)
            if position is ScriptPosition.UNDERLINED:
                text = text.translate(_WITH_BAR) if text.strip() in ("<", ">", "+") else text
            elif position is not ScriptPosition.BASELINE and (core := text.strip()):
                before = (line + text[: text.index(core)])[-1:]
                text = text.replace(core, _off_the_line(core, position, before))
            line += text
        self.runs = []
        return line


def _off_the_line(text: str, position: ScriptPosition, before: str) -> str:
    figures = not text.strip(_FIGURES + " ")
    if position is ScriptPosition.RAISED:
        return text.translate(_ABOVE) if figures and before.strip() else text
    if figures:
        return text.translate(_ABOVE if position is ScriptPosition.SUPERSCRIPT else _BELOW)
    runs_into_number = before.isdigit() and text[0].isdigit()
    if position is ScriptPosition.SUBSCRIPT:
        return f"_({text})" if runs_into_number else text
    if before.isdigit() and text == "o":
        return "°"
    ordinal = re.fullmatch(r"(?i)(st|nd|rd|th|er?|re|ème)\W*", text) and before.isalnum()
    if ordinal or not any(map(str.isalnum, text)):
        return text
    return "™" if text == "TM" else f"^{text}" if len(text) == 1 else f"^({text})"


def labelled(label: str, text: str) -> str:
    """A list item, after its number or bullet."""
    return f"{label.strip()} {text}" if label.strip() else text


def row_lines(cells: Sequence[Sequence[str]]) -> list[str]:
    """A table's row, with tabs between its cells, so that nothing lands beside another cell's line."""
    filled = [[line for text in cell for line in text.split("\n") if line.strip()] for cell in cells]
    while filled and not filled[-1]:
        filled.pop()
    if not filled:
        return []
    if len(filled) == 1:
        return list(cells[0])
    *left, last = filled
    if all(len(cell) < 2 for cell in left) and not any("\t" in line for cell in left for line in cell):
        return ["\t".join([*map("".join, left), last[0]]), *("\t" * len(left) + line for line in last[1:])]
    return ["\t".join("; ".join(cell).replace("\t", " ") for cell in filled)]


@dataclass
class DocumentText:
    """A document's paragraphs, by where they stand."""

    headers: list[str] = field(default_factory=list)
    body: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    footers: list[str] = field(default_factory=list)
    _picture_inches: list[float] = field(default_factory=list)

    def add_picture(self, inches: float, line: GatheredLine | None) -> None:
        """One in the body, by its height. `line` is None if it floats."""
        self._picture_inches.append(inches)
        if line:
            line.add(_SMALL_PICTURE if inches < _LETTER_INCHES else _PICTURE)

    def text(self, margins: bool) -> str:
        body = "\n".join([*self.body, *self.notes]).replace(PAGE_NUMBER, "")
        if self._picture_inches:
            if _PICTURE_AS_TEXT.search(body):
                raise refusal("a picture inside a sentence", "Type what the picture shows")
            body = body.replace(_SMALL_PICTURE, _PICTURE)
            words = len(body.replace(_PICTURE, "").split())
            if not words or (max(self._picture_inches) > _SCAN_INCHES and words < _CAPTION_WORDS):
                raise refusal("a picture in place of its text, as a scan does", "Type the text")
            # Above the first word, a picture is the letterhead's logo.
            body = re.sub(rf"\A\s*{_PICTURE}[\s{_PICTURE}]*", "", body).replace(_PICTURE, "[picture]")
        if not margins or not body.strip():
            return body
        return "\n\n".join(filter(None, (_once(self.headers), body, _once(self.footers))))


def _once(paragraphs: Iterable[str]) -> str:
    """Sections and first pages repeat a header. Its page numbers are not text."""
    lines = (_PAGE_COUNT.sub("", line).strip() for line in paragraphs)
    return "\n".join(dict.fromkeys(filter(None, lines)))
