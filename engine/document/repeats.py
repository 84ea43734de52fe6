"""Makes a person's last correction in the other places that have the same words."""

import re
from collections.abc import Callable
from typing import NamedTuple

from engine.document.capitals import UsualCase, opens_sentence, set_capital
from engine.document.document import Document
from engine.document.history import Edit
from engine.document.pages import ReportPage
from engine.document.revision import WORD, Bearing, Range, Revision

LONGEST_REPEAT = 6  # Words.

_STEPS_BACK = 60


class Repeat(NamedTuple):
    """Words that were corrected, and what they became."""

    old: str
    new: str

    def places(self, text: str) -> list[Range]:
        """Where the old words still stand whole: not the 5 of 2.5, nor the start of the new words."""
        rest = re.escape(self.old[1:])
        first = (
            re.escape(self.old[0])
            if self.old.lower() == self.new.lower()
            else f"(?i:{re.escape(self.old[0])})"
        )
        whole = rf"(?<!\w)(?<!\w['’.])(?<!\d[,:/-]){first}{rest}(?!\w|['’.]\w|[,:/-]\d)"
        made = [
            found.span() for found in re.finditer(rf"(?<!\w){re.escape(self.new)}(?!\w)", text, re.IGNORECASE)
        ]
        made = made if len(self.new) > len(self.old) else []
        spans = (found.span() for found in re.finditer(whole, text))
        return [
            (start, end)
            for start, end in spans
            if not any(left <= start and end <= right for left, right in made)
            and not (opens_sentence(text, start) and text[start:end] == self.new[0].upper() + self.new[1:])
        ]

    def made_at(self, text: str, places: list[Range], selection: Range, case: UsualCase) -> Revision:
        revision = Revision(text, selection)
        bearing = Bearing.RESTATES if self.old.lower() == self.new.lower() else Bearing.CORRECTS
        for start, end in sorted(places, reverse=True):
            revision.put(start, end, self.new, bearing)
            if opens_sentence(text, start):
                set_capital(revision, start, True, case)
        return revision

    def must_be_seen(self, document: Document, place: Range, is_clinical: Callable[[str], bool]) -> bool:
        """Whether the change could alter a figure, a drug, a side or the like, or a marked word."""
        old, new = (set(WORD.findall(text.lower())) for text in self)
        if any(is_clinical(word) for word in old ^ new) or re.search(r"\d", self.old + self.new):
            return True
        marked = ReportPage(document).spots(*place, marked=True)
        return any(
            spot.passage.must_check and spot.start < place[1] and spot.end > place[0] for spot in marked
        )


def last_correction(document: Document, case: UsualCase) -> Repeat | None:
    """From the latest run of edits in one place that changed a word, and not only a mark."""
    now = then = document.text
    place: Range | None = None
    for step in list(document.history.done)[: -_STEPS_BACK - 1 : -1]:
        edits = [edit for edit in step if isinstance(edit, Edit) and edit.old.text != edit.new.text]
        if not edits:
            continue
        earlier, (start, end) = then, place or (0, 0)
        for edit in reversed(edits):
            earlier = earlier[: edit.start] + edit.old.text + earlier[edit.start + len(edit.new) :]
        low, high, reached = _extent(edits)
        if place and not (low <= end + 1 and reached >= start - 1):
            if found := _difference(then, now, case):
                return found
            now, place = then, None
        place = (min(start, low), max(end + len(earlier) - len(then), high)) if place else (low, high)
        then = earlier
    return _difference(then, now, case)


def _extent(edits: list[Edit]) -> tuple[int, int, int]:
    """Where a step's keys began, and where they ended before it and after it.

    What they caused further off, such as renumbering, is left out.
    """
    low = high = reached = edits[0].start
    for edit in edits:
        end = edit.start + len(edit.old)
        if edit.start <= reached and end >= low:
            low, high = min(low, edit.start), high + max(0, end - reached)
            reached = max(reached, end) + len(edit.new) - len(edit.old)
    return low, high, reached


def _difference(then: str, now: str, case: UsualCase) -> Repeat | None:
    """The words that differ, without a capital that is only a sentence's."""
    old, new = ([*WORD.finditer(text)] for text in (then, now))

    def same(ours: re.Match[str], theirs: re.Match[str]) -> bool:
        moved = opens_sentence(then, ours.start()) != opens_sentence(now, theirs.start())
        return moved and ours[0].lower() == theirs[0].lower()

    def joined(word: re.Match[str], side: int) -> str:
        beside = (
            word.string[word.end() : word.end() + 1]
            if side == 0
            else word.string[word.start() - 1 : word.start()]
        )
        return beside if beside in ("-", "/") else ""

    for side in (0, -1):
        shared = 0
        for ours, theirs in zip(old[:: side or 1], new[:: side or 1], strict=False):
            if (ours[0] != theirs[0] and not same(ours, theirs)) or joined(ours, side) != joined(
                theirs, side
            ):
                break
            shared += 1
        old, new = (words[: len(words) - shared] if side else words[shared:] for words in (old, new))
    if not (0 < len(old) <= LONGEST_REPEAT and 0 < len(new) <= LONGEST_REPEAT):
        return None
    texts = []
    for words in (old, new):
        text, start = words[0].string, words[0].start()
        lower = (
            opens_sentence(text, start)
            and words[0][0][0].isupper()
            and case.is_common(text, *words[0].span())
        )
        texts.append((text[start].lower() if lower else text[start]) + text[start + 1 : words[-1].end()])
    return Repeat(*texts) if texts[0] != texts[1] and "\n" not in "".join(texts) else None
