"""What one key does to a report's text, worked out apart from the document and then applied to it."""

import re
from dataclasses import dataclass, field
from enum import Enum, auto
from typing import NamedTuple

from engine.document.anchors import Fragment, Origin, anchor, runs, unpack
from engine.document.document import Document
from engine.document.history import Edit

# A word or a figure. The parts of a hyphenated one count apart.
WORD = re.compile(r"(?:[^\W\d_]\.){2,}|\w+(?:(?:['’.]|(?<=\d)[,:/](?=\d))\w+)*")

REACH = 200  # Characters that are looked at on either side of the cursor.

Range = tuple[int, int]


class Bearing(Enum):
    """What a splice has to do with the words that were said."""

    CORRECTS = auto()  # As typing does.
    RESTATES = auto()  # The same words in another case, or an item under another number.
    UNSAID = auto()


class Splice(NamedTuple):
    """The replacement of `old`, at `start`, by `new`."""

    start: int
    old: str
    new: str
    bearing: Bearing


@dataclass
class Revision:
    """Splices in the order of their making, with the text and the selection that they leave.

    It was a mistake if the next key types something that `withdrawn_by` matches, as the 5 of 2.5 does.
    """

    text: str
    selection: Range
    splices: list[Splice] = field(default_factory=list)
    withdrawn_by: str = ""

    @property
    def spaced(self) -> bool:
        """Whether the space that a person would type next by habit is there already."""
        cursor = self.selection[0]
        supplied = any(splice.bearing is not Bearing.RESTATES for splice in self.splices)
        return supplied and self.text[cursor - 1 : cursor] == " "

    def put(self, start: int, end: int, new: str, bearing: Bearing = Bearing.CORRECTS) -> None:
        """The selection keeps its place in the text, and stays ahead of what is inserted there."""
        if (old := self.text[start:end]) == new:
            return

        def moved(position: int) -> int:
            if position > start and position >= end:
                return position + len(new) - len(old)
            return min(position, start + len(new))

        self.splices.append(Splice(start, old, new, bearing))
        self.text = self.text[:start] + new + self.text[end:]
        self.selection = moved(self.selection[0]), moved(self.selection[1])

    def move_to(self, position: int) -> None:
        self.selection = position, position

    def withdrawn(self, cursor: int) -> "Revision":
        back = Revision(self.text, self.selection)
        for start, old, new, bearing in reversed(self.splices):
            back.put(start, start + len(new), old, bearing)
        back.move_to(cursor)
        return back

    def apply(self, document: Document, joined: bool = False) -> None:
        """As one undo step, or with `joined` as part of the last."""
        with document.step(joined):
            for start, old, new, bearing in self.splices:
                end = start + len(old)
                if bearing is Bearing.RESTATES:
                    _restate(document, start, end, new)
                elif bearing is Bearing.UNSAID:
                    near = document.passage_near(start, end)
                    document.replace(start, end, Fragment.of(new, Origin.TEMPLATE, near))
                else:
                    document.replace(start, end, new)


def _restate(document: Document, start: int, end: int, new: str) -> None:
    """Each character keeps its tie, so each passage keeps its words and its mark."""
    starts, ends, values = (column.tolist() for column in runs(document.content.anchors[start:end]))
    if len(values) > 1 and len(new) != end - start:
        document.replace(start, end, new)
        return
    for first, last, value in zip(starts, ends, values, strict=True):
        content, text = document.content, new[first:last] if len(values) > 1 else new
        (origin, index), first, last = unpack(value), start + first, start + last
        if text == content.text[first:last]:
            continue
        if origin != Origin.DRAFTED:
            tied = content.fitted(first, last, Fragment.of(text, Origin(origin), index))
            document.change(Edit(first, content[first:last], tied))
            continue
        own = (content.anchors == anchor(Origin.DRAFTED, index)).nonzero()[0]
        left, right = int(own[0]), int(own[-1]) + 1
        if content.text[left:right] == document.timeline[index].text:
            document.restate(left, right, index, content.text[left:first] + text + content.text[last:right])
        else:  # It was pasted, and stands twice.
            document.replace(first, last, text)


def words_near(text: str, start: int, end: int) -> list[Range]:
    first = max(0, start - REACH)
    first = text.rfind(" ", max(0, first - REACH), first) + 1 or first
    return [found.span() for found in WORD.finditer(text, first, end + REACH)]


def word_at(text: str, selection: Range) -> Range | None:
    """The word that the cursor is in or beside, or the last one selected, or else the one before."""
    start, end = selection
    return next(
        (word for word in reversed(words_near(text, end, end)) if word[0] <= end - (start < end)), None
    )


def neighbouring_word(text: str, selection: Range, direction: int) -> Range | None:
    """The word after the selection, or before it. A cursor inside a word gives that word."""
    start, end = selection
    words = words_near(text, start, end)
    if direction > 0:
        return next((word for word in words if word[1] > end), None)
    return next((word for word in reversed(words) if word[0] < start), None)
