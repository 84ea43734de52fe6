"""The report's words, once marks and commands are taken from among them."""

from collections.abc import Container
from dataclasses import dataclass, field

from engine.report.pieces import Piece, PieceKind
from engine.report.tokens import Boundary, Casing
from engine.text.marks import Command


@dataclass(slots=True)
class Slot:
    """A piece of text, the marks said after it, and what was decided about it."""

    piece: Piece
    marks: list[Piece] = field(default_factory=list)
    gap: Boundary = Boundary.SPACE
    form: Casing = Casing.PLAIN
    starts_heading: bool = False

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
            slots.append(Slot(piece, form=Casing.ITEM))
    return leading, slots
