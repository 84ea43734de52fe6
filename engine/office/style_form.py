"""A house style as the fields of a form, and the example that shows what they do."""

import json
import tomllib
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

from engine.errors import EarmarkError
from engine.office.style import stored_style
from engine.report.formatter import format_words, typed_words
from engine.report.house_style import OPTIONS, default_toml, house_style
from engine.report.writing import report_text
from engine.workspace.store import Workspace

EXAMPLE = (
    "seen on three four twenty twenty one with two falls in three to four weeks period "
    "medications colon number one ibuprofen four hundred milligrams q six hours p r n period "
    "number two enoxaparin forty milligrams sub q q h s period plan colon ten c c of saline b i d period"
)

# The tables that an office can add to, each with its label and an example of an entry.
RULE_TABLES = {
    "phrases": ("Phrase", "bid", "twice daily"),
    "units": ("Unit", "milliunit", "mU"),
    "per": ('Unit after "per"', "day", "d"),
    "titles": ("Title", "professor", "Prof."),
    "drugs": ("Drug's strengths", "Brandex", "5 10 20 mg"),
    "measures": ("Test's range", "tacrolimus level", "1.0..30.0"),
    "panels": ("Panel's tests", "renal panel", "BUN, creatinine"),
    "cues": ("Word before a figure", "zone", "I..III"),
    "labels": ("Letters of a figure", "jl", "JL(3.5 4 5)"),
    "sizes": ("Thing with sizes", "sheath", "4..24"),
    "counts": ("Thing that is counted", "puff", "1..8"),
}
_TABLE_OF = {option.name: option.table for option in OPTIONS} | {"list_item": "layout", "headings": "layout"}


class StyleRule(NamedTuple):
    """An entry of one of `RULE_TABLES`. With no `value`, it takes a shipped one out."""

    table: str
    name: str
    value: str


@dataclass
class StyleForm:
    """Every setting's value, and the office's own entries."""

    settings: dict[str, Any]
    rules: list[StyleRule]

    @classmethod
    def of(cls, toml: str) -> "StyleForm":
        style, shipped = house_style(toml), tomllib.loads(default_toml())
        rules = [
            StyleRule(table.lower(), name, value)
            for table, entries in tomllib.loads(toml).items()
            for name, value in entries.items()
            if table.lower() in RULE_TABLES and shipped.get(table.lower(), {}).get(name) != value
        ]
        return cls({name: getattr(style, name) for name in _TABLE_OF}, rules)

    def toml(self) -> str:
        """Only what differs from the shipped rules, so that the rest follows later releases."""
        shipped, tables = tomllib.loads(default_toml()), dict[str, dict[str, Any]]()
        for name, value in self.settings.items():
            if value != shipped[_TABLE_OF[name]][name]:
                tables.setdefault(_TABLE_OF[name], {})[name] = value
        for table, name, value in self.rules:
            if tables.setdefault(table, {}).setdefault(name, value) != value:
                raise EarmarkError(f'house style: "{name}" has two rules. Remove one.')
        return "\n".join(
            f"[{table}]\n" + "".join(f"{_toml(name)} = {_toml(value)}\n" for name, value in entries.items())
            for table, entries in tables.items()
        )


def written_example(workspace: Workspace, toml: str, spoken: str) -> str:
    """How a draft would write `spoken` under these rules, with what the office's reports have taught."""
    style = replace(stored_style(workspace), rules=house_style(toml))
    return report_text(format_words(typed_words(spoken), style))


def _toml(value: object) -> str:
    """JSON's strings and lists of them are TOML's too."""
    return json.dumps(value, ensure_ascii=False)
