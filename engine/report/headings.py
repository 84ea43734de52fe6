"""Finds section headings among the words."""

import numpy as np

from engine.report.slots import Slot
from engine.report.style import Style
from engine.report.tagger import Floats
from engine.report.tokens import LONGEST_HEADING, Boundary, Casing, key_of
from engine.text.marks import SENTENCE_MARKS

_CANDIDATE_FROM = 0.05
_HEADING_FROM = 0.5
_KNOWN_BONUS = 0.2
_ENDS = SENTENCE_MARKS | {":"}


def find_headings(slots: list[Slot], gaps: Floats, forms: Floats, style: Style) -> None:
    """The best candidates are taken first, and none may overlap another."""
    inside = (forms[:, Casing.HEADING] + forms[:, Casing.SUBHEADING]).tolist()
    opens = [1.0, *gaps[:, Boundary.STOP :].sum(1).tolist()]
    candidates = []
    for end in np.flatnonzero(gaps[:, Boundary.COLON] > _CANDIDATE_FROM).tolist():
        colon, key, broken = float(gaps[end, Boundary.COLON]), "", 0.0
        for start in range(end, max(end - LONGEST_HEADING, -1), -1):
            if slots[start].form is Casing.ITEM or (start < end and slots[start].said(_ENDS)):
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
            _make_heading(slots, start, end, _form(forms[start : end + 1], key, style))
    for at, slot in enumerate(slots):
        # Outside a heading, a colon stays only if it was said or something is announced.
        stray = slot.gap is Boundary.COLON and at not in taken and gaps[at, Boundary.COLON] < 1
        if stray and slot.piece.text not in ("follows", "following"):
            slot.gap = Boundary.SPACE if gaps[at, Boundary.STOP] < 0.25 else Boundary.STOP


def _form(forms: Floats, key: str, style: Style) -> Casing:
    upper, mixed = forms[:, Casing.HEADING].mean(), forms[:, Casing.SUBHEADING].mean()
    if upper + mixed < 0.3:
        upper, mixed = style.vocabulary.headings.get(key, "A").isupper(), 0.5
    return Casing.HEADING if upper >= mixed or style.rules.heading_case == "upper" else Casing.SUBHEADING


def _make_heading(slots: list[Slot], start: int, end: int, form: Casing) -> None:
    for slot in slots[start : end + 1]:
        slot.form = form
        if slot.gap >= Boundary.STOP:
            slot.gap = Boundary.SPACE
    slots[start].starts_heading = True
    slots[end].gap = Boundary.COLON
    if start and slots[start - 1].gap < Boundary.STOP:
        slots[start - 1].gap = Boundary.STOP
