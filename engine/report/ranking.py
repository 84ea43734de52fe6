"""Lists the ways to write a run of number words, and ranks them by what the numbers belong to.

Each way is a path of steps through the run, with a cost in nats: how unusual its numbers are for their
drug, measure or unit, and how unusual it is to say them so. The cheapest is written. If a path with
other values costs little more, the place is marked and that path is offered.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from enum import Enum, auto
from typing import NamedTuple

from engine.report.dates import numeric_dates
from engine.report.number_words import COUNTED, DIGITS, MULTIPLIERS, VALUES
from engine.report.numerals import SIGNS, STARTS, Numeral, numerals_at, rarity
from engine.report.pieces import Piece, PieceKind, Row
from engine.report.quantities import ANYWHERE, Quantity
from engine.report.shapes import JOINING_WORDS, ROMAN, Fit, parse_shapes
from engine.report.style import Style
from engine.report.surroundings import Expected, label_before, named_after, named_before, without_stage_letter
from engine.text.marks import SENTENCE_MARKS
from engine.text.proper_nouns import word_class
from engine.text.word_sets import DIRECTIONS, DOSE_UNITS, MEASURES, ONES, TIME_UNITS, ZEROS, word_set

TWO_WAYS = "These words can be read as another number."
SIDE_BY_SIDE = "Two numbers follow each other."

# Another value is offered if it costs less than this much more, or the second where the way that
# is written parts an ordinary number ("forty, one tablet"), or the third where it may have joined two.
CLOSE, CLOSE_IF_PARTED, CLOSE_IF_JOINED = 3.5, 12.0, 14.0
_AS_LIKELY = 2.5  # As the first that is offered.
_SIDE_BY_SIDE = 4.0  # Two numbers in a row, with nothing to explain it.
_RUNS_ON = 2.0
_MISFIT = 4.5  # A number that the unit or count after it does not take.
_AFTER_A_WORD = 0.3  # The same measure again, after "to" or "and".
_BEFORE_A_COUNT = 3.0
_NEXT_IN_PANEL, _SKIPPING, _AGAIN, _AGAIN_IN_A_SERIES = 0.1, 1.8, 4.0, 1.8
_TAKEN = 6.0  # A figure is given to the name before it, though the word after it has a claim.
_PAUSES = ((1.0, 6.0), (0.5, 2.0))  # Seconds inside a number, and their cost.
_PATHS_KEPT = 12
_MOST_OFFERED = 3
_LONGEST_RUN = 60  # Words.
_NEAR = 7
_CARRIED = 3  # A figure this many words after another may belong to the same name.

_BETWEEN = JOINING_WORDS | word_set("and or , through then")
_THIS_CENTURY = Expected(Quantity(parse_shapes("2000..2039")), 3.0)
_NOTHING = Quantity(())
_HOW_MANY = Quantity(parse_shapes("1..2 | 3..4"))
_NO_COUNT_AFTER = word_set("a an the number")
_POINT_IS_A_NOUN = word_set(
    "a this that which some any what no the trigger entry end tender starting midway highest lowest same each"
)
_METRIC = (
    "milli",
    "micro",
    "centi",
    "kilo",
    "gram",
    "cc",
    "mg",
    "mm",
    "cm",
    "ml",
    "percent",
    "french",
    "unit",
)


class _Role(Enum):
    WORD = auto()  # Stays as it was said.
    LOOSE = auto()  # A number that belongs to nothing known.
    OWNED = auto()  # Fits the name before it.
    LABEL = auto()
    FOLLOWED = auto()  # Fits the word after it.
    COUNT = auto()  # Of things whose size follows: "two 18-gauge needles".


_PAIR = [_Role.OWNED, _Role.WORD, _Role.OWNED]


class _Step(NamedTuple):
    text: str
    values: tuple[float, ...]
    start: int
    end: int
    role: _Role
    in_digits: bool = False
    unexplained: bool = False  # It follows another number directly.


class _Path(NamedTuple):
    cost: float
    steps: tuple[_Step, ...]
    expected: Sequence[Expected]
    margin: float = CLOSE  # Within this cost, another value is worth offering.

    @property
    def values(self) -> list[float]:
        return [abs(value) for step in self.steps for value in step.values]


def with_numbers(pieces: list[Piece], style: Style) -> list[Piece]:
    """The pieces with each run of number words in its likeliest written form."""
    row, done, copied = Row(pieces), [], 0
    earlier: Sequence[Expected] = ()
    for at in [
        at for at, piece in enumerate(pieces) if piece.text in STARTS or piece.kind is PieceKind.NUMBER
    ]:
        if at >= copied and (numerals := _numerals_of_run(row, at)):
            done += pieces[copied:at]
            before = without_stage_letter([piece.text.lower() for piece in done[-2 * _NEAR :]])
            expected = named_before(before, style.quantities)
            if not expected and at - copied <= _CARRIED and not row.holds(copied, at, SENTENCE_MARKS):
                expected = [
                    due._replace(cost=_AFTER_A_WORD, adjacent=False) for due in earlier if due.takes_unit
                ]
            run = _Run(row, at, at + len(numerals), numerals, before, style)
            paths = run.ranked(expected)
            written, earlier = run.written(paths), paths[0].expected
            while done and done[-1].last > written[0].first:  # A label takes in its name.
                done.pop()
            if written[0].text in ROMAN and done and done[-1].kind is PieceKind.WORD:
                done[-1] = replace(done[-1], tie=" ")
            done += written
            copied = run.end
    return done + pieces[copied:]


def _numerals_of_run(row: Row, start: int) -> list[tuple[Numeral, ...]]:
    """Those at each word of the run, which goes on over words such as "to" and "over"."""
    found: list[tuple[Numeral, ...]] = []
    end = start
    for at in range(start, start + _LONGEST_RUN):
        numerals = numerals_at(row, at)
        found.append(numerals)
        end = max([end, *(at + numeral.length for numeral in numerals)])
        if at >= end and (end == start or at > end + 1 or row.text(at) not in _BETWEEN):
            break
    return found[: end - start]


@dataclass
class _Run:
    """The words from `start` to `end` of a row. `before` is what has been written ahead of them."""

    row: Row
    start: int
    end: int
    numerals: list[tuple[Numeral, ...]]
    before: list[str]
    style: Style

    def __post_init__(self) -> None:
        self.following = named_after(self.row, self.end, self.style.quantities)
        self.label = label_before(self.before, self.style.quantities)
        self.claimed = self.following.is_count or self.following.is_unit
        self._fitted: dict[tuple[Quantity, int], list[Fit]] = {}

    def written(self, paths: list[_Path]) -> list[Piece]:
        best, *others = paths
        margin = best.margin
        rivals: dict[tuple[float, ...], _Path] = {}
        # A label that lost is not offered, since its name stays outside the piece.
        for path in (path for path in others if path.steps[0].start >= best.steps[0].start):
            if path.cost - best.cost < margin and path.values != best.values:
                margin = min(margin, max(CLOSE, path.cost - best.cost + _AS_LIKELY))
                rivals.setdefault(tuple(path.values), path)
        offered = list(rivals.values())[:_MOST_OFFERED]
        pieces = self._pieces(best.steps)
        if not offered:
            return pieces
        shared = set.intersection(*({step[:4] for step in path.steps} for path in (best, *offered)))
        differing = [at for at, step in enumerate(best.steps) if step[:4] not in shared]
        first, last = differing[0], differing[-1] + 1
        start, end = best.steps[first].start, best.steps[last - 1].end
        numeric = pieces[first].numeric or pieces[last - 1].numeric
        kind = pieces[first].kind if last - first == 1 else PieceKind.FIGURE if numeric else PieceKind.FIXED
        piece = self.row.merged(start, end, self._text(best, start, end), kind, TWO_WAYS)
        piece.other_forms = tuple(self._text(path, start, end) for path in offered)
        piece.tie = pieces[last - 1].tie
        return [*pieces[:first], piece, *pieces[last:]]

    def ranked(self, expected: Sequence[Expected]) -> list[_Path]:
        paths: list[list[_Path]] = [[] for _ in range(self.start, self.end + 1)]
        paths[0].append(_Path(0.0, (), expected))
        for at in range(self.start, self.end):
            kept: list[_Path] = []
            seen = set()
            for path in sorted(paths[at - self.start], key=lambda path: path.cost):
                role = path.steps[-1].role if path.steps else None
                state = (role, tuple(path.values), tuple(due.quantity for due in path.expected))
                if state not in seen and len(kept) < _PATHS_KEPT:
                    seen.add(state)
                    kept.append(path)
            for path in kept:
                for longer in self._extended(path, at):
                    paths[longer.steps[-1].end - self.start].append(longer)
        return sorted(paths[-1], key=lambda path: path.cost)

    def _extended(self, path: _Path, at: int) -> Iterator[_Path]:
        last = path.steps[-1].role if path.steps else _Role.WORD
        beside = 0.0 if last in (_Role.WORD, _Role.LABEL, _Role.COUNT) else _SIDE_BY_SIDE
        if beside and (pause := self.row[at].pause) >= _PAUSES[-1][0]:
            beside = 0.0 if pause >= _PAUSES[0][0] else 1.0
        # Words that make one number are seldom two, unless something calls for each.
        runs_on = beside > 1 and (self._parting(at, last) > 0 or self._is_pair(at))
        beside += _RUNS_ON * runs_on
        still = [due._replace(cost=_SIDE_BY_SIDE) for due in path.expected]
        if (cost := self._as_word(at)) is not None:
            expected = [due._replace(cost=min(due.cost, _AFTER_A_WORD)) for due in path.expected]
            step = _Step(self.row.text(at), (), at, at + 1, _Role.WORD)
            yield _Path(path.cost + cost, (*path.steps, step), expected, path.margin)
        if self.label and at == self.start:
            for fit in self._fits(self.label.quantity, at):
                named = named_before(
                    [*self.before[: -self.label.length], fit.text.lower()], self.style.quantities
                )
                yield self._with(path, at, fit, _Role.LABEL, self._claim(fit, False) - 1.5, named)
        for due in path.expected:
            for fit in self._fits(due.quantity, at) if not self._is_bare_oh(at) else ():
                cost = (
                    due.cost + _RUNS_ON * (runs_on and due.cost >= _AGAIN) + self._claim(fit, due.takes_unit)
                )
                yield self._with(path, at, fit, _Role.OWNED, cost, self._after(due, fit), due)
        for due in (Expected(self.style.quantities.cues.get(ANYWHERE, _NOTHING), 0.0), _THIS_CENTURY):
            for fit in self._fits(due.quantity, at):
                yield self._with(path, at, fit, _Role.OWNED, beside + due.cost + self._claim(fit, False), ())
        for fit in numeric_dates(self.row, at, self.style.padded_dates):
            if fit.stops[-1] <= self.end:
                yield self._with(path, at, fit, _Role.OWNED, beside + self._claim(fit, False), ())
        owned = last is _Role.OWNED and not self._halves_a_measure(path, at)
        explained = min(beside, 1.0 if owned else _BEFORE_A_COUNT if self.following.is_count else 9)
        for due in self.following.expected:
            for fit in self._fits(due.quantity, at):
                if fit.stops[-1] == self.end and (fit.text != "0" or not self.row.holds(at - 2, at, VALUES)):
                    yield self._with(
                        path, at, fit, _Role.FOLLOWED, explained + due.cost, (), apart=explained > 1
                    )
        for numeral in self._numerals(at) if not self._is_bare_oh(at) else ():
            if numeral.text[0] not in "+-":
                end = at + numeral.length
                fit = Fit(numeral.text, (numeral.value,), (end,), numeral.cost + _prior(numeral))
                misfit = _MISFIT * (self.claimed and end == self.end)
                if len(numeral.groups) > 3 and any(due.quantity.unit for due in path.expected):
                    misfit = _MISFIT  # No dose is a string of digits.
                misfit *= max(len(numeral.groups) - 2, 1)
                listed = len(numeral.text) > max(len(numeral.groups), 4) and len(numeral.groups) > 2
                yield self._with(
                    path, at, fit, _Role.LOOSE, beside + misfit, still, apart=beside > 1 or listed
                )
        if (cost := self._as_count(at)) is not None:
            value = VALUES[self.row.text(at)]
            fit = Fit(str(value), (value,), (at + 1,), cost)
            yield self._with(path, at, fit, _Role.COUNT, explained, [due._replace(cost=0.0) for due in still])
        for fit in self._loose_ranges(at):
            dose = self.row.text(self.end) in DOSE_UNITS  # The second may correct the first.
            yield self._with(path, at, fit, _Role.FOLLOWED, explained, (), apart=explained > 1 or dose)

    def _with(
        self,
        path: _Path,
        at: int,
        fit: Fit,
        role: _Role,
        cost: float,
        expected: Sequence[Expected],
        due: Expected | None = None,
        apart: bool = False,
    ) -> _Path:
        end = fit.stops[-1]
        partings = [self._parting(stop, role) for stop in fit.stops if stop < self.end]
        pauses = [self.row[inner].pause for inner in range(at + 1, end) if inner not in fit.stops]
        hesitation = sum(next((cost for least, cost in _PAUSES if pause >= least), 0.0) for pause in pauses)
        in_digits = due is not None and due.quantity is not _HOW_MANY and due.adjacent
        pronoun = fit.values == (1,) and at == self.start and end == self.end and due and due.takes_unit
        in_digits = in_digits and not pronoun
        start = at - self.label.length if self.label and role is _Role.LABEL else at
        text = self._with_fraction(fit, at, role)
        step = _Step(text, fit.values, start, end, role, in_digits, apart)
        parted = hesitation > 0 or any(partings) or self._scaled(at) is not None
        named = role is _Role.OWNED and due is not None and due.takes_unit
        joined = not named and self._may_be_two(at, end)
        margin = max(path.margin, CLOSE_IF_PARTED * parted, CLOSE_IF_JOINED * joined)
        return _Path(
            path.cost + fit.cost + cost + hesitation + sum(partings), (*path.steps, step), expected, margin
        )

    def _may_be_two(self, at: int, end: int) -> bool:
        """A product's number before its amount ("Omnipaque 300, 1.5 mL"), or the start of "8, 10 and 12"."""
        said = self.row.texts(at, end)
        if "hundred" in said[:-1] and end == self.end and self.following.is_unit:
            name = self.row.text(at - 1)
            unknown = len(name) > 3 and name.isalpha() and not word_class(name)
            counted = self.row.text(end + 1) in COUNTED and self.row.text(end + 1).endswith("s")
            return unknown or counted or ("point" in said and self.row.text(end) in DOSE_UNITS)
        groups = next((found.groups for found in self._numerals(at) if found.length == end - at), ())
        listed = self.row.text(end) in ("and", "or") and self.row.holds(end + 1, end + 4, VALUES)
        return listed and len(groups) == 2 and int(groups[0]) < int(groups[1])

    def _numerals(self, at: int) -> Sequence[Numeral]:
        if at >= self.end:
            return ()
        found = [numeral for numeral in self.numerals[at - self.start] if at + numeral.length <= self.end]
        return [*found, scaled] if (scaled := self._scaled(at)) else found

    def _fits(self, quantity: Quantity, at: int) -> list[Fit]:
        if (quantity, at) not in self._fitted:
            around = self.row.texts(self.start - _NEAR, self.end + _NEAR)
            self._fitted[quantity, at] = [
                fit
                for shape in quantity.shapes
                if not shape.near or not shape.near.isdisjoint(around)
                for fit in shape.fits(self.row, at, self._numerals)
            ]
        return self._fitted[quantity, at]

    def _claim(self, fit: Fit, takes_unit: bool) -> float:
        taken = self.following.is_count or (self.following.is_unit and not takes_unit)
        return _TAKEN if taken and fit.stops[-1] == self.end else 0.0

    def _after(self, due: Expected, fit: Fit) -> list[Expected]:
        """The next measure of a panel, the same one again, or how many of a dose."""
        series = due.quantity.unit or fit.text.isalpha()
        expected = [due._replace(cost=_AGAIN_IN_A_SERIES if series else _AGAIN)]
        for skipped, cost in enumerate((_NEXT_IN_PANEL, _SKIPPING)[: len(due.then)]):
            expected.append(due._replace(quantity=due.then[skipped], cost=cost, then=due.then[skipped + 1 :]))
        dispensed = self.before[-1:] == ["number"] and fit.values[0] >= 20
        if (due.quantity.unit or dispensed) and self.row.text(self.end) in DIRECTIONS | {
            "at",
            "a",
            "in",
            "qhs",
        }:
            expected.append(Expected(_HOW_MANY, 1.0, takes_unit=False))
        return expected

    def _parting(self, at: int, role: _Role) -> float:
        """The cost of ending a figure before this word, where one ordinary number would go on."""
        before, word = self.row.text(at - 1), self.row.text(at)
        rest = at + (word == "and" and before in MULTIPLIERS)
        if before in MULTIPLIERS:
            parts = self.row.text(rest) in VALUES and before not in self.row.texts(rest, rest + 3)
        elif word == "point":
            parts = "point" not in self.row.texts(at - 3, at) and self.row.text(at + 1) in VALUES | DIGITS
        else:
            tens = VALUES.get(before, 0) >= 20 and 0 < VALUES.get(word, 0) < 10
            decimal = word in DIGITS and before in DIGITS and "point" in self.row.texts(at - 3, at - 1)
            paired = before == "oh" and word in DIGITS and self.row.text(at + 1) not in ZEROS
            parts = tens or paired or (decimal and self.row.text(at + 1) not in ("point", *MULTIPLIERS))
        if not parts or self.row[at].pause >= _PAUSES[0][0]:
            return 0.0
        if self.row[at].pause >= _PAUSES[-1][0]:
            return 0.1
        if rest > at and self.before[-1:] == ["between"] and "and" not in self.row.texts(rest, self.end + 2):
            return -1.0
        return 2.0 + 2.5 * (rest > at) + 2.0 * (self.following.is_unit and role is not _Role.LABEL)

    def _is_pair(self, at: int) -> bool:
        return 0 < VALUES.get(self.row.text(at - 1), 0) < 10 <= VALUES.get(self.row.text(at), 0)

    def _halves_a_measure(self, path: _Path, at: int) -> bool:
        """The unit of "weight one sixty five pounds" is the weight's own, and calls for no second number."""
        if not (self.following.is_unit and self._is_pair(at)):
            return False
        whole = 100 * VALUES[self.row.text(at - 1)] + VALUES[self.row.text(at)]
        return any(not due.quantity.unit and due.quantity.allows(whole) for due in path.expected)

    def _as_word(self, at: int) -> float | None:
        """The cost of leaving a word as it is, if it may be."""
        before, word, following = (self.row.text(place) for place in (at - 1, at, at + 1))
        if word == "point":
            if before in _POINT_IS_A_NOUN or before.endswith("'s"):
                size = before in ("a", "the") and not self.row.text(self.end).endswith("s")
                return -2.0 if not self.following.is_unit else 3.0 if size else 0.0
            return 0.0 if self.row.texts(at - 2, at) == ["at", "one"] else 9.0
        if word in ZEROS:
            return (
                0.0
                if word == "o" and (len(following) == 1 or following == "two")
                else 6.0
                if word == "o"
                else 9.0
            )
        if word in _BETWEEN or word in SIGNS:
            return 0.0
        if word == "hundred" and before in ("few", "several", "per", "couple"):
            return -3.0
        if word in MULTIPLIERS and before in VALUES:
            return 20.0
        unsigned = any(numeral.text[0] not in "+-" for numeral in self._numerals(at))
        return None if unsigned and (word in VALUES or word not in STARTS) else 12.0

    def _is_bare_oh(self, at: int) -> bool:
        return self.row.text(at) in ZEROS and len(self._numerals(at)) == 1

    def _as_count(self, at: int) -> float | None:
        """The cost of "two" as a count in "two twenty milligram tablets"."""
        count, unit = VALUES.get(self.row.text(at), 0), self.row.text(self.end)
        if not 0 < count <= 12 or not self.following.expected or self.row.text(at - 1) in _NO_COUNT_AFTER:
            return None
        if VALUES.get(self.row.text(at + 1), 0) == 0 or at + 1 == self.end:
            return None
        nouns = self.row.texts(self.end + 1, self.end + 4)
        if unit.endswith("s"):
            return 3.0 if count > 1 and unit in MEASURES and not COUNTED.isdisjoint(nouns[:2]) else None
        if any(noun in COUNTED and noun.endswith("s") == (count > 1) for noun in nouns):
            return 1.5
        if count > 1:
            return 3.5 if any(noun.endswith("s") and len(noun) > 4 for noun in nouns) else None
        return 3.5 if unit + "s" in MEASURES | TIME_UNITS and len(unit) > 2 else None

    def _loose_ranges(self, at: int) -> Iterator[Fit]:
        """ "Two three weeks" and "sixty seventy percent"."""
        low, high = VALUES.get(self.row.text(at), 0), VALUES.get(self.row.text(at + 1), 0)
        steps = 5 if high > 10 else 1
        fluent = self.row[at].last == self.row[at + 1].first
        if (
            self.claimed
            and fluent
            and at + 2 == self.end
            and low < high <= 2 * low
            and not low % steps + high % steps
        ):
            text = f"{low}-{high}" if self.style.hyphen_ranges else f"{low} to {high}"
            yield Fit(text, (low, high), (at + 1, at + 2), 1.5 + rarity(high))

    def _scaled(self, at: int) -> Numeral | None:
        """The "two" of "two to three hundred" as 200."""
        if "hundred" not in (words := self.row.texts(at, self.end)) and "thousand" not in words:
            return None
        between = next((place for place in (1, 2) if words[place : place + 1] in (["to"], ["or"])), 0)
        if not between or self.row.text(at - 1) in VALUES | dict.fromkeys(MULTIPLIERS):
            return None
        lows = [low for low in self.numerals[at - self.start] if low.length == between and not low.groups]
        highs = [high for high in self.numerals[at + between + 1 - self.start] if not high.groups]
        if not lows or len(highs) < 2 or words[between + highs[-1].length] not in MULTIPLIERS:
            return None
        head = max(high.value for high in highs if high.value < 100 or high is highs[0])
        if not 0 < lows[0].value < head <= 5 * lows[0].value or highs[-1].value < 100 * head:
            return None
        value = round(lows[0].value * highs[-1].value / head)
        cost = rarity(lows[0].value) - rarity(value) - 2
        return Numeral(between, f"{value:,}" if value >= 10_000 else str(value), value, cost)

    def _with_fraction(self, fit: Fit, at: int, role: _Role) -> str:
        """2-1/2 years and tablets, but 2.5 mg."""
        numeral = next(
            (found for found in self._numerals(at) if found.fraction and found.text == fit.text), None
        )
        decimal = self.row.text(self.end).startswith(_METRIC) and self.row.text(fit.stops[-1]) not in (
            "and",
            "or",
        )
        decimal = decimal or role is _Role.OWNED or (role is _Role.FOLLOWED and not self.claimed)
        return numeral.fraction if numeral and not decimal else fit.text

    def _pieces(self, steps: Sequence[_Step]) -> list[Piece]:
        pieces: list[Piece] = []
        for last, step in zip([None, *steps], steps, strict=False):
            if step.role is _Role.WORD:
                if (
                    len(steps) == 3
                    and last
                    and (
                        step.text == "or" or ([other.role for other in steps] == _PAIR and step.text == "and")
                    )
                ):
                    pieces[-1].tie = " "
                pieces.append(replace(self.row[step.start]))
                continue
            plain = len(step.values) == 1 and step.text.replace(",", "").replace(".", "").isdecimal()
            check = SIDE_BY_SIDE if step.unexplained and self.row[step.start].pause < _PAUSES[0][0] else None
            piece = self.row.merged(
                step.start, step.end, step.text, PieceKind.NUMBER if plain else PieceKind.FIGURE, check
            )
            word = self.row.text(step.start)
            if plain and step.end - step.start == 1 and word in ONES[:11] and piece.whole == VALUES[word]:
                piece.spelled = "" if step.in_digits else word
            beside = last is not None and last.role is not _Role.WORD
            counts = step.role is not _Role.LOOSE and self.following.is_count and step.end == self.end
            if step.role is _Role.COUNT or (
                beside and piece.spelled and (counts or step.role is _Role.OWNED)
            ):
                piece.text, piece.kind, piece.spelled = word, PieceKind.WORD, ""
            if last and beside and self.row[step.start].pause < _PAUSES[0][0]:
                sized = step.role is _Role.FOLLOWED and not self.following.is_count
                if counted := sized and last.role is _Role.LOOSE and pieces[-1].spelled:
                    pieces[-1] = replace(pieces[-1], text=counted, kind=PieceKind.WORD, spelled="")
                pieces[-1].tie = " " if counted or last.role in (_Role.LABEL, _Role.COUNT) else ", "
            pieces.append(piece)
        return pieces

    def _text(self, path: _Path, start: int, end: int) -> str:
        """What a path writes for these words."""
        steps = [step for step in path.steps if start <= step.start < end]
        name = "".join(f"{word} " for word in self.row.texts(start, steps[0].start))
        pieces = self._pieces(steps)
        return name + "".join(piece.text + (piece.tie or " ") for piece in pieces).rstrip(", ")


def _prior(numeral: Numeral) -> float:
    """Any long string of digits is as likely as another."""
    digits = len(numeral.text)
    return (
        5.0 + 0.6 * digits
        if numeral.groups and (digits > 4 or numeral.text[0] == "0")
        else rarity(numeral.value)
    )
