"""The ways to say one written token, such as "L4-L5," or "0.5 mg", likeliest first."""

import re
import unicodedata

from engine.text import numbers
from engine.text.numbers import Ways
from engine.text.word_sets import FRACTIONS

# The first way is the plural; "|" parts the ways.
UNITS = {
    "mg": "milligrams|milligram",
    "mcg": "micrograms|microgram|mikes",
    "g": "grams|gram",
    "gm": "grams|gram",
    "kg": "kilograms|kilogram|kilos",
    "ng": "nanograms|nanogram",
    "pg": "picograms|picogram",
    "mL": "milliliters|milliliter|ml|mils",
    "dL": "deciliters|deciliter",
    "L": "liters|liter",
    "cc": "cc|c c's|cc's",
    "cm": "centimeters|centimeter",
    "mm": "millimeters|millimeter",
    "mmHg": "millimeters of mercury|millimeters mercury",
    "mEq": "milliequivalents|milliequivalent",
    "mmol": "millimoles|millimole",
    "micromol": "micromoles|micromole",
    "mCi": "millicuries|millicurie",
    "cGy": "centigray",
    "Gy": "gray",
    "Hz": "hertz",
    "MHz": "megahertz",
    "msec": "milliseconds|millisecond",
    "ms": "milliseconds|millisecond",
    "sec": "seconds|second",
    "min": "minutes|minute|min",
    "hr": "hours|hour",
    "hrs": "hours|hour",
    "lb": "pounds|pound",
    "lbs": "pounds|pound",
    "oz": "ounces|ounce",
    "bpm": "bpm|beats per minute",
}

# These are units wherever they stand. The others are units only after a number.
ALWAYS_UNITS = frozenset({"mg", "mcg", "kg", "ml", "cm", "mm", "mmhg", "meq", "lbs", "mci", "mmol"})

SIGNS = {
    "%": "percent",
    "+": "plus",
    "#": "number",
    "&": "and",
    "°": "degrees",
    "=": "equals|",
    "<": "less than",
    ">": "greater than",
    "≤": "less than or equal to",
    "≥": "greater than or equal to",
    "±": "plus or minus",
    "@": "at",
    "×": "by|times",
}

# A period after one of these ends no sentence.
TITLES = {
    "Dr": "doctor",
    "Drs": "doctors",
    "Mr": "mister",
    "Mrs": "missus",
    "Ms": "miss|ms",
    "St": "saint|st",
    "vs": "versus",
    "approx": "approximately",
}

# Keys are in lower case, without periods. "daily" is what a spoken "q d" is written as.
PHRASES = {
    "bid": "bid|twice a day",
    "tid": "tid|three times a day",
    "qid": "qid|four times a day",
    "prn": "prn|as needed",
    "po": "po|by mouth",
    "qd": "qd|q day|q daily",
    "qod": "qod|every other day",
    "qhs": "qhs|at bedtime",
    "qam": "qam|q am",
    "qpm": "qpm|q pm",
    "daily": "daily|q day|qd|q daily",
    "y/o": "y o|year old",
    "h/o": "h o|history of",
    "s/p": "s p|status post",
    "c/o": "c o|complains of",
    "r/o": "r o|rule out",
    "f/u": "f u|follow up",
    "w/o": "without",
    "and/or": "and or",
    "etc": "etc|et cetera",
    "jr": "jr|junior",
    "subcu": "subcu|sub q",
    "ii": "ii|two",
    "iii": "iii|three",
    "vi": "vi|six",
    "vii": "vii|seven",
    "viii": "viii|eight",
    "ix": "ix|nine",
    "xi": "xi|eleven",
    "xii": "xii|twelve",
    "xiii": "xiii|thirteen",
    "iv": "iv|four",
}

# What else a clipped way of speaking has for these, in lower case. The first may be nothing at all.
_CLIPPED = {
    "/": "|over|on|out of",
    ":": "in|",
    "-": "|dash|minus",
    "mg": "migs",
    "mcg": "mikes|mics",
    "kg": "per kig|per kilo",
    "l": "per litre|litres",
    "min": "per minute",
    "ml": "millilitres|mls",
    "feet": "|foot",
    "pounds": "",
    "i": "one",
    "v": "five",
    "x": "ten",
    "subcutaneously": "sub q|subcu",
}

_UNITS = {unit.lower(): ways for unit, ways in UNITS.items()}
_LOOKALIKES = str.maketrans({"’": "'", "‘": "'", "–": "-", "‑": "-", "⁄": "/", "μ": "mc", "\xad": None})

# Nobody says a longer one (a ruled line, an encoded image), so the rest of it is left out.
_LONGEST_TOKEN = 120

