"""Tells where "next is" and a bare "next" start an item of a list."""

from engine.report.cues import WORDS, Speech
from engine.report.number_words import DOSE_FORMS, SUTURES, VALUES
from engine.report.pieces import Piece, PieceKind, Row
from engine.text.marks import Command
from engine.text.word_sets import UNITS

_ITEM = Command.NEXT_NUMBER.name
_LONGEST_ITEM = 80  # Pieces.
_SHORT_ITEM = 20
_COUNTED = UNITS | DOSE_FORMS | SUTURES | {"times", "plus", "point", "to", "view", "vessel", "level", *VALUES}
_NARRATIVE = WORDS["subject"] | WORDS["determiner"] | {"attention", "using"}


def with_list_items(pieces: list[Piece]) -> list[Piece]:
    """Each cue becomes the command that "next number" is."""
    row, speech = Row(pieces), Speech(pieces)
    cues = {
        cue.start: cue
        for cue in speech.all("next_item")
        if not speech.around("not_an_item", cue.start, cue.end)
    }
    if not cues and not row.holds(0, len(pieces), (_ITEM,)):
        return pieces
    ends = {found.start for found in speech.all("end_of_list")}
    kept: list[Piece] = []
    heading = item = -_LONGEST_ITEM - 1  # The latest of each.
    at = count = 0
    while at < len(pieces):
        text, end = row.text(at), at + 1
        if at in ends or text in WORDS["list_heading"]:
            heading = at if at not in ends else -_LONGEST_ITEM - 1
            item = item if at not in ends else heading
        if text == "number" and (number := _number(row, at + 1)):
            item, count = at, number
        is_item = text == _ITEM
        if cue := cues.get(at):
            bare = cue.end == at + 1
            narrative = row.text(cue.end + (row.text(cue.end) == ",")) in _NARRATIVE
            reach = _SHORT_ITEM if bare and narrative and row.text(heading) != "plan" else _LONGEST_ITEM
            another = any(later in cues for later in range(cue.end, cue.end + _SHORT_ITEM))
            headed = at - heading <= _SHORT_ITEM
            opens = not narrative and ((headed and another) if bare else (headed or another))
            if at - item <= reach or opens:
                is_item, end = True, cue.end
                count = count if at - item <= reach else 1
        if is_item and row.text(end) == "number" and _number(row, end + 1):
            pass  # "Next is number three" numbers itself.
        elif is_item:
            item, count = at, count + 1
            end += _number(row, end) == count  # "Next number, two"
            end += text == _ITEM and row.text(end) == "is"
            kept.append(row.merged(at, end, _ITEM, PieceKind.COMMAND))
        else:
            kept.append(pieces[at])
        at = end
    return kept


def _number(row: Row, at: int) -> int:
    """The value of a number that counts nothing, or 0."""
    return 0 if row.text(at + 1) in _COUNTED else VALUES.get(row.text(at), max(row[at].whole, 0))
