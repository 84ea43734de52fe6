"""What numbers belong to: drugs, measures, labels, sizes and counts, and their names among words.

resources/drugs.toml and resources/quantities.toml hold them, and an office's house style adds to those.
"""

import math
import re
import tomllib
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cache, cached_property

import resources
from engine.report.shapes import ROMAN, Part, Shape, ShapeError, one_of, parse_shape, parse_shapes

TABLES = ("drugs", "measures", "panels", "cues", "labels", "sizes", "counts")
ANYWHERE = "*"  # The cue whose shapes need no name.
LONGEST_NAME = 7  # Spoken words.

# Each name's figures in an office's reports, with the number of reports. A dose has its unit: "40 mg".
SeenFigures = dict[str, dict[str, int]]

MICROGRAMS = {"mcg": 1, "mg": 1000, "g": 1_000_000}
_DRUG_UNITS = (*MICROGRAMS, "units", "mEq", "mmol", "mL")
_STRENGTH = re.compile(r"[\d.]+(?:/[\d.]+)*")
# Half a tablet or several.
_MULTIPLES = (0.5, 1.5, 2, 3, 4)
_MULTIPLE_COST = 2.0
_UNSEEN_REPORTS = 4  # Keeps a few reports from outweighing the shipped strengths.
_LEAST_FOR_A_MEASURE = 2.5  # A measure's next value is seldom one that it had before.
_LETTERS = re.compile(r"(?<=\b\w) (?=\w\b)")


@dataclass(frozen=True, eq=False)
class Quantity:
    """The shapes that the figures of one thing take. Only a drug has a `unit`."""

    shapes: tuple[Shape, ...]
    unit: str = ""

    def allows(self, value: float) -> bool:
        """Whether a lone number fits, or is the first of a combination."""
        parts = (shape.parts[0] for shape in self.shapes)
        return any(value in part.costs if part.costs else part.low <= value <= part.high for part in parts)


@dataclass(frozen=True)
class Quantities:
    """Each table by `lookup_key`. `written` has the names that have capitals or hyphens."""

    drugs: dict[str, Quantity] = field(default_factory=dict)
    measures: dict[str, Quantity] = field(default_factory=dict)
    panels: dict[str, tuple[str, ...]] = field(default_factory=dict)
    cues: dict[str, Quantity] = field(default_factory=dict)
    labels: dict[str, Quantity] = field(default_factory=dict)
    sizes: dict[str, Quantity] = field(default_factory=dict)
    counts: dict[str, Quantity] = field(default_factory=dict)
    written: dict[str, str] = field(default_factory=dict)

    @cached_property
    def endings(self) -> frozenset[str]:
        """The last words of the names that come before a figure."""
        tables = (self.drugs, self.measures, self.panels, self.cues, self.labels)
        return frozenset(name.split()[-1] for table in tables for name in table)

    def extended(self, tables: Mapping[str, Mapping[str, object]]) -> "Quantities":
        """An entry takes the place of any of its name, and an empty one takes that out."""
        copy = Quantities(**{name: dict(getattr(self, name)) for name in (*TABLES, "written")})
        for table in TABLES:
            for names, text in tables.get(table, {}).items():
                try:
                    copy._add(table, [name.strip() for name in names.split(",")], text)
                except ShapeError as error:
                    raise ShapeError(f"[{table}] {names!r}: {error}") from error
        return copy

    def _add(self, table: str, names: list[str], text: object) -> None:
        if not isinstance(text, str):
            raise ShapeError('needs text in quotes, as in "5 10 20 mg" or "0.5..9.0"')
        if not all(0 < len(lookup_key(name.split()).split()) <= LONGEST_NAME for name in names):
            raise ShapeError(f"a name needs one to {LONGEST_NAME} words")
        entry: Quantity | tuple[str, ...] | None = None
        if table == "panels" and text:
            entry = tuple(lookup_key(name.split()) for name in text.split(","))
            if unknown := [name for name in entry if name not in self.measures]:
                raise ShapeError(f"{unknown[0]!r} is not under [measures]")
        elif table == "counts" and text:
            entry = Quantity(_with_points_said(parse_shapes(text)))
        elif text or table == "labels":
            entry = _drug(text) if table == "drugs" else Quantity(parse_shapes(text))
        for name in names:
            if entry:
                getattr(self, table)[lookup_key(name.split())] = entry
            else:
                getattr(self, table).pop(lookup_key(name.split()), None)
            if entry and (not name.islower() or "-" in name):
                self.written[name.lower()] = name

    def ranked_by(self, seen: SeenFigures) -> "Quantities":
        """With the figures of an office's reports as further shapes, and the drugs that only it knows."""
        drugs, measures, cues = dict(self.drugs), dict(self.measures), dict(self.cues)
        for name, counts in seen.items():
            doses = {tuple(figure.split()): count for figure, count in counts.items() if " " in figure}
            if doses and (name in drugs or (name not in measures and name not in cues)):
                unit = drugs[name].unit if name in drugs else max(doses, key=doses.__getitem__)[1]
                amounts = {_in_unit(dose[0], dose[1], unit): count for dose, count in doses.items()}
                drug = drugs.get(name) or _drug(f"{' '.join(amounts)} {unit}")
                drugs[name] = replace(drug, shapes=(*drug.shapes, *_seen_shapes(amounts, 0.0)))
            for table, form in ((measures, r"[\d.]+"), (cues, r"\w+")):
                plain = {
                    text: count for text, count in counts.items() if count > 1 and re.fullmatch(form, text)
                }
                if plain and name in table:
                    least = _LEAST_FOR_A_MEASURE * (table is measures)
                    table[name] = Quantity((*table[name].shapes, *_seen_shapes(plain, least)))
        return replace(self, drugs=drugs, measures=measures, cues=cues)


