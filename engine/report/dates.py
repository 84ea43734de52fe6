"""Dates and times of day, which are read before other numbers can run together."""

from collections.abc import Iterator

from engine.report import number_words
from engine.report.number_words import DIGITS, MEASURED, VALUES, NumberReading
from engine.report.numerals import TWO_WAYS
from engine.report.pieces import Piece, PieceKind, Row
from engine.text.numbers import MONTHS
from engine.text.word_sets import CONTINUING_A_NUMBER, UNITS, word_set

_ALSO_VERBS = word_set("may march")
_BEFORE_A_MONTH = word_set("in on of since until from dated last next this early late by through to and")
_BEFORE_A_DATE = word_set("on dated date birth dob since service admission discharge")
_BETWEEN = word_set("over slash /")


def named_date(row: Row, at: int) -> list[Piece] | None:
    """January 5, 2010; January 5th; January 2010."""
    if row.text(at) not in MONTHS:
        return None
    month = row.merged(at, at + 1, row.text(at).title(), PieceKind.FIXED)
    start = at + 1 + (row.text(at + 1) == "the")
    days = list(_days(row, start))
    for day in days:
        comma = row.text(day.end) == ","
        if year := number_words.year(row, day.end + comma):
            written = row.merged(at + 1, day.end, str(day.value), PieceKind.FIGURE)
            written.tie = None if comma else ", "
            return [month, written, *[row[day.end]] * comma, _figure(row, day.end + comma, year)]
    if year := number_words.year(row, at + 1):
        return [month, _figure(row, at + 1, year)]
    if row.text(at) in _ALSO_VERBS and row.text(at - 1) not in _BEFORE_A_MONTH:
        return None
    if days and (short := _short_year(row, days[0])):
        written = row.merged(at + 1, days[0].end, str(days[0].value), PieceKind.FIGURE)
        written.tie = ", "
        return [month, written, row.merged(days[0].end, short.end, f"'{short.value:02}", PieceKind.FIGURE)]
    if days and days[0] == number_words.ordinal_at(row, start):
        return [
            month,
            row.merged(at + 1, days[0].end, number_words.ordinal_digits(days[0].value), PieceKind.FIGURE),
        ]
    if days and days[0] == number_words.cardinal(row, at + 1) and row.text(days[0].end) not in UNITS:
        return [month, _figure(row, at + 1, days[0])]
    return [month] if row.text(at) not in _ALSO_VERBS or row.text(at - 1) in ("in", "of", "since") else None


def numeric_date(row: Row, at: int, padded: bool) -> list[Piece] | None:
    """ "Three four twenty ten", with or without a word for the slashes."""
    month = _two_digits(row, at)
    if not month or not 1 <= month.value <= 12:
        return None
    parted = row.text(month.end) in _BETWEEN
    for day in _days(row, month.end + parted, ordinals=False):
        if parted and row.text(day.end) not in _BETWEEN:
            continue
        year = number_words.year(row, day.end + parted)
        if not year and (parted or row.text(at - 1) in _BEFORE_A_DATE):
            year = _two_digits(row, day.end + parted)
            if year and not parted and year.value < 10 and year.end == day.end + 1:
                continue
        if year and row.text(year.end) not in UNITS | _BETWEEN | CONTINUING_A_NUMBER:
            width = 2 if padded or row.text(at) in ("oh", "zero") else 1
            text = f"{month.value:0{width}}/{day.value:0{width}}/{year.value:02}"
            check = None if parted or year.value > 99 else "These numbers were read as a date."
            return [row.merged(at, year.end, text, PieceKind.FIGURE, check)]
    return None


def clock_time(row: Row, at: int) -> list[Piece] | None:
    hour = VALUES.get(row.text(at), 0)
    if not 1 <= hour <= 12:
        return None
    colon = row.text(at + 1) in (":", "colon")
    minute = number_words.pair_tail(row, at + 1 + colon)
    if not minute and (digit := _two_digits(row, at + 1 + colon)) and (colon or not digit.value):
        minute = digit if not digit.value or _half_of_day(row, digit.end) else None
    if not minute or minute.value > 59:
        return None
    check = None
    if not (_half_of_day(row, minute.end) or row.text(minute.end) == "o'clock"):
        in_the = row.holds(minute.end, minute.end + 3, ("morning", "afternoon", "evening", "tonight"))
        if row.text(minute.end) in UNITS | _BETWEEN or row.holds(at - 4, at, MEASURED):
            return None
        if row.text(at - 1) != "at" or not (in_the or colon or (hour >= 10 and minute.value)):
            return None
        check = None if in_the or colon else TWO_WAYS
    return [row.merged(at, minute.end, f"{hour}:{minute.value:02}", PieceKind.FIGURE, check)]


def half_of_day(row: Row, at: int) -> list[Piece] | None:
    if row[at].numeric and (end := _half_of_day(row, at + 1)):
        hour = row.merged(at, at + 1, row.text(at), PieceKind.FIGURE)
        return [hour, row.merged(at + 1, end, f"{row.text(at + 1)[0]}.m.", PieceKind.FIXED)]
    return None


def _half_of_day(row: Row, at: int) -> int:
    """Where "a.m." or "p.m." ends, if it starts here."""
    if row.text(at) in ("am", "pm"):
        return at + 1
    return at + 2 if row.text(at) in ("a", "p") and row.text(at + 1) == "m" else 0


def _short_year(row: Row, day: NumberReading) -> NumberReading | None:
    """ "Oh six" or "ninety five" straight after a day."""
    year = _two_digits(row, day.end)
    if not year or row.text(year.end) in UNITS | _BETWEEN | CONTINUING_A_NUMBER | {"to"}:
        return None
    return year if row.text(day.end) == "oh" or year.value >= 70 else None


def _figure(row: Row, at: int, reading: NumberReading) -> Piece:
    return row.merged(at, reading.end, str(reading.value), PieceKind.FIGURE)


def _two_digits(row: Row, at: int) -> NumberReading | None:
    if row.text(at) in ("oh", "zero") and row.text(at + 1) in DIGITS:
        return NumberReading(int(DIGITS[row.text(at + 1)]), at + 2)
    return number_words.below_hundred(row, at)


def _days(row: Row, at: int, ordinals: bool = True) -> Iterator[NumberReading]:
    """Longest first: "twenty two thousand ten" starts with the 22nd or the 20th."""
    tens = NumberReading(VALUES[row.text(at)], at + 1) if row.text(at) in ("twenty", "thirty") else None
    for day in (number_words.ordinal_at(row, at) if ordinals else None, _two_digits(row, at), tens):
        if day and 1 <= day.value <= 31:
            yield day
