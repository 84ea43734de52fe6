"""Reads written reports as the formatter must write them: words, what follows each, and its form."""

import re
from collections.abc import Container
from enum import IntEnum
from functools import lru_cache

from engine.text.readings import TITLES
from engine.text.word_sets import ONES, word_set


class Boundary(IntEnum):
    """What stands between a token and the next."""

    SPACE = 0
    HYPHEN = 1
    SLASH = 2
    COMMA = 3
    STOP = 4
    COLON = 5


class Casing(IntEnum):
    """How a token is written."""

    PLAIN = 0
    DIGITS = 1  # A number up to ten, in digits.
    HEADING = 2
    SUBHEADING = 3  # A heading that is not in capitals.
    ITEM = 4  # The number of a list item.
    NAME = 5  # With a capital inside a sentence.


HEADING_CASINGS = frozenset({Casing.HEADING, Casing.SUBHEADING})
LONGEST_HEADING = 8

_TOKEN = re.compile(
    r"""(\#?\d+-(?:year|month|week|day)-old|[CTL]\d+-[CTLS]?\d+|q\.[\d-]+h\b\.?
    |\#?\d(?:[\d+%]|[.,:/-](?=\d))*(?:s|st|nd|rd|th)?(?![A-Za-z])
    |(?:[A-Za-z]\.){2,}|(?:m?c?g|mEq|mmol|ng)/(?:[dm]?[Ll]|kg)\b|\b(?:[a-z]/[a-z]|and/or)\b
    |\w+(?:['&]\w+)*)(\W*?(?=[\w\#]|$))""",
    re.VERBOSE,
)
_ITEM = re.compile(r"#?(\d\d?)[.)]")
SMALL_NUMBERS = {str(value): word for value, word in enumerate(ONES[:11])}
_NEAR_ITEM = 250
_PREFIXES = word_set(
    "non pre post intra extra inter trans sub supra infra retro peri para anti hyper hypo multi semi micro "
    "bi re co un antero postero neuro cardio radio"
)
# These are no words of their own.
_BOUND = word_set(
    "non intra inter supra infra retro peri hyper hypo multi semi micro antero postero supero infero"
)
# As a part of a longer word these would be lost: "not able", "the rapist", "may be", "care less".
_OWN_WORDS = word_set("not the and for are was his her him has had any may can per some with less all there")


@lru_cache(maxsize=200_000)
def key_of(text: str) -> str:
    """What the model sees of a token: no case, no periods, and only the shape of a number."""
    if text in SMALL_NUMBERS:
        return SMALL_NUMBERS[text]
    if not text.isalpha():
        if re.fullmatch(r"#\d\d?|[A-Za-z]+\d\w*", text):
            return text.lower()
        text = re.sub(r"\d+", lambda digits: "0" if digits[0] == "0" else "9" * min(len(digits[0]), 4), text)
    return text.lower().rstrip(".") if "9" in text else text.lower().replace(".", "")


def keys_of(texts: list[str]) -> list[str]:
    """Like `key_of`, but "number two" near "number one" or "number three" is seen as part of a list."""
    keys = list(map(key_of, texts))
    numbered = [(at, int(key[1:])) for at, key in enumerate(keys) if key[:1] == "#" and key[1:].isdecimal()]
    numbered = [(at, value) for at, value in numbered if texts[at][1:] == str(value)]
    for place, (at, value) in enumerate(numbered):
        for step in (-1, 1):
            others = numbered[max(place - 3, 0) : place] if step < 0 else numbered[place + 1 : place + 4]
            if any(other == value + step and abs(there - at) < _NEAR_ITEM for there, other in others):
                keys[at] = "#first" if value == 1 else "#next"
    return keys


def may_compound(first: str, second: str, words: Container[str] | None = None) -> bool:
    """Whether writing them as one keeps the meaning. With `words`, each must be one of those or a prefix."""
    if first in _OWN_WORDS or second in _OWN_WORDS or (len(second) < 3 and second != "up"):
        return False
    known = words is None or (second in words and (first in words or first in _PREFIXES))
    return known and (len(first) > 2 or first in _PREFIXES)


