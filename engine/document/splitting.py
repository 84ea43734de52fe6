"""Divides a document between two patients."""

from dataclasses import replace

import numpy as np

from engine.document.anchors import Fragment, Origin, anchor, numbers, origins
from engine.document.document import Document
from engine.document.timeline import Passage, Timeline
from engine.draft import Word, crop
from engine.errors import EarmarkError


def split(document: Document, position: int) -> tuple[float, Document, Document]:
    """The time to cut the audio at, and the two parts. The second's times start at zero."""
    text, timeline = document.text, document.timeline
    while 0 < position < len(text) and not (text[position - 1].isspace() or text[position].isspace()):
        position -= 1
    before, after = document.content[:position], document.content[position:]
    earlier, later = _passages_in(before), _passages_in(after)
    if not (len(earlier) and len(later)):
        raise EarmarkError("Put the cursor where the next patient's text begins, inside the draft.")
    if earlier.max() >= later.min():
        raise EarmarkError("Text was moved across the cursor, so the audio cannot be cut there.")
    cut = int(later.min())
    time = round(float(timeline.ends[cut - 1] + timeline.starts[cut]) / 2, 2)
    first = _part(document, before[: len(before.text.rstrip())], range(1, cut), 0.0, time)
    rest = after[len(after) - len(after.text.lstrip()) :]
    second = _part(document, rest, range(cut, len(timeline)), time, document.draft.duration)
    first.recording_seconds, second.recording_seconds = time, document.recording_seconds - time
    return time, first, second


def _passages_in(text: Fragment) -> np.ndarray:
    written = np.array([not character.isspace() for character in text.text], bool)
    tied = numbers(text.anchors[written & np.isin(origins(text.anchors), (Origin.DRAFTED, Origin.TYPED))])
    return tied[tied > 0]


def _part(whole: Document, text: Fragment, kept: range, start: float, end: float) -> Document:
    part, old = Document(), whole.timeline
    new_index = np.full(len(old), -1, np.intp)
    new_index[[0, *kept]] = range(len(kept) + 1)
    part.content = text.renumbered(new_index)
    blanks = origins(part.content.anchors) == Origin.BLANK
    times = np.clip(numbers(part.content.anchors[blanks]) / 100, start, end) - start
    part.content.anchors[blanks] = [anchor(Origin.BLANK, round(time * 100)) for time in times]
    part.timeline = Timeline([Passage(), *(_cropped_passage(old[index], start, end) for index in kept)])
    part.timeline.played[1:], part.timeline.touched[1:] = old.played[kept], old.touched[kept]
    part.draft = whole.draft.between(start, end)
    heard = [crop(*span, start, end) for span in whole.state.heard if span[1] > start and span[0] < end]
    part.state = replace(whole.state, checked="", truth_file="", heard=heard)
    part.source_model = whole.source_model
    for (first, last, count, written), shares in whole.derivations.items():
        if start <= first and last <= end:
            key = (*crop(first, last, start, end), count, written)
            part.derivations[key] = tuple(_cropped_words(share, start, end) for share in shares)
    return part


def _cropped_words(words: tuple[Word, ...], start: float, end: float) -> tuple[Word, ...]:
    return tuple(word.cropped(start, end) for word in words)


def _cropped_passage(passage: Passage, start: float, end: float) -> Passage:
    first, last = crop(passage.start, passage.end, start, end)
    return replace(passage, words=_cropped_words(passage.words, start, end), start=first, end=last)
