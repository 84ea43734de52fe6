"""What the keys for bold, italic and underline do to a report."""

import re

import numpy as np

from engine.document.document import Document
from engine.text.emphasis import Emphasis
from engine.text.layout import layout, lines_of

_WORD = re.compile(r"\w+(?:['’.]\w+)*")
_LONGEST_WORD = 100


def word_around(text: str, position: int) -> tuple[int, int] | None:
    """The word that the cursor is inside. At either end of a word, it is inside none."""
    near = _WORD.finditer(text, max(0, position - _LONGEST_WORD), position + _LONGEST_WORD)
    return next((word.span() for word in near if word.start() < position < word.end()), None)


def toggle(document: Document, start: int, end: int, flag: Emphasis) -> None:
    """Sets it on the whole stretch, or takes it off if all of the stretch shows it."""
    shown, heading = np.zeros(end - start, bool), np.zeros(end - start, bool)
    for line in lines_of(layout(document.text, document.content.emphasis, start, end)):
        first, last = max(start, line.start), min(end, line.end)
        if first < last:
            shown[first - start : last - start] = line.emphasis[first - line.start : last - line.start] & flag
            heading[first - start : max(first, min(last, line.start + line.heading)) - start] = True
    written = np.array([not letter.isspace() for letter in document.text[start:end]], bool)
    on = not (shown[written] if written.any() else shown).all()
    flags = document.content.emphasis[start:end].copy()
    for within in (False, True):
        for old in np.unique(flags[heading == within]).tolist():
            chosen = (heading == within) & (document.content.emphasis[start:end] == old)
            flags[chosen] = _switched(old, flag, on, within)
    document.emphasize(start, flags)


def toggled_for_typing(
    document: Document, position: int, flags: int | None, flag: Emphasis
) -> tuple[int, bool]:
    """The emphasis of what is typed next, which was to have `flags`, and whether `flag` is now on."""
    flags = document.content.typed_emphasis(position) if flags is None else flags
    lines = lines_of(layout(document.text, None, position, position))
    in_heading = any(line.start <= position < line.start + line.heading for line in lines)
    on = not flags & flag
    if flag is Emphasis.BOLD and in_heading:
        on = bool(flags & Emphasis.NOT_BOLD)
    return _switched(flags, flag, on, in_heading), on


def _switched(flags: int, flag: Emphasis, on: bool, in_heading: bool) -> int:
    if flag is Emphasis.BOLD:
        flags &= ~int(Emphasis.BOLD | Emphasis.NOT_BOLD)
        if in_heading:
            return flags if on else flags | Emphasis.NOT_BOLD
    return flags | flag if on else flags & ~int(flag)
