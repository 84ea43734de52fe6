"""Takes out supplied stops that would part a finding from its negation, or a dose from its drug."""

from collections.abc import Container, Sequence
from itertools import pairwise

from engine.report.breaks import Chances
from engine.report.cues import WORDS
from engine.report.pieces import Piece, PieceKind, Slot
from engine.report.tokens import Boundary, Casing
from engine.text.word_sets import GOVERNING_NEGATIONS, MEASURES, word_set

# After these, a list of findings is negated. "Not" and "never" mostly negate a verb.
_OVER_A_LIST = (GOVERNING_NEGATIONS - {"not", "never"}) | {"deny", "denying"}
_NO_FINDING_YET = word_set("any for of other further evidence history signs known or and")
_CLOSING = word_set("but except however noted seen identified appreciated present found")
_SUBJECTS = word_set(
    "the a an he she it we i you they there this that these those his her their my your our patient "
    "if in at on after before as when with so but however otherwise then please just yes yeah ok okay "
    "oh well what how who where why do"
)
VERBS = WORDS["auxiliary"] - {"be"} | {"may"}
# These make a sentence of a noun: "lungs clear".
_PREDICATES = VERBS | word_set(
    "clear normal abnormal intact regular irregular soft supple positive present stable unremarkable benign "
    "good fair poor full equal symmetric symmetrical moist dry warm pink flat midline patent alert awake "
    "adequate nontender nondistended within mild moderate severe slight trace some occasional only "
    "shows reveals demonstrates appears remains reports admits complains endorses states notes takes uses "
    "smokes drinks lives works feels continue start stop follow return noted seen showed revealed"
)
_GRADES = word_set("1+ 2+ 3+ 4+")
_LONGEST_LIST = 40
_LONGEST_FINDING = 6
_SURE_AFTER_NEGATION = 0.7
_MAY_APPLY = "The negation before may apply to this too."
_MAY_NOT_APPLY = "The negation before may not apply to this."


def keep_figures_whole(slots: list[Slot], chances: Chances, drugs: Container[str]) -> None:
    """No mark is supplied before a unit, and no stop before a dose or its directions."""
    for at, (slot, following) in enumerate(pairwise(slots)):
        if slot.marks or slot.boundary < Boundary.COMMA or following.starts_heading:
            continue
        dosing = slot.boundary is Boundary.STOP and following.casing is not Casing.ITEM
        dosing = dosing and _is_dosing(slots[at + 1 : at + 8], slot.piece.text.lower() in drugs, drugs)
        dosing = dosing or (slot.piece.kind is PieceKind.UNIT and is_direction(following.piece))
        if dosing or (_is_unit(slot.piece, following.piece) and slot.casing is Casing.PLAIN):
            slot.boundary = Boundary.SPACE
            chances.settle(at, Boundary.SPACE)


def _is_unit(figure: Piece, piece: Piece) -> bool:
    return piece.kind is PieceKind.UNIT or (piece.text in MEASURES and figure.numeric)


def is_direction(piece: Piece) -> bool:
    """Such as p.o. or q.4h."""
    return piece.kind is not PieceKind.WORD and piece.text.islower() and piece.text.count(".") > 1


def _is_dosing(slots: Sequence[Slot], after_a_drug: bool, drugs: Container[str]) -> bool:
    """ "10 mg daily" or "p.o. b.i.d.", but not "10 mL of saline" or "2 g Ancef"."""
    first, *rest = (slot.piece for slot in _sentence(slots))
    clause = any(piece.text in VERBS for piece in rest)
    if is_direction(first):
        return not clause
    if not first.numeric or any(piece.text == "of" or piece.text.lower() in drugs for piece in rest[:2]):
        return False
    if rest and _is_unit(first, rest[0]):
        return after_a_drug or not clause
    return after_a_drug and not clause


