"""Writes numbers, once they are chosen, with what belongs to them: 120/80, L4-L5, x3, q.4h., 0.5 mg."""

import re

from engine.report.house_style import HouseStyle
from engine.report.number_words import ORDINALS, VALUES
from engine.report.pieces import Piece, PieceKind, Row
from engine.report.ranking import SIDE_BY_SIDE, TWO_WAYS
from engine.report.safety import safe_dose
from engine.text.word_sets import DOSE_UNITS, FRACTIONS, MEASURES, TIME_UNITS, UNITS, word_set

_JUNCTIONS = {("C7", "T1"), ("C8", "T1"), ("T12", "L1"), ("L5", "S1"), ("L6", "S1")}
_FRACTIONS = ("1/2", "1/4", "3/4")
_IN_WORDS = {way: written for written, ways in FRACTIONS.items() for way in ways}
_POWER_OF = frozenset(["", *"power colonies colony cfu organisms copies cells per".split()])
_PERCENT_PARTS = {"half": "0.5%", "quarter": "0.25%"}
_CHANGES = word_set("from increase increased decrease decreased reduce reduced raise raised change changed")
_NOT_NUMBER_SIGN = word_set("the total large small in record phone telephone security account lot serial")
_HOW_MANY_TIMES = word_set("several many multiple few numerous at all of some other")
_STAGED = word_set("stage grade type class rads birads")
_NO_SIZE = TIME_UNITS | DOSE_UNITS | word_set("am pm o'clock")  # After "by".
_NOT_STAGED = TIME_UNITS | word_set("few couple little lot while long")  # After "a".
_POINT_OF_Q = "“Point” was taken for the period of “q.”, not for a decimal point."
_LEVEL = re.compile(r"[CTLS]\d+")
_TUMOR = re.compile(r"(?:y?p|c)?[TNM]\d[a-d]?")
_AFTER_AN_INJECTION = word_set("before after prior later ago preop postop")
_PLAIN_FIGURE = re.compile(r"[\d.,/+-]+")


def spinal_levels(row: Row, at: int) -> list[Piece] | None:
    level, end = row.text(at), at + 2 + (row.text(at + 1) in ("-", "/"))
    if _LEVEL.fullmatch(level):
        below = f"{level[0]}{int(level[1:]) + 1}"
        if (level, row.text(end - 1)) in _JUNCTIONS or (level[0] != "S" and row.text(end - 1) == below):
            return [row.merged(at, end, f"{level}-{row.text(end - 1)}", PieceKind.FIGURE)]
    return None


def staging(row: Row, at: int) -> list[Piece] | None:
    """Stage IIIB, and the letters of pT3a N0 MX."""
    text, letter = row.text(at), row.text(at + 1)
    if row.text(at - 1) in _STAGED and letter in ("a", "b", "c"):
        alone = len(row.text(at + 2)) != 1 and (letter != "a" or row.text(at + 2) not in _NOT_STAGED)
        end = at + 2 + (letter != "a" and row[at + 2].whole in (1, 2) and row.text(at + 3) not in UNITS)
        stage = text + "".join(row.texts(at + 1, end)).upper()
        return [row.merged(at, end, stage, PieceKind.FIGURE)] if alone or end > at + 2 else None
    if not _TUMOR.fullmatch(text):
        return None
    parts, end = [], at
    while end < at + 9:
        if _TUMOR.fullmatch(row.text(end)):
            lettered = row.text(end + 1) in ("a", "b", "c") and row.text(end + 2) not in _NOT_STAGED
            parts.append(
                row.merged(
                    end, end + 1 + lettered, "".join(row.texts(end, end + 1 + lettered)), row[end].kind
                )
            )
            end += 1 + lettered
        elif unknown := next((n for n in (1, 2) if "".join(row.texts(end, end + n)) in ("nx", "mx")), 0):
            parts.append(row.merged(end, end + unknown, f"{row.text(end)[0].upper()}X", PieceKind.FIGURE))
            end += unknown
        else:
            break
    if len({part.text.lstrip("ypc")[0] for part in parts}) < 2 and text[0] not in "ypc":
        return None
    for part in parts[:-1]:
        part.tie = " "
    return parts


