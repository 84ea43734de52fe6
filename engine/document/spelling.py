"""Finds words that are in no vocabulary, and known ones that are close to them."""

import re
from collections.abc import Container, Iterator
from string import ascii_lowercase

_LONGEST_WORD = 60
_WORD = re.compile(r"(?<![\w'’])[^\W\d_]{3,}(?:['’][^\W\d_]+)?(?![\w])")
_PREFIX = re.compile(r"^(?:hyper|hypo|intra|extra|non|post|pre|peri|micro|multi|sub|supra|re|un)(?=\w{6})")


def misspelled(text: str, start: int, end: int, known: Container[str]) -> Iterator[tuple[int, int]]:
    """Short acronyms, and words with a digit in them, are left alone."""
    for found in _WORD.finditer(text, start, end):
        word = found[0].lower().replace("’", "'").removesuffix("'s")
        acronym = found[0].removesuffix("s").isupper() and len(word) < 6
        if not (acronym or word in known or _PREFIX.sub("", word, count=1) in known):
            yield found.span()


def suggestions(word: str, known: Container[str], most: int = 7) -> list[str]:
    """Known words one slip away, else two, in the case of `word`."""
    found = one_slip_from(word, known)
    if not found and len(word) < 20:
        found = _like(word, [far for other in _slips(word.lower()) for far in _slips(other) if far in known])
    return found[:most]


def one_slip_from(word: str, known: Container[str]) -> list[str]:
    slips = _slips(word.lower()) if len(word) <= _LONGEST_WORD else []
    return _like(word, [other for other in slips if other in known])


def _like(word: str, found: list[str]) -> list[str]:
    """In the case of `word`, and first those that begin as it does."""
    ranked = sorted(dict.fromkeys(found), key=lambda other: other[0] != word[0].lower())
    return [
        other.upper() if word.isupper() else other.capitalize() if word[0].isupper() else other
        for other in ranked
    ]


def _slips(word: str) -> list[str]:
    """The commonest kinds first: letters swapped, one left out, one too many, a wrong one."""
    cuts = [(word[:at], word[at:]) for at in range(len(word) + 1)]
    return [
        *(left + right[1] + right[0] + right[2:] for left, right in cuts[:-2]),
        *(left + letter + right for left, right in cuts for letter in ascii_lowercase),
        *(left + right[1:] for left, right in cuts[:-1]),
        *(left + letter + right[1:] for left, right in cuts[:-1] for letter in ascii_lowercase),
    ]
