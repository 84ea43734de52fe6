"""Keeps a report's capitals in step with its sentences, and changes case on request."""

import re
from collections.abc import Container
from dataclasses import dataclass, field

from engine.document.revision import REACH, WORD, Bearing, Range, Revision, word_at, words_near
from engine.report.spellings import Spellings
from engine.text.full_names import name_keys
from engine.text.layout import heading_length
from engine.text.proper_nouns import name_key, proper_nouns
from engine.text.word_sets import ONES, SCALES, TENS

_TITLES = r"Drs?|Mrs?|Ms|Prof|St"
_AFTER_TITLE = re.compile(rf"\b(?:{_TITLES}|Miss)\.? $")
# A full stop after one of these need not end the sentence.
_ABBREVIATION = re.compile(
    rf"(?<![\w'’/-])(?:{_TITLES}|Jr|Sr|vs|etc|approx|[a-z]|(?:[A-Za-z]{{1,2}}\.)+[A-Za-z]|q\.? ?[\d-]+ ?h)\.$"
)
_LIST_MARKER = re.compile(r"\s*(?:[#(]?\w{1,3}[.)]|[•*–-])")
_NEXT_WORD = re.compile(r"\W{0,8}(?=\w)")
_VOWEL = re.compile("[aeiouyà-ÿ]")


@dataclass
class UsualCase:
    """Knows which words have a capital of their own: by the office's style, the job and the report."""

    spellings: Spellings | None = None
    people: tuple[str, ...] = ()
    known: Container[str] = ()  # A word that is in no vocabulary may be a name.
    raised: set[str] = field(default_factory=set)  # Stood in lower case, until given a capital here.

    def written(self, word: str, following: str = "") -> str:
        """A word in lower case, as the office writes it in the middle of a sentence."""
        return self.spellings.cased("", word, following) if self.spellings and word else word

    def is_common(self, text: str, start: int, end: int) -> bool:
        """Whether this word, which has a capital, would go without it in the middle of a sentence."""
        word, nouns = text[start:end], proper_nouns()
        lower, key = word.lower(), name_key(word)
        if lower in self.raised:
            return True
        following = found[0] if (found := WORD.match(text, end + 1)) and text[end] == " " else ""
        if (
            word[1:] != lower[1:]
            or (len(word) == 1 and word != "A")
            or key in name_keys(self.people)
            or re.fullmatch(_TITLES, word)
            or _AFTER_TITLE.search(text, max(0, start - 8), start)
            or self.written(lower, following.lower())[0].isupper()
        ):
            return False
        if key in nouns.plain:
            return True
        elsewhere = re.finditer(rf"(?<=[a-z,] ){re.escape(word)}\b", text)
        if any(found.start() != start for found in elsewhere) or following.istitle():
            return False
        return key in nouns.also_names or (
            key not in nouns.listed and (key in nouns.words or key in self.known)
        )


def ends_abbreviation(text: str, end: int) -> bool:
    return bool(_ABBREVIATION.search(text, max(0, end - 20), end))


def opens_sentence(text: str, position: int) -> bool | None:
    """Whether a word here would begin a sentence. None where the text cannot tell, as after "b.i.d."."""
    _, line_break, line = text[max(0, position - REACH) : position].rpartition("\n")
    whole = bool(line_break) or position <= REACH
    before = line.rstrip(' \t"“([')
    if whole and (not before or (_LIST_MARKER.fullmatch(before) and before != line)):
        return None if ends_abbreviation(before, len(before)) and len(before) > 2 else True
    ended = before.rstrip('"”)]')
    if before == line or "\t" in line[len(before) :]:
        return None
    if ended.endswith(":"):
        return (whole and heading_length(line) == len(ended)) or None
    if ended.endswith("..") or ends_abbreviation(ended, len(ended)):
        return None
    return ended.endswith((".", "?", "!"))


