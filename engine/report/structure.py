"""Decides a report's sentences, headings, lists and hyphens. What the doctor said comes first."""

from itertools import pairwise

import numpy as np

from engine.report.breaks import chances
from engine.report.pieces import Piece, PieceKind, Slot
from engine.report.style import Style
from engine.report.tagger import Floats
from engine.report.tokens import LONGEST_HEADING, Boundary, Casing, key_of
from engine.text.marks import SENTENCE_MARKS
from engine.text.word_sets import GOVERNING_NEGATIONS, MEASURES, word_set

_CANDIDATE_FROM = 0.05
_HEADING_FROM = 0.5
_KNOWN_BONUS = 0.2
_ENDS = SENTENCE_MARKS | {":"}

_SENTENCE_FROM = 0.45
_COMMA_FROM = 0.5
_JOIN_FROM = 0.5
_ITEM_FROM = 0.6
_ONE_WORD_SENTENCE_FROM = 0.6
_ADVERBIAL_FROM = 0.97
_LONGEST_ADVERBIAL = 4
_OPEN_ADVERBIALS = word_set("at in on after before for with since several then today however therefore again")
_VERBS = word_set("is was are were has had have will did does")
_LONGEST_ITEM = 80
_SURE_AFTER_NEGATION = 0.7
_NEGATION_REACH = 8
_SUBJECTS = word_set("the he she it we i they there this his her patient normal positive if in at on after")
# A doctor who says this share of the expected marks of a kind is given no more of that kind.
_SAYS_THEM = 0.5
_CERTAIN = np.eye(len(Boundary))


def find_headings(slots: list[Slot], boundaries: Floats, casings: Floats, style: Style) -> None:
    """The best candidates are taken first, and none may overlap another."""
    inside = (casings[:, Casing.HEADING] + casings[:, Casing.SUBHEADING]).tolist()
    opens = [1.0, *boundaries[:, Boundary.STOP :].sum(1).tolist()]
    candidates = []
    for end in np.flatnonzero(boundaries[:, Boundary.COLON] > _CANDIDATE_FROM).tolist():
        colon, key, broken = float(boundaries[end, Boundary.COLON]), "", 0.0
        for start in range(end, max(end - LONGEST_HEADING, -1), -1):
            if slots[start].casing is Casing.ITEM or (start < end and slots[start].said(_ENDS)):
                break
            key = f"{key_of(slots[start].piece.text)} {key}".strip()
            known = key in style.vocabulary.headings
            score = (colon * opens[start] * sum(inside[start : end + 1]) / (end + 1 - start)) ** (1 / 3)
            if slots[end].said((":",)) and opens[start] > 0.9 and (known or end - start < 3):
                score = max(score, 0.6)
            candidates.append((score * (1 - broken / 2) + _KNOWN_BONUS * known, start, end, key))
            broken = max(broken, opens[start])
    taken: set[int] = set()
    for score, start, end, key in sorted(candidates, reverse=True):
        if score > _HEADING_FROM and taken.isdisjoint(range(start, end + 1)):
            taken.update(range(start, end + 1))
            _make_heading(slots, start, end, _heading_casing(casings[start : end + 1], key, style))
    for at, slot in enumerate(slots):
        # Outside a heading, a colon stays only if it was said or something is announced.
        stray = slot.boundary is Boundary.COLON and at not in taken and boundaries[at, Boundary.COLON] < 1
        if stray and slot.piece.text not in ("follows", "following"):
            slot.boundary = Boundary.SPACE if boundaries[at, Boundary.STOP] < 0.25 else Boundary.STOP


def _heading_casing(casings: Floats, key: str, style: Style) -> Casing:
    upper, mixed = casings[:, Casing.HEADING].mean(), casings[:, Casing.SUBHEADING].mean()
    if upper + mixed < 0.3:
        upper, mixed = style.vocabulary.headings.get(key, "A").isupper(), 0.5
    return Casing.HEADING if upper >= mixed or style.rules.heading_case == "upper" else Casing.SUBHEADING


