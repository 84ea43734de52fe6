"""Puts numbers into digits. Where they can be read two ways, the piece is marked for checking."""

from engine.report.number_words import (
    COUNTED,
    DIGITS,
    DOSE_FORMS,
    MEASURED,
    MULTIPLIERS,
    ORDINALS,
    SUTURES,
    VALUES,
    NumberReading,
    cardinal,
    next_word,
    ordinal_at,
    ordinal_digits,
    pair_tail,
    year,
)
from engine.report.pieces import Piece, PieceKind, Row
from engine.text.word_sets import DIRECTIONS, DOSE_UNITS, MEASURES, TENS, TIME_UNITS, UNITS, ZEROS, word_set

DECADES = {word[:-1] + "ies": value for value, word in TENS.items()}
STARTS = frozenset([*VALUES, *ORDINALS, *DECADES, "a", "point", "oh", "hundred"])

TWO_WAYS = "These words can be read as one number or as two."

_POINT_IS_A_NOUN = word_set(
    "a this that which some any what no the trigger entry end tender starting midway highest lowest same each"
)
_BEFORE_A_YEAR = word_set("in since of from until year circa around and to over slash early late")
_BEFORE_A_DURATION = word_set("for in within every q after last past next first than times x")
_AFTER_A_TIME = word_set("ago later earlier before after afterward afterwards prior postop post")
_DOUBTFUL_PAUSE = 0.5  # Seconds, inside a number.
_LABELS = word_set(
    "number c t l s v type grade stage class level gravida para day times x q co o fio sao pco po b"
)


def large_ordinal(row: Row, at: int) -> list[Piece] | None:
    found = ordinal_at(row, at)
    if not found or found.value <= 12:
        return None
    # "A thirty second pause", "twenty first degree burns".
    if found.end - at == 2 and (row.text(at - 1) not in ("the", "his", "her") or found.value == 32):
        return None
    return [row.merged(at, found.end, ordinal_digits(found.value), PieceKind.FIGURE)]


def decade(row: Row, at: int) -> list[Piece] | None:
    head = {"one": "1", "two": "2", "nineteen": "19"}.get(row.text(at), "")
    value = DECADES.get(row.text(at + bool(head)))
    return [row.merged(at, at + 1 + bool(head), f"{head}{value}s", PieceKind.FIGURE)] if value else None


def digit_string(row: Row, at: int) -> list[Piece] | None:
    """A record or telephone number, said digit by digit."""
    end = at
    while row.text(end) in DIGITS and row.text(end + 1) not in (*MULTIPLIERS, "point"):
        end += 1
    # Three may be a count or a list, unless one of them is a zero.
    fewest = 3 if row.text(end - 1) == "zero" and row.text(at) not in ("oh", "zero") else 4
    if end - at < fewest or row.holds(end, end + 2, SUTURES):
        return None
    digits = "".join(DIGITS[word] for word in row.texts(at, end))
    unsure = (end - at < 5 and row.text(at - 1) != "para") or row.text(end) in UNITS
    return [row.merged(at, end, digits, PieceKind.FIGURE, TWO_WAYS if unsure else None)]


def leading_zero(row: Row, at: int) -> list[Piece] | None:
    """ "Oh seven", as in a year."""
    if row.text(at) == "oh" and row.text(at + 1) in DIGITS and row.text(at - 1) not in VALUES:
        return [row.merged(at, at + 2, f"0{DIGITS[row.text(at + 1)]}", PieceKind.FIGURE)]
    return None


def number(row: Row, at: int) -> list[Piece] | None:
    word = row.text(at)
    if word == "point" or (word == "oh" and row.text(at + 1) == "point"):
        return _bare_decimal(row, at)
    found = cardinal(row, at)
    if not found or (word == "hundred" and row.text(at - 1) in ("few", "several", "per", "couple")):
        return None
    check = None
    if found.value < 100 and (paired := _paired(row, at, found)):
        found, check = paired
    elif found.end - at > 1 and (count := _count_at_end(row, found.end)):
        end = found.end - 1 - (row.text(found.end - 2) == "and")
        found, check = NumberReading(found.value - count, end), TWO_WAYS
    text, end = f"{found.value:,}" if found.value >= 10_000 else str(found.value), found.end
    if row.text(end) == "point" and (decimals := _decimals(row, end + 1)):
        if row.texts(at - 1, end) == ["at", "one"] and row.text(decimals[1]) not in MEASURES:
            check = '"At one point" may be words here, not a decimal.'
        text, end, check = f"{text}.{decimals[0]}", decimals[1], check or decimals[2]
    piece = row.merged(
        at, end, text, PieceKind.NUMBER, check or (TWO_WAYS if _may_be_two(row, at, end) else None)
    )
    if end - at == 1 and found.value <= 10:
        piece.spelled = word
    return [piece]


def _count_at_end(row: Row, end: int) -> int:
    """The last word of "forty one tablet" or "five hundred four times a day" is a number of its own."""
    count, after = VALUES.get(row.text(end - 1), 0), row.text(end)
    one_dose = count == 1 and after in DOSE_FORMS and not after.endswith("s")
    often = after in ("time", "times") and row.text(end + 1) in ("a", "daily", "per", "weekly")
    return count if one_dose or (often and count < 7 and row.text(end + 2) != "minute") else 0


