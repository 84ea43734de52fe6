"""A letter's salutation and closing, each of which is a paragraph that ends with a comma."""

from engine.report.envelope import is_name
from engine.report.pieces import PieceKind, Slot
from engine.report.tokens import Boundary, Casing
from engine.text.marks import LINE_BREAKS
from engine.text.word_sets import word_set

_READERS = word_set("sir sirs madam colleague colleagues doctor")
_JOINING = ("and", "or")
_CLOSINGS = (
    *(("yours", word) for word in ("sincerely", "faithfully", "truly")),
    *((word, "regards") for word in ("kind", "kindest", "best", "warm")),
    ("sincerely", "yours"),
    ("sincerely",),
)
_LONGEST_NAME, _LONGEST_SIGNATURE = 6, 12  # Slots.


def frame_letter(slots: list[Slot]) -> None:
    """A closing counts where no more than a signature follows. Without a salutation, it needs "yours"."""
    start = next((at for at in range(len(slots)) if _salutes(slots, at)), None)
    end = 0 if start is None else _end_of_name(slots, start + 1)
    if start is not None:
        _set_apart(slots, start, end)
        for piece in (slot.piece for slot in slots[start:end] if slot.piece.text not in _JOINING):
            piece.text, piece.kind = piece.text[0].upper() + piece.text[1:], PieceKind.FIXED
    for at in range(max(end + 1, len(slots) - _LONGEST_SIGNATURE), len(slots)):
        for closing in (words for words in _CLOSINGS if end or "yours" in words):
            after = at + len(closing)
            signed = after == len(slots) or _end_of_name(slots, after) > after
            adverb = len(closing) == 1 and slots[at - 1].piece.text.lower() in ("i", "we", "do", "am")
            if signed and not adverb and tuple(slot.piece.text for slot in slots[at:after]) == closing:
                slots[at - 1].boundary = Boundary.STOP
                _set_apart(slots, at, after)
                return


def _salutes(slots: list[Slot], at: int) -> bool:
    if slots[at].piece.text.lower() != "dear" or _end_of_name(slots, at + 1) == at + 1:
        return False
    return at == 0 or slots[at - 1].boundary >= Boundary.STOP or slots[at - 1].said(LINE_BREAKS)


def _end_of_name(slots: list[Slot], start: int) -> int:
    """Past "Dr. Brown", "Anne" or "Sir or Madam"."""
    end = start
    for slot in slots[start : start + _LONGEST_NAME]:
        word = slot.piece.text
        joins = word in _JOINING and end > start and _end_of_name(slots, end + 1) > end + 1
        bare = end == start or slots[end - 1].piece.text in _JOINING
        named = is_name(slot.piece) and (bare or word[0].isupper()) and word.partition("'")[0] != "I"
        if not (joins or named or (bare and word in _READERS)):
            break
        end += 1
        if slot.marks:
            break
    return end


def _set_apart(slots: list[Slot], start: int, end: int) -> None:
    for slot in slots[start:end]:
        slot.casing, slot.boundary = Casing.PLAIN, Boundary.SPACE
    slots[end - 1].boundary, slots[end - 1].ends_paragraph = Boundary.COMMA, True
    if start:
        slots[start - 1].ends_paragraph = True