def fraction(row: Row, at: int) -> list[Piece] | None:
    """One that stands alone: two-thirds, and 0.25% for "quarter percent"."""
    if row.text(at - 1) in VALUES or (row.text(at - 1) == "and" and row.text(at - 2) in VALUES):
        return None
    start = at + (row.text(at) in ("a", "one"))
    end = start + 2 + (row.text(start + 1) == "a")
    if row.text(start) in _PERCENT_PARTS and row.text(end - 1) == "percent" and row.text(at - 2) != "and":
        return [row.merged(at, end, _PERCENT_PARTS[row.text(start)], PieceKind.FIGURE)]
    if (
        row.text(at) in VALUES
        and " ".join(row.texts(at, at + 2)) in _IN_WORDS
        and row.text(at + 2) != "degree"
    ):
        if row.text(at + 2) in ("inch", "inches"):
            return [row.merged(at, at + 2, _IN_WORDS[" ".join(row.texts(at, at + 2))], PieceKind.FIGURE)]
        return [row.merged(at, at + 2, "-".join(row.texts(at, at + 2)), PieceKind.FIXED)]
    return None


def part_of_a_year(row: Row, at: int) -> list[Piece] | None:
    """British shorthand: 6/52 is six weeks, and 3/12 three months."""
    count = VALUES.get(row.text(at), 0)
    if not 0 < count <= 12 or row.text(at - 1) in VALUES:
        return None
    if row.text(at + 1) == "twelfths":
        return [row.merged(at, at + 2, f"{count}/12", PieceKind.FIGURE)]
    if row.texts(at + 1, at + 3) == ["fifty", "twos"]:
        return [row.merged(at, at + 3, f"{count}/52", PieceKind.FIGURE)]
    if row.texts(at + 1, at + 3) == ["fifty", "two"] and row.text(at + 3) in ("history", "ago", "time"):
        weeks = row.merged(at, at + 3, f"{count}/52", PieceKind.FIGURE, TWO_WAYS)
        weeks.other_forms = (f"{count}52",)
        return [weeks]
    return None


def chain(row: Row, at: int, hyphen_ranges: bool) -> list[Piece] | None:
    """A number and all that is written on to it without a space."""
    text, end = row.text(at), at + 1
    if not text.lstrip("+-")[:1].isdecimal() or row[at].tie:
        return None
    while not row[end - 1].tie and (link := _link(row, at, end, text, hyphen_ranges)):
        text, end = text + link[0], link[1]
    if row.text(end) == "percent" or row.texts(end, end + 2) == ["per", "cent"]:
        text, end = text + "%", end + 1 + (row.text(end) == "per")
    elif row.text(end) == "s" and not (len(row.text(end + 1)) == 1 and row.text(end + 1).isalpha()):
        text, end = text + "s", end + 1
    return [row.merged(at, end, text, PieceKind.FIGURE)] if end > at + 1 else None


