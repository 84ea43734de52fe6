"""Blanks, template fields and warnings: what is still open in a report."""

import re
from collections.abc import Iterator, Sequence
from enum import IntEnum, auto
from typing import NamedTuple

from engine.document.anchors import Fragment, Origin, numbers, origins, runs, unpack
from engine.document.document import Document
from engine.document.pages import Page, ReportPage
from engine.document.truth import Truth, TruthBuilder
from engine.draft import Gap
from engine.report.safety import unsafe_forms

BLANK = "____"
FIELD = re.compile(r"\[\[[^\[\]\n]*\]\]")
_OPEN = re.compile(rf"_{{3,}}|{FIELD.pattern}")


class Concern(IntEnum):
    """What an unresolved item is about, the most pressing first."""

    PATIENT = auto()
    UNPLAYED = auto()
    TYPED = auto()  # Against the audio, or misspelled.
    OPEN = auto()  # A blank, a field or a do-not-use form.
    LOUD = auto()  # A mark that may well be a mistake, or a gap.
    QUIET = auto()

    @property
    def settled_by_hearing(self) -> bool:
        return self >= Concern.LOUD


class UnresolvedItem(NamedTuple):
    """A place in the report to look at, why, and the stretch of audio to play for it."""

    start: int
    end: int
    time: float | None
    why: str
    until: float | None = None
    concern: Concern = Concern.OPEN


def blank(time: float) -> Fragment:
    return Fragment.of(BLANK, Origin.BLANK, round(time * 100))


def has_blanks(text: str) -> bool:
    return bool(_OPEN.search(text))


def blanks(document: Document, start: int = 0, end: int | None = None) -> Iterator[UnresolvedItem]:
    """Blanks that were typed as underscores count too, though they have no time."""
    for found in _OPEN.finditer(document.text, start, len(document.text) if end is None else end):
        _, _, values = runs(document.content.anchors[found.start() : found.end()])
        times = numbers(values[origins(values) == Origin.BLANK])
        origin, index = unpack(int(values[0]))
        if origin == Origin.DRAFTED and (passage := document.timeline[index]).ambiguity:
            yield UnresolvedItem(
                *found.span(), passage.start, "Said to the typist, not dealt with", passage.end
            )
            continue
        why = "Open blank" if found[0][0] == "_" else "Field not filled in"
        yield UnresolvedItem(*found.span(), int(times[0]) / 100 if len(times) else None, why)


def open_gaps(truth: Truth, gaps: Sequence[Gap]) -> list[Gap]:
    """Those that a person has supplied no words for."""
    timeline = truth.timeline

    def filled(gap: Gap) -> bool:
        near = range(timeline.latest(gap.start) - 2, timeline.latest(gap.end) + 1)
        edited = (
            index for index in near if index >= 0 and (index in truth.derived or timeline.entered[index])
        )
        words = (word for index in edited for word in truth.words_of(index))
        return any(word.start < gap.end and word.end > gap.start and word.confidence == 1 for word in words)

    return [gap for gap in gaps if not filled(gap)]


def unheard_gaps(truth_builder: TruthBuilder) -> list[Gap]:
    """The open ones that nobody has played."""
    document = truth_builder.document
    unheard = [gap for gap in document.draft.gaps if not document.was_heard((gap.start + gap.end) / 2)]
    return open_gaps(truth_builder.truth, unheard)


def gap_position(page: Page, gap: Gap) -> int:
    """Where its words would go."""
    before = page.range_at(gap.end if page.document.draft.cut_off(gap) else gap.start)
    return before[1] if before else 0


def unresolved_items(truth_builder: TruthBuilder, ismp: bool = False) -> list[UnresolvedItem]:
    """What a person should look at before finishing, in the order of the text."""
    document, page = truth_builder.document, ReportPage(truth_builder.document)
    found = list(blanks(document))
    listed = {item.start for item in found}
    for start, end, index, passage in page.spots(0, len(page.text), marked=True):
        if start < end and start in listed:
            continue
        if passage.must_check and not document.timeline.played[index]:
            why = passage.must_check[0].upper() + passage.must_check[1:]
            why = why if passage.text else f"{why.rstrip('.')}. Left out here: “{passage.spoken}”."
            concern = Concern.LOUD if passage.loud else Concern.QUIET
            found.append(UnresolvedItem(start, end, passage.start, why, passage.end, concern))
    for gap in unheard_gaps(truth_builder):
        position = gap_position(page, gap)
        why = "The recording may be cut short" if document.draft.cut_off(gap) else "Speech with no words"
        found.append(
            UnresolvedItem(position, position, gap.start, f"{why}, not heard", gap.end, Concern.LOUD)
        )
    for unsafe in unsafe_forms(page.text, ismp):
        found.append(UnresolvedItem(unsafe.start, unsafe.end, None, unsafe.reason))
    return sorted(found, key=lambda item: item.start)
