"""One doctor's habits of writing, read from their finished reports.

Each report shows a form for some habits. The archive sets a habit where most of it agrees, and two
corrected reports in a row that agree change it.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Container, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from difflib import SequenceMatcher
from enum import Enum, auto
from functools import cached_property

from engine.report.tokens import (
    HEADING_CASINGS,
    LONGEST_HEADING,
    SMALL_NUMBERS,
    Boundary,
    Casing,
    key_of,
    may_compound,
    read_report,
)
from engine.text.name_removal import PLACEHOLDER
from engine.text.word_sets import TIME_UNITS, word_set

_AGREEMENT, _AGREEMENT_ON_WORDS = 0.75, 0.85
_REPORTS_AGAINST = 6  # Of an archive, to rule a heading out: its words begin ordinary sentences too.
MINOR_WORDS = word_set("a an and at for in of on or the to with")
_PARTS = word_set(
    "general appearance heent head eyes ears nose throat mouth neck chest lungs heart breasts abdomen back "
    "extremities skin pelvic rectal constitutional cardiovascular cardiac respiratory pulmonary gi gu "
    "gastrointestinal genitourinary musculoskeletal neurologic neurological neuro psychiatric psych "
    "endocrine hematologic lymphatic vitals motor sensory reflexes coordination gait"
) | {"vital signs", "general appearance", "mental status", "cranial nerves", "lymph nodes"}
_SPELLED = frozenset(SMALL_NUMBERS.values())
_FIRST_ITEM = re.compile(r"(?:^|(?<=:))(\s*)(\(1\)|#1[.:)]?|1[.)]|[-*•])[ \t]+(?=[^\W\d])", re.MULTILINE)
_NEXT_ITEM = re.compile(r"(\S)(\s+)(?:\([2-9]\)|#[2-9][.:)]?|[2-9][.)]|(?<=\n)[-*•])[ \t]+(?=[A-Z])")


class Habit(Enum):
    """What a doctor may do in a way of their own. Each is kept by a subject, and some by "" for all."""

    HEADING = auto()  # Whether these words are a heading: "always", "sometimes" or "never".
    WORDING = auto()  # The heading that is written for these spoken words.
    CAPITALS = auto()  # Of a heading: "upper" or "mixed".
    MIXED_CASE = auto()  # "Plan of Care", "Plan Of Care" or "Plan of care": "title", "start" or "sentence".
    BEFORE_HEADING = auto()  # A space or line breaks.
    AFTER_HEADING = auto()  # The same, where prose follows.
    BETWEEN_HEADINGS = auto()  # The same, where another heading follows.
    HEADING_MARK = auto()  # ":", or nothing.
    ITEM = auto()  # How a list item starts, with N for its number.
    BEFORE_ITEM = auto()  # A space or line breaks, before the "first" item or a "next" one.
    ITEM_END = auto()  # ".", or nothing.
    SMALL_NUMBER = auto()  # "digits" or "words", by the word that follows.
    CASE = auto()  # A word or two, as written inside a sentence.
    JOIN = auto()  # Two words, known by their letters: "follow up", "follow-up" or "followup".
    SERIAL_COMMA = auto()  # ",", or nothing.


Forms = dict[tuple[Habit, str], str]
_Sighting = tuple[Habit, str, str]

# Of these, a single report is no evidence, and might give a patient away.
_BY_WORD = (Habit.HEADING, Habit.WORDING, Habit.CASE, Habit.JOIN)
_OF_WORDS = (*_BY_WORD, Habit.SMALL_NUMBER, Habit.SERIAL_COMMA)


@dataclass(frozen=True)
class DoctorStyle:
    """The forms that a doctor's reports have settled on."""

    forms: Forms = field(default_factory=dict, repr=False)
    corrected: frozenset[Habit] = frozenset()  # Those that corrections have set, not the archive alone.

    def form(self, habit: Habit, *subjects: str) -> str | None:
        """For the first of the subjects that has one."""
        return next((self.forms[habit, each] for each in subjects if (habit, each) in self.forms), None)

    def use_as_heading(self, key: str) -> str | None:
        """Words that the doctor's reports turn into another heading are one at least sometimes."""
        use = self.form(Habit.HEADING, key)
        return "sometimes" if use != "always" and self.form(Habit.WORDING, key) else use

    @cached_property
    def last_words_of_headings(self) -> frozenset[str]:
        used = (
            key for (habit, key), form in self.forms.items() if habit is Habit.HEADING and form == "always"
        )
        return frozenset(key.split()[-1] for key in used)

    def joint(self, first: str, second: str) -> str | None:
        """What the doctor puts between these two words: a space, a hyphen or nothing."""
        form = self.form(Habit.JOIN, first + second)
        joints = (" ", "-", "") if may_compound(first, second) else (" ", "-")
        return next((joint for joint in joints if form == first + joint + second), None)

    def cased(self, previous: str, word: str, following: str) -> str | None:
        """A word's case in the middle of a sentence."""
        if pair := self.form(Habit.CASE, f"{previous} {word}"):
            return pair.split()[1]
        if pair := self.form(Habit.CASE, f"{word} {following}"):
            return pair.split()[0]
        return self.form(Habit.CASE, word)