def _link(row: Row, start: int, at: int, text: str, hyphen_ranges: bool) -> tuple[str, int] | None:
    """What the words at `at` add to the figure so far, and where they end."""
    word, after = row.text(at), row[at + 1]
    if word == "plus" and text[-1] != "+" and row[at - 1].whole in range(5):
        adds = after.kind is PieceKind.NUMBER and row.text(at + 2) not in ("plus", *UNITS)
        return None if adds else ("+", at + 1)
    if word == "minus" and after.text in ("over", "out", "/") and "5" in row.texts(at + 2, at + 4):
        return "-", at + 1
    if word == "minus" and text.startswith(("20/", "6/")) and 0 < after.whole < 5:
        return f"-{after.text}", at + 2
    if word == "out" and after.text == "of" and row[at + 2].whole in (4, 5, 6, 10):
        scale = 0 <= row[at - 1 - (text[-1] in "+-")].whole <= row[at + 2].whole
        counted = row.text(at + 3).endswith("s") and row.text(at + 3) not in ("is", "was", "as", "pulses")
        return (f"/{row.text(at + 2)}", at + 3) if scale and not counted else None
    power = ORDINALS.get(row.text(at + 2), 0)
    if row.texts(at - 1, at + 2) == ["10", "to", "the"] and 2 < power <= 12 and row.text(at + 3) in _POWER_OF:
        return f"^{power}", at + 3 + (row.text(at + 3) == "power")
    if not after.numeric or not after.text[0].isdecimal():
        return None
    if word == "and" and row.text(at + 2) == "over" and f"{after.text}/{row.text(at + 3)}" in _FRACTIONS:
        return (f"-{after.text}/{row.text(at + 3)}", at + 4) if text.isdecimal() else None
    mixed = "-" in text and f"{text.rpartition('-')[2]}/{after.text}" in _FRACTIONS
    if word == "over" and row.text(start - 1) in ("every", "each"):  # "2 units for every 50 over 150".
        return None
    if word == "/" or (word == "over" and (mixed or row.text(at + 2) not in TIME_UNITS)):
        return f"/{after.text}", at + 2
    if word == "-" or (word == "to" and _is_range(row, start, at, text, hyphen_ranges)):
        return f"-{after.text}", at + 2
    return (f":{after.text}", at + 2) if word == ":" and row[at - 1].whole >= 0 else None


def _is_range(row: Row, start: int, at: int, text: str, hyphen: bool) -> bool:
    if row.holds(start - 2, start, _CHANGES):
        return False
    if re.fullmatch(r"\d+-\d+/\d\d+", text):  # The second half of 130-140/70-80.
        return int(text.rpartition("/")[2]) < row[at + 1].whole
    if not text.replace(".", "", 1).isdecimal():
        return False
    high, _, below = row.text(at + 1).partition("/")
    end = at + 2
    if row.text(end) == "over":
        below, end = row.text(end + 1), end + 2
    if below:
        pressures = row.text(end) == "to" and row[end + 1].whole > 0 and row.text(end + 2) != "over"
        return pressures or f"{high}/{below}" in _FRACTIONS
    hyphen = hyphen or row.text(start - 1) == "q"
    return hyphen and row[at + 1].kind is PieceKind.NUMBER and float(text) < float(high.replace(",", ""))


def prefixed(row: Row, at: int, rules: HouseStyle) -> list[Piece] | None:
    """#15, x3, q.4h., and the x of 3 x 4."""
    word, after = row.text(at), row[at + 1]
    if not after.numeric or not after.text[0].isdecimal():
        return None
    if word == "number":
        if row.text(at - 1) in _NOT_NUMBER_SIGN and not (0 <= after.whole <= 15 or after.text.endswith("-0")):
            return None
        return [row.merged(at, at + 2, f"#{after.text}", PieceKind.FIGURE)]
    hourly = row.text(at + 2) in ("h", "hour", "hours", "hourly")
    if word == "q" and row.text(at - 1) == "sub":
        if not hourly or row.text(at + 3) in _AFTER_AN_INJECTION:
            return None
        check = '"Sub q" may also be the "q" of how often.'
        often = row.merged(at + 1, at + 3, f"{after.text} hours", PieceKind.FIXED, check)
        often.other_forms = (rules.every(after.text),)
        return [row[at], often]
    if word == "q" and hourly and re.fullmatch(r"0\.([1-468]|12|24)", after.text):
        often = row.merged(at, at + 3, rules.every(after.text[2:]), PieceKind.FIXED, _POINT_OF_Q)
        often.other_forms = (rules.every(after.text),)
        return [often]
    if word == "q" and hourly:
        return [row.merged(at, at + 3, rules.every(after.text), PieceKind.FIXED)]
    if word == "q":
        return [
            row.merged(at, at + 1, "q.", PieceKind.FIXED),
            row.merged(at + 1, at + 2, after.text, PieceKind.FIGURE),
        ]
    sized = row[at - 2].numeric and row.text(at - 1).startswith(("centimeter", "millimeter"))
    if word in ("x", "by") and (sized or _PLAIN_FIGURE.fullmatch(row.text(at - 1).strip(".,/-"))):
        if word == "by" and row.text(at + 2) in _NO_SIZE:
            return None
        return [
            row.merged(at, at + 1, "x", PieceKind.UNIT),
            row.merged(at + 1, at + 2, after.text, after.kind),
        ]
    if word in ("x", "times") and not row[at - 1].numeric and row.text(at - 1) not in _HOW_MANY_TIMES:
        if row.text(at - 1) in ("doctor", "mister", "missus", "miss", "factor") or after.whole < 0:
            return None
        return [row.merged(at, at + 2, f"x{after.text}", PieceKind.FIGURE)]
    return None