_PIECE = re.compile(
    r"""(?P<date>(?<![\d/])\d\d?(?P<by>[/-])\d\d?(?P=by)(?:\d{4}|\d\d)(?![\d/-]))
    |(?P<time>(?<!\d)[012]?\d:[0-5]\d(?![\d,]\d|\d))
    |(?P<mixed>(?<=\d)[- ](?:[13]/4|1/2|[12]/3|[1-6]/7|[1357]/8)(?!\d))
    |(?P<power>\^\d\d?(?!\d))
    |(?P<area>(?<=/)m2\b)
    |(?P<stage>\b(?-i:(?:I{1,3}|IV)[A-C])\b)
    |(?P<fraction>(?<![\d.])\d/\d(?![\d.]\d|\d))
    |(?P<suture>(?<![\d.])(?:1[01]|\d)-0(?![\d.]\d|\d))
    |(?P<ordinal>\d{1,9}(?:st|nd|rd|th)\b)
    |(?P<decade>(?:19|20|[12](?=\d0))?[1-9]0'?s\b)
    |(?P<number>\d{1,3}(?:,\d{3})+(?!\d)(?:\.\d+)?|\d+(?:\.\d+)?|(?<![\w.)])\.\d+)
    |(?P<dotted>(?<![a-z])(?:[a-z]\.){1,5}[a-z](?![a-z])|\b[a-z]/[a-z]\b|and/or)
    |(?P<word>[^\W\d_]+(?:'[^\W\d_]+)*)
    |(?P<sign>\S)""",
    re.VERBOSE | re.IGNORECASE,
)


def readings(token: str, limit: int, clipped: bool = False) -> Ways:
    """The likeliest ways, as lower-case words. Punctuation is left out.

    `clipped` favours the ways that leave a point, a slash or a unit unsaid: "five three twenty five".
    """
    if token.isascii() and token.isalpha() and not _special(token) and not clipped:
        return [(token.lower(), 1.0)]
    token = unicodedata.normalize("NFKC", re.sub(r"(?<=\d)(?=[¼-¾⁰¹²³⁴-⁹])", " ", token)).translate(
        _LOOKALIKES
    )
    best: Ways = [("", 1.0)]
    for found in _PIECE.finditer(token[:_LONGEST_TOKEN]):
        if ways := _ways(found) + (_clipped(found) if clipped else []):
            best = combine(best, ways, limit)
    return best


def combine(heads: Ways, tails: Ways, limit: int) -> Ways:
    """The likeliest ways to say one thing and then another."""
    shares: dict[str, float] = {}
    for head, first in heads:
        for tail, second in tails:
            both = f"{head} {tail}".strip()
            shares[both] = shares.get(both, 0.0) + first * second
    return sorted(shares.items(), key=lambda way: -way[1])[:limit]


def ranked(ways: str, ratio: float = 0.25) -> Ways:
    return [(way, ratio ** min(rank, 1 + rank / 4)) for rank, way in enumerate(ways.split("|"))]


def _special(word: str) -> bool:
    return (
        word.lower() in PHRASES
        or word.lower() in ALWAYS_UNITS
        or word in TITLES
        or word[:2] in ("II", "IV", "IA", "IB")
    )


def _ways(found: re.Match[str]) -> Ways:
    before, text, after = (
        found.string[: found.start()].rstrip(),
        found[0],
        found.string[found.end() :].lstrip(),
    )
    match found.lastgroup:
        case "date":
            return numbers.say_date(*re.split("[/-]", text))
        case "time":
            return numbers.say_time(*map(int, text.split(":")))
        case "mixed":
            return [(f"and {_in_parts(text[1:])}", 1.0), (f"to {_over(text[1:])}", 0.3)]
        case "power":
            return [(f"to the {numbers.ordinal(int(text[1:]))}", 1.0)]
        case "area":
            return ranked("per meter squared|per square meter|m two")
        case "stage":
            return [(f"{numbers.cardinal(4 if 'V' in text else len(text) - 1)} {text[-1].lower()}", 1.0)]
        case "fraction":
            ways = [(_over(text), 1.0), (_over(text, "out of"), 0.3), (_over(text, "slash"), 0.03)]
            return ways + [(way, 0.6) for way in FRACTIONS.get(text, ())]
        case "suture":
            size = numbers.cardinal(int(text[:-2]))
            return [
                (f"{size} to zero", 0.45),
                (f"{size} oh", 0.4),
                (f"{size} zero", 0.1),
                (f"{size} o", 0.05),
            ]
        case "ordinal":
            return [(numbers.ordinal(int(text[:-2])), 1.0)]
        case "decade":
            way = numbers.say_whole(text.rstrip("'sS"))[0][0]
            return [(f"{way} s", 0.55), (way[:-1] + "ies" if way[-1] == "y" else f"{way}s", 0.45)]
        case "number":
            return _number(before, text)
        case "dotted":
            plain = text.lower().replace(".", "")
            return ranked(PHRASES.get(plain, plain.replace("/", " ")), 0.25 if "/" in plain else 0.1)
        case "word":
            return _word(before, text, after)
    return _sign(before, text, after)