def is_bound(first: str, second: str) -> bool:
    """Whether the first is a prefix that cannot stand apart from the second: "hypo attenuating"."""
    bound = first in _BOUND or (first == "radio" and second.endswith(("tion", "opaque", "lucent", "isotope")))
    return bound and len(second) > 4 and second.isalpha() and second not in _OWN_WORDS


def read_report(report: str) -> tuple[list[str], list[int], list[int]]:
    """Tokens, with the `Boundary` after each and its `Casing`."""
    texts: list[str] = []
    boundaries: list[int] = []
    casings: list[int] = []
    for line in report.replace("’", "'").splitlines():
        start = len(texts)
        chunks = line.split()
        if chunks and (item := _ITEM.fullmatch(chunks[0])):
            texts.append(f"#{item[1]}")
            boundaries.append(Boundary.SPACE)
            casings.append(Casing.ITEM)
            chunks, start = chunks[1:], start + 1
        for chunk in chunks:
            for text, boundary, casing in _read_chunk(chunk):
                if len(texts) > start and boundaries[-1] == _AFTER_ABBREVIATION:
                    ends = text.istitle() and texts[-1] != "p.o."
                    boundaries[-1] = Boundary.STOP if ends else Boundary.SPACE
                inside = len(texts) > start and boundaries[-1] < Boundary.STOP
                if inside and text.istitle() and text.isalpha():
                    casing = Casing.NAME
                texts.append(text)
                boundaries.append(boundary)
                casings.append(casing)
                if boundary == _COLON:
                    _mark_heading(texts, boundaries, casings, start)
        if len(texts) > start and boundaries[-1] != Boundary.COLON:
            bare_heading = line.isupper() and boundaries[-1] == Boundary.SPACE and "," not in line
            boundaries[-1] = Boundary.STOP
            if bare_heading and _mark_heading(texts, boundaries, casings, start):
                boundaries[-1] = Boundary.COLON
    return texts, boundaries, casings


_AFTER_ABBREVIATION = -1
_COLON = Boundary.COLON.value  # Quicker to look up, once for every token.


@lru_cache(maxsize=200_000)
def _read_chunk(chunk: str) -> list[tuple[str, int, int]]:
    tokens: list[tuple[str, int, int]] = []
    for text, after in _TOKEN.findall(chunk[:200]):
        boundary: int = Boundary.SPACE
        if ":" in after:
            boundary = Boundary.COLON
        elif "," in after or ";" in after:
            boundary = Boundary.STOP if after.startswith(".") and len(text) > 3 else Boundary.COMMA
        elif after == "-" or after == "/":
            boundary = Boundary.HYPHEN if after == "-" else Boundary.SLASH
        elif text.endswith(".") or (after == "." and len(text) == 1 and text.islower()):
            boundary = _AFTER_ABBREVIATION
        elif re.search(r"[.?!]", after) and text not in TITLES:
            boundary = Boundary.STOP
        tokens.append((text, boundary, Casing.DIGITS if text in SMALL_NUMBERS else Casing.PLAIN))
    return tokens


def _mark_heading(texts: list[str], boundaries: list[int], casings: list[int], line_start: int) -> bool:
    """Marks the tokens from the last sentence end to here, if they look like a heading."""
    start = end = len(texts)
    start -= 1
    upper = texts[start].isupper()
    while start > line_start and boundaries[start - 1] < Boundary.STOP and end - start <= LONGEST_HEADING:
        if boundaries[start - 1] == Boundary.COMMA and upper and not texts[start - 1].isupper():
            boundaries[start - 1] = Boundary.STOP
            break
        start -= 1
    words = " ".join(texts[start:end])
    if end - start > (LONGEST_HEADING if words.isupper() else 4) or not words[0].isupper():
        return False
    if not words.isupper() and re.search(r"\b(?:is|are|was|were|follows|shows?|includes?|reveals?)\b", words):
        return False
    casings[start:end] = [Casing.HEADING if words.isupper() else Casing.SUBHEADING] * (end - start)
    return True
