"""Joins numbers with what belongs to them: 120/80, 2-0, L4-L5, x3, q.4h., 0.5 mg."""

import re

from engine.report.house_style import HouseStyle
from engine.report.number_words import DOSE_FORMS, SUTURES
from engine.report.numerals import TWO_WAYS
from engine.report.pieces import Piece, PieceKind, Row
from engine.report.safety import safe_dose
from engine.text.word_sets import DOSE_UNITS, MEASURES, TIME_UNITS, UNITS, word_set

VERTEBRAE = {"c": 8, "t": 12, "l": 6, "s": 5}
_JUNCTIONS = {("C7", "T1"), ("C8", "T1"), ("T12", "L1"), ("L5", "S1"), ("L6", "S1")}
_FRACTIONS = {
    ("a", "half"): "1/2",
    ("1", "half"): "1/2",
    ("a", "quarter"): "1/4",
    ("1", "quarter"): "1/4",
    ("3", "quarters"): "3/4",
}
_DECIMALS = {"1/2": ".5", "1/4": ".25", "3/4": ".75"}
_CHANGES = word_set("from increase increased decrease decreased reduce reduced raise raised change changed")
_NOT_NUMBER_SIGN = word_set("the total large small in record phone telephone security account lot serial")
_HOW_MANY_TIMES = word_set("several many multiple few numerous at all of some other")
_STAGED = word_set("stage grade type class")
_NO_SIZE = TIME_UNITS | DOSE_UNITS | word_set("am pm o'clock")  # After "by".
_DILUTIONS = frozenset({1000, 10_000, 50_000, 80_000, 100_000, 200_000, 400_000, 500_000, 1_000_000})
_PLAIN_FIGURE = re.compile(r"[\d.,/+-]+")


def spinal_level(row: Row, at: int) -> list[Piece] | None:
    level = _level(row, at)
    if not level:
        return None
    if following := _level(row, at + 2):
        if (level, following) in _JUNCTIONS or (level[0] != "S" and following == _below(level)):
            return [row.merged(at, at + 4, f"{level}-{following}", PieceKind.FIGURE)]
    else:
        short = at + 2 + (row.text(at + 2) in ("to", "-"))
        if f"{level[0]}{row[short].whole}" == _below(level) and row.text(short + 1) not in UNITS:
            return [row.merged(at, short + 1, f"{level}-{row.text(short)}", PieceKind.FIGURE)]
    return [row.merged(at, at + 2, level, PieceKind.FIGURE)]


def _level(row: Row, at: int) -> str:
    fits = 1 <= row[at + 1].whole <= VERTEBRAE.get(row.text(at), 0)
    after = row.text(at + 2)
    if not fits or (after in UNITS | DOSE_FORMS | {"times"} and after != "second"):
        return ""
    if row.text(at - 1) in ("vitamin", "hepatitis", "c") or (row.text(at) == "s" and row[at - 1].whole > 12):
        return ""
    return row.text(at).upper() + row.text(at + 1)


def _below(level: str) -> str:
    return f"{level[0]}{int(level[1:]) + 1}"


def chain(row: Row, at: int, hyphen_ranges: bool) -> list[Piece] | None:
    """A number and all that is written on to it without a space."""
    if row[at].kind is not PieceKind.NUMBER:
        return None
    text, end = row.text(at), at + 1
    if suture := _suture_end(row, at):
        return [row.merged(at, suture, f"{text}-0", PieceKind.FIGURE)]
    while link := _link(row, at, end, text, hyphen_ranges):
        text, end = text + link[0], link[1]
    if row.text(end) == "percent":
        text, end = text + "%", end + 1
    elif row.text(at - 1) in _STAGED and row.text(end) in ("b", "c"):
        text, end = text + row.text(end).upper(), end + 1
    elif row.text(end) == "s" and (text.endswith("0") or not row[end + 1].numeric):
        text, end = text + "s", end + 1
    elif (
        end == at + 1
        and row[end].whole >= 10
        and text == "20"
        and row.holds(at - 4, at, ("vision", "acuity"))
    ):
        text, end = f"20/{row.text(end)}", end + 1
    return [row.merged(at, end, text, PieceKind.FIGURE)] if end > at + 1 else None


def _suture_end(row: Row, at: int) -> int:
    if not 1 <= row[at].whole <= 11:
        return 0
    end = at + 2 + (row.text(at + 1) in ("to", "-"))
    named = row.holds(end, end + 3, SUTURES) or row.holds(at - 2, at, SUTURES | {"number"})
    if row.text(end - 1) == "0":
        plain = row.text(at + 1) == "to" and row.holds(at - 3, at, ("with", "using", "a", "of"))
        return end if (named or plain) and row.text(end) not in UNITS else 0
    return end if row.text(end - 1) == "oh" or (row.text(end - 1) == "o" and named) else 0


