"""Finds the phrases of resources/asides.toml among spoken pieces."""

import re
import tomllib
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from functools import cache
from itertools import accumulate
from typing import NamedTuple

import resources
from engine.report.number_words import MULTIPLIERS, ORDINALS, VALUES
from engine.report.pieces import Piece
from engine.report.quantities import shipped_quantities
from engine.text.numbers import MONTHS
from engine.text.word_sets import word_set

_TABLE = tomllib.loads((resources.FOLDER / "asides.toml").read_text("utf-8"))

KINDS = {name: word_set(words) for name, words in _TABLE["kinds"].items()}
KINDS |= {"month": frozenset(MONTHS), "nth": frozenset(ORDINALS)}
WORDS = {name: word_set(words) for name, words in _TABLE["words"].items()}
FUNCTION_WORDS = frozenset().union(
    *(WORDS[name] for name in ("determiner", "subject", "auxiliary", "preposition", "conjunction"))
)
NUMBER_WORDS = frozenset([*VALUES, *MULTIPLIERS])

_LONGEST_LEAD = 5  # Words of a phrase before the one that it is asked about.


class Aside(NamedTuple):
    """The spoken `words[first:last]`, which are not written as prose. `why` is the reason for their mark.

    `shown` are the pieces of an instruction, which stays in sight.
    """

    first: int
    last: int
    why: str
    shown: Sequence[Piece] = ()


class Found(NamedTuple):
    """A phrase at `pieces[start:end]`, and the pieces of its named groups."""

    start: int
    end: int
    groups: dict[str, list[Piece]]


def _source(name: str) -> str:
    if name == "number":
        return rf"(?:{'|'.join(sorted(NUMBER_WORDS))}|\d[^ ]*)"
    if words := WORDS.get(name) or KINDS.get(name):
        return f"(?:{'|'.join(sorted(words))})"
    phrases = "|".join(re.sub(r"\n\s*", "", phrase) for phrase in _TABLE["phrases"][name])
    return "(?:" + re.sub(r"\{([a-z_]+)\}", lambda inner: _source(inner[1]), phrases) + ")"


@cache
def pattern(name: str) -> re.Pattern[str]:
    """It matches whole words. A group's name may stand in several phrases, so each gets a number."""
    source = re.sub(r"\(\?P<(\w+)>", lambda group: f"(?P<{group[1]}_{group.start()}>", _source(name))
    return re.compile(rf"(?<![^ ]){source}(?![^ ])")


def is_drug(word: str) -> bool:
    """By its name, or by the stem that its class has."""
    return word in shipped_quantities().drugs or bool(pattern("drug").fullmatch(word))


class Speech:
    """Pieces as one text for phrases to match. `texts` stand in for the pieces' own."""

    def __init__(self, pieces: Sequence[Piece], texts: Sequence[str] | None = None) -> None:
        self.pieces = pieces
        said = ["¶" if "\n" in text else text for text in texts or [piece.text for piece in pieces]]
        said = ["" if text == "," else f"{text} " for text in said]
        self._text = "".join(said)
        self._starts = [0, *accumulate(map(len, said))]

    def at(self, name: str, start: int) -> Found | None:
        """The phrase that begins at a piece."""
        if not 0 <= start < len(self.pieces):
            return None
        match = pattern(name).match(self._text, self._starts[start])
        return match and self._found(match)._replace(start=start)

    def all(self, name: str) -> Iterator[Found]:
        return map(self._found, pattern(name).finditer(self._text))

    def around(self, name: str, start: int, end: int = 0) -> bool:
        """Whether a phrase takes in the piece at `start`, or any up to `end`."""
        places = range(start - _LONGEST_LEAD, max(end, start + 1))
        return any((found := self.at(name, at)) and found.end > start for at in places)

    def before(self, name: str, end: int) -> Found | None:
        """The phrase that ends just before a piece."""
        for start in range(end - _LONGEST_LEAD, end):
            if (found := self.at(name, start)) and self._starts[found.end] == self._starts[end]:
                return found
        return None

    def _found(self, match: re.Match[str]) -> Found:
        groups = {
            name.rpartition("_")[0]: list(self.pieces[slice(*self._range(*match.span(name)))])
            for name, text in match.groupdict().items()
            if text
        }
        return Found(*self._range(*match.span()), groups)

    def _range(self, first: int, last: int) -> tuple[int, int]:
        return bisect_left(self._starts, first + 1) - 1, bisect_left(self._starts, last)