def _clipped(found: re.Match[str]) -> Ways:
    text, before = found[0], found.string[: found.start()]
    if found.lastgroup == "number":
        over = re.fullmatch(r"\D*([1-9]\d?)/", before) if text in ("16", "32", "64") else None
        ways = [(f"{numbers.ordinal(int(text))}s", 1.0)] if over else []
        return [*ways, *numbers.say_clipped(text), *[("oh", 1.0)] * (text == "0")]
    if found.lastgroup in ("fraction", "suture", "time", "date"):
        parts = re.findall(r"\d+", text)
        said = " ".join(
            numbers.digit_by_digit(part, "oh") if part[0] == "0" else numbers.say_whole(part)[0][0]
            for part in parts
        )
        return [(said, 1.0), (" to ".join(numbers.say_whole(part)[0][0] for part in parts), 0.5)]
    if found.lastgroup == "decade" and len(digits := text.rstrip("'sS")) == 3:
        return [(numbers.in_pairs(int(digits))[:-1] + "ies", 1.0)]
    ways = ranked(_CLIPPED[text.lower()], 0.6) if text.lower() in _CLIPPED else []
    return [(way, 1.5 * share) for way, share in ways]


def _in_parts(fraction: str) -> str:
    above, below = map(int, fraction.split("/"))
    return FRACTIONS.get(
        fraction, [f"{numbers.cardinal(above)} {numbers.ordinal(below)}{'s' * (above > 1)}"]
    )[0]


def _over(fraction: str, word: str = "over") -> str:
    return f" {word} ".join(numbers.cardinal(int(part)) for part in fraction.split("/"))


def _number(before: str, text: str) -> Ways:
    ways = numbers.say_number(text)
    if text.isdecimal() and len(text) < 3 and before.lower().rstrip(",") in numbers.MONTHS:
        ways.append((numbers.ordinal(int(text)), 0.8))
    return ways


def _word(before: str, word: str, after: str) -> Ways:
    lower = word.lower()
    counted = before.rstrip("-")[-1:].isdecimal()
    if lower == "x" and after[:1].isdecimal():
        return ranked("x|by", 0.9) if counted else ranked("x|times", 0.9)
    if lower == "h" and counted and re.match(r"\W*q", before, re.IGNORECASE):
        return ranked("h|hours", 0.8)
    if word in ("C", "F") and (before.endswith("°") or re.search(r"\d\d\.\d$", before)):
        return ranked(f"{lower}|{'celsius' if word == 'C' else 'fahrenheit'}", 0.8)
    if lower in _UNITS and (counted or before.endswith("/") or lower in ALWAYS_UNITS):
        if len(lower) == 1 and (after[:1].isdecimal() or word == "l" or word == "G"):
            return [(lower, 1.0)]
        ways = ranked(_UNITS[lower], 0.12)
        if before.endswith("/"):
            return [(ways[0][0], 1.0), (f"per {ways[min(1, len(ways) - 1)][0]}", 0.9), (lower, 0.2)]
        if len(ways) > 1 and (before.endswith("-") or re.search(r"(?<![\d.,])1$", before)):
            ways[1] = (ways[1][0], 0.8)
        return ways
    if word in TITLES:
        return ranked(TITLES[word], 0.1)
    if lower in PHRASES:
        return ranked(PHRASES[lower], 0.8 if set(word) <= set("IVX") and word != "IV" else 0.08)
    return [(lower, 1.0)]


def _sign(before: str, sign: str, after: str) -> Ways:
    between_numbers = before[-1:].isdecimal() and after[:1].isdecimal()
    if sign == "/":
        if between_numbers:
            return [("over", 1.0), ("out of", 0.25 if re.match(r"10\b", after) else 0.02), ("slash", 0.03)]
        if re.split(r"\W", after)[0].lower() in _UNITS:
            return []
        if re.search(r"(?i)(\d|\b(mc?g|kg|ml|meq|g|l|cc|m|cm|units))$", before) and after[:1].isalpha():
            return ranked("|per", 0.9)
        return ranked("|slash", 0.15)
    if sign == "-":
        if between_numbers:
            # A spinal level, as in C5-6, is often said with nothing between.
            return [("to", 1.0), ("", 0.6 if re.search(r"\b[CTLS]\d+$", before) else 0.04)]
        if after[:1].isdecimal() and not before.strip("("):
            return ranked("minus|negative|", 0.6)
        return ranked("|minus", 0.6) if re.match(r"/\d", after) else []
    if sign == ":" and between_numbers:
        return ranked("to|", 0.5)
    return ranked(SIGNS[sign], 0.4) if sign in SIGNS else []