def settle_capital(revision: Revision, position: int, earlier: str, case: UsualCase) -> None:
    """Fixes the next word's capital, if the edit that ended here made it begin a sentence or cease to.

    From `position` on, `earlier` was the same text.
    """
    text = revision.text
    if not (found := _NEXT_WORD.match(text, position)) or text[found.end() - 1 : found.end()].isalnum():
        return
    start = found.end()
    then = start + len(earlier) - len(text)
    opens = opens_sentence(text, start)
    if opens is None or opens == opens_sentence(earlier, then):
        return
    if not (opens and earlier[then - 1 : then].isalnum()):  # The rest of a word that was cut.
        set_capital(revision, start, opens, case)


def set_capital(revision: Revision, start: int, capital: bool, case: UsualCase) -> None:
    """For the word that begins here. Names, "I", acronyms, pH, mg and p.o. keep their case."""
    if not (found := WORD.match(revision.text, start)):
        return
    word = found[0]
    if capital and word.islower() and "." not in word and _VOWEL.search(word):
        case.raised.add(word)
        revision.put(start, start + 1, word[0].upper(), Bearing.RESTATES)
    elif not capital and word[0].isupper() and case.is_common(revision.text, *found.span()):
        revision.put(start, start + 1, word[0].lower(), Bearing.RESTATES)


def with_capitals_settled(text: str, earlier: str, case: UsualCase) -> Revision:
    """After words of `earlier` gave way to others: these and the next begin a sentence only if one does."""
    revision, start = Revision(text, (0, 0)), _shared(text, earlier)
    shared = _shared(text[start:][::-1], earlier[start:][::-1])
    settle_capital(revision, len(text) - shared, earlier, case)
    found = text != earlier and word_at(text, (start, start))
    if found and found[1] >= start and (opens := opens_sentence(text, found[0])) is not None:
        set_capital(revision, found[0], opens, case)
    return revision


def _shared(first: str, second: str) -> int:
    differing = (at for at, (ours, theirs) in enumerate(zip(first, second, strict=False)) if ours != theirs)
    return next(differing, min(len(first), len(second)))


def recased(text: str, selection: Range, again: bool = False) -> Revision:
    """The selected words, or the one at the cursor, with a capital or without.

    Asked `again` at once, it goes on through all three cases. A small number changes its spelling instead.
    """
    revision, (start, end) = Revision(text, selection), selection
    words = [word for word in words_near(text, start, end) if word[0] < end and word[1] > start]
    if start == end or not words:
        words = [word] if (word := word_at(text, selection)) else []
    shown = " ".join(text[first:last] for first, last in words)
    if number := _other_spelling(text, *words[0]) if len(words) == 1 else "":
        revision.put(*words[0], number, Bearing.RESTATES)
        return revision
    if shown.isupper() and sum(map(str.isalpha, shown)) > 1:
        change = str.lower if again else str.capitalize
    elif shown[:1].isupper():
        change = str.upper if again and shown != shown.upper() else str.lower
    else:
        change = str.capitalize
    for first, last in reversed(words):
        revision.put(first, last, change(text[first:last]), Bearing.RESTATES)
    return revision


def _other_spelling(text: str, start: int, end: int) -> str:
    """Five for 5 and 5 for five, unless it is part of a longer number or lacks a sentence's capital."""
    word, opens = text[start:end], opens_sentence(text, start)
    before, after = text[max(0, start - 12) : start].lower(), text[end : end + 12].lower()
    beside = {*re.findall(r"(\w+)[ -]$", before), *re.findall(r"^[ -](\w+)", after)}
    if re.search(r"[.#]$|(?<![a-z])-$", before) or beside & {*SCALES, *TENS.values(), "point"}:
        return ""
    if word in map(str, range(len(ONES))):
        return ONES[int(word)].capitalize() if opens else ONES[int(word)]
    return str(ONES.index(word.lower())) if word.lower() in ONES and not (opens and word.islower()) else ""