def _may_be_two(row: Row, at: int, end: int) -> bool:
    """Whether a number in ordinary words may still be two: "Lasix forty, two tablets"."""
    words, after = row.texts(at, end), row.text(end)
    if len(words) < 2 or "point" in words:
        return False
    last = VALUES.get(words[-1], 0)
    doubts = (
        last and after in DOSE_FORMS,
        0 < last < 10 and row[end - 1].pause >= _DOUBTFUL_PAUSE,
        0 < last < 10 and _time_may_start_at(row, at, end - 1),
        last in (1, 2) and after in DIRECTIONS and words != ["eighty", "one"],
        0 < last < 10 and words[-2] == "hundred" and after in TIME_UNITS,
        last >= 1 and "hundred" in words and after == "percent",
        "thousand" in words[2:-1] and "hundred" not in words[words.index("thousand") :],
        "and" in words and row.text(at - 1) == "between" and not row.holds(end, end + 3, ("and",)),
        words[2:3] == ["hundred"] and row.holds(end + 1, end + 2, COUNTED),
    )
    return any(doubts)


def _time_may_start_at(row: Row, start: int, last: int) -> bool:
    """ "Pulse eighty, two days later", but not "forty eight hours later" or "for twenty one days"."""
    unit, count = row.text(last + 1), VALUES[row.text(last)]
    if unit not in TIME_UNITS or unit.endswith("s") == (count == 1):
        return False
    if row.text(start - 1) == "over":
        return row.text(start - 2) in VALUES
    if row.text(start - 1) in _BEFORE_A_DURATION or row.text(last + 2) in ("old", "of"):
        return False
    value = VALUES.get(row.text(last - 1), 0) + count
    usual = value % 12 == 0 if unit == "hours" else count == 5 and unit in ("minutes", "seconds", "years")
    return row.holds(start - 3, start, MEASURED) or (row.text(last + 2) in _AFTER_A_TIME and not usual)


def _paired(row: Row, at: int, head: NumberReading) -> tuple[NumberReading, str | None] | None:
    """ "One twenty" is 120 and "nineteen ninety" a year, but "two twenty gauge needles" is two numbers."""
    tail = pair_tail(row, head.end)
    if not tail or not head.value:
        return None
    both = NumberReading(head.value * 100 + tail.value, tail.end)
    before, after = row.text(at - 1), row.text(tail.end)
    if head.value >= 10:
        if row.text(head.end) in ZEROS and after in UNITS:
            return both, TWO_WAYS
        if (
            not year(row, at)
            or after in UNITS
            or after == "point"
            or row.holds(at - 4, at, ("vision", "acuity"))
        ):
            return None
        return both, None if head.value == 19 or before in _BEFORE_A_YEAR or before in ORDINALS else TWO_WAYS
    if _is_suture_size(row, tail.end - 1):  # "Two oh, three oh" or "one ten-oh nylon".
        return None
    if row.text(head.end) in ZEROS:
        return None if row.holds(tail.end, tail.end + 2, SUTURES) else (both, None)
    if after in ("over", "slash") and before != "number":
        return both, None
    if before in _LABELS or after in ("percent", "gauge", "french", "year", "years"):
        return None
    counted = row.holds(tail.end + 1, tail.end + 3, COUNTED)
    if after in UNITS and counted and not after.endswith("s"):
        return None
    usual = row.holds(at - 4, at, MEASURED) and after not in DOSE_UNITS | TIME_UNITS
    return both, None if usual or after == "pounds" else TWO_WAYS


def _is_suture_size(row: Row, at: int) -> bool:
    end = at + 2 + (row.text(at + 1) == "to")
    return row.text(end - 1) in ("oh", "zero") and row.holds(end, end + 3, SUTURES)


def _bare_decimal(row: Row, at: int) -> list[Piece] | None:
    decimals = _decimals(row, at + 1 + (row.text(at) == "oh"))
    if not decimals:
        return None
    digits, end, check = decimals
    before = row.text(at - 1)
    if row.text(at) == "point" and (before in _POINT_IS_A_NOUN or before.endswith("'s")):
        if row.text(end) not in MEASURES | {"x", "by", "to"}:
            return None
        doubt = '"Point" may be a decimal point here.'
        # "A point five centimeter mass", but "a point five centimeters from the anus".
        if before not in ("a", "the") or row.text(end).endswith("s"):
            return [row.merged(at, at + 1, "point", PieceKind.WORD, doubt)]
        check = doubt
    return [row.merged(at, end, f"0.{digits}", PieceKind.NUMBER, check)]


def _decimals(row: Row, at: int) -> tuple[str, int, str | None] | None:
    """The digits after "point", where they end, and any doubt."""
    if VALUES.get(row.text(at), 0) >= 10:
        tail = pair_tail(row, at)
        return (str(tail.value), tail.end, None) if tail else None
    if row.text(at) not in DIGITS or row.text(at + 1) == "hundred":
        return None
    end = at + 1
    while next_word(row, end) in DIGITS and row.text(end + 1) not in (*MULTIPLIERS, "point"):
        end += 1
    check = (
        TWO_WAYS
        if end - at > 2 and row.text(at) not in ("zero", "oh") and DIGITS[row.text(end - 1)] != "5"
        else None
    )
    if end - at > 1 and (
        row.text(end) in DOSE_FORMS | TIME_UNITS or row.text(end) in ("times", "half", "plus")
    ):
        check = TWO_WAYS
        if row.text(end - 1) not in ("zero", "oh", "o") and not row.text(end).startswith("second"):
            end -= 1
    return "".join(DIGITS[word] for word in row.texts(at, end)), end, check
