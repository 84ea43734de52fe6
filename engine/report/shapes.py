"""The shapes that a figure can take, such as "50..280/20..160", and how spoken numbers fit them."""

import math
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from engine.report.numerals import Numeral, grouping_cost, rarity
from engine.report.pieces import Row

ROMAN = "I II III IV V VI VII VIII IX X XI XII XIII".split()
MOST_PARTS = 6

_NUMBER = r"\d{1,9}(?:\.\d{1,6})?"
_SIGNED = rf"(?:(?<![\w)])-)?{_NUMBER}"
_PART = re.compile(
    rf"(\({_NUMBER}(?: +{_NUMBER})*\)|\b[IVX]+\.\.[IVX]+\b|{_SIGNED}(?:\.\.{_SIGNED})?|\bany\b|^#[#+ -]*$)"
)
_LITERAL = re.compile(r"[A-Za-z /:+='-]*")
# What may be said for the sign between two parts. A sign that is missing here is never said.
_SAID = {
    "/": ("over", "/", "on", "per", "out of"),
    ":": ("to", "in", ":"),
    "-": ("to", "-"),
    " x ": ("by", "x"),
    "+": ("plus",),
    "=": ("equals", "equal", "is"),
}
JOINING_WORDS = frozenset(word for ways in _SAID.values() for way in ways for word in way.split())
_UNSAID_SIGN = {" x ": 5.0, "+": 3.0}
_UNSAID_POINT = 2.0
_EACH_LATER_SHAPE = 0.7
_FITTING = 1.5  # A value that fits is at least this much likelier than one of which nothing is known.


class ShapeError(ValueError):
    """A shape that cannot be read."""


class Fit(NamedTuple):
    """Spoken numbers written in a shape. `stops` are the places after each number."""

    text: str
    values: tuple[float, ...]
    stops: tuple[int, ...]
    cost: float


@dataclass(frozen=True)
class Part:
    """The values that one number of a shape can have: a range, or `costs` for each."""

    low: float = 0.0
    high: float = math.inf
    decimals: int = 0
    width: int = 0  # Of a number that is said with its leading zeros.
    roman: bool = False
    supplies_point: bool = True  # Whether "ninety eight six" may be 98.6.
    costs: Mapping[float, float] = field(default_factory=dict)
    mask: str = ""  # Of an identifier.

    def fits(self, numeral: Numeral) -> Iterator[tuple[str, float, float]]:
        """Each way to write the numeral here, with its value and its cost."""
        text, value = numeral.text, numeral.value
        if self.mask:
            yield from self._masked(numeral)
        elif text[0] not in "+-" or self.low < 0:
            padded = text[0] == "0" and text[1:2].isdecimal()
            suits = len(text.partition(".")[0]) == self.width if self.width else not padded
            suits = suits and not (self.costs and text.startswith("0.") and not value)
            if suits and (cost := self._cost(value)) is not None:
                signed = text[0] in "+-"
                written = ROMAN[int(value) - 1] if self.roman else text
                yield written, value, cost + numeral.cost - signed - padded
            if self.decimals and self.supplies_point and len(numeral.groups) > 1 and text[-1] != "s":
                yield from self._with_point(numeral)

    def _cost(self, value: float) -> float | None:
        if self.costs:
            return self.costs.get(value)
        if not self.low <= value <= self.high:
            return None
        usual = rarity(value) - _FITTING
        if self.high == math.inf:
            return usual
        if extra := sum(value != round(value, self.decimals + more) for more in (0, 1)):
            return (
                None
                if self.roman or self.width or (self.high < 16 and not self.decimals)
                else usual + 3 * extra
            )
        return min(math.log((self.high - self.low) * 10**self.decimals + 1), usual)

    def _with_point(self, numeral: Numeral) -> Iterator[tuple[str, float, float]]:
        """ "Ninety eight six". The point falls between two groups, except in "ten twenty" for 1.020."""
        sign, digits = numeral.text[0] * (numeral.text[0] in "+-"), "".join(numeral.groups)
        between = {
            len("".join(numeral.groups[at:])): grouping_cost(numeral.groups[:at]) * (at > 1)
            for at in range(1, len(numeral.groups))
        }
        for places in {3} if self.decimals == 3 else between.keys() & {1, self.decimals}:
            text = f"{sign}{int(digits[:-places] or 0)}.{digits[-places:]}"
            if places <= len(digits) and (cost := self._cost(float(text))) is not None:
                yield (
                    text,
                    float(text),
                    cost + _UNSAID_POINT + between.get(places, 0) * (places < 3) - bool(sign),
                )

    def _masked(self, numeral: Numeral) -> Iterator[tuple[str, float, float]]:
        digits = numeral.text
        if digits.isdecimal() and self.mask == "#+" and len(digits) > 2:
            yield digits, numeral.value, 2.0
        elif digits.isdecimal() and "+" not in self.mask and len(digits) == self.mask.count("#"):
            yield self.mask.replace("#", "{}").format(*digits), numeral.value, 1.0


