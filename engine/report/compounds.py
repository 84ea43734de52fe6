"""Writes two words apart, with a hyphen or as one, as the doctor or the office does."""

from collections.abc import Sequence
from dataclasses import replace

from engine.draft import Word
from engine.report.pieces import PieceKind, Slot
from engine.report.style import Style
from engine.report.tokens import Boundary
from engine.text.word_sets import word_set

_BEFORE_A_VERB = word_set("to will should can may must would please then i we she he they")
_AFTER_A_VERB = word_set("in with on as at the")
_LONGEST_PAUSE_IN_A_WORD = 0.3
_COMBINING_FORMS = {
    "anterior": "antero",
    "posterior": "postero",
    "superior": "supero",
    "inferior": "infero",
    "dorsal": "dorso",
    "lumbar": "lumbo",
    "cervical": "cervico",
    "thoracic": "thoraco",
}


def with_compounds(slots: list[Slot], words: Sequence[Word], style: Style) -> list[Slot]:
    done = slots[:1]
    for at, slot in enumerate(slots[1:], 1):
        before = done[-1]
        first, second = before.piece, slot.piece
        plain = first.kind is second.kind is PieceKind.WORD and first.tie is None and not before.marks
        if plain and before.boundary <= Boundary.HYPHEN:
            usual = style.knowledge.conventions.joint(first.text, second.text, before.boundary)
            joint = style.doctor.joint(first.text, second.text)
            joint = usual if joint is None else joint
            stem = _combining_form(words[first.first], second.text)
            if stem:
                joint = ""
            if _is_phrasal_verb(slots, at):
                joint = " "
            elif not joint and second.pause > _LONGEST_PAUSE_IN_A_WORD:
                joint = "-" if before.boundary is Boundary.HYPHEN else " "
            if not joint:
                done.pop()
                text, check = (stem or first.text) + second.text, first.check or second.check
                slot.piece = replace(first, text=text, last=second.last, check=check, tie=second.tie)
            before.boundary = Boundary.HYPHEN if joint == "-" else Boundary.SPACE
        done.append(slot)
    return done


def _is_phrasal_verb(slots: list[Slot], at: int) -> bool:
    """Whether the "up" here ends a verb ("will follow up"), which is two words in any style."""
    if slots[at].piece.text != "up":
        return False
    if at > 1 and slots[at - 2].boundary < Boundary.COMMA:
        return slots[at - 2].piece.text in _BEFORE_A_VERB
    return at + 1 < len(slots) and slots[at + 1].piece.text in _AFTER_A_VERB


def _combining_form(word: Word, following: str) -> str | None:
    """ "Anterolateral" sounds like "anterior lateral". It is written if the recognizer thought of it."""
    stem = _COMBINING_FORMS.get(word.text)
    return stem if stem and any(other.text == stem + following for other in word.alternatives) else None
