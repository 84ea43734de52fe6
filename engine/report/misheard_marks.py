"""Writes a spoken mark that the recognizer took for a word, or for another mark."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

from engine.draft import Risk, Word
from engine.report.pieces import Piece, PieceKind, Slot
from engine.report.style import Style
from engine.report.tokens import LONGEST_HEADING, Boundary, key_of, keys_of

_MARKS = {"colon": ":", "comma": ",", "period": "."}
_BOUNDARIES = {":": Boundary.COLON, ",": Boundary.COMMA, ".": Boundary.STOP}
_SOUNDS_LIKE = {
    "colon": re.compile(r"[ckp](?:a|o|oo|u)ll?[aeio]ng?"),
    "comma": re.compile(r"[ck][ao]l?mm?(?:a|er|on|ent)|karma"),
    "period": re.compile(r"periods|perio"),
}
_DOUBTED_BELOW = 0.7
_RIVAL_FROM = 0.2
_EXPECTED_FROM = 0.5
_FEWEST_SAID = 2  # Of the same mark, elsewhere in the dictation.
_CONTEXT = 16  # Pieces on each side.


def mend_marks(slots: list[Slot], words: Sequence[Word], style: Style) -> None:
    """Each mark that is written gets a must-check box, which offers what was recognized."""
    said = Counter(mark.text for slot in slots for mark in slot.marks)
    spoken = [name for name, mark in _MARKS.items() if said[mark] >= _FEWEST_SAID]
    dropped = set()
    for at, slot in enumerate(slots if spoken else ()):
        piece = slot.piece
        if slot.marks:
            if "comma" in spoken and _is_a_comma(slots, at, words, style):
                slot.marks[0] = _mark(slot.marks[0], ",", "colon", ":")
        elif 0 < at < len(slots) - 1 and not slots[at - 1].marks and at - 1 not in dropped:
            for name in spoken if _is_doubted(piece, words[piece.first]) else ():
                like = _SOUNDS_LIKE[name].fullmatch(piece.text) or _has_rival(words[piece.first], name)
                if like and _is_expected(slots, at, _MARKS[name], style):
                    slots[at - 1].marks.append(_mark(piece, _MARKS[name], piece.text, f" {piece.text}"))
                    dropped.add(at)
                    break
    slots[:] = [slot for at, slot in enumerate(slots) if at not in dropped]


def _mark(piece: Piece, text: str, heard: str, other_form: str) -> Piece:
    check = f'This was recognized as "{heard}".'
    return replace(piece, text=text, kind=PieceKind.MARK, check=check, other_forms=(other_form,))


def _is_doubted(piece: Piece, word: Word) -> bool:
    """A drug, a side or a negation is never taken for a mark."""
    plain = piece.kind is PieceKind.WORD and piece.last - piece.first == 1
    return (
        plain and word.confidence < _DOUBTED_BELOW and word.risk in (None, Risk.UNCLEAR) and not piece.check
    )


def _has_rival(word: Word, name: str) -> bool:
    """Whether the recognizer thought of the mark's name for this word alone."""
    middle = (word.start + word.end) / 2
    return any(
        other.text == name and other.probability >= _RIVAL_FROM and other.start <= middle <= other.end
        for other in word.alternatives
    )


def _is_a_comma(slots: list[Slot], at: int, words: Sequence[Word], style: Style) -> bool:
    """A "colon" that may have been "comma", after words that are no heading."""
    mark = slots[at].marks[0]
    doubted = mark.text == ":" and not mark.check and words[mark.first].confidence < _DOUBTED_BELOW
    return doubted and _has_rival(words[mark.first], "comma") and not _ends_a_heading(slots, at + 1, style)


def _is_expected(slots: list[Slot], at: int, mark: str, style: Style) -> bool:
    """Whether the mark is due in place of the word here."""
    if mark == ":" and _ends_a_heading(slots, at, style):
        return True
    before, after = slots[max(at - _CONTEXT, 0) : at], slots[at + 1 : at + _CONTEXT]
    boundaries, _ = style.knowledge.tagger.predict(keys_of([slot.piece.text for slot in before + after]))
    return bool(boundaries[len(before) - 1, _BOUNDARIES[mark]] > _EXPECTED_FROM)


def _ends_a_heading(slots: list[Slot], end: int, style: Style) -> bool:
    """Whether all the words since the last spoken mark are a known heading."""
    start = end - 1
    while start > max(end - LONGEST_HEADING, 0) and not slots[start - 1].marks:
        start -= 1
    return " ".join(key_of(slot.piece.text) for slot in slots[start:end]) in style.vocabulary.headings