def lookup_key(words: Sequence[str]) -> str:
    """The same for "q t c" and "QTc", and for "co amoxiclav" and "co-amoxiclav"."""
    key = " ".join(words).lower()
    if "-" in key or "/" in key:
        key = " ".join(key.replace("-", " ").replace("/", " ").split())
    return _LETTERS.sub("", key) if " " in key else key


def names_ending(words: Sequence[str], end: int, endings: frozenset[str]) -> Iterator[tuple[str, int]]:
    """Each name that could end here, and where it starts, longest first."""
    if end and (len(last := words[end - 1]) == 1 or last in endings or not last.isalpha()):
        for start in range(max(end - LONGEST_NAME, 0), end):
            if words[start][:1].isalpha() and last[:1].isalnum():
                yield lookup_key(words[start:end]), start


def converted(value: float, unit: str, wanted: str) -> float | None:
    if unit in MICROGRAMS and wanted in MICROGRAMS:
        return round(value * MICROGRAMS[unit] / MICROGRAMS[wanted], 6)
    return value if unit == wanted else None


@cache
def shipped_quantities() -> Quantities:
    texts = ((resources.FOLDER / name).read_text("utf-8") for name in ("drugs.toml", "quantities.toml"))
    return Quantities().extended(tomllib.loads("\n".join(texts)))


def _drug(text: str) -> Quantity:
    *strengths, unit = text.split() or [""]
    if unit not in _DRUG_UNITS or not strengths or not all(map(_STRENGTH.fullmatch, strengths)):
        raise ShapeError(f'write its strengths and then one of {", ".join(_DRUG_UNITS)}: "5 10 5/325 mg"')
    shapes = [parse_shape(strength) for strength in strengths]
    lone = [value for shape in shapes if len(shape.parts) == 1 for value in shape.parts[0].costs]
    others = [
        replace(shape, cost=1.0) for shape in shapes if len(shape.parts) > 1 or not shape.parts[0].costs
    ]
    if lone:
        multiples = one_of(sorted({round(value * times, 6) for value in lone for times in _MULTIPLES}))
        others += [Shape(("", ""), (one_of(lone),)), Shape(("", ""), (multiples,), _MULTIPLE_COST)]
    return Quantity(tuple(map(_with_tenths, _with_points_said(others))), unit)


def _with_tenths(shape: Shape) -> Shape:
    """Only a combination makes a point plain enough to supply: "seven five three twenty five"."""
    if len(shape.parts) == 1:
        return shape
    parts = (replace(part, decimals=1, supplies_point=part.low % 1 > 0) for part in shape.parts)
    return replace(shape, parts=tuple(parts))


def _with_points_said(shapes: Iterable[Shape]) -> tuple[Shape, ...]:
    """No decimal point is supplied in a dose or a count."""
    return tuple(
        replace(shape, parts=tuple(replace(part, supplies_point=False) for part in shape.parts))
        for shape in shapes
    )


def _in_unit(amount: str, unit: str, wanted: str) -> str:
    if "/" in amount:
        return amount
    value = converted(float(amount), unit, wanted)
    return "" if value is None else f"{value:f}"


def _seen_shapes(counts: Mapping[str, int], least: float) -> Iterator[Shape]:
    total = sum(counts.values()) + _UNSEEN_REPORTS
    costs = {figure: max(-math.log(count / total), least) for figure, count in counts.items() if figure}
    arabic = {float(figure): cost for figure, cost in costs.items() if figure.replace(".", "").isdecimal()}
    roman = {float(ROMAN.index(figure) + 1): cost for figure, cost in costs.items() if figure in ROMAN}
    for values in filter(None, (arabic, roman)):
        yield Shape(("", ""), (Part(costs=values, roman=values is roman),))
    for figure in sorted((figure for figure in costs if "/" in figure), key=costs.__getitem__)[:12]:
        yield parse_shape(figure, costs[figure])
