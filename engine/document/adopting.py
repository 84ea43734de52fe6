"""Builds a document from a draft and from text that was written elsewhere."""

import re
from dataclasses import replace
from itertools import groupby

from engine.document.corrections import find_changes
from engine.document.document import Document
from engine.document.history import History
from engine.document.merging import format_draft, take_draft
from engine.document.passages import spread
from engine.document.truth import TruthBuilder, derivation_key
from engine.draft import Draft, Word
from engine.report.style import Style
from engine.scoring.alignment import align
from engine.scoring.words import literal_words

_TOKEN = re.compile(r"\s*(?:\w+(?:[-./']\w+)*|\S)|\s+")


def correct_to(document: Document, report: str) -> None:
    """Edit as a person would, word by word, until the document reads `report`."""
    old, new = _TOKEN.findall(document.text), _TOKEN.findall(report)
    pairs = [("" if at is None else old[at], "" if to is None else new[to]) for at, to in align(old, new)]
    position = 0
    with document.step():
        for same, group in groupby(pairs, lambda pair: pair[0] == pair[1]):
            was, becomes = map("".join, zip(*group, strict=True))
            if not same:
                lead = int(was[:1] == becomes[:1] == " ")
                document.replace(position + lead, position + len(was), becomes[lead:])
            position += len(becomes)


def adopt(draft: Draft, style: Style, report: str, truth: str, checked: bool) -> Document:
    """For a dictation that was imported with its report, its truth or both. Neither is altered."""
    document = Document()
    spoken = replace(draft, words=_timed(literal_words(truth), draft)) if truth else draft
    take_draft(document, format_draft(spoken, style))
    document.draft = draft
    if report:
        correct_to(document, report)
    timeline = document.timeline
    timeline.touched[:] = True
    if truth:
        for correction in find_changes(document).corrections:
            shares = tuple(passage.words for passage in timeline.passages[correction.first : correction.last])
            document.derivations[derivation_key(timeline, correction)] = shares or ((),)
        document.state.checked = TruthBuilder(document).truth.digest if checked else ""
    document.history, document.state.written_elsewhere = History(), True
    return document


def _timed(texts: list[str], draft: Draft) -> tuple[Word, ...]:
    words: list[Word] = []
    waiting: list[str] = []
    for said, heard in align(texts, [word.text for word in draft.words]):
        if said is not None and heard is None:
            waiting.append(texts[said])
        elif said is not None and heard is not None:
            word = draft.words[heard]
            words += spread(waiting, words[-1].end if words else 0.0, word.start)
            words.append(Word(texts[said], word.start, word.end))
            waiting = []
    return (*words, *spread(waiting, words[-1].end if words else 0.0, draft.duration))
