"""What a doctor takes back."""

from engine.report.breaks import sentence_end_chances
from engine.report.number_words import VALUES
from engine.report.pieces import Piece, PieceKind, Row
from engine.report.tagger import Tagger
from engine.text.marks import SENTENCE_MARKS, Command
from engine.text.word_sets import CONTINUING_A_NUMBER, SIDE_ADJECTIVES, word_set

_MOST_SCRATCHED = 40
_NEAR = 6
_BEFORE_A_SENTENCE = SENTENCE_MARKS | {":", Command.NEXT_NUMBER.name}
SECOND_THOUGHTS = {
    ("correction",),
    ("sorry",),
    ("excuse", "me"),
    ("i", "mean"),
    ("or", "rather"),
    ("make", "that"),
    ("no", "wait"),
}
# After these, "correction" and "sorry" are ordinary words.
SURGICAL = word_set("the a of for with surgical good full adequate excellent and am is was felt")


def corrected(pieces: list[Piece], tagger: Tagger) -> list[Piece]:
    """Carries out "scratch that", and marks both that place and other second thoughts."""
    kept: list[Piece] = []
    row = Row(pieces)
    scratched = False
    for at, piece in enumerate(pieces):
        if piece.kind is PieceKind.COMMAND and piece.text == Command.SCRATCH.name:
            recent = kept[-_MOST_SCRATCHED:]
            following = [word.text for word in pieces[at + 1 : at + 4] if word.kind is PieceKind.WORD]
            del kept[len(kept) - len(recent) + _scratch_from(recent, following, tagger) :]
            scratched = True
            continue
        if scratched and piece.kind is PieceKind.WORD:
            piece.check = "Words before this were scratched. Check that the right ones went."
            scratched = False
        unsure = (piece.text,) in SECOND_THOUGHTS or (piece.text, row.text(at + 1)) in SECOND_THOUGHTS
        unsure = unsure and row.text(at - 1) not in SURGICAL and row.text(at + 1) != "of"
        if unsure or (piece.text == "no" and _changes_value(row, at)):
            piece.check = "The doctor may be correcting what came before."
        kept.append(piece)
    if scratched and kept:
        kept[-1].check = "Words after this were scratched. Check that the right ones went."
    return kept


def _changes_value(row: Row, at: int) -> bool:
    """As in "fifteen, no, fifty" and "left, no, right"."""
    return any(row.holds(at - 2, at, kind) and row.text(at + 1) in kind for kind in (VALUES, SIDE_ADJECTIVES))


def _scratch_from(recent: list[Piece], following: list[str], tagger: Tagger) -> int:
    """From where the new words take over, or else from the start of the sentence."""
    end = len(recent)
    while end and recent[end - 1].kind is PieceKind.MARK:
        end -= 1
    start = _sentence_start(recent[:end], tagger)
    said = [piece.text for piece in recent[start:end]]
    if not following or not said or said[:1] == following[:1]:
        return start
    if any(piece.text in SENTENCE_MARKS for piece in recent[end:]):
        return start
    near = range(len(said) - 1, max(len(said) - _NEAR, 0) - 1, -1)
    for place in near:
        if said[place] in SIDE_ADJECTIVES and following[0] in SIDE_ADJECTIVES:
            return start + place
        if said[place] in VALUES and following[0] in (*VALUES, "point"):
            while place and said[place - 1] in (*VALUES, *CONTINUING_A_NUMBER, "oh"):
                place -= 1
            return start + place
    for place in range(len(said) - 1, -1, -1):
        if said[place] == following[0] and (place in near or said[place + 1 : place + 2] == following[1:2]):
            return start + place
    return start


def _sentence_start(recent: list[Piece], tagger: Tagger) -> int:
    for at in range(len(recent), 0, -1):
        if recent[at - 1].kind is not PieceKind.WORD and recent[at - 1].text in _BEFORE_A_SENTENCE:
            return at
    chances = sentence_end_chances(recent, tagger)
    return next((at for at in range(len(recent) - 1, 0, -1) if chances[at - 1] > 0.5), 0)
