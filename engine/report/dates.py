"""Dates, ordinals, and the a.m. or p.m. after a time."""

from collections.abc import Iterator

from engine.report import number_words
from engine.report.number_words import DIGITS, VALUES, NumberReading
from engine.report.pieces import Piece, PieceKind, Row
from engine.report.shapes import Fit
from engine.text.numbers import MONTHS
from engine.text.word_sets import CONTINUING_A_NUMBER, UNITS, word_set

_ALSO_VERBS = word_set("may march")
_BEFORE_A_MONTH = word_set("in on of since until from dated last next this early late by through to and")
_BEFORE_A_DATE = word_set("on dated date birth dob since service admission discharge")
_RANKED = word_set("percentile centile birthday anniversary")
_BETWEEN = word_set("over / -")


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


def numeric_dates(row: Row, at: int, padded: bool) -> Iterator[Fit]:
    """ "Three four twenty ten", with or without a word for the slashes. Day and month keep their order."""
    for first in _days(row, at, ordinals=False):
        parted = row.text(first.end) in _BETWEEN
        for second in _days(row, first.end + parted, ordinals=False):
            if min(first.value, second.value) > 12 or (parted and row.text(second.end) not in _BETWEEN):
                continue
            start, zero = second.end + parted, row.text(at) in ("oh", "zero")
            short = _two_digits(row, start)
            expected = parted or zero or row.holds(at - 2, at, _BEFORE_A_DATE)
            short = (
                short if short and expected and (parted or short.value > 9 or short.end > start + 1) else None
            )
            for year in filter(None, (number_words.year(row, start), short)):
                width = 2 if padded or zero else 1
                text = f"{first.value:0{width}}/{second.value:0{width}}/{year.value:02}"
                cost = (4.0 if expected else 7.0) + 2.0 * (first.value > 12) + (year is short)
                yield Fit(
                    text, (first.value, second.value, year.value), (first.end, second.end, year.end), cost
                )


def large_ordinal(row: Row, at: int) -> list[Piece] | None:
    found = number_words.ordinal_at(row, at)
    if not found or row.text(at - 1) in VALUES:
        return None
    dated = row.text(found.end) == "of" and row.text(found.end + 1) in MONTHS
    if found.value <= 12 and not dated:
        return None
    # "A thirty second pause", "twenty first degree burns".
    if (
        found.end - at == 2
        and not dated
        and row.text(found.end) not in _RANKED
        and (row.text(at - 1) not in ("the", "his", "her") or found.value == 32)
    ):
        return None
    return [row.merged(at, found.end, number_words.ordinal_digits(found.value), PieceKind.FIGURE)]


def time_in_words(row: Row, at: int) -> list[Piece] | None:
    """ "Quarter past two" is kept whole, as it was said."""
    past = row.text(at + 1) == "past" or row.texts(at, at + 2) == ["quarter", "to"]
    if row.text(at) in ("half", "quarter") and past and 1 <= VALUES.get(row.text(at + 2), 0) <= 12:
        return [row.merged(at, at + 3, " ".join(row.texts(at, at + 3)), PieceKind.FIXED)]
    return None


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
