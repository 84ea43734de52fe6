"""Decides a report's sentences, headings, lists and hyphens. What the doctor said comes first."""

from dataclasses import dataclass, field

import numpy as np

from engine.report.breaks import chances
from engine.report.pieces import Kind, Piece
from engine.report.style import Style
from engine.report.tagger import Floats
from engine.report.tokens import LONGEST_HEADING, Form, Gap, key_of
from engine.text.marks import SENTENCE_MARKS, Command

_SENTENCE_FROM = 0.42
_COMMA_FROM = 0.5
_JOIN_FROM = 0.55
_HEADING_FROM = 0.42
_KNOWN_HEADING_BONUS = 0.1
# A doctor who says this share of the expected marks of a kind is given no more of that kind.
_SAYS_THEM = 0.5
_ENDS = SENTENCE_MARKS | {":"}


@dataclass(slots=True)
class Slot:
    """A piece of text, the marks said after it, and what was decided about it."""

    piece: Piece
    marks: list[Piece] = field(default_factory=list)
    gap: Gap = Gap.SPACE
    form: Form = Form.PLAIN
    starts_heading: bool = False
    next_number: bool = False

    def said(self, marks: frozenset[str] | tuple[str, ...]) -> bool:
        return any(mark.text in marks for mark in self.marks)


def structured(pieces: list[Piece], style: Style) -> tuple[list[Piece], list[Slot]]:
    """The marks before the first word, and the rest."""
    leading, slots = _slots(pieces)
    if slots:
        gaps, forms = chances([slot.piece for slot in slots], style.knowledge.tagger)
        _hear_marks(slots, gaps)
        _choose_gaps(slots, gaps)
        _find_items(slots, gaps, forms)
        _find_headings(slots, gaps, forms, style)
        for slot, digits in zip(slots, forms[:, Form.DIGITS].tolist(), strict=True):
            if slot.form is Form.PLAIN and digits > 0.5:
                slot.form = Form.DIGITS
    return leading, slots


def _slots(pieces: list[Piece]) -> tuple[list[Piece], list[Slot]]:
    leading: list[Piece] = []
    slots: list[Slot] = []
    for piece in pieces:
        if piece.kind is Kind.MARK:
            (slots[-1].marks if slots else leading).append(piece)
        elif piece.kind is not Kind.COMMAND:
            slots.append(Slot(piece))
        elif piece.text == Command.NEXT_NUMBER.name:
            piece.text = "#2"  # What the tagger knows a list item by; it is numbered later.
            slots.append(Slot(piece, form=Form.ITEM, next_number=True))
    return leading, slots


def _hear_marks(slots: list[Slot], gaps: Floats) -> None:
    """Makes spoken marks certain, and rules out unspoken ones of a kind that this doctor speaks."""
    said = np.full(len(slots), -1)
    for at, slot in enumerate(slots):
        if slot.marks:
            if slot.said((":",)):
                said[at] = Gap.COLON
            elif slot.said(("\n", "\n\n")) and not slot.said((".", ",")) and gaps[at, Gap.COLON] > 0.5:
                said[at] = Gap.COLON
            elif slot.said(SENTENCE_MARKS):
                said[at] = Gap.STOP
            elif slot.said((",", ";", "-", "/")):
                said[at] = Gap.SPACE if slot.said(("-", "/")) else Gap.COMMA
        elif slot.piece.tie is not None:
            said[at] = Gap.SPACE
    for gap, mark in ((Gap.COMMA, ","), (Gap.STOP, "."), (Gap.COLON, ":")):
        count = sum(slot.said((mark,)) for slot in slots if slot.marks)
        if count and count >= _SAYS_THEM * gaps[:, gap].sum():
            gaps[:, gap] *= 0.02 if count > 2 else 0.3
    gaps /= gaps.sum(1, keepdims=True)
    gaps[said >= 0] = np.eye(len(Gap))[said[said >= 0]]


def _choose_gaps(slots: list[Slot], gaps: Floats) -> None:
    rows = gaps.tolist()
    for slot, following, row in zip(slots, slots[1:], rows, strict=False):
        before_unit = following.piece.kind is Kind.UNIT
        if row[Gap.STOP] + row[Gap.COLON] > _SENTENCE_FROM and not before_unit:
            slot.gap = Gap.COLON if row[Gap.COLON] > row[Gap.STOP] else Gap.STOP
        elif row[Gap.COMMA] + row[Gap.STOP] > _COMMA_FROM and not before_unit:
            slot.gap = Gap.COMMA
        elif not slot.marks and _may_join(slot.piece, following.piece):
            if row[Gap.HYPHEN] > _JOIN_FROM:
                slot.gap = Gap.HYPHEN
            elif row[Gap.SLASH] > _JOIN_FROM and not slot.piece.numeric:
                slot.gap = Gap.SLASH
    slots[-1].gap = Gap.COLON if rows[-1][Gap.COLON] > 0.9 else Gap.STOP