def measured(row: Row, at: int, rules: HouseStyle) -> list[Piece] | None:
    """A number and its unit, or its age."""
    if not row[at].numeric:
        return None
    amount = row.merged(at, at + 1, row.text(at), row[at].kind)
    if row.text(at + 1) in ("year", "month", "week", "day") and row.text(at + 2) == "old":
        return [row.merged(at, at + 3, f"{amount.text}-{row.text(at + 1)}-old", PieceKind.FIGURE)]
    unit, end = rules.unit_at(row, at + 1)
    if (unit, row.text(end)) in (("mg", "percent"), ("g", "percent")):
        unit, end = f"{unit}%", end + 1
    if end < at + 3 and re.fullmatch("[a-z] [b-wyz]", " ".join(row.texts(at + 1, at + 3))):
        unit = ""  # The first letter of a name: "l d h".
    if row.text(at + 1) == "u" and row.text(at + 2) not in ("a", "r", "s"):
        unit, end = "unit" if amount.text == "1" else "units", at + 2
    if not unit:
        if row.text(at + 1) in MEASURES or (row[at + 1].kind is PieceKind.UNIT and row.text(at + 1) == "x"):
            amount.text = safe_dose(
                " ".join(row.texts(at - 4, at)), amount.text, " ".join(row.texts(at + 1, at + 4))
            )
            return [amount]
        return None
    while True:
        said = row.text(end) in ("per", "/")
        per, after = rules.unit_at(row, end + said, per=True)
        # Without "per", only a unit that cannot start a phrase of its own is taken.
        if (
            not per
            or (not said and per in ("hr", "L", "cc"))
            or (per in ("hr", "min") and unit in ("mL", "cc"))
        ):
            break
        unit, end = f"{unit}/{per}", after
    amount.text = safe_dose(" ".join(row.texts(at - 4, at)), amount.text, unit)
    written = row.merged(at + 1, end, unit, PieceKind.UNIT)
    if row.text(end) in ("a", "an") and row.text(end + 1) in ("hour", "minute", "day", "week"):
        written.tie = " "
    if unit in ("mg", "mcg", "g") and row.texts(end, end + 2) == ["o", "d"]:
        daily = row.merged(end, end + 2, "o.d.", PieceKind.FIXED, "Once daily, or the right eye?")
        daily.other_forms = ("daily", "OD")
        return [amount, written, daily]
    return [amount, written]


def neighbours(row: Row, at: int) -> list[Piece] | None:
    """A figure and the number after it must not look like one: "x2 three days ago"."""
    piece, before = row[at], row[at - 1]
    if not before.numeric or before.tie or not before.text[-1].isdecimal() or not piece.text[0].isdecimal():
        return None
    if piece.spelled:
        return [row.merged(at, at + 1, piece.spelled, PieceKind.WORD)]
    return (
        [row.merged(at, at + 1, piece.text, piece.kind, SIDE_BY_SIDE)] if before.text[0].isdecimal() else None
    )