def _make_heading(slots: list[Slot], start: int, end: int, casing: Casing) -> None:
    for slot in slots[start : end + 1]:
        slot.casing = casing
        if slot.boundary >= Boundary.STOP:
            slot.boundary = Boundary.SPACE
    slots[start].starts_heading = True
    slots[end].boundary = Boundary.COLON
    if start and slots[start - 1].boundary < Boundary.STOP:
        slots[start - 1].boundary = Boundary.STOP


def decide(slots: list[Slot], style: Style) -> None:
    """Sets each slot's boundary and casing."""
    if not slots:
        return
    boundaries, casings = chances([slot.piece for slot in slots], style.knowledge.tagger)
    _apply_spoken_marks(slots, boundaries)
    _choose_boundaries(slots, boundaries)
    _drop_fragments(slots, boundaries)
    _find_items(slots, boundaries, casings)
    find_headings(slots, boundaries, casings, style)
    _number_items(slots)
    _mark_cut_negations(slots, boundaries)
    for at in np.flatnonzero(casings[:, Casing.DIGITS] > 0.5).tolist():
        if slots[at].casing is Casing.PLAIN:
            slots[at].casing = Casing.DIGITS


def _apply_spoken_marks(slots: list[Slot], boundaries: Floats) -> None:
    """Makes spoken marks certain, and rules out unspoken ones of a kind that this doctor speaks."""
    said = np.full(len(slots), -1)
    for at, slot in enumerate(slots):
        if slot.marks:
            bare_break = slot.said(("\n", "\n\n")) and not slot.said((".", ","))
            if slot.said((":",)) or (bare_break and boundaries[at, Boundary.COLON] > 0.5):
                said[at] = Boundary.COLON
            elif slot.said(SENTENCE_MARKS):
                said[at] = Boundary.STOP
            elif slot.said((",", ";", "-", "/")):
                said[at] = Boundary.SPACE if slot.said(("-", "/")) else Boundary.COMMA
        elif slot.piece.tie is not None:
            said[at] = Boundary.SPACE
    for boundary, mark in ((Boundary.COMMA, ","), (Boundary.STOP, "."), (Boundary.COLON, ":")):
        count = sum(slot.said((mark,)) for slot in slots if slot.marks)
        if count and count >= _SAYS_THEM * boundaries[:, boundary].sum():
            boundaries[:, boundary] *= 0.02 if count > 2 else 0.3
    boundaries /= boundaries.sum(1, keepdims=True)
    boundaries[said >= 0] = _CERTAIN[said[said >= 0]]


def _choose_boundaries(slots: list[Slot], boundaries: Floats) -> None:
    rows = boundaries.tolist()
    for slot, following, row in zip(slots, slots[1:], rows, strict=False):
        before_unit = following.piece.kind is PieceKind.UNIT
        before_unit = before_unit or (following.piece.text in MEASURES and slot.piece.numeric)
        if row[Boundary.STOP] + row[Boundary.COLON] > _SENTENCE_FROM and not before_unit:
            slot.boundary = Boundary.COLON if row[Boundary.COLON] > row[Boundary.STOP] else Boundary.STOP
        elif row[Boundary.COMMA] + row[Boundary.STOP] > _COMMA_FROM and not before_unit:
            slot.boundary = Boundary.COMMA
        elif not slot.marks and _may_join(slot.piece, following.piece):
            if row[Boundary.HYPHEN] > _JOIN_FROM:
                slot.boundary = Boundary.HYPHEN
            elif row[Boundary.SLASH] > _JOIN_FROM and not slot.piece.numeric:
                slot.boundary = Boundary.SLASH
    slots[-1].boundary = Boundary.COLON if rows[-1][Boundary.COLON] > 0.9 else Boundary.STOP


def _may_join(piece: Piece, following: Piece) -> bool:
    """A hyphen before a number would read as a range or a minus sign."""
    return not following.numeric and following.text != "x"


