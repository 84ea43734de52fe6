"""House style: the shipped rules, with an office's changes on top."""

import difflib
import re
import tomllib
from dataclasses import dataclass
from importlib.resources import files
from typing import Any, NamedTuple

from engine.errors import EarmarkError
from engine.report.pieces import Row
from engine.report.quantities import TABLES, Quantities, shipped_quantities
from engine.report.safety import ISMP_PHRASES, ISMP_UNITS, unsafe_forms
from engine.report.shapes import ShapeError

MAX_CHARACTERS = 1_000_000


class Option(NamedTuple):
    """A setting with fixed choices, each with its label. `name` is its key in the file's `table`."""

    table: str
    name: str
    label: str
    choices: dict[str, str]


_LEARNED = {"learned": "As the reports have it"}
OPTIONS = (
    Option("layout", "heading_case", "Headings", _LEARNED | {"upper": "In capitals"}),
    Option(
        "layout",
        "blank_line_before_heading",
        "Blank line before a heading",
        _LEARNED | {"always": "Always", "never": "Never"},
    ),
    Option("numbers", "small", "Zero to ten", _LEARNED | {"words": "In words", "digits": "In digits"}),
    Option("numbers", "ranges", "Ranges", _LEARNED | {"hyphen": "2-3", "to": "2 to 3"}),
    Option("numbers", "dates", "Dates", _LEARNED | {"padded": "03/04/2021", "plain": "3/4/2021"}),
    Option("numbers", "date_order", "Date order", {"month first": "Month first", "day first": "Day first"}),
    Option("numbers", "spacing", "Spacing", {"close": "q.4h.", "ahdi": "q.4 h., as AHDI has it"}),
    Option(
        "safety",
        "do_not_use",
        "Do-not-use list",
        {"joint commission": "The Joint Commission's", "ismp": "ISMP's as well"},
    ),
)
_CHOICES = {option.name: option.choices for option in OPTIONS}
_SETTINGS = ("layout", "numbers", "safety")
_LONGEST_UNIT = 3


class StyleError(EarmarkError):
    """A mistake in an office's house style file."""

    def __init__(self, problem: str) -> None:
        super().__init__(f"house style: {problem}")


@dataclass(frozen=True)
class HouseStyle:
    """The rules that an office chooses. resources/style.toml explains each."""

    heading_case: str
    blank_line_before_heading: str
    list_item: str
    headings: list[str]
    small: str
    ranges: str
    dates: str
    date_order: str
    spacing: str
    do_not_use: str
    units: dict[str, str]
    per: dict[str, str]
    phrases: dict[str, str]
    titles: dict[str, str]
    quantities: Quantities

    @property
    def ismp(self) -> bool:
        return self.do_not_use == "ismp"

    @property
    def day_first(self) -> bool:
        return self.date_order == "day first"

    def every(self, hours: str) -> str:
        return f"q.{hours} h." if self.spacing == "ahdi" else f"q.{hours}h."

    def unit_at(self, row: Row, at: int, per: bool = False) -> tuple[str, int]:
        """The written form of the unit that is said here, or "", and where it ends."""
        for end in range(min(at + _LONGEST_UNIT, len(row.pieces)), at, -1):
            said = " ".join(row.texts(at, end))
            for name in (said, said.removesuffix("s")) if len(said) > 2 else (said,):
                if unit := self.units.get(name) or (per and self.per.get(name)):
                    return unit, end
        return "", at


def default_toml() -> str:
    return (files("resources") / "style.toml").read_text(encoding="utf-8")


def house_style(overrides: str = "") -> HouseStyle:
    """`overrides` is the text of the office's file."""
    if len(overrides) > MAX_CHARACTERS:
        raise StyleError(f"longer than {MAX_CHARACTERS:,} characters")
    tables = tomllib.loads(default_toml())
    try:
        changes = tomllib.loads(overrides)
    except (ValueError, RecursionError) as error:
        hint = '; use straight quotes (")' if re.search("[“”]", overrides) else ""
        raise StyleError(f"not valid TOML: {error}{hint}") from error
    figures: dict[str, dict[str, object]] = {name: {} for name in TABLES}
    for given, entries in changes.items():
        name = _known(given, tables | figures, "table")
        if not isinstance(entries, dict):
            raise StyleError(f"{given} must be a table, written [{name}]")
        for key, value in entries.items():
            if name in figures:
                figures[name][key] = value
            elif name in _SETTINGS:
                key = _known(key, tables[name], f"[{name}] setting")
                tables[name][key] = _setting(key, value)
            else:
                tables[name][" ".join(key.lower().split())] = _written_form(name, key, value)
    settings = {key: value for name in _SETTINGS for key, value in tables.pop(name).items()}
    forms: dict[str, Any] = {
        name: {said: form for said, form in table.items() if form} for name, table in tables.items()
    }
    if settings["do_not_use"] == "ismp":
        forms["phrases"] |= ISMP_PHRASES
        forms["units"] = {said: ISMP_UNITS.get(unit, unit) for said, unit in forms["units"].items()}
    try:
        return HouseStyle(**settings, **forms, quantities=shipped_quantities().extended(figures))
    except ShapeError as error:
        raise StyleError(str(error)) from error


def _known(given: str, known: dict[str, Any], kind: str) -> str:
    if given.lower() in known:
        return given.lower()
    close = difflib.get_close_matches(given.lower(), known, 1)
    hint = f"did you mean {close[0]}?" if close else f"there are {', '.join(known)}"
    raise StyleError(f"no {kind} is called {given!r}; {hint}")


def _setting(key: str, value: object) -> object:
    if key == "headings":
        if isinstance(value, list) and all(isinstance(heading, str) for heading in value):
            return value
        raise StyleError('headings must be a list, such as ["plan", "family history"]')
    if key == "list_item":
        if isinstance(value, str) and re.fullmatch(r"[^\w\n]*N[^\w\n]*", value):
            return value
        raise StyleError('list_item must be N with punctuation, such as "N." or "(N)"')
    if isinstance(value, str) and value.lower() in _CHOICES[key]:
        return value.lower()
    raise StyleError(f"{key} must be one of {', '.join(_CHOICES[key])}, not {value!r}")


def _written_form(table: str, key: str, value: object) -> str:
    if not isinstance(value, str) or not value.isprintable() or not key.strip():
        raise StyleError(f'[{table}] {key!r} needs one line of text in quotes, as in bid = "b.i.d."')
    if unsafe := unsafe_forms(f"1 {value}"):
        raise StyleError(f"[{table}] {key!r}: {unsafe[0].reason}")
    return value.strip()
