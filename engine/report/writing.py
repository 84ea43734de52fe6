"""Writes the decided report out as spans: text that is tied to the words that were said."""

from collections.abc import Iterable
from dataclasses import dataclass

from engine.report.pieces import Piece, PieceKind, Slot
from engine.report.style import Style
from engine.report.tokens import Boundary, Casing, key_of
from engine.text.word_sets import word_set
from engine.unspaced import begins_unspaced

_SUPPLIED = {
    Boundary.HYPHEN: "-",
    Boundary.SLASH: "/",
    Boundary.COMMA: ",",
    Boundary.STOP: ".",
    Boundary.COLON: ":",
}
_BREAKS = ("\n", "\n\n")
_OPENING = ("(", "“")
_JOINING = ("-", "/")
_PUNCTUATION = tuple(".,:;?!")
_PRONOUN_AFTER = word_set("the this that no which any each every other another loved new last first only")


@dataclass(frozen=True, slots=True)
class Span:
    """The written form of `words[first:last]`. A report's spans cover its words in order.

    Fillers, commands and scratched words have no text. Punctuation that nobody said has no words.
    `before` is the space or line break ahead of the text, and `check` the reason for a must-check mark.
    `other_forms` could each stand in place of the text, likeliest first.
    """

    text: str
    before: str
    first: int
    last: int
    check: str | None = None
    other_forms: tuple[str, ...] = ()


def report_text(spans: Iterable[Span]) -> str:
    return "".join(span.before + span.text for span in spans)


class _Page:
    """Collects spans, and gives every word that no text covers a span of its own."""

    def __init__(self) -> None:
        self.spans: list[Span] = []
        self.space = ""
        self._covered = 0
        self._last_text = ""

    def add(self, text: str, piece: Piece | None = None) -> None:
        first, last = (piece.first, piece.last) if piece else (self._covered, self._covered)
        self.skip_to(first)
        before = self.space if self._last_text else ""
        if before == " " and begins_unspaced(text) and begins_unspaced(self._last_text[-1]):
            before = ""
        check, other_forms = (piece.check, piece.other_forms) if piece else (None, ())
        self.spans.append(Span(text, before, first, last, check, other_forms))
        self.space, self._covered, self._last_text = " ", last, text

    def mark(self, text: str, piece: Piece | None = None) -> None:
        if text in _BREAKS:
            self.new_line(text)
        elif piece is None and begins_unspaced(self._last_text[-1:]):
            return  # Where unspoken punctuation goes was learned from English.
        elif text in _OPENING:
            self.add(text.replace("“", '"'), piece)
            self.space = ""
        elif self._last_text and self.space not in _BREAKS and not self._repeats(text):
            self.space = ""
            self.add(text.replace("”", '"'), piece)
            self.space = "" if text in _JOINING else " "

    def new_line(self, text: str) -> None:
        self.space = max(self.space.strip(" "), text)

    def skip_to(self, word: int) -> None:
        if word > self._covered:
            self.spans.append(Span("", "", self._covered, word))
            self._covered = word

    def _repeats(self, mark: str) -> bool:
        return mark in _PUNCTUATION and self._last_text.endswith(mark)


def written(leading: list[Piece], slots: list[Slot], word_count: int, style: Style) -> list[Span]:
    page = _Page()
    for mark in leading:
        page.mark(mark.text, mark)
    opens = True
    _match_ranges(slots)
    for at, slot in enumerate(slots):
        before = slots[at - 1] if at else None
        if slot.casing is Casing.ITEM:
            page.new_line("\n")
            page.add(style.rules.list_item.replace("N", slot.piece.text[1:]), slot.piece)
            slot.marks = [mark for mark in slot.marks if mark.text not in _PUNCTUATION]
        else:
            if (
                slot.starts_heading
                and before
                and before.casing is not Casing.ITEM
                and page.space not in _BREAKS
            ):
                main = slot.casing is Casing.HEADING and before.boundary is not Boundary.COLON
                page.new_line(style.heading_break if main else "\n")
            text = _text(slots, at, style)
            if opens:
                text = _capitalized(text, slot.piece)
                slot.piece.other_forms = tuple(
                    _capitalized(form, slot.piece) for form in slot.piece.other_forms
                )
            page.add(text, slot.piece)
        _punctuate(page, slot, slots[at + 1].piece if at + 1 < len(slots) else None)
        ends_heading = slot.casing in (Casing.HEADING, Casing.SUBHEADING) and slot.boundary is Boundary.COLON
        opens = (
            slot.boundary is Boundary.STOP
            or slot.casing is Casing.ITEM
            or ends_heading
            or page.space in _BREAKS
            or (opens and slot.piece.tie == "")
        )
    page.skip_to(word_count)
    return page.spans