@dataclass(frozen=True)
class CorrectedReport:
    """A report that was finished in the editor, and its draft as the office's style writes it."""

    report: str
    draft: str = ""


def learn_doctor(
    archive: Iterable[str], corrections: Sequence[CorrectedReport], main_headings: Collection[str]
) -> DoctorStyle:
    """`corrections` are oldest first. Names must be removed first."""
    older = [_Report(text, main_headings) for text in archive]
    newer = [_Report(each.report, main_headings) for each in corrections]
    known = (
        {key for report in older + newer for key in report.headings.values()} | _PARTS | set(main_headings)
    )
    counts: dict[tuple[Habit, str], Counter[str]] = defaultdict(Counter)
    for report in older:
        for habit, form in _shown(report.sightings(known)).items():
            counts[habit][form] += 1
    forms: Forms = {}
    for habit, seen in counts.items():
        form, count = seen.most_common(1)[0]
        if count >= _needed(habit[0], form, seen.total()):
            forms[habit] = form
        elif habit[0] is Habit.HEADING and seen["always"] + seen["sometimes"] > 1:
            forms[habit] = "sometimes"
        if forms.get(habit) == "always" and any(f" {habit[1]} " in report.prose for report in older):
            forms[habit] = "sometimes"
    last: Forms = {}
    corrected: set[Habit] = set()
    for report, correction in zip(newer, corrections, strict=True):
        draft = _Report(correction.draft or correction.report, main_headings)
        shown = _shown([*report.sightings(known), *report.rewordings(draft)])
        repeated = {habit: form for habit, form in shown.items() if last.get(habit) == form}
        _adopt(forms, repeated, main_headings)
        corrected.update(habit for habit, _ in repeated)
        last |= shown
    name = PLACEHOLDER.lower()
    nameless = {key: form for key, form in forms.items() if name not in (key[1] + form).lower()}
    return DoctorStyle(nameless, frozenset(corrected))


def _needed(habit: Habit, form: str, reports: int) -> float:
    """How many of the archived reports that show a habit must agree.

    The office's reports know more of single words than one doctor's do, so those need more.
    """
    if habit is Habit.HEADING:
        return max(reports, _REPORTS_AGAINST) if form == "never" else max(_AGREEMENT * reports, 2)
    return _AGREEMENT_ON_WORDS * (reports + 1) if habit in _OF_WORDS else _AGREEMENT * reports


def _adopt(forms: Forms, repeated: Forms, main_headings: Container[str]) -> None:
    """A habit that changes for a whole group takes the place of what was known of each member."""
    for (habit, group), form in repeated.items():
        if group in ("", "part") and habit not in _BY_WORD and forms.get((habit, group)) != form:
            for subject in [subject for each, subject in forms if each is habit]:
                own = "" if habit is Habit.SMALL_NUMBER else heading_subjects(subject, True, main_headings)[1]
                if own == group and subject != "part":
                    del forms[habit, subject]
    forms |= repeated


def _shown(sightings: Iterable[_Sighting]) -> Forms:
    """The forms that one report keeps to."""
    counts = Counter(sightings)
    totals: Counter[tuple[Habit, str]] = Counter()
    for (habit, subject, _), count in counts.items():
        totals[habit, subject] += count
    return {
        (habit, subject): form
        for (habit, subject, form), count in counts.items()
        if count >= _AGREEMENT * totals[habit, subject]
    }