def _may_join(piece: Piece, following: Piece) -> bool:
    """A hyphen before a number would read as a range or a minus sign."""
    return not following.numeric and following.text != "x"


def _find_items(slots: list[Slot], gaps: Floats, forms: Floats) -> None:
    last = 0
    for at, slot in enumerate(slots):
        piece, before = slot.piece, slots[at - 1] if at else None
        opens = before is None or before.gap >= Gap.STOP
        on_new_line = before is None or before.said(("\n", "\n\n", ":"))
        if slot.next_number:
            piece.text = f"#{last + 1}"
        elif (
            piece.text[:1] == "#"
            and piece.text[1:].isdecimal()
            and len(piece.text) < 4
            and at + 1 < len(slots)
        ):
            in_turn = int(piece.text[1:]) == last + 1 > 1
            chance = forms[at, Form.ITEM] + 0.3 * opens + 0.2 * in_turn + 0.4 * on_new_line
            if chance < 0.6 or (before and before.piece.text in ("with", "a", "using")):
                continue
        elif piece.whole in (1, last + 1) and slot.said((".",)) and opens and at + 1 < len(slots):
            if not (
                piece.whole > 1
                or any(other.piece.whole == 2 and other.said((".",)) for other in slots[at : at + 80])
            ):
                continue
            piece.text = f"#{piece.text}"
        else:
            continue
        last = int(piece.text[1:])
        slot.form, slot.gap = Form.ITEM, Gap.SPACE
        gaps[at] = np.eye(len(Gap))[Gap.SPACE]
        if before and not opens:
            before.gap = Gap.COLON if last == 1 else Gap.STOP
            gaps[at - 1] = np.eye(len(Gap))[before.gap]


def _find_headings(slots: list[Slot], gaps: Floats, forms: Floats, style: Style) -> None:
    inside = forms[:, Form.HEADING] + forms[:, Form.SUBHEADING]
    opens = np.concatenate([[1.0], gaps[:-1, Gap.STOP :].sum(1)])
    floor = 0
    ends = (gaps[:, Gap.COLON] > 0.08) | (opens > 0.5)
    keys = [key_of(slot.piece.text) for slot in slots]
    for end in np.flatnonzero(ends).tolist():
        colon = float(gaps[end, Gap.COLON])
        if colon <= 0.08 or end < floor:
            continue
        best, start = 0.0, end
        for first in range(end, max(end - LONGEST_HEADING, floor - 1), -1):
            if slots[first].form is Form.ITEM or (first < end and slots[first].said(_ENDS)):
                break
            known = " ".join(keys[first : end + 1]) in style.vocabulary.headings
            whole = 1 - opens[first + 1 : end + 1].max(initial=0) / 2
            score = (colon * opens[first] * inside[first : end + 1].mean()) ** (1 / 3) * whole
            if slots[end].said((":",)) and opens[first] > 0.9 and (known or end - first < 3):
                score = max(score, 0.6)
            if (score := score + _KNOWN_HEADING_BONUS * known) > best:
                best, start = score, first
        later = (
            gaps[end + 1 : end + 4, Gap.COLON].max(initial=0) > colon and opens[end + 1] < 0.5
            if end + 1 < len(slots)
            else False
        )
        if best > _HEADING_FROM + _KNOWN_HEADING_BONUS and not later:
            _make_heading(slots, start, end, forms, " ".join(keys[start : end + 1]), style)
            floor, opens[end + 1 : end + 2] = end + 1, 1.0
        elif slots[end].gap is Gap.COLON and colon < 0.7:
            slots[end].gap = Gap.SPACE if gaps[end, Gap.STOP] < 0.25 else Gap.STOP


def _make_heading(slots: list[Slot], start: int, end: int, forms: Floats, key: str, style: Style) -> None:
    upper, mixed = forms[start : end + 1, Form.HEADING : Form.SUBHEADING + 1].sum(0)
    if upper + mixed < 0.3 * (end + 1 - start):
        upper, mixed = style.vocabulary.headings.get(key, "A").isupper(), 0.5
    form = Form.HEADING if upper >= mixed or style.rules.heading_case == "upper" else Form.SUBHEADING
    for slot in slots[start : end + 1]:
        slot.form = form
        if slot.gap >= Gap.STOP:
            slot.gap = Gap.SPACE
    slots[start].starts_heading = True
    slots[end].gap = Gap.COLON
    if start and slots[start - 1].gap < Gap.STOP:
        slots[start - 1].gap = Gap.STOP