@dataclass(frozen=True)
class Shape:
    """Numbers with fixed text around them. It applies only if one of any `near` words is close by."""

    literals: tuple[str, ...]
    parts: tuple[Part, ...]
    cost: float = 0.0
    near: frozenset[str] = frozenset()

    def fits(self, row: Row, at: int, numerals: Callable[[int], Sequence[Numeral]]) -> list[Fit]:
        fits = [Fit(self.literals[0], (), (), self.cost)]
        for place, part in enumerate(self.parts):
            fits = [
                Fit(
                    fit.text + text + self.literals[place + 1],
                    (*fit.values, value),
                    (*fit.stops, start + numeral.length),
                    fit.cost + joining + cost,
                )
                for fit in fits
                for start, joining in (
                    _after(row, fit.stops[-1], self.literals[place], part) if place else [(at, 0)]
                )
                for numeral in numerals(start)
                for text, value, cost in part.fits(numeral)
            ]
            if not fits:
                break
        return fits


def _after(row: Row, at: int, sign: str, part: Part) -> Iterator[tuple[int, float]]:
    """Where the next number may start, and the cost of getting there."""
    yield at, _UNSAID_SIGN.get(sign, 1.0)
    for way in (sign,) if part.width else _SAID.get(sign, ()):  # "Ten to eleven" is not 10:11.
        if " ".join(row.texts(at, end := at + 1 + way.count(" "))) == way:
            yield end, -0.5


def parse_shapes(text: str) -> tuple[Shape, ...]:
    """Shapes are parted by "|", the usual one first."""
    shapes = filter(None, map(str.strip, text.split("|")))
    return tuple(parse_shape(shape, min(rank, 2) * _EACH_LATER_SHAPE) for rank, shape in enumerate(shapes))


def parse_shape(text: str, cost: float = 0.0) -> Shape:
    written, _, near = text.partition(" near ")
    split = _PART.split(written.strip())
    literals = tuple(split[::2])
    if not 1 < len(literals) <= MOST_PARTS + 1 or not all(map(_LITERAL.fullmatch, literals)):
        raise ShapeError(f'cannot read "{written}"; write a shape such as 0.5..9.0, (5 10 20) or 20/10..400')
    if "" in literals[1:-1]:
        raise ShapeError(f'"{written}" has two numbers with nothing between them')
    return Shape(literals, tuple(map(_part, split[1::2])), cost, frozenset(near.lower().split()))


def one_of(values: Sequence[float]) -> Part:
    return Part(min(values), costs=dict.fromkeys(values, math.log(len(values))))


def _part(text: str) -> Part:
    if text == "any":
        return Part()
    if text[0] == "#":
        return Part(mask=text)
    if ".." not in text:
        return one_of([float(value) for value in text.strip("()").split()])
    low, high = text.split("..")
    if low[0] in "IVX":
        if low not in ROMAN or high not in ROMAN:
            raise ShapeError(f'"{text}": Roman numerals go from I to {ROMAN[-1]}')
        part = Part(ROMAN.index(low) + 1, ROMAN.index(high) + 1, roman=True)
    else:
        whole, _, decimals = low.partition(".")
        part = Part(float(low), float(high), len(decimals), len(whole) * (whole[:2] == "00"))
    if part.low > part.high:
        raise ShapeError(f'"{text}" must have its lower end first')
    return part
