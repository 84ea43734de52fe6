"""What a DOCX file leaves to Word to work out: a run's formatting, and a list item's number."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from docx.oxml.ns import qn
from docx.oxml.xmlchemy import BaseOxmlElement as Element
from num2words import num2words
from reportlab.lib.sequencer import Sequencer

from engine.text.formats.page import ScriptPosition, refusal
from engine.text.formats.symbols import bullet, is_symbol_font

W = qn("w:p").removesuffix("p")
VAL = f"{W}val"

_TOGGLES = ("vanish", "strike", "dstrike", "caps")
_POSITIONS = {"superscript": ScriptPosition.SUPERSCRIPT, "subscript": ScriptPosition.SUBSCRIPT}
_RAISED_HALF_POINTS = 4

_OWN_LIST = re.compile(r"Earmark\d+_(\d)_([ST]*)")


def list_name(number: int, level: int, indent: str) -> str:
    """The name of an exported list, which keeps the spaces and tabs that stood before its items."""
    return f"Earmark{number}_{level}_{indent.replace(' ', 'S').replace(chr(9), 'T')}"


def value(parent: Element | None, *path: str) -> str | None:
    """The w:val of a descendant; "1" if it has none, and None if it is absent."""
    found = None if parent is None else parent.find("/".join(W + name for name in path))
    return None if found is None else str(found.get(VAL, "1"))


def is_on(setting: str | None) -> bool:
    return setting not in (None, "0", "false", "off")


@dataclass(frozen=True)
class RunStyle:
    """How a run looks. `fonts` are the symbol fonts, if any, for ASCII and for other characters."""

    hidden: bool
    struck: bool
    capitals: bool
    white: bool
    position: ScriptPosition
    fonts: tuple[str | None, str | None]


class Styles:
    """A document's styles, which resolve each run's look."""

    def __init__(self, styles: Element | None, fonts: Element | None) -> None:
        listed = [] if styles is None else styles.findall(f"{W}style")
        self._styles = {style.get(f"{W}styleId"): style for style in listed}
        usual = (each for each in listed if is_on(each.get(f"{W}default")))
        self.default = next((s.get(f"{W}styleId") for s in usual if s.get(f"{W}type") == "paragraph"), None)
        self._defaults = _settings(None if styles is None else styles.find(f"{W}docDefaults/*/{W}rPr"))
        self._declared = {
            font.get(f"{W}name")
            for font in ([] if fonts is None else fonts)
            if value(font, "charset") == "02"
        }
        self._looks: dict[object, RunStyle] = {}

    def chain(self, name: str | None) -> Iterator[Element]:
        """A style, then those that it is based on."""
        seen = set()
        while name in self._styles and name not in seen:
            seen.add(name)
            yield self._styles[name]
            name = value(self._styles[name], "basedOn")

    def look(self, paragraph_style: str | None, run_properties: Element | None) -> RunStyle:
        direct = _settings(run_properties)
        key = (paragraph_style, *direct.items())
        if key not in self._looks:
            self._looks[key] = self._resolve(paragraph_style, direct)
        return self._looks[key]

    def symbol_font(self, font: str | None) -> str | None:
        return font if font and is_symbol_font(font, font in self._declared) else None

    def _resolve(self, paragraph_style: str | None, direct: dict[str, str]) -> RunStyle:
        paragraph, character = map(self._inherited, (paragraph_style, direct.get("rStyle")))
        settings = self._defaults | paragraph | character
        for name in ("vanish", "strike", "caps"):  # Set by both styles, these cancel out.
            if name in paragraph or name in character:
                settings[name] = str(int(is_on(paragraph.get(name)) != is_on(character.get(name))))
        settings |= direct
        hidden, struck, twice_struck, capitals = (is_on(settings.get(name)) for name in _TOGGLES)
        lift = re.match(r"(\d*)(.*pt)?", settings.get("position", ""))
        raised = lift and int(lift[1] or 0) * (2 if lift[2] else 1) >= _RAISED_HALF_POINTS
        level = ScriptPosition.BASELINE if settings.get("u", "none") == "none" else ScriptPosition.UNDERLINED
        return RunStyle(
            hidden,
            struck or twice_struck,
            capitals,
            settings.get("color", "").upper() == "FFFFFF" and not {"shd", "highlight"} & settings.keys(),
            _POSITIONS.get(settings.get("vertAlign", ""), ScriptPosition.RAISED if raised else level),
            (self.symbol_font(settings.get("ascii")), self.symbol_font(settings.get("hAnsi"))),
        )

    def _inherited(self, name: str | None) -> dict[str, str]:
        settings: dict[str, str] = {}
        for style in self.chain(name):
            settings = _settings(style.find(f"{W}rPr")) | settings
        return settings


def _settings(run_properties: Element | None) -> dict[str, str]:
    settings = {}
    for each in [] if run_properties is None else run_properties.iterchildren(f"{W}*"):
        if each.tag == f"{W}rFonts":
            for kind in ("ascii", "hAnsi"):
                if font := each.get(f"{W}{kind}Theme") or each.get(W + kind):
                    settings[kind] = font
        else:
            settings[each.tag.removeprefix(W)] = each.get(VAL, "1")
    return settings


class Numbering:
    """Counts list items, in the order that they are read."""

    def __init__(self, numbering: Element | None, styles: Styles) -> None:
        def by(tag: str, key: str) -> dict[str | None, Element]:
            return (
                {} if numbering is None else {each.get(W + key): each for each in numbering.findall(W + tag)}
            )

        self._lists, self._definitions = by("num", "numId"), by("abstractNum", "abstractNumId")
        self._styles = styles
        self._counts: dict[Element, dict[int, int]] = {}
        self._begun: set[tuple[str | None, int]] = set()

    def label(self, properties: Element | None, style: str | None) -> tuple[str, str]:
        """The indent, and the number or bullet, of the next paragraph, which has these properties."""
        styles = list(self._styles.chain(style))
        sources = [properties, *(each.find(f"{W}pPr") for each in styles)]
        name, depth = (
            next(filter(None, (value(source, "numPr", key) for source in sources)), None)
            for key in ("numId", "ilvl")
        )
        if name not in self._lists or (definition := self._definition(name)) is None:
            return "", ""
        overrides = {int(each.get(f"{W}ilvl")): each for each in self._lists[name].iter(f"{W}lvlOverride")}
        levels = {
            int(each.get(f"{W}ilvl")): each
            for holder in (definition, self._lists[name])
            for each in holder.iter(f"{W}lvl")
        }
        names = {each.get(f"{W}styleId") for each in styles}
        at = int(depth or next((n for n, level in levels.items() if value(level, "pStyle") in names), 0))
        if at not in levels:
            return "", ""
        # Lists with one definition count on together, unless one restarts.
        counts = self._counts.setdefault(definition, {})
        restart = value(overrides.get(at), "startOverride")
        if at not in counts or (restart and (name, at) not in self._begun):
            counts[at] = int(restart or value(levels[at], "start") or 0)
        else:
            counts[at] += 1
        self._begun.add((name, at))
        for other, level in levels.items():
            if other < at:
                counts.setdefault(other, int(value(level, "start") or 0))
            elif other > at and at < int(value(level, "lvlRestart") or other):
                counts.pop(other, None)
        own = _OWN_LIST.fullmatch(value(definition, "name") or "")
        indent = own[2].replace("S", " ").replace("T", "\t") if own and int(own[1]) == at else ""
        return indent, self._written(levels, at, counts)

    def _definition(self, name: str | None) -> Element | None:
        definition = self._definitions.get(value(self._lists.get(name), "abstractNumId"))
        for style in self._styles.chain(value(definition, "numStyleLink")):
            linked = self._lists.get(value(style, "pPr", "numPr", "numId"))
            return self._definitions.get(value(linked, "abstractNumId"))
        return definition

    def _written(self, levels: dict[int, Element], at: int, counts: dict[int, int]) -> str:
        pattern, look = (
            value(levels[at], "lvlText") or "",
            self._styles.look(None, levels[at].find(f"{W}rPr")),
        )
        if look.hidden:
            return ""
        if value(levels[at], "numFmt") == "bullet":
            return bullet(pattern, look.fonts[0])

        def number(found: re.Match[str]) -> str:
            level = int(found[1]) - 1
            if level not in counts:
                return ""
            form = next((each.get(VAL) for each in levels[level].iter(f"{W}numFmt")), "decimal")
            return numeral(counts[level], "decimal" if is_on(value(levels[at], "isLgl")) else form)

        return re.sub(r"%(\d)", number, pattern)


def numeral(number: int, form: str) -> str:
    """A list's number in one of Word's formats."""
    match form:
        case "decimal":
            return str(number)
        case "decimalZero":
            return f"{number:02}"
        case "none" | "bullet":
            return ""
        case "lowerLetter" | "upperLetter" if 0 < number < 1000:
            text = chr(ord("a") + (number - 1) % 26) * ((number + 25) // 26)
        case "lowerRoman" | "upperRoman" if 0 < number < 4000:
            counter = Sequencer()
            counter.setFormat("item", "i")
            counter.reset("item", number - 1)
            text = counter.nextf("item")
        case "ordinal" | "ordinalText" | "cardinalText":
            kind = {"ordinal": "ordinal_num", "ordinalText": "ordinal", "cardinalText": "cardinal"}[form]
            text = num2words(number, to=kind).capitalize()
        case _:
            raise refusal(f"a list numbered in the style {form}", "Number it 1, 2, 3")
    return text.upper() if form.startswith("upper") else text
