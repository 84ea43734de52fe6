"""Takes a draft, or text that was written elsewhere, into a document, around what a person has done."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from engine.document.anchors import Fragment, Origin, numbers, origins, runs
from engine.document.corrections import find_changes
from engine.document.document import Document
from engine.document.history import Edit, History
from engine.document.timeline import Flags, Passage, Timeline, drafted, middle, passages_of, spoken
from engine.document.truth import TruthBuilder, derivation_key
from engine.document.word_times import time_words
from engine.draft import Draft, Word
from engine.report.formatter import format_words
from engine.report.style import Style
from engine.scoring.alignment import aligned_stretches, count
from engine.scoring.counts import literal_words

# Two searches of the same audio put the same word at most this many seconds apart.
SAME_TIME = 0.25

# Text that was typed ahead of the draft most likely begins where that does: elsewhere costs this many errors.
_LATE_START = 3
_FEW_WORDS = 7  # Under half as many words in common may be chance.

_WORD = re.compile(r"\w+")
_TOKEN = re.compile(r"\s*(?:\w+(?:[-./']\w+)*|\S)|\s+")


@dataclass(frozen=True)
class FormattedDraft:
    """A draft with its words in report form."""

    draft: Draft
    passages: list[Passage]


def format_draft(draft: Draft, style: Style) -> FormattedDraft:
    """The slow half of taking a draft in. It touches no document, so any thread may run it."""
    return FormattedDraft(draft, passages_of(draft.words, format_words(draft.words, style)))


def take_draft(document: Document, formatted: FormattedDraft, model: str | None = None) -> int:
    """Returns in how many places `model`'s draft differed from reviewed text, which was kept."""
    old, locked = document.timeline, _locked(document)
    if model and not _source_is_settled(document, locked):
        document.source_model = model
    longer = formatted.draft.duration > document.draft.duration
    places = _Places(document, locked)
    passages: list[Passage] = [old[0]]
    new_index = np.full(len(old), -1, np.intp)
    new_index[0] = 0
    splices: list[tuple[int, int, Fragment]] = []
    kept = 0
    for first, last, fresh, same in _compare(old.passages, formatted.passages):
        place = None if same else places.of(first, last)
        if place is None:
            new_index[first:last] = range(len(passages), len(passages) + last - first)
            passages += fresh if same and not locked[first] else old.passages[first:last]
            if same:
                continue
            if last < len(old) or not longer:
                kept += 1
                continue
            fresh, place = _after(fresh, float(old.ends[-1])), (len(document.text), len(document.text))
        if place[0] == len(document.text) and not document.state.written_elsewhere:
            splices += _around_typed(document, fresh, len(passages))
        elif place[0] < place[1] or not document.state.written_elsewhere:
            splices.append((*place, drafted(fresh, len(passages))))
        passages += fresh

    document.timeline = _carried_over(old, passages, new_index)
    document.draft = formatted.draft
    document.copied = document.copied.renumbered(new_index)
    document.history.end_at_restores()
    document.history.renumber(new_index)
    document.content = document.content.renumbered(new_index)
    edits = []
    for start, end, new in sorted(splices, key=lambda splice: splice[:2])[::-1]:
        if start == len(document.text) and document.text[-1:].strip() and new.text[:1].isalnum():
            new = Fragment.of(" ", Origin.SPACING) + new
        new = document.content.fitted(start, end, new)
        edits.append(Edit(start, document.content[start:end], new))
        document.content = document.content.spliced(start, end, new)
        document.history.step_around(edits[-1])
    document.announce([*edits])
    return kept


def _locked(document: Document) -> Flags:
    timeline = document.timeline
    locked = timeline.played | timeline.touched | bool(document.state.checked)
    for first, last, _ in find_changes(document).corrections:
        locked[first:last] = True
    return locked


def _source_is_settled(document: Document, locked: Flags) -> bool:
    """A truth stays that of the first draft that a person corrected, or let stand for the most part."""
    if document.state.written_elsewhere:
        return True
    corrected = document.timeline.entered.any() or bool(find_changes(document).corrections)
    return document.source_model is not None and bool(corrected or locked.mean() > 0.5)


def _compare(old: list[Passage], new: list[Passage]) -> Iterator[tuple[int, int, list[Passage], bool]]:
    """Yields ranges of `old` with the passages of `new` for the same audio, and whether they agree."""
    first, taken, candidate = 1, 0, 0
    for index in range(1, len(old)):
        passage = old[index]
        while candidate < len(new) and new[candidate].start < passage.start - SAME_TIME:
            candidate += 1
        for at in range(candidate, len(new)):
            other = new[at]
            if other.start > passage.start + SAME_TIME:
                break
            if not passage.words and (first < index or taken < at):
                break  # Punctuation has no time of its own, so it cannot bring the two back in step.
            if (other.text, other.before, other.spoken) == (passage.text, passage.before, passage.spoken):
                if first < index or taken < at:
                    yield first, index, new[taken:at], False
                yield index, index + 1, [other], True
                first, taken, candidate = index + 1, at + 1, at + 1
                break
    if first < len(old) or taken < len(new):
        yield first, len(old), new[taken:], False


