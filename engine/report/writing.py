"""Writes the decided report out as spans: text that is tied to the words that were said."""

from collections.abc import Iterable
from dataclasses import dataclass
from itertools import pairwise

from engine.report.doctor_style import Habit, counts_things, heading_subjects
from engine.report.number_words import VALUES
from engine.report.pieces import Piece, PieceKind, Slot
from engine.report.style import Style
from engine.report.tokens import HEADING_CASINGS, Boundary, Casing, key_of, read_report
from engine.text.marks import LINE_BREAKS, PUNCTUATION
from engine.text.word_sets import word_set
from engine.unspaced import begins_unspaced

_SUPPLIED = {
    Boundary.HYPHEN: "-",
    Boundary.SLASH: "/",
    Boundary.COMMA: ",",
    Boundary.STOP: ".",
    Boundary.COLON: ":",
}
_LINES_SAID = 3
_USUAL_ITEM = "N."
_OPENING = ("(", "“")
_JOINING = ("-", "/")
_PRONOUN_AFTER = word_set("the this that no which any each every other another loved new last first only")


@dataclass(frozen=True, slots=True)
class Span:
    """The written form of `words[first:last]`. A report's spans cover its words in order.

    Fillers, commands and scratched words have no text. Punctuation that nobody said has no words.
    `before` is the space or line break ahead of the text, and `check` the reason for a must-check mark.
    `other_forms` could each stand in place of the text, likeliest first.
    """

    text: str
    before: str
    first: int
    last: int
    check: str | None = None
    other_forms: tuple[str, ...] = ()


def report_text(spans: Iterable[Span]) -> str:
    return "".join(span.before + span.text for span in spans)


class _Page:
    """Collects spans, and gives every word that no text covers a span of its own."""

    def __init__(self) -> None:
        self.spans: list[Span] = []
        self.space = ""
        self._covered = 0
        self._last_text = ""

    def add(self, text: str, piece: Piece | None = None) -> None:
        first, last = (piece.first, piece.last) if piece else (self._covered, self._covered)
        self.skip_to(first)
        before = self.space if self._last_text else ""
        if before == " " and begins_unspaced(text) and begins_unspaced(self._last_text[-1]):
            before = ""
        check, other_forms = (piece.check, piece.other_forms) if piece else (None, ())
        self.spans.append(Span(text, before, first, last, check, other_forms))
        self.space, self._covered, self._last_text = " ", last, text

    def mark(self, text: str, piece: Piece | None = None) -> None:
        if text in LINE_BREAKS:
            self.new_line(text)
        elif piece is None and begins_unspaced(self._last_text[-1:]):
            return  # Where unspoken punctuation goes was learned from English.
        elif text in _OPENING:
            self.add(text.replace("“", '"'), piece)
            self.space = ""
        elif self._last_text and self.space not in LINE_BREAKS and not self._repeats(text):
            self.space = ""
            self.add(text.replace("”", '"'), piece)
            self.space = "" if text in _JOINING else " "

    def new_line(self, text: str) -> None:
        self.space = max(self.space.strip(" "), text)

    def lay_out(self, habit: str | None, usual: str) -> None:
        """A line break that was said stays, at the height that the doctor's habit gives it."""
        if self.space not in LINE_BREAKS:
            self.space = habit or usual
        elif habit in LINE_BREAKS:
            self.space = habit

    def skip_to(self, word: int) -> None:
        if word > self._covered:
            self.spans.append(Span("", "", self._covered, word))
            self._covered = word

    def _repeats(self, mark: str) -> bool:
        return mark in PUNCTUATION and self._last_text.endswith(mark)


