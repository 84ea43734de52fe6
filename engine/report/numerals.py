"""Every number that some spoken words could be, and how unusual each would be. Costs are in nats."""

from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

from engine.report.number_words import DIGITS, MULTIPLIERS, ORDINALS, VALUES, below_hundred, cardinal
from engine.report.pieces import Piece, PieceKind, Row
from engine.text.word_sets import TENS

Words = tuple[str, ...]

SIGNS = {"minus": "-", "negative": "-", "plus": "+"}
_DECADES = {word[:-1] + "ies": value for value, word in TENS.items()} | {"teens": 10}
_REPEATS = {"double": 2, "triple": 3, "treble": 3}
_PARTS = {"half": 2, "quarter": 4, "quarters": 4} | {
    word + plural: value for word, value in ORDINALS.items() if value > 2 for plural in ("", "s")
}
_SMALL_PARTS = {"thirty seconds": 32, "sixty fourth": 64, "sixty fourths": 64}
STARTS = frozenset([*VALUES, *DIGITS, *_DECADES, *_REPEATS, *SIGNS, "a", "point", "hundred"])
_WORDS = STARTS | MULTIPLIERS | {*_PARTS, "and", "an", "that's", "seconds"}
_LONGEST = 16


class Numeral(NamedTuple):
    """One number, said in `length` words. `cost` is how seldom it is said this way."""

    length: int
    text: str
    value: float
    cost: float = 0.0
    groups: Words = ()  # Its digits as they were grouped, if it was not said as an ordinary number.
    fraction: str = ""  # The same value as 2-1/2.


def rarity(value: float) -> float:
    """The cost of a value of which nothing else is known. Small and round ones are the commonest."""
    whole, _, decimals = f"{abs(value):.6f}".rstrip("0").partition(".")
    number = int(whole)
    if decimals:
        return rarity(number) + 1.1 * len(decimals)
    if number < 100:
        return 3.0 if number <= 10 else 4.5 if number % 5 == 0 else 5.3
    if number < 1000:
        return 5.5 if number % 100 == 0 else 6.5 if number % 10 == 0 or number % 25 == 0 else 8.0
    return min(5.0 + 1.4 * len(whole.rstrip("0")), 11.0)


def numerals_at(row: Row, at: int) -> tuple[Numeral, ...]:
    word = row.text(at)
    if word not in STARTS:
        typed = row[at].kind is PieceKind.NUMBER and len(word) < _LONGEST
        return (Numeral(1, word, float(word)),) if typed else ()
    if word == "o" and row.text(at + 1) != "point" and row.text(at - 1) not in VALUES:
        return ()
    if word == "hundred" and (row.text(at - 1) in VALUES or row.text(at - 1) == "a"):
        return ()
    end = at + 1
    while end < at + _LONGEST and row.text(end) in _WORDS:
        end += 1
    return _numerals(tuple(row.texts(at, end)))


@lru_cache(maxsize=20_000)
def _numerals(words: Words) -> tuple[Numeral, ...]:
    """Those that the words begin with."""
    if sign := SIGNS.get(words[0]):
        unsigned = _numerals(words[1:]) if words[1:] and words[1] not in SIGNS else ()
        return tuple(
            Numeral(found.length + 1, sign + found.text, float(sign + "1") * found.value, *found[3:5])
            for found in unsigned
        )
    return tuple(found for length in range(len(words)) for found in _exactly(words[: length + 1]))


def _exactly(words: Words) -> Iterator[Numeral]:
    if "point" in words:
        yield from _decimals(words)
    elif words[-1].removesuffix("s") in _PARTS or words[-1] == "seconds":
        yield from _fractions(words)
    else:
        yield from _wholes(words)


def _row(words: Words) -> Row:
    return Row([Piece(word, at, at + 1) for at, word in enumerate(words)])


def _ordinary(words: Words) -> int | None:
    found = cardinal(_row(words), 0)
    return found.value if found and found.end == len(words) else None


def _whole(length: int, value: int, cost: float = 0.0) -> Numeral:
    return Numeral(length, f"{value:,}" if value >= 10_000 else str(value), value, cost)


