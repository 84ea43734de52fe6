"""An office's writing conventions, such as capitals and headings, and how they are counted in its reports."""

import re
from collections import Counter, defaultdict
from collections.abc import Set
from dataclasses import dataclass, field, replace
from typing import Any

from engine.report.safety import unsafe_forms
from engine.report.tokens import (
    HEADING_CASINGS,
    Boundary,
    Casing,
    is_bound,
    keys_of,
    may_compound,
    read_report,
)
from engine.text.proper_nouns import name_key

# One of the office's reports outvotes this many of the starter's.
OFFICE_VOTES = 4

_MARK_NAMES = {Boundary.STOP.value: "period", Boundary.COLON.value: "colon"}
_NAMES = frozenset({"period", "colon", "Colon"})
# Plain numbers, which are quicker than enum members in the loop over every token.
_ITEM, _STOP, _HYPHEN = Casing.ITEM.value, Boundary.STOP.value, Boundary.HYPHEN.value
_HYPHEN_RANGE = re.compile(r" \d[\d.]*-[1-9][\d.]* ")
_WORD_RANGE = re.compile(r" (?<!from )\d[\d.]* to \d")
_COMPOUND = re.compile(r"[A-Za-z]+\d{1,3}[A-Za-z]?|[A-Z]+&[A-Z]+|[a-z]/[a-z]")


@dataclass(frozen=True)
class Conventions:
    """How an office writes words, headings, dates and ranges. Keys are lower-case words with spaces."""

    # Words that are not written in lower case, and pairs in which a word departs from its usual case.
    cases: dict[str, str]
    pair_cases: dict[str, str]
    # Short words that the reports use in lower case, and so are no acronyms.
    short_words: str
    # Such as "b 12" for B12 and "h and h" for H&H.
    compounds: dict[str, str]
    # Each heading's usual form.
    headings: dict[str, str]
    # For "sigmoid colon" or "period of": how often the pair is two words, and a word beside the mark.
    mark_pairs: dict[str, list[int]]
    padded_dates: bool
    hyphen_ranges: bool
    blank_lines: bool
    # Whether a heading that follows another at once gets a line of its own.
    stacked_headings: bool = True
    # For "guide wire": how often it is written as one word, with a hyphen, and apart.
    joints: dict[str, list[int]] = field(default_factory=dict)
    # Words such as "hospital" that have a capital in some places only, each with that form.
    either_case: dict[str, str] = field(default_factory=dict)

    def joint(self, first: str, second: str, boundary: Boundary) -> str:
        """What goes between two words, for which the tagger expects a space or a hyphen."""
        solid, hyphenated, apart = self.joints.get(f"{first} {second}", (0, 0, 0))
        if not solid + hyphenated and is_bound(first, second):
            return "-" if first[-1] == second[0] else ""
        if solid > hyphenated and (boundary is Boundary.HYPHEN or solid > 2 * apart):
            return ""
        bound = hyphenated > apart and is_bound(first, second)
        return "-" if bound or boundary is Boundary.HYPHEN else " "

    def without(self, words: Set[str]) -> "Conventions":
        """With no entry that holds any of these words, which are given as name keys."""

        def is_clear(entry: str) -> bool:
            return words.isdisjoint(map(name_key, re.findall(r"[^\W\d_]+(?:'[^\W\d_]+)?|\d{4,}", entry)))

        tables: dict[str, Any] = {
            name: {key: value for key, value in table.items() if is_clear(key)}
            for name, table in vars(self).items()
            if isinstance(table, dict)
        }
        return replace(self, **tables, short_words=" ".join(filter(is_clear, self.short_words.split())))