def _sentence(slots: Sequence[Slot]) -> Sequence[Slot]:
    """Those up to the first end of a sentence."""
    end = next((at for at, slot in enumerate(slots) if slot.boundary >= Boundary.STOP), len(slots))
    return slots[: end + 1]


def keep_negations_whole(slots: list[Slot], chances: Chances) -> None:
    """ "No fever. Chills." says the opposite of "No fever, chills.", so the list goes on.

    Where a stop was likely, the finding may as well be a new one, and is marked.
    """
    negated: int | None = None
    for at, (slot, following) in enumerate(pairwise(slots)):
        word, after = slot.piece.text, following.piece.text
        if word in GOVERNING_NEGATIONS and (word != "negative" or after == "for" or _opens(slots, at)):
            negated = at
        elif word in _CLOSING or (negated is not None and at - negated > _LONGEST_LIST):
            negated = None
        if negated is not None and at > negated + 1 and _is_graded(slots, at):
            slots[at - 1].boundary, slot.boundary, negated = Boundary.STOP, Boundary.SPACE, None
            slot.piece.check = slot.piece.check or _MAY_APPLY
        if negated is None or slot.boundary < Boundary.STOP:
            continue
        over_a_list, since = slots[negated].piece.text in _OVER_A_LIST, slots[negated + 1 : at + 1]
        dictated = bool(slot.marks)
        if dictated or following.casing is not Casing.PLAIN or slot.casing is not Casing.PLAIN:
            negated = None
        elif over_a_list and all(each.piece.text in _NO_FINDING_YET for each in since):
            if word not in ("no", "negative"):
                slot.boundary = Boundary.SPACE
            elif _is_finding(slots[at + 1 : at + _LONGEST_LIST]):  # The word may be an answer of its own.
                slot.boundary = Boundary.SPACE
                following.piece.check = following.piece.check or _MAY_NOT_APPLY
            else:
                negated = None
        elif over_a_list and _is_finding(slots[at + 1 : at + _LONGEST_LIST]):
            joined = after in ("or", "nor", "and")
            slot.boundary = Boundary.SPACE if joined else Boundary.COMMA
            if chances.ends[at] > _SURE_AFTER_NEGATION and not joined:
                following.piece.check = following.piece.check or _MAY_NOT_APPLY
        else:
            anew = after in GOVERNING_NEGATIONS or after in _SUBJECTS
            if chances.ends[at] < _SURE_AFTER_NEGATION and at - negated <= _LONGEST_FINDING + 1 and not anew:
                following.piece.check = following.piece.check or _MAY_APPLY
            negated = None


def _is_graded(slots: list[Slot], at: int) -> bool:
    """A finding with a grade of its own is present: "no rubs or gallops, edema 2+"."""
    before, finding, grade = slots[at - 1 : at + 2]
    alone = grade.boundary >= Boundary.COMMA and not (before.marks or finding.marks)
    return alone and grade.piece.text in _GRADES and before.piece.text not in _NO_FINDING_YET | VERBS


def _opens(slots: list[Slot], at: int) -> bool:
    return not at or slots[at - 1].boundary >= Boundary.COMMA


def _is_finding(slots: Sequence[Slot]) -> bool:
    """Whether these start with a bare finding, which has no subject, verb, value or negation of its own."""
    sentence = _sentence(slots)
    first = sentence[0].piece.text
    if first in _SUBJECTS or first.split("'")[0] in _SUBJECTS or (first in GOVERNING_NEGATIONS - {"nor"}):
        return False
    for at, slot in enumerate(sentence):
        word = slot.piece.text
        if word in ("or", "nor"):
            return True
        if at and word in GOVERNING_NEGATIONS and sentence[at - 1].boundary is Boundary.COMMA:
            return True
        if word in _PREDICATES or word in GOVERNING_NEGATIONS or slot.piece.numeric:
            return False
        if slot.boundary is Boundary.COMMA and len(sentence) > _LONGEST_FINDING:
            return not any(each.piece.text in VERBS for each in sentence)
    return len(sentence) <= _LONGEST_FINDING
