"""Leaves out a little word that the recognizer made of the breath after a heading.

Its language model expects a sentence to go on, so "findings (pause) the liver" is heard as
"findings of the liver".
"""

from collections.abc import Sequence
from dataclasses import replace

from engine.draft import Word
from engine.report.pieces import PieceKind, Slot
from engine.report.style import Style
from engine.report.tokens import LONGEST_HEADING, Boundary, keys_of
from engine.text.marks import SENTENCE_MARKS

# Below this confidence, each may be stray. A section may well begin with "a" or "to".
_DOUBTED_BELOW = {"of": 0.985, "and": 0.985, "a": 0.8, "to": 0.6, "as": 0.6}
_LONGEST = 0.25  # Seconds.
_PAUSE = 0.4  # Seconds before a heading.
_REST_OF_A_HEADING = 4
_HEADING_FROM = 0.3
_OPENS_FROM = 0.5


def drop_strays(slots: list[Slot], words: Sequence[Word], style: Style) -> Sequence[Word]:
    """The word after each is marked. Gives the words without the voice's opinion at those places."""
    keys = keys_of([slot.piece.text for slot in slots])
    starts = {
        at: start
        for at in range(1, len(slots) - 1)
        if _is_faint(slots, at, words) and (start := _heading_start(keys, at, style)) is not None
    }
    heard, dropped = list(words), set()
    for at, start in starts.items():
        before, stray, following = slots[at - 1], slots[at].piece, slots[at + 1].piece
        if before.said((":",)) or (not before.marks and _is_heading(slots, keys, start, at, style)):
            dropped.add(at)
            following.pause = words[following.first].start - words[before.piece.last - 1].end
            following.check = following.check or f"A faint “{stray.text}” before this was left out."
            heard[before.piece.last - 1] = replace(heard[before.piece.last - 1], punctuation=None)
    slots[:] = [slot for at, slot in enumerate(slots) if at not in dropped]
    return heard


def _is_faint(slots: list[Slot], at: int, words: Sequence[Word]) -> bool:
    """Before a figure, the word may be part of a value: "a 2 cm mass", "to 40 mg"."""
    piece, following = slots[at].piece, slots[at + 1].piece
    word = words[piece.first]
    return (
        word.confidence < _DOUBTED_BELOW.get(piece.text, 0)
        and word.end - word.start < _LONGEST
        and not (slots[at].marks or piece.check or word.risk)
        and following.kind is PieceKind.WORD
        and following.text != "note"
    )


def _heading_start(keys: list[str], end: int, style: Style) -> int | None:
    starts = range(max(end - LONGEST_HEADING, 0), end)
    return next((at for at in starts if " ".join(keys[at:end]) in style.vocabulary.headings), None)


def _is_heading(slots: list[Slot], keys: list[str], start: int, stray: int, style: Style) -> bool:
    """Whether the tagger finds a heading without the word, and none that has the word in it."""
    first, tagger = max(start - LONGEST_HEADING, 0), style.knowledge.tagger
    before, after = keys[first:stray], keys[stray + 1 : stray + 2 * LONGEST_HEADING]
    boundaries, _ = tagger.predict(before + after)
    with_it, _ = tagger.predict([*before, keys[stray], *after])
    opens = not start or slots[start].piece.pause >= _PAUSE or slots[start - 1].said(SENTENCE_MARKS)
    return bool(
        (opens or boundaries[start - first - 1, Boundary.STOP :].sum() > _OPENS_FROM)
        and boundaries[len(before) - 1, Boundary.COLON] > _HEADING_FROM
        and with_it[len(before) : len(before) + _REST_OF_A_HEADING, Boundary.COLON].sum() < _HEADING_FROM
    )