class ConventionCounts:
    """Counts the forms in reports, from which the commonest become the `Conventions`."""

    def __init__(self) -> None:
        self._words: Counter[str] = Counter()
        self._pairs: dict[tuple[str, str], int] = {}
        self._hyphenated: Counter[tuple[str, str]] = Counter()
        self._headings: Counter[str] = Counter()
        self._beside_marks: Counter[str] = Counter()
        self._beside_names: Counter[str] = Counter()

    def add(self, tokens: list[str], boundaries: list[int], casings: list[int], votes: int) -> None:
        """A word's case counts once a report, so that one report's quirk does not set the rule."""
        heading, previous = "", ""
        free = previous_free = False  # Whether a token's case is its own, not that of a sentence's start.
        words: set[str] = set()
        pairs: set[tuple[str, str]] = set()
        hyphenated: set[tuple[str, str]] = set()
        for token, following, boundary, casing in zip(
            tokens, [*tokens[1:], ""], boundaries, casings, strict=False
        ):
            if casing in HEADING_CASINGS:
                heading += token + {Boundary.HYPHEN: "-", Boundary.SLASH: "/"}.get(Boundary(boundary), " ")
                if boundary == Boundary.COLON:
                    self._headings[heading.strip()] += votes
                    heading = ""
            elif token.islower() or _shows_case(token, free, previous, following):
                words.add(token)
                if free and previous_free:
                    pairs.add((previous, token))
            if boundary == _HYPHEN:
                hyphenated.add((token.lower(), following))
            if boundary >= _STOP or token in _NAMES:
                self._add_mark(previous if free else "", token, following, boundary)
            previous_free, free, previous = free, boundary < _STOP and casing != _ITEM, token
        for word in words:
            self._words[word] += votes
        for pair in hyphenated:
            self._hyphenated[pair] += votes
        for pair in pairs:
            self._pairs[pair] = self._pairs.get(pair, 0) + votes

    def _add_mark(self, previous: str, token: str, following: str, boundary: int) -> None:
        word, after = token.lower(), following.lower()
        if name := _MARK_NAMES.get(boundary):
            for pair in (f"{word} {name}", f"{name} {after}", name):
                self._beside_marks[pair] += 1
        if token in _NAMES:
            after = name or ("comma" if boundary == Boundary.COMMA else after)
            self._beside_names.update((f"{previous.lower()} {word}", f"{word} {after}", word))

    def conventions(self, text: str) -> Conventions:
        usual = _commonest(self._words)
        cases = {lower: form for lower, form in usual.items() if form != lower and form[0].isalpha()}
        padded, plain = (len(re.findall(rf"\b{start}\d/\d\d?/\d\d", text)) for start in ("0", "(?!0)"))
        stacked = re.findall(r"\n[A-Z ]+:(\s+)(?=[A-Z][A-Za-z ]{1,25}:)", text)
        return Conventions(
            cases=cases,
            pair_cases=self._pair_cases(usual),
            short_words=" ".join(word for word, form in usual.items() if len(word) < 5 and form == word),
            compounds=self._compounds(usual),
            headings={
                " ".join(keys_of(read_report(form)[0])): form for form in _commonest(self._headings).values()
            },
            mark_pairs={
                pair: [self._beside_names[pair], self._beside_marks[pair]]
                for pair in sorted(self._beside_names.keys() | self._beside_marks.keys())
                if self._beside_names[pair] or self._beside_marks[pair] > 1
            },
            padded_dates=padded >= plain,
            hyphen_ranges=len(_HYPHEN_RANGE.findall(text)) > len(_WORD_RANGE.findall(text)),
            blank_lines=2 * len(re.findall(r"\n\n[A-Z ]+:", text)) > len(re.findall(r"\n[A-Z ]+:", text)),
            stacked_headings=2 * sum("\n" in space for space in stacked) >= len(stacked),
            joints=self._joints(),
            either_case={
                word: word.capitalize()
                for word, form in usual.items()
                if len(word) > 2
                and form != word.upper()
                and self._words[word]
                and self._words[word.capitalize()]
            },
        )

    def _joints(self) -> dict[str, list[int]]:
        """Each way to divide a word that several reports write solid, and each prefix with a hyphen."""
        solid: Counter[str] = Counter()
        for word, count in self._words.items():
            solid[word.lower()] += count
        joints = {
            " ".join(pair): [0, count, max(self._pairs.get(pair, 0) - count, 0)]
            for pair, count in self._hyphenated.items()
            if is_bound(*pair) and count > OFFICE_VOTES
        }
        for word, count in solid.items():
            for at in range(2, len(word) - 1) if count > OFFICE_VOTES and word.isalpha() else ():
                first, second = pair = word[:at], word[at:]
                if may_compound(first, second, solid):
                    hyphenated = self._hyphenated[pair]
                    apart = max(self._pairs.get(pair, 0) - hyphenated, 0)
                    joints[f"{first} {second}"] = [count, hyphenated, apart]
        return joints

    def _pair_cases(self, usual: dict[str, str]) -> dict[str, str]:
        repeated = ((pair, count) for pair, count in self._pairs.items() if count > OFFICE_VOTES)
        forms = Counter({" ".join(pair): count for pair, count in repeated if pair[1].isalpha()})
        return {
            lower: form
            for lower, form in _commonest(forms).items()
            if form != " ".join(usual.get(word, word) for word in lower.split())
        }

    def _compounds(self, usual: dict[str, str]) -> dict[str, str]:
        apart: Counter[str] = Counter()
        for (first, second), count in self._pairs.items():
            if second.isdecimal():
                apart[f"{first.lower()} {second}"] += count
        # RR20 is a reading run together with its label, which shows in the many numbers that RR takes.
        readings = Counter(said.split()[0] for said in apart)
        found = {}
        for lower, form in usual.items():
            said = " ".join(re.findall(r"[a-z]+|\d+", lower.replace("&", " and ")))
            if len(lower.rstrip("0123456789")) > 1 and form[-1].isdecimal() and readings[said.split()[0]] > 8:
                continue
            if _COMPOUND.fullmatch(form) and self._words[form] > apart[said] and not unsafe_forms(form):
                found[said] = form
        return found


def _shows_case(token: str, free: bool, previous: str, following: str) -> bool:
    """The start of a sentence says nothing about a word's case, and nor does a line in capitals."""
    if token.istitle():
        return free or not token.isalpha()
    if not token.isupper() or not previous.isupper():
        return True
    return len(previous) <= 5 and not (following.isupper() and len(previous + following) > 8)


def _commonest(counts: Counter[str]) -> dict[str, str]:
    """The commonest form of each text, by its lower case. A tie goes to the fewest capitals."""
    forms = defaultdict(list)
    for form, count in sorted(counts.items()):
        forms[form.lower()].append((count, form))
    return {lower: max(options)[1] for lower, options in forms.items()}
