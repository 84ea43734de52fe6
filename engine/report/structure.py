"""Decides a report's sentences, headings, lists and hyphens. What the doctor said comes first."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from engine.draft import Word
from engine.report.breaks import Chances, chances_of
from engine.report.compounds import with_compounds
from engine.report.doctor_style import Habit
from engine.report.headings import find_headings
from engine.report.letters import frame_letter
from engine.report.misheard_marks import mend_marks
from engine.report.number_words import DOSE_FORMS, SIZED
from engine.report.pieces import Piece, PieceKind, Slot
from engine.report.strays import drop_strays
from engine.report.style import Style
from engine.report.tagger import Floats
from engine.report.ties import VERBS, is_direction, keep_figures_whole, keep_negations_whole
from engine.report.tokens import Boundary, Casing
from engine.text.proper_nouns import proper_nouns, word_class
from engine.text.word_sets import word_set

_SENTENCE_FROM = 0.5
_COMMA_FROM = 0.46  # Given that no sentence ends there.
_SERIAL_COMMA_FROM = 0.2
_JOIN_FROM = 0.5
_NAME_FROM = 0.3
_ITEM_FROM = 0.6
_ONE_WORD_SENTENCE_FROM = 0.6
_ADVERBIAL_FROM = 0.97
_LONGEST_ADVERBIAL = 4
_OPEN_ADVERBIALS = word_set("at in on after before for with since several then today however therefore again")
# After "number two", these make it a size. "Plain films" and "suture removal" may begin an item.
_SIZED = SIZED - word_set("plain suture sutures stitches gut")
_CLAUSE_OPENERS = word_set("he she i we it they there the this no")
_SECOND_HALVES = word_set("appearing caliber axis shaped sized")
_OPENERS = word_set(
    "today next then finally briefly however initially subsequently currently overall postoperatively"
) | {
    "on examination",
    "on exam",
    "in general",
    "in summary",
    "of note",
}
_PRONOUNS = word_set("he she his her the we i they there it")
_CAPITAL_FROM = 0.7
_HIGHEST_ITEM_ALONE = 12
_LONGEST_ITEM = 80
_LONGEST_FIRST_ITEM = 30
_LONGEST_IN_A_SERIES = 3


def decide(slots: list[Slot], words: Sequence[Word], style: Style) -> None:
    """Sets each slot's boundary and casing. Slots that are written as one are merged."""
    if not slots:
        return
    mend_marks(slots, words, style)
    words = drop_strays(slots, words, style)
    chances = chances_of(slots, words, style.knowledge.tagger)
    _choose_boundaries(slots, chances.boundaries)
    _drop_fragments(slots, chances.boundaries)
    _join_openers(slots)
    if not chances.conversation:
        _drop_idle_commas(slots)
    _hyphenate_modifiers(slots)
    _find_items(slots, chances)
    frame_letter(slots)
    find_headings(slots, chances, style)
    keep_figures_whole(slots, chances, style.quantities.drugs)
    keep_negations_whole(slots, chances)
    if (serial_comma := style.doctor.form(Habit.SERIAL_COMMA, "")) is not None:
        _set_serial_commas(slots, chances, Boundary.COMMA if serial_comma else Boundary.SPACE)
    for at in np.flatnonzero(chances.asks).tolist():
        if slots[at].boundary is Boundary.STOP and slots[at].piece.tie is None:
            slots[at].piece.tie = "?"
    for at in np.flatnonzero(chances.casings[:, Casing.DIGITS] > 0.5).tolist():
        if slots[at].casing is Casing.PLAIN:
            slots[at].casing = Casing.DIGITS
    for at in np.flatnonzero(chances.casings[:, Casing.NAME] > _NAME_FROM).tolist():
        if slots[at].casing is Casing.PLAIN:
            slots[at].casing = Casing.NAME
    _capitalize_names(slots, words, style)
    slots[:] = _numbered(with_compounds([slot for slot in slots if slot.piece.text], words, style))


def _choose_boundaries(slots: list[Slot], boundaries: Floats) -> None:
    rows = boundaries.tolist()
    for slot, following, row in zip(slots, slots[1:], rows, strict=False):
        if row[Boundary.STOP] + row[Boundary.COLON] > _SENTENCE_FROM:
            slot.boundary = Boundary.COLON if row[Boundary.COLON] > row[Boundary.STOP] else Boundary.STOP
        elif row[Boundary.COMMA] > _COMMA_FROM * sum(row[: Boundary.STOP]):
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
        adverbial = adverbial and not any(slot.piece.text in VERBS for slot in slots[first + 1 : second + 1])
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


def _join_openers(slots: list[Slot]) -> None:
    """ "On examination" and "briefly" open the sentence that follows, however long the pause."""
    start = 0
    for at, (slot, following) in enumerate(pairwise(slots)):
        if slot.boundary < Boundary.STOP:
            continue
        own, start = [each.piece.text for each in slots[start : at + 1]], at + 1
        opener = " ".join(own) in _OPENERS
        if opener and slot.boundary is Boundary.STOP and not slot.marks and following.piece.text in _PRONOUNS:
            slot.boundary = Boundary.COMMA


def _drop_idle_commas(slots: list[Slot]) -> None:
    """A pause makes no comma in "secondary to", or before an "and" that joins only a pair."""
    series = False
    for slot, following, third in zip(slots, slots[1:], slots[2:], strict=False):
        word, after = slot.piece.text, following.piece.text
        if slot.boundary is Boundary.COMMA and not slot.marks and slot.piece.tie is None:
            pair = after in ("and", "or") and not series and third.piece.text not in _CLAUSE_OPENERS
            if pair or after == "noted" or (after == "to" and word in ("secondary", "due", "prior")):
                slot.boundary = Boundary.SPACE
        if slot.boundary >= Boundary.COMMA:
            series = slot.boundary is Boundary.COMMA


