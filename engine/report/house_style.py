"""House style: the shipped rules, with an office's changes on top."""

import difflib
import re
import tomllib
from dataclasses import dataclass
from importlib.resources import files
from typing import Any

from engine.errors import EarmarkError
from engine.report.pieces import Row
from engine.report.safety import unsafe_forms

MAX_CHARACTERS = 1_000_000

_CHOICES = {
    "heading_case": ("learned", "upper"),
    "blank_line_before_heading": ("learned", "always", "never"),
    "small": ("learned", "words", "digits"),
    "ranges": ("learned", "hyphen", "to"),
    "dates": ("learned", "padded", "plain"),
}
_SETTINGS = ("layout", "numbers")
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
    units: dict[str, str]
    per: dict[str, str]
    phrases: dict[str, str]
    titles: dict[str, str]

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
    for given, entries in changes.items():
        name = _known(given, tables, "table")
        if not isinstance(entries, dict):
            raise StyleError(f"{given} must be a table, written [{name}]")
        for key, value in entries.items():
            if name in _SETTINGS:
                key = _known(key, tables[name], f"[{name}] setting")
                tables[name][key] = _setting(key, value)
            else:
                tables[name][" ".join(key.lower().split())] = _written_form(name, key, value)
    settings = {key: value for name in _SETTINGS for key, value in tables.pop(name).items()}
    forms: dict[str, Any] = {
        name: {said: form for said, form in table.items() if form} for name, table in tables.items()
    }
    return HouseStyle(**settings, **forms)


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