def _drop_fragments(slots: list[Slot], boundaries: Floats) -> None:
    """Two doubtful ends around one word, or around "at this time", are one end whose place is in doubt."""
    ends = [at for at, slot in enumerate(slots) if slot.boundary is Boundary.STOP]
    for first, second in pairwise(ends):
        adverbial = second - first <= _LONGEST_ADVERBIAL and slots[first + 1].piece.text in _OPEN_ADVERBIALS
        adverbial = adverbial and not any(slot.piece.text in _VERBS for slot in slots[first + 1 : second + 1])
        if (
            slots[first].boundary is Boundary.STOP
            and second + 1 < len(slots)
            and (adverbial or second - first == 1)
        ):
            weaker = min(first, second, key=lambda at: boundaries[at, Boundary.STOP :].sum())
            needed = _ADVERBIAL_FROM if adverbial else _ONE_WORD_SENTENCE_FROM
            if boundaries[weaker, Boundary.STOP :].sum() < needed:
                comma = boundaries[weaker, Boundary.COMMA] > boundaries[weaker, Boundary.SPACE]
                slots[weaker].boundary = Boundary.COMMA if comma else Boundary.SPACE


def _mark_cut_negations(slots: list[Slot], boundaries: Floats) -> None:
    """ "No fever. Chills." says the opposite of "No fever, chills.", so a doubtful period there is marked."""
    negated = -_NEGATION_REACH
    for at, (slot, following) in enumerate(pairwise(slots)):
        if slot.piece.text in GOVERNING_NEGATIONS:
            negated = at
        if slot.boundary < Boundary.STOP:
            continue
        doubtful = boundaries[at, Boundary.STOP :].sum() < _SURE_AFTER_NEGATION
        starts_anew = following.piece.text in GOVERNING_NEGATIONS or following.piece.text in _SUBJECTS
        starts_anew = starts_anew or following.casing is not Casing.PLAIN
        if doubtful and at - negated < _NEGATION_REACH and not starts_anew:
            following.piece.check = following.piece.check or "The negation before may apply to this too."
        negated = -_NEGATION_REACH


def _find_items(slots: list[Slot], boundaries: Floats, casings: Floats) -> None:
    last = 0
    for at, slot in enumerate(slots):
        if slot.casing is Casing.ITEM:
            last += 1
        elif slot.piece.numeric and (number := _item_number(slots, at, last, casings[at, Casing.ITEM])):
            last, slot.piece.text = number, f"#{number}"
        else:
            continue
        slot.casing, slot.boundary = Casing.ITEM, Boundary.SPACE
        boundaries[at] = _CERTAIN[Boundary.SPACE]
        if at and slots[at - 1].boundary < Boundary.STOP:
            slots[at - 1].boundary = Boundary.COLON if last == 1 else Boundary.STOP
            boundaries[at - 1] = _CERTAIN[slots[at - 1].boundary]


def _item_number(slots: list[Slot], at: int, last: int, chance: float) -> int:
    """The number of the list item that "number two" or "two period" starts here, or 0."""
    piece, before = slots[at].piece, slots[at - 1] if at else None
    opens = before is None or before.boundary >= Boundary.STOP
    if at + 1 == len(slots) or (before and not opens and before.piece.text in ("with", "a", "using")):
        return 0
    if piece.text[0] == "#" and piece.text[1:].isdecimal() and len(piece.text) < 4:
        number = int(piece.text[1:])
        set_off = before is None or before.said(("\n", "\n\n", ":"))
        chance += 0.3 * opens + 0.2 * (number == last + 1 > 1) + 0.4 * set_off
        return number if chance >= _ITEM_FROM else 0
    if opens and slots[at].said((".",)):
        listed = any(slot.piece.whole == 2 and slot.said((".",)) for slot in slots[at : at + _LONGEST_ITEM])
        if piece.whole == last + 1 > 1 or (piece.whole == 1 and listed):
            return piece.whole
    return 0


def _number_items(slots: list[Slot]) -> None:
    """ "Next number" goes on from the last item, or starts again under a new heading."""
    last = 0
    for before, slot in zip([None, *slots], slots, strict=False):
        if slot.casing is Casing.ITEM:
            if slot.piece.kind is PieceKind.COMMAND:
                slot.piece.text = "#1" if before and before.boundary is Boundary.COLON else f"#{last + 1}"
            last = int(slot.piece.text[1:])
