"""Dates and times as people type them. One that could be two days is refused."""

import re
from contextlib import suppress
from datetime import date, datetime, time, timedelta

from engine.errors import EarmarkError

END_OF_DAY = time(17)

_NAMED_DAYS = {"yesterday": -1, "today": 0, "tomorrow": 1}
_LAYOUTS = ("%Y %m %d", "%m %d %Y", "%d %m %Y", "%b %d %Y", "%B %d %Y", "%d %b %Y", "%d %B %Y")
_TIME = re.compile(r"(?:^|\s)(\d{1,2})(?::(\d\d)\s*([ap])?|\s*([ap]))(?:\.?m\.?)?$", re.IGNORECASE)


def parse_day(text: str) -> date | None:
    if not (words := " ".join(re.findall(r"\w+", text.lower()))):
        return None
    if words in _NAMED_DAYS:
        return date.today() + timedelta(_NAMED_DAYS[words])
    readings = set()
    for layout in _LAYOUTS:
        with suppress(ValueError):
            readings.add(datetime.strptime(words, layout).date())
    if len(readings) != 1:
        cause = "could be two different days" if readings else "is not a date with its year in full"
        raise EarmarkError(f"“{text.strip()}” {cause}. Write it as 2026-03-14 or Mar 14 2026.")
    return readings.pop()


def parse_moment(text: str) -> datetime | None:
    """A time alone is today's, and a day alone is its `END_OF_DAY`."""
    if not (clock := _TIME.search(text := text.strip())):
        day = parse_day(text)
        return datetime.combine(day, END_OF_DAY) if day else None
    hour, minute, half = int(clock[1]), int(clock[2] or 0), (clock[3] or clock[4] or "").lower()
    if minute > 59 or hour > (12 if half else 23):
        raise EarmarkError(f"“{clock[0].strip()}” is not a time of day.")
    hour = hour % 12 + 12 * (half == "p") if half else hour
    return datetime.combine(parse_day(text[: clock.start()]) or date.today(), time(hour, minute))