def _hyphenate_modifiers(slots: list[Slot]) -> None:
    """ "Benign-appearing" and "large-caliber"."""
    for slot, following in pairwise(slots):
        plain = slot.boundary is Boundary.SPACE and not slot.marks and slot.piece.tie is None
        modifies = following.piece.text in _SECOND_HALVES and following.boundary < Boundary.STOP
        if plain and modifies and word_class(slot.piece.text) == "JJ":
            slot.boundary = Boundary.HYPHEN


def _capitalize_names(slots: list[Slot], words: Sequence[Word], style: Style) -> None:
    """A listed proper noun that the reports lack gets the capital that the transducer gave it."""
    for slot in slots:
        piece = slot.piece
        voice = words[piece.first].punctuation if piece.kind is PieceKind.WORD else None
        if voice and voice.capital > _CAPITAL_FROM and not style.doctor.cased("", piece.text, ""):
            nouns = proper_nouns()
            named = piece.text in nouns.listed and piece.text not in nouns.words
            if named and style.vocabulary.cased("", piece.text, "").islower():
                piece.text, piece.kind = piece.text.capitalize(), PieceKind.FIXED


def _find_items(slots: list[Slot], chances: Chances) -> None:
    last = 0
    for at, slot in enumerate(slots):
        if slot.casing is Casing.ITEM:
            last += 1
        elif slot.piece.numeric and (
            number := _item_number(slots, at, last, chances.casings[at, Casing.ITEM])
        ):
            last, slot.piece.text = number, f"#{number}"
        else:
            continue
        slot.casing, slot.boundary, slot.piece.tie = Casing.ITEM, Boundary.SPACE, None
        chances.settle(at, Boundary.SPACE)
        if at and slots[at - 1].boundary < Boundary.STOP:
            first = last == 1 and slot.piece.kind is not PieceKind.COMMAND
            slots[at - 1].boundary = Boundary.COLON if first else Boundary.STOP
            chances.settle(at - 1, slots[at - 1].boundary)


def _item_number(slots: list[Slot], at: int, last: int, chance: float) -> int:
    """The number of the list item that "number two" or "two period" starts here, or 0."""
    piece, before = slots[at].piece, slots[at - 1] if at else None
    opens = before is None or before.boundary >= Boundary.STOP
    if at + 1 == len(slots) or (before and not opens and before.piece.text in ("with", "a", "using")):
        return 0
    if piece.text[0] == "#" and piece.text[1:].isdecimal() and len(piece.text) < 4:
        number = int(piece.text[1:])
        set_off = before is None or before.said(("\n", "\n\n", ":"))
        sized = slots[at + 1].piece.text.lower() in _SIZED and not ((before and set_off) or slots[at].marks)
        if sized or number > max(_HIGHEST_ITEM_ALONE, last + 1):
            return 0
        chance += 0.3 * opens + 0.2 * (number == last + 1 > 1) + 0.4 * set_off
        due = before is not None and _is_due(before, number, last)
        return number if due or chance >= _ITEM_FROM else 0
    if opens and slots[at].said((".",)):
        listed = any(slot.piece.whole == 2 and slot.said((".",)) for slot in slots[at : at + _LONGEST_ITEM])
        if piece.whole == last + 1 > 1 or (piece.whole == 1 and listed):
            return piece.whole
    return 0


def _is_due(before: Slot, number: int, last: int) -> bool:
    """Whether a list begins after a heading, or goes on after a break. "Tablets, number four" is how many."""
    if number == 1:
        return before.boundary is Boundary.COLON
    ended = before.boundary >= Boundary.COMMA or is_direction(before.piece)
    return number == last + 1 and ended and before.piece.text not in DOSE_FORMS | {"dispense", "quantity"}


def _numbered(slots: list[Slot]) -> list[Slot]:
    """ "Next number" goes on from the last item. Where there is none, what came before it is the first."""
    done: list[Slot] = []
    last = section = sentence = 0  # The last number, and where the section and the sentence began.
    for slot in slots:
        if slot.casing is Casing.ITEM:
            if slot.piece.kind is PieceKind.COMMAND:
                if len(done) == section:
                    last = 0
                elif not last:
                    at = section if section and len(done) - section <= _LONGEST_FIRST_ITEM else sentence
                    word = done[at].piece.first
                    done.insert(at, Slot(Piece("#1", word, word, PieceKind.FIXED), casing=Casing.ITEM))
                    last = 1
                slot.piece.text = f"#{last + 1}"
            last = int(slot.piece.text[1:])
        elif done and done[-1].boundary >= Boundary.STOP:
            sentence = len(done)
            if slot.starts_heading:
                last = 0
        done.append(slot)
        if slot.boundary is Boundary.COLON and not last:
            section = len(done)
    return done


def _set_serial_commas(slots: list[Slot], chances: Chances, boundary: Boundary) -> None:
    for at, (slot, following) in enumerate(pairwise(slots)):
        possible = chances.boundaries[at, Boundary.COMMA] > _SERIAL_COMMA_FROM
        if possible and following.piece.text in ("and", "or") and not slot.marks:
            earlier = slots[max(at - _LONGEST_IN_A_SERIES, 0) : at]
            series = any(each.boundary is Boundary.COMMA for each in earlier)
            if series and slot.boundary in (Boundary.SPACE, Boundary.COMMA) and slot.piece.tie is None:
                slot.boundary = boundary