def _match_ranges(slots: list[Slot]) -> None:
    """Both ends of "two to 3 mm" go into digits if either is."""
    for low, between, high in zip(slots, slots[1:], slots[2:], strict=False):
        if between.piece.text in ("to", "or") and low.piece.numeric and high.piece.numeric:
            ends = [slot for slot in (low, high) if slot.piece.spelled and slot.casing is Casing.PLAIN]
            if len(ends) == 1:
                ends[0].piece.spelled = ""


def _punctuate(page: _Page, slot: Slot, following: Piece | None) -> None:
    if slot.piece.tie == "" and not slot.marks:
        page.space = ""
        return
    marks = list(slot.marks)
    while marks and marks[0].text in (")", "”"):
        page.mark(marks[0].text, marks.pop(0))
    if not slot.said((*_PUNCTUATION, *_JOINING)):
        supplied = (slot.piece.tie or _SUPPLIED.get(slot.boundary, "")).strip()
        if supplied:
            page.mark(supplied)
    for mark in marks:
        if mark.text == "-" and following and following.numeric:
            page.add("-", mark)  # Set apart, so that it is not read as a minus sign.
        else:
            page.mark(mark.text, mark)


def _text(slots: list[Slot], at: int, style: Style) -> str:
    slot, piece = slots[at], slots[at].piece
    previous = slots[at - 1].piece.text.lower() if at and slots[at - 1].boundary < Boundary.COMMA else ""
    following = (
        slots[at + 1].piece.text.lower() if at + 1 < len(slots) and slot.boundary < Boundary.COMMA else ""
    )
    if piece.spelled:
        pronoun = piece.spelled == "one" and (previous in _PRONOUN_AFTER or following == "of")
        digits = {"digits": True, "words": False}.get(style.rules.small, slot.casing is Casing.DIGITS)
        return piece.text if digits and not pronoun else piece.spelled
    if slot.casing is Casing.HEADING and piece.kind is not PieceKind.UNIT:
        return piece.text.upper()
    if piece.kind is not PieceKind.WORD:
        return piece.text
    if slot.casing is Casing.SUBHEADING:
        return _in_subheading(slots, at, style) or style.vocabulary.cased("", piece.text, "")
    return style.vocabulary.cased(previous, piece.text, following)


def _in_subheading(slots: list[Slot], at: int, style: Style) -> str:
    """The word as the office writes it in this heading, if the heading is known."""
    start = end = at
    while not slots[start].starts_heading:
        start -= 1
    while slots[end].boundary is not Boundary.COLON:
        end += 1
    key = " ".join(key_of(slot.piece.text) for slot in slots[start : end + 1])
    usual = style.vocabulary.headings.get(key, "")
    words = usual.replace("/", " ").replace("-", " ").replace(",", "").split()
    return next((word for word in words if word.lower() == slots[at].piece.text and not usual.isupper()), "")


def _capitalized(text: str, piece: Piece) -> str:
    """pH, mg and p.o. keep their case at the start of a sentence."""
    keeps = piece.kind in (PieceKind.UNIT, PieceKind.FIGURE) or not text.islower() or "." in text
    return text if keeps else text[:1].upper() + text[1:]