def _wholes(words: Words) -> Iterator[Numeral]:
    length = len(words)
    if (value := _ordinary(words)) is not None:
        rest = value % 1000
        clipped = 2100 < value < 100_000 and words[-2] == "thousand" and 0 < rest < 10
        yield _whole(length, value, 1.5 * (words[0] == "hundred") + 3 * clipped)
        if clipped:  # "Twelve thousand four".
            yield _whole(length, value + 99 * rest, 2.5)
        return
    if length > 2 and words[-1] == "thousand":
        for head in _wholes(words[:-1]):
            if len(head.text) == 3 and head.cost < 1:
                yield _whole(length, int(head.value) * 1000, head.cost)
    elif groups := _groups(words):
        digits, plural = "".join(groups), "s" * (words[-1] in _DECADES)
        if len(groups) == 3 and len(groups[0]) == 2 and groups[0] == groups[1] + groups[2]:
            yield _whole(length, int(groups[0]))  # "Fifteen, one five".
        else:
            yield Numeral(length, digits + plural, int(digits), grouping_cost(groups), groups)
    elif length == 4 and words[1] == "that's":
        yield from (found._replace(length=4) for found in _wholes((words[0], *words[2:])) if not found.groups)
    if length > 2 and words[-1] in DIGITS and 100 < (head_value := _ordinary(words[:-1]) or 0) < 110:
        groups = (str(head_value), DIGITS[words[-1]])  # "A hundred and one five" is a temperature.
        yield Numeral(length, "".join(groups), int("".join(groups)), 9.0, groups)


def _groups(words: Words) -> Words:
    """The digits of words that are said one or two at a time, or () if these are not."""
    row, at = _row(words), 0
    groups: list[str] = []
    while at < len(words):
        word, following = words[at], row.text(at + 1)
        if word in _REPEATS and following in DIGITS:
            groups, at = groups + [DIGITS[following]] * _REPEATS[word], at + 2
        elif word in DIGITS:
            groups, at = [*groups, DIGITS[word]], at + 1
        elif found := below_hundred(row, at):
            groups, at = [*groups, str(found.value)], found.end
        elif word == "hundred" and groups and (not following or following in DIGITS):
            groups, at = [*groups, "00"], at + 1
        elif word in _DECADES and not following and (groups or word != "teens"):
            groups, at = [*groups, str(_DECADES[word])], at + 1
        else:
            return ()
    return tuple(groups)


def grouping_cost(groups: Words) -> float:
    pattern = "".join("0" if group == "0" else str(len(group)) for group in groups)
    usual = {
        "0": 0,
        "2": 0,
        "12": 0.7,
        "101": 0.7,
        "22": 2.2,
        "201": 2.2,
        "01": 1,
        "00": 1,
        "000": 1,
        "012": 1,
        "0101": 1,
        "110": 3,
        "10": 7,
        "11": 8,
    }
    if "00" in groups[1:-1]:
        return 8.0
    return usual.get(pattern, 5.5 if len(groups) <= 3 else 2.0 + 3 * pattern.count("2"))


def _decimals(words: Words) -> Iterator[Numeral]:
    at = words.index("point")
    tail = _groups(words[at + 1 :])
    if not tail or words[-1] in _DECADES or "hundred" in words[at:] or len("".join(tail)) > 5:
        return
    if len("".join(tail)) > max(len(tail), 3):
        return
    cost = sum(0.8 if not place else 3.0 for place, group in enumerate(tail) if len(group) > 1)
    cost += 1.1 * (tail[-1] == "0") * len(tail) + 3.0 * (not at and tail == ("0",))
    cost += 3.0 * (len("".join(tail)) > 3)
    heads = list(_wholes(words[:at])) if at else [Numeral(0, "0", 0, 0.7)]
    for head in heads:
        if head.cost < 2 and head.text[-1] != "s" and (head.text == "0" or head.text[0] != "0"):
            text = f"{head.text}.{''.join(tail)}"
            yield Numeral(len(words), text, float(text.replace(",", "")), head.cost + cost)


def _fractions(words: Words) -> Iterator[Numeral]:
    """ "Two and a half" and "five sixty fourths". Alone, "two thirds" and the like stay in words."""
    at = len(words) - words[::-1].index("and") if "and" in words else 0
    if len(words) - at < 2:
        return
    above = 1 if words[at] in ("a", "an") else VALUES.get(words[at], 0)
    below = _SMALL_PARTS.get(" ".join(words[at + 1 :]))
    below = below or (_PARTS.get(words[-1], 0) if len(words) - at == 2 else 0)
    if not 0 < above < below or (above > 1 and below not in (4, 32, 64) and not words[-1].endswith("s")):
        return
    part = f"{above}/{below}"
    if not at and below in (7, 8, 16, 32, 64) and words[0] in VALUES:
        yield Numeral(len(words), part, above / below, -3.0, fraction=part)
    elif at and (whole := _ordinary(words[: at - 1])) and (below in (2, 4) or words[at] in VALUES):
        value = whole + above / below
        text = f"{value:g}" if below in (2, 4) else f"{whole}-{part}"
        yield Numeral(len(words), text, value, -1.0 if below in (2, 4) else -6.0, (), f"{whole}-{part}")
