"""The formatter's working form: a row of pieces that rules merge and rewrite, and the words left in it."""

from collections.abc import Callable, Container, Iterable
from dataclasses import dataclass, field
from enum import Enum, auto

from engine.report.tokens import Boundary, Casing
from engine.text.marks import Command


class PieceKind(Enum):
    """What a piece has become so far."""

    WORD = auto()  # Still to be cased.
    NUMBER = auto()  # One number, in digits.
    FIGURE = auto()  # Digits with something more: 120/80, L4, 2+.
    UNIT = auto()
    FIXED = auto()  # In its final form.
    MARK = auto()
    COMMAND = auto()


_NUMERIC = (PieceKind.NUMBER, PieceKind.FIGURE)


@dataclass(slots=True)
class Piece:
    """The text for the spoken `words[first:last]`.

    `check` is the reason for a must-check mark, and `other_forms` are offered in place of the whole text.
    """

    text: str
    first: int
    last: int
    kind: PieceKind = PieceKind.WORD
    check: str | None = None
    pause: float = 0.0  # Seconds of silence before it.
    spelled: str = ""  # A small number's word, while it may still be written either way.
    tie: str | None = None  # What must stand between it and the next piece, if a rule knows.
    other_forms: tuple[str, ...] = ()  # Other ways to write the same words, likeliest first.

    @property
    def numeric(self) -> bool:
        return self.kind in _NUMERIC

    @property
    def whole(self) -> int:
        """Its value if it is a whole number, else -1."""
        digits = self.text.replace(",", "")
        return (
            int(digits) if self.kind is PieceKind.NUMBER and digits.isdecimal() and len(digits) < 16 else -1
        )


_NOTHING = Piece("", 0, 0, PieceKind.MARK)


class Row:
    """Pieces that can be read past either end, where there is nothing."""

    def __init__(self, pieces: list[Piece]) -> None:
        self.pieces = pieces
        self._texts = [piece.text for piece in pieces]

    def __getitem__(self, at: int) -> Piece:
        return self.pieces[at] if 0 <= at < len(self.pieces) else _NOTHING

    def text(self, at: int) -> str:
        return self._texts[at] if 0 <= at < len(self._texts) else ""

    def texts(self, start: int, end: int) -> list[str]:
        return self._texts[max(start, 0) : max(end, 0)]

    def holds(self, start: int, end: int, words: Container[str]) -> bool:
        return any(text in words for text in self.texts(start, end))

    def merged(self, start: int, end: int, text: str, kind: PieceKind, check: str | None = None) -> Piece:
        """One piece in place of several. It keeps their marks, the forms that still fit, and the last tie."""
        parts = self.pieces[start:end]
        check = check or next((part.check for part in parts if part.check), None)
        others = tuple(
            text.replace(part.text, form)
            for part in parts
            if part.other_forms and text.count(part.text) == 1
            for form in part.other_forms
        )
        first, last = parts[0], parts[-1]
        return Piece(text, first.first, last.last, kind, check, first.pause, "", last.tie, others)


# A rule looks at one place in a row. If it applies, it gives the pieces that replace the one there
# and any others up to the last word that they cover.
Rule = Callable[[Row, int], list[Piece] | None]


def rewrite(pieces: list[Piece], rules: Iterable[Rule], starts: Container[str] | None = None) -> list[Piece]:
    """From left to right, applies the first rule that fits at each word in `starts`, or at each number."""
    row, done, copied = Row(pieces), [], 0
    for at in [at for at, piece in enumerate(pieces) if (piece.text in starts if starts else piece.numeric)]:
        if at >= copied and (found := next(filter(None, (rule(row, at) for rule in rules)), None)):
            done += pieces[copied:at] + found
            copied = at
            while copied < len(pieces) and pieces[copied].first < found[-1].last:
                copied += 1
    return done + pieces[copied:]


@dataclass(slots=True)
class Slot:
    """A piece of text, the marks said after it, and what was decided about it."""

    piece: Piece
    marks: list[Piece] = field(default_factory=list)
    boundary: Boundary = Boundary.SPACE
    casing: Casing = Casing.PLAIN
    starts_heading: bool = False
    ends_paragraph: bool = False

    def said(self, marks: Container[str]) -> bool:
        return bool(self.marks) and any(mark.text in marks for mark in self.marks)


def slotted(pieces: list[Piece]) -> tuple[list[Piece], list[Slot]]:
    """The marks before the first word, and the rest."""
    leading: list[Piece] = []
    slots: list[Slot] = []
    for piece in pieces:
        if piece.kind is PieceKind.MARK:
            (slots[-1].marks if slots else leading).append(piece)
        elif piece.kind is not PieceKind.COMMAND:
            slots.append(Slot(piece))
        elif piece.text == Command.NEXT_NUMBER.name:
            piece.text = "#2"  # What the tagger knows a list item by. It is numbered later.
            slots.append(Slot(piece, casing=Casing.ITEM))
    return leading, slots