def heading_keys(report: str, main_headings: Container[str]) -> set[str]:
    return set(_Report(report, main_headings).headings.values())


def heading_subjects(key: str, upper: bool, main_headings: Container[str]) -> tuple[str, str]:
    """The heading itself, and its group: "" if it opens a section, "part" if a part of an examination."""
    return key, "" if key in main_headings or (upper and key not in _PARTS) else "part"


def counts_things(following: str) -> bool:
    """Whether a number before this word is a count (two weeks), not a label (grade two)."""
    return (
        following in TIME_UNITS or following in ("to", "or") or bool(re.fullmatch(r"\w{3,}[^su]s", following))
    )


class _Report:
    """A report's tokens, the text between them, and its headings by their range of tokens."""

    def __init__(self, text: str, main_headings: Container[str]) -> None:
        self._text = text = re.sub(r"[ \t]*\r?\n[ \t]*", "\n", text.replace("’", "'"))
        self._main_headings = main_headings
        self._tokens, self._boundaries, self._casings = read_report(text)
        self._keys = list(map(key_of, self._tokens))
        self._gaps: list[str] = []  # Before each token, and after the last.
        reached = 0
        for token, casing in zip(self._tokens, self._casings, strict=True):
            written = token[1:] if casing == Casing.ITEM else token
            start = text.index(written, reached)
            self._gaps.append(text[reached:start])
            reached = start + len(written)
        self._gaps.append(text[reached:])
        self.headings = dict(self._headings())
        self._headed = {at for span in self.headings for at in range(*span)}
        # The keys outside headings, with a space on both sides of each.
        self.prose = f" {' '.join('|' if at in self._headed else key for at, key in enumerate(self._keys))} "

    def _headings(self) -> Iterator[tuple[tuple[int, int], str]]:
        start = 0
        for end in (at + 1 for at, boundary in enumerate(self._boundaries) if boundary >= Boundary.STOP):
            key = " ".join(self._keys[start:end])
            opens_line = not start or self._gaps[start].endswith("\n")
            set_off = opens_line and self._gaps[end].startswith(("\n", ":"))
            if self._casings[start] in HEADING_CASINGS or (
                set_off and (key in self._main_headings or key in _PARTS)
            ):
                yield (start, end), key
            start = end

    def _written(self, start: int, end: int) -> str:
        rest = (self._gaps[at] + self._tokens[at] for at in range(start + 1, end))
        return self._tokens[start] + "".join(rest)

    def sightings(self, known_headings: set[str]) -> Iterator[_Sighting]:
        yield from self._heading_layout()
        yield from self._heading_use(known_headings)
        yield from self._lists()
        yield from self._words()

    def _heading_layout(self) -> Iterator[_Sighting]:
        starts, ends = ({span[side] for span in self.headings} for side in (0, 1))
        any_upper = any(
            len(key) > 5 and self._written(*span).isupper() for span, key in self.headings.items()
        )
        for (start, end), key in self.headings.items():
            words, after = self._tokens[start:end], self._gaps[end]
            upper = self._written(start, end).isupper()
            seen = {Habit.HEADING_MARK: ":" if ":" in after else ""}
            if not upper or len(key) > 3:  # HPI is in capitals in any style.
                seen[Habit.CAPITALS] = "upper" if upper else "mixed"
            if start and start not in ends:
                seen[Habit.BEFORE_HEADING] = _spacing(self._gaps[start])
            if end in starts:
                seen[Habit.BETWEEN_HEADINGS] = _spacing(after)
            elif end < len(self._tokens) and not _FIRST_ITEM.match(self._from_gap(end), after.find(":") + 1):
                seen[Habit.AFTER_HEADING] = _spacing(after)
            if not upper and (later := [word for word in words[1:] if not word.isupper()]):
                start_case = any(word.lower() in MINOR_WORDS and word.istitle() for word in later)
                title = "title" if later[-1].istitle() else "sentence"
                seen[Habit.MIXED_CASE] = "start" if start_case else title
            subjects = heading_subjects(key, upper or not any_upper, self._main_headings)
            yield from ((habit, subject, form) for habit, form in seen.items() for subject in subjects)

    def _from_gap(self, at: int) -> str:
        return "".join(
            self._gaps[at + step] + token.lstrip("#") for step, token in enumerate(self._tokens[at : at + 2])
        )

    def _heading_use(self, known: set[str]) -> Iterator[_Sighting]:
        """Words that stand inside a sentence too are a heading only sometimes."""
        used = set(self.headings.values())
        for key in used:
            yield Habit.HEADING, key, "sometimes" if f" {key} " in self.prose else "always"
        for start in range(len(self._keys)):
            if start not in self._headed and (not start or self._boundaries[start - 1] >= Boundary.STOP):
                for end in range(start + 1, start + 1 + LONGEST_HEADING):
                    if (key := " ".join(self._keys[start:end])) in known and key not in used:
                        yield Habit.HEADING, key, "never"

    def _lists(self) -> Iterator[_Sighting]:
        following = _NEXT_ITEM.findall(self._text)
        for found in _FIRST_ITEM.finditer(self._text) if following else ():
            yield Habit.ITEM, "", found[2].replace("1", "N")
            if self._text.endswith(":", 0, found.start()):
                yield Habit.BEFORE_ITEM, "first", _spacing(found[1])
        for end, space in following:
            if end != ":" and ("\n" in space or end == "."):
                yield Habit.BEFORE_ITEM, "next", _spacing(space)
                yield Habit.ITEM_END, "", "." if end == "." else ""

    def _words(self) -> Iterator[_Sighting]:
        tokens, gaps = ["", *self._tokens, ""], ["", *self._gaps, ""]
        inside = [False, False] + [
            boundary < Boundary.STOP and casing != Casing.ITEM
            for boundary, casing in zip(self._boundaries, self._casings, strict=True)
        ]
        for at in range(1, len(tokens) - 1):
            word, following, gap = tokens[at], tokens[at + 1], gaps[at + 1]
            if at - 1 in self._headed:
                continue
            if (word in SMALL_NUMBERS or word in _SPELLED) and gap == " " and inside[at]:
                for subject in (following, "") if counts_things(following) else ():
                    yield Habit.SMALL_NUMBER, subject, "digits" if word.isdecimal() else "words"
            if not word.isalpha():
                continue
            listed = inside[at] and ("," in gaps[at] or (inside[at - 1] and "," in gaps[at - 1]))
            if following in ("and", "or") and listed and {word, tokens[at - 1]}.isdisjoint(MINOR_WORDS):
                yield Habit.SERIAL_COMMA, "", gap.strip()
            yield Habit.JOIN, word.lower(), word.lower()
            paired = gap in (" ", "-") and following.isalpha()
            if paired:
                yield Habit.JOIN, (word + following).lower(), (word + gap + following).lower()
            if not inside[at] or (word.isupper() and following.isupper() and tokens[at - 1].isupper()):
                continue
            if paired and word.istitle() == following.istitle():
                yield Habit.CASE, f"{word} {following}".lower(), f"{word} {following}"
            in_a_name = (paired and following.istitle()) or (inside[at - 1] and tokens[at - 1].istitle())
            if len(word) > 1 and not (word.istitle() and in_a_name):
                yield Habit.CASE, word.lower(), word

    def rewordings(self, draft: "_Report") -> Iterator[_Sighting]:
        """For each heading, the draft's words that stand in its place."""
        blocks = SequenceMatcher(None, self._keys, draft._keys, autojunk=False).get_matching_blocks()
        place = {block.a + step: block.b + step for block in blocks for step in range(block.size)}
        place |= {-1: -1, len(self._keys): len(draft._keys)}
        drafted = set(draft.headings.values())
        for (start, end), key in self.headings.items():
            before, after = place.get(start - 1), place.get(end)
            said = draft._keys[before + 1 : after] if before is not None and after is not None else []
            for first, last in draft.headings if not said else ():  # A word beside it was corrected too.
                if first - 1 == before or last == after:
                    said = draft._keys[first:last]
            written = self._written(start, end)
            if 0 < len(said) <= LONGEST_HEADING and not re.search(r"\d", written):
                same = " ".join(said) == key and key in drafted and written.lower() == key
                yield Habit.WORDING, " ".join(said), "" if same else written


def _spacing(gap: str) -> str:
    return "\n" * min(gap.count("\n"), 2) or " "
