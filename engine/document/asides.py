"""Brings back the words that a spoken correction, or any other aside, kept out of the report."""

from dataclasses import replace

import numpy as np

from engine.document.anchors import Fragment, Origin, anchor
from engine.document.document import Document
from engine.document.history import Edit
from engine.document.pages import ReportPage, Spot
from engine.document.timeline import Passage
from engine.document.verbatim import rewrite
from engine.report.asides import REASONS
from engine.report.formatter import format_phrase
from engine.report.style import Style

_REACH = 80  # Characters from the cursor.


def is_aside(passage: Passage) -> bool:
    return (passage.ambiguity or "").startswith(REASONS)


def aside_near(document: Document, position: int) -> Spot | None:
    spots = ReportPage(document).spots(max(0, position - _REACH), position + _REACH, marked=True)
    near = [
        (max(spot.start - position, position - spot.end, 0), spot) for spot in spots if is_aside(spot.passage)
    ]
    distance, spot = min(near, key=lambda each: each[0], default=(0, None))
    return spot if distance <= _REACH else None


def bring_back(document: Document, index: int, style: Style) -> None:
    """Writes a passage's words as they were said, in one undo step. The truth has them already."""
    old = document.timeline[index]
    text = format_phrase([word.text for word in old.words], style) or old.spoken
    following = None if old.text else _following(document, index)
    start = following[1] if following else _start(document, index)
    before = document.text[:start].rstrip(" ")
    if opens := not before or before[-1] in ".?!:\n":
        text = text[0].upper() + text[1:]
    with document.step():
        document.swap(index, replace(old, text=text, ambiguity=None))
        if not following:
            rewrite(document, index, old.text, text)
            return
        later = document.timeline[following[0]]
        if (
            opens
            and later.text.istitle()
            and later.spoken == style.vocabulary.cased("", later.text.lower(), "")
        ):
            document.swap(following[0], replace(later, text=later.spoken))  # It opens no sentence now.
            rewrite(document, following[0], later.text, later.spoken)
        new = Fragment.of(text, Origin.DRAFTED, index) + Fragment.of(" ", Origin.SPACING, index)
        document.change(
            Edit(start, document.content[start:start], document.content.fitted(start, start, new))
        )


def _start(document: Document, index: int) -> int:
    """Where a passage stands, or else the end of the text."""
    places = np.flatnonzero(document.content.anchors == anchor(Origin.DRAFTED, index))
    return int(places[0]) if len(places) else len(document.text)


def _following(document: Document, index: int) -> tuple[int, int] | None:
    """The index and the place of the next word, if it stands as drafted."""
    for later in np.flatnonzero(document.timeline.written[index:])[:1] + index:
        start = _start(document, int(later))
        if document.text[start : start + 1].isalnum():
            return int(later), start
    return None