def written(leading: list[Piece], slots: list[Slot], word_count: int, style: Style) -> list[Span]:
    page = _Page()
    for mark in leading:
        page.mark(mark.text, mark)
    _choose_digits(slots, style)
    _match_ranges(slots)
    opens = True
    heading: tuple[str, ...] = ()  # The subjects of the doctor's habits for the last one.
    listing, says_lines = False, _says_lines(slots)
    for at, slot in enumerate(slots):
        before, following = slots[at - 1] if at else None, slots[at + 1] if at + 1 < len(slots) else None
        if slot.casing is Casing.ITEM:
            _start_item(page, slot, style)
            listing = True
        else:
            if slot.starts_heading:
                heading, earlier = _heading_subjects(slots, at, style), heading
                if before and before.casing is not Casing.ITEM:
                    habit, usual = _before_heading(before, slot, heading, earlier, style)
                    runs_in = says_lines and heading[0] not in style.rules.headings and not listing
                    if runs_in and page.space not in LINE_BREAKS:
                        habit, usual = habit if Habit.BEFORE_HEADING in style.doctor.corrected else None, " "
                    page.lay_out(habit, usual)
                    listing = False
            elif before and _ends_heading(before):
                bare = style.doctor.form(Habit.HEADING_MARK, *heading) == ""
                page.lay_out(style.doctor.form(Habit.AFTER_HEADING, *heading), "\n" if bare else " ")
            text = _text(slots, at, style)
            if opens:
                text = _capitalized(text, slot.piece)
                slot.piece.other_forms = tuple(
                    _capitalized(form, slot.piece) for form in slot.piece.other_forms
                )
            page.add(text, slot.piece)
        ends_item = listing and (not following or following.starts_heading or following.casing is Casing.ITEM)
        if _ends_heading(slot):
            left_out = ":" if style.doctor.form(Habit.HEADING_MARK, *heading) == "" else ""
        else:
            left_out = "." if ends_item and style.doctor.form(Habit.ITEM_END, "") == "" else ""
        _punctuate(page, slot, following.piece if following else None, left_out)
        if slot.ends_paragraph:
            page.lay_out(None, "\n\n")
        opens = (
            slot.boundary is Boundary.STOP
            or slot.casing is Casing.ITEM
            or _ends_heading(slot)
            or page.space in LINE_BREAKS
            or (opens and slot.piece.tie == "")
        )
    page.skip_to(word_count)
    return page.spans


def _says_lines(slots: list[Slot]) -> bool:
    """Whether the doctor asks for new lines, so that a lesser heading without one is meant to run in."""
    return (
        sum(before.said(LINE_BREAKS) for before, slot in pairwise(slots) if slot.starts_heading)
        >= _LINES_SAID
    )


def _ends_heading(slot: Slot) -> bool:
    return slot.casing in HEADING_CASINGS and slot.boundary is Boundary.COLON


def _heading_subjects(slots: list[Slot], start: int, style: Style) -> tuple[str, str]:
    end = next(at for at in range(start, len(slots)) if slots[at].boundary is Boundary.COLON)
    key = " ".join(map(key_of, read_report(" ".join(slot.piece.text for slot in slots[start : end + 1]))[0]))
    main = slots[start].casing is Casing.HEADING or style.doctor.form(Habit.CAPITALS, "") == "mixed"
    return heading_subjects(key, main, style.rules.headings)


def _before_heading(
    before: Slot, slot: Slot, heading: tuple[str, ...], earlier: tuple[str, ...], style: Style
) -> tuple[str | None, str]:
    """The doctor's spacing, if they have a habit, and the office's."""
    if _ends_heading(before):
        stacked = style.knowledge.conventions.stacked_headings
        habit = style.doctor.form(Habit.BETWEEN_HEADINGS, *earlier)
        own_line = style.doctor.form(Habit.AFTER_HEADING, *earlier) in LINE_BREAKS
        return habit, "\n" if stacked or own_line else " "
    main = not heading[-1] or slot.casing is Casing.HEADING
    chosen = main and style.rules.blank_line_before_heading != "learned"
    habit = None if chosen else style.doctor.form(Habit.BEFORE_HEADING, *heading)
    return habit, style.heading_break if main and before.boundary is not Boundary.COLON else "\n"