class _Places:
    """Finds the text that a range of passages occupies."""

    def __init__(self, document: Document, locked: Flags) -> None:
        self._text, self._timeline, self._locked = document.text, document.timeline, locked
        starts, _, values = runs(document.content.anchors)
        standing = origins(values) == Origin.DRAFTED
        self._starts = np.full(len(locked), -1)
        self._starts[numbers(values[standing])] = starts[standing]
        self._written = np.flatnonzero(document.timeline.written)

    def of(self, first: int, last: int) -> tuple[int, int] | None:
        """None where the text must stay as it is."""
        if self._locked[first:last].any():
            return None
        low, high = np.searchsorted(self._written, (first, last))
        if low < high:
            expected = "".join(part.before + part.text for part in self._timeline.passages[first:last])
            start = self._start(self._written[low])
            return (start, start + len(expected)) if self._text.startswith(expected, start) else None
        if high < len(self._written) and not self._locked[self._written[high]]:
            return (self._start(self._written[high]),) * 2
        if low and not self._locked[before := self._written[low - 1]]:
            return (int(self._starts[before]) + len(self._timeline[before].text),) * 2
        return None if len(self._written) else (len(self._text),) * 2

    def _start(self, index: int) -> int:
        return int(self._starts[index]) - len(self._timeline[index].before)


def _after(passages: Sequence[Passage], time: float) -> list[Passage]:
    """What was said after `time`. Of a passage that began earlier, the rest stays in words."""
    for at, passage in enumerate(passages):
        words = tuple(word for word in passage.words if middle(word) > time)
        if words == passage.words and words:
            return list(passages[at:])
        if words:
            rest = replace(passage, text=spoken(words), before=" ", words=words, start=words[0].start)
            return [rest, *passages[at + 1 :]]
    return []


def _around_typed(document: Document, fresh: list[Passage], index: int) -> list[tuple[int, int, Fragment]]:
    """Where passages go that follow the report's end. What a person has typed ahead is not written again."""
    text, origin, end = document.text, origins(document.content.anchors), len(document.text)
    standing = np.flatnonzero(origin == Origin.DRAFTED)
    typed = np.flatnonzero(origin == Origin.TYPED)
    typed = typed[typed > standing.max(initial=-1)].tolist()
    # Earlier parts of the draft may have gone into the same typing.
    absorbed = document.timeline.passages[numbers(document.content.anchors[standing]).max(initial=0) + 1 :]
    words = [
        (word, at)
        for at, passage in enumerate([*absorbed, *fresh], -len(absorbed))
        for word in _WORD.findall(passage.text.lower())
    ]
    found = _stretch_of(_WORD.findall("".join(text[at] for at in typed).lower()), [word for word, _ in words])
    if not found or words[found[-1]][1] < 0:
        return [(end, end, drafted(fresh, index))]
    first, last = max(0, words[found[0]][1]) if found[0] else 0, words[found[-1]][1] + 1
    while last < len(fresh) and (found.stop == len(words) or text.rstrip().endswith(fresh[last].text)):
        last += 1  # A filler, a mark that was typed too, or the full stop of a draft that is still partial.
    rest = drafted(fresh[last:], index + last)
    if text[-1].isspace():
        rest = rest[len(rest) - len(rest.text.lstrip()) :]
    if not first:
        return [(end, end, rest)]
    start = next(at for at in typed if not text[at].isspace())
    lead = drafted(fresh[:first], index) + Fragment.of(fresh[first].before, Origin.SPACING, index + first)
    return [(start, start, lead[len(lead) - len(lead.text.lstrip()) :]), (end, end, rest)]


def _stretch_of(typed: list[str], words: list[str]) -> range:
    """The stretch of `words` that `typed` renders, if any. Its last word may be half typed."""
    if not (typed and words):
        return range(0)
    steps, theirs = np.arange(len(words) + 1), np.array(words)
    # An edit distance that may begin and end anywhere. Its low digits carry the place where it began.
    unit = len(steps)
    best = unit * np.minimum(steps, _LATE_START) + np.where(steps > _LATE_START, steps, 0)
    for at, word in enumerate(typed, 1):
        same = np.strings.startswith(theirs, word) if at == len(typed) else theirs == word
        best = np.minimum(best + unit, np.append(best[0] + unit, best[:-1] + unit * ~same))
        best = np.minimum.accumulate(best - unit * steps) + unit * steps
    end = int((best // unit).argmin())
    start = int(best[end] % unit)
    hits = count(typed, words[start:end]).hits + (end > 0 and words[end - 1] != typed[-1] and same[end - 1])
    compared = min(len(typed), len(words), max(end - start, _FEW_WORDS))
    return range(start, end) if 2 * hits > compared else range(0)


def _carried_over(old: Timeline, passages: list[Passage], new_index: np.ndarray) -> Timeline:
    timeline, stays = Timeline(passages), new_index >= 0
    timeline.played[new_index[stays]] = old.played[stays]
    timeline.touched[new_index[stays]] = old.touched[stays]
    return timeline


def correct_to(document: Document, report: str) -> None:
    """Edit as a person would, word by word, until the document reads `report`."""
    old, new = _TOKEN.findall(document.text), _TOKEN.findall(report)
    position = 0
    with document.step():
        for stretch in aligned_stretches(old, new):
            was, becomes = "".join(old[stretch.reference]), "".join(new[stretch.hypothesis])
            if not stretch.same:
                lead = int(was[:1] == becomes[:1] == " ")
                document.replace(position + lead, position + len(was), becomes[lead:])
            position += len(becomes)


def adopt(draft: Draft, style: Style, report: str, truth: str, checked: bool) -> Document:
    """For a dictation that was imported with its report, its truth or both. Neither is altered."""
    document = Document()
    take_draft(document, format_draft(_with_words(draft, truth) if truth else draft, style))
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


def _with_words(draft: Draft, truth: str) -> Draft:
    """The draft as it would be had the recognizer got every word right."""
    timed = time_words(literal_words(truth), draft.words, draft.duration)
    words = (Word(word.text, round(word.start, 3), round(word.end, 3)) for word in timed)
    return replace(draft, words=tuple(words))
