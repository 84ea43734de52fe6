"""Dates and times as people type them."""

import re
from contextlib import suppress
from datetime import date, datetime, time, timedelta

from engine.errors import EarmarkError

END_OF_DAY = time(17)

_NAMED_DAYS = {"yesterday": -1, "today": 0, "tomorrow": 1}
_EARLIEST_YEAR = 1900
_IN_FIGURES = ("%m %d", "%d %m")
_IN_WORDS = ("%b %d", "%B %d", "%d %b", "%d %B")
_PART = re.compile(r"\d+|[^\W\d_]+")
# Weekdays, "the 3rd of", and the t of "Sept".
_NOISE = re.compile(
    r"\b(?:(?:mon|tues?|wed(?:nes)?|thu(?:rs?)?|fri|sat(?:ur)?|sun)(?:day)?|the|of)\b"
    r"|(?<=\d)(?:st|nd|rd|th)\b|(?<=sep)t\b"
)
_PACKED = (re.compile(r"((?:19|20)\d\d)([01]\d)(\d\d)"), re.compile(r"(\d\d)(\d\d)(\d\d(?:\d\d)?)"))
_TIME = re.compile(r"(?:^|\s)(\d{1,2})(?::(\d\d)\s*([ap])?|\s*([ap]))(?:\.?m\.?)?$", re.IGNORECASE)


def written_day(day: date, day_first: bool) -> str:
    return f"{day:%d/%m/%Y}" if day_first else f"{day:%m/%d/%Y}"


def parse_day(text: str, day_first: bool = False) -> date | None:
    """Figures are in the office's order, unless they cannot be. With no year, the nearest is meant."""
    if not text.strip():
        return None
    words = " ".join(_PART.findall(_NOISE.sub(" ", text.lower())))
    today = date.today()
    if words in _NAMED_DAYS:
        return today + timedelta(_NAMED_DAYS[words])
    for packed in _PACKED:
        if found := packed.fullmatch(words):
            words = " ".join(found.groups())
    if not (day := _read(words, day_first)):
        nearby = filter(None, (_read(f"{words} {today.year + years}", day_first) for years in (-1, 0, 1)))
        day = min(nearby, key=lambda other: abs(other - today), default=None)
    if not day or day.year < _EARLIEST_YEAR:
        raise EarmarkError(
            f"“{text.strip()}” is not a date. Write the {'day' if day_first else 'month'} first, "
            f"as in {written_day(today, day_first)}, or as {today:%b} {today.day} {today.year} or {today}."
        )
    return day


def parse_birth_day(text: str, day_first: bool = False) -> date | None:
    """It needs its year. One of two figures is the latest that is past."""
    if text.strip() and len(_PART.findall(text)) < 3 and not re.fullmatch(r"\d{6}|\d{8}", text.strip()):
        raise EarmarkError("A date of birth needs its day, its month and its year.")
    day = parse_day(text, day_first)
    if day and str(day.year) not in text and day > date.today():
        return day.replace(year=day.year - 100)
    return day


def _read(words: str, day_first: bool) -> date | None:
    days = (*_IN_FIGURES[:: -1 if day_first else 1], *_IN_WORDS)
    for layout in ("%Y %m %d", "%Y %b %d", *(f"{day} {year}" for day in days for year in ("%Y", "%y"))):
        with suppress(ValueError):
            return datetime.strptime(words, layout).date()
    return None


def parse_moment(text: str, day_first: bool = False) -> datetime | None:
    """A time alone is today's, and a day alone is its `END_OF_DAY`."""
    if not (clock := _TIME.search(text := text.strip())):
        day = parse_day(text, day_first)
        return datetime.combine(day, END_OF_DAY) if day else None
    hour, minute, half = int(clock[1]), int(clock[2] or 0), (clock[3] or clock[4] or "").lower()
    if minute > 59 or hour > (12 if half else 23):
        raise EarmarkError(f"“{clock[0].strip()}” is not a time of day.")
    hour = hour % 12 + 12 * (half == "p") if half else hour
    return datetime.combine(parse_day(text[: clock.start()], day_first) or date.today(), time(hour, minute))