def _start_item(page: _Page, slot: Slot, style: Style) -> None:
    number, form = slot.piece.text[1:], style.rules.list_item
    if form == _USUAL_ITEM:
        form = style.doctor.form(Habit.ITEM, "") or form
    page.lay_out(style.doctor.form(Habit.BEFORE_ITEM, "first" if number == "1" else "next"), "\n")
    page.add(form.replace("N", number), slot.piece)
    slot.marks = [mark for mark in slot.marks if mark.text not in PUNCTUATION]


def _choose_digits(slots: list[Slot], style: Style) -> None:
    """The house style comes first, then the doctor's habit with a count, then the tagger."""
    for slot, following in zip(slots, [*slots[1:], None], strict=False):
        if slot.piece.spelled:
            counted = following.piece.text if following and slot.boundary is Boundary.SPACE else ""
            habit = style.doctor.form(Habit.SMALL_NUMBER, counted, "") if counts_things(counted) else None
            chosen = habit if style.rules.small == "learned" else style.rules.small
            if chosen:
                slot.casing = Casing.DIGITS if chosen == "digits" else Casing.PLAIN


def _match_ranges(slots: list[Slot]) -> None:
    """Both ends of "two to 3 mm" go into digits if either is."""
    for low, between, high in zip(slots, slots[1:], slots[2:], strict=False):
        if between.piece.text in ("to", "or") and low.piece.numeric and high.piece.numeric:
            ends = [slot for slot in (low, high) if slot.piece.spelled and slot.casing is Casing.PLAIN]
            if len(ends) == 1:
                ends[0].piece.spelled = ""


def _punctuate(page: _Page, slot: Slot, following: Piece | None, left_out: str) -> None:
    """`left_out` is a mark that the doctor's reports do not have here, whether it was said or not."""
    if slot.piece.tie == "" and not slot.marks:
        page.space = ""
        return
    marks = [mark for mark in slot.marks if mark.text != left_out or mark.check]
    while marks and marks[0].text in (")", "”"):
        page.mark(marks[0].text, marks.pop(0))
    if not slot.said((*PUNCTUATION, *_JOINING)):
        supplied = (slot.piece.tie or _SUPPLIED.get(slot.boundary, "")).strip()
        if supplied not in ("", left_out):
            page.mark(supplied)
    for mark in marks:
        if mark.text == "-" and following and following.numeric:
            page.add("-", mark)  # Set apart, so that it is not read as a minus sign.
        else:
            page.mark(mark.text, mark)


def _text(slots: list[Slot], at: int, style: Style) -> str:
    slot, piece = slots[at], slots[at].piece
    previous = slots[at - 1].piece.text.lower() if at and slots[at - 1].boundary < Boundary.COMMA else ""
    following = (
        slots[at + 1].piece.text.lower() if at + 1 < len(slots) and slot.boundary < Boundary.COMMA else ""
    )
    if piece.spelled:
        pronoun = piece.spelled == "one" and (previous in _PRONOUN_AFTER or following == "of")
        return piece.text if slot.casing is Casing.DIGITS and not pronoun else piece.spelled
    if piece.kind is not PieceKind.WORD:
        return piece.text
    own = style.doctor.cased(previous, piece.text, following)
    if not own and (name := style.knowledge.conventions.either_case.get(piece.text)):
        own = name if slot.casing is Casing.NAME else piece.text
    return own or style.vocabulary.cased(previous, piece.text, following)


def _capitalized(text: str, piece: Piece) -> str:
    """pH, mg and p.o. keep their case at the start of a sentence."""
    keeps = piece.kind in (PieceKind.UNIT, PieceKind.FIGURE) or not text.islower() or "." in text
    keeps = keeps and not (piece.kind is PieceKind.FIGURE and text.partition(" ")[0] in VALUES)
    return text if keeps else text[:1].upper() + text[1:]