def _link(row: Row, start: int, at: int, text: str, hyphen_ranges: bool) -> tuple[str, int] | None:
    """What the words at `at` add to the figure so far, and where they end."""
    word, after = row.text(at), row[at + 1]
    if word == "plus" and text[-1] != "+" and row[at - 1].whole in range(5):
        adds = after.kind is PieceKind.NUMBER and row.text(at + 2) != "plus"
        return None if adds else ("+", at + 1)
    if word == "minus" and after.text == "over" and row[at + 2].whole == 5:
        return "-", at + 1
    if word == "and" and text.isdecimal() and (part := _FRACTIONS.get((after.text, row.text(at + 2)))):
        metric = row.text(at + 3).startswith(("milli", "micro", "centi", "kilo", "gram", "cc", "percent"))
        return _DECIMALS[part] if metric else f"-{part}", at + 3
    if word == "out" and after.text == "of" and row[at + 2].whole in (4, 5, 6, 10):
        scale = 0 <= row[at - 1 - (text[-1] == "+")].whole <= row[at + 2].whole
        counted = row.text(at + 3).endswith("s") and row.text(at + 3) not in ("is", "was", "as", "pulses")
        return (f"/{row.text(at + 2)}", at + 3) if scale and not counted else None
    if text == "1" and row[at + (word in ("to", ":", "colon", "in"))].whole in _DILUTIONS:
        end = at + 1 + (word in ("to", ":", "colon", "in"))
        if row.holds(start - 5, end + 4, ("epinephrine", "epi", "adrenaline", "dilution", "titer")):
            return f":{row.text(end - 1)}", end
    if after.kind is not PieceKind.NUMBER:
        return None
    if word == "/" or (word == "over" and row.text(at + 2) not in TIME_UNITS):
        return f"/{after.text}", at + 2
    if word == "-" or (word == "to" and _is_range(row, start, at, text, hyphen_ranges)):
        return f"-{after.text}", at + 2
    return None


def _is_range(row: Row, start: int, at: int, text: str, hyphen: bool) -> bool:
    if row.holds(start - 2, start, _CHANGES):
        return False
    if re.fullmatch(r"\d+-\d+/\d\d+", text):  # The second half of 130-140/70-80.
        return row[at - 1].whole < row[at + 1].whole
    if not text.replace(".", "").isdecimal():
        return False
    if row.text(at + 2) == "over":
        pressures = row.text(at + 4) == "to" and row.text(at + 6) != "over" and row[at + 5].numeric
        return pressures or f"{row.text(at + 1)}/{row.text(at + 3)}" in _FRACTIONS.values()
    hyphen = hyphen or row.text(start - 1) == "q"
    return hyphen and float(text) < float(row.text(at + 1).replace(",", "")) and not _suture_end(row, at + 1)


def prefixed(row: Row, at: int) -> list[Piece] | None:
    """#15, x3, q.4h., and the x of 3 x 4."""
    word, after = row.text(at), row[at + 1]
    if not after.numeric or not after.text[0].isdecimal():
        return None
    if word == "number":
        if row.text(at - 1) in _NOT_NUMBER_SIGN and not (0 <= after.whole <= 15 or after.text.endswith("-0")):
            return None
        return [row.merged(at, at + 2, f"#{after.text}", PieceKind.FIGURE)]
    if word == "q" and row.text(at + 2) in ("h", "hour", "hours"):
        return [row.merged(at, at + 3, f"q.{after.text}h.", PieceKind.FIXED)]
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
    if row.text(at + 1) == "u":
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
    return [amount, row.merged(at + 1, end, unit, PieceKind.UNIT)]


def neighbours(row: Row, at: int) -> list[Piece] | None:
    """Two numbers in a row must not look like one: "two 200 mg tablets"."""
    piece, after = row[at], row[at + 1]
    if piece.spelled and row[at - 1].spelled and not after.numeric:
        return [row.merged(at, at + 1, piece.spelled, PieceKind.WORD)]
    if piece.kind is not PieceKind.NUMBER or not after.numeric or not after.text[0].isdecimal() or piece.tie:
        return None
    if piece.spelled and row[at - 1].kind is not PieceKind.UNIT:
        clear = after.whole >= 100 or (after.whole < 0 and not after.text.endswith("%"))
        return [row.merged(at, at + 1, piece.spelled, PieceKind.WORD, None if clear else TWO_WAYS)]
    return [row.merged(at, at + 1, piece.text, PieceKind.NUMBER, "Two numbers follow each other.")]
