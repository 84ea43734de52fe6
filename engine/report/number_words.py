"""The grammar of number words, and the words that show what a number beside them is."""

from typing import NamedTuple

from engine.report.pieces import Row
from engine.text.numbers import ordinal
from engine.text.word_sets import ONES, SCALES, TENS, ZEROS, word_set

VALUES = {word: value for value, word in [*enumerate(ONES), *TENS.items(), (0, "nought"), (0, "naught")]}
DIGITS = {word: str(value) for word, value in VALUES.items() if value < 10} | dict.fromkeys(ZEROS, "0")
ORDINALS = {ordinal(value): value for value in VALUES.values() if value}
MULTIPLIERS = frozenset(["hundred", *SCALES])

# Words this many seconds apart are seldom one number.
_LONG_PAUSE = 1.0

# The words that show what a number beside them is, other than its unit.
DOSE_FORMS = word_set(
    "tablet(s) tab(s) capsule(s) cap(s) pill(s) puff(s) drop(s) spray(s) dose(s) vial(s) injection(s) "
    "patch patches suppository suppositories"
)
COUNTED = DOSE_FORMS | word_set(
    "port(s) trocar(s) screw(s) needle(s) catheter(s) drain(s) stent(s) incision(s) sheath(s) bag(s) "
    "syringe(s) plate(s) pin(s) anchor(s) cannula(s) tube(s) portal(s) nodule(s) polyp(s) lesion(s) "
    "suture(s) session(s) course(s) bolus boluses stone(s) cyst(s) clip(s) wire(s) balloon(s)"
)

SUTURES = word_set(
    "vicryl monocryl prolene nylon silk chromic pds ethibond ethilon dexon maxon polysorb nurolon tycron "
    "fiberwire gut catgut plain undyed suture sutures stitch stitches ties tie interrupted running "
    "absorbable subcuticular biosyn novafil surgilon mersilene"
)
SIZED = SUTURES | word_set("blade french gauge")  # The number before these is a size.


class NumberReading(NamedTuple):
    """A number read from a row of words, and the place after its last word."""

    value: int
    end: int


def next_word(row: Row, at: int) -> str:
    """The word at a place, if it follows closely enough to go on with a number."""
    return row.text(at) if row[at].pause < _LONG_PAUSE else ""


def below_hundred(row: Row, at: int) -> NumberReading | None:
    value = VALUES.get(row.text(at))
    if value is None:
        return None
    ones = VALUES.get(next_word(row, at + 1), 0)
    return (
        NumberReading(value + ones, at + 2) if value >= 20 and 0 < ones < 10 else NumberReading(value, at + 1)
    )


def _below_thousand(row: Row, at: int) -> NumberReading | None:
    """Also "fifteen hundred", but not "twenty hundred"."""
    if row.text(at) == "a" and row.text(at + 1) in MULTIPLIERS:
        head: NumberReading | None = NumberReading(1, at + 1)
    else:
        head = NumberReading(1, at) if row.text(at) == "hundred" else below_hundred(row, at)
    if not head or row.text(head.end) != "hundred" or head.value in (0, *TENS):
        return head
    start = _after_multiplier(row, head.end)
    rest = below_hundred(row, start) if start else None
    if rest and rest.value and row.text(rest.end) != "hundred":
        return NumberReading(head.value * 100 + rest.value, rest.end)
    return NumberReading(head.value * 100, head.end + 1)


def _after_multiplier(row: Row, at: int) -> int:
    """Where the rest of the number starts, or 0 if there is none."""
    start = at + 1 + (next_word(row, at + 1) == "and")
    return start if next_word(row, start) in VALUES else 0


def cardinal(row: Row, at: int) -> NumberReading | None:
    """The longest ordinary number that starts here."""
    total, group, smallest = None, _below_thousand(row, at), 10**12
    while group:
        so_far, size = total.value if total else 0, SCALES.get(row.text(group.end), 1)
        if total and not 0 < group.value * size < smallest:
            break  # It starts the next number, as in "one thousand two thousand".
        total = NumberReading(so_far + group.value * size, group.end + (size > 1))
        start = _after_multiplier(row, group.end) if size > 1 else 0
        group, smallest = _below_thousand(row, start) if start else None, size
    return total


def pair_tail(row: Row, at: int) -> NumberReading | None:
    """The last two digits of a number said in pairs: "twenty five", "oh five"."""
    if next_word(row, at) in ZEROS and 0 < VALUES.get(row.text(at + 1), 0) < 10:
        tail: NumberReading | None = NumberReading(VALUES[row.text(at + 1)], at + 2)
    else:
        tail = below_hundred(row, at) if VALUES.get(next_word(row, at), 0) >= 10 else None
    return tail if tail and row.text(tail.end) not in MULTIPLIERS else None


def year(row: Row, at: int) -> NumberReading | None:
    century = VALUES.get(row.text(at), 0)
    if century in (19, 20) and (tail := pair_tail(row, at + 1)):
        found: NumberReading | None = NumberReading(century * 100 + tail.value, tail.end)
    else:
        found = cardinal(row, at)
    return found if found and 1900 <= found.value < 2060 else None


def ordinal_at(row: Row, at: int) -> NumberReading | None:
    tens, ones = VALUES.get(row.text(at), 0), ORDINALS.get(row.text(at + 1), 10)
    if tens >= 20 and ones < 10:
        return NumberReading(tens + ones, at + 2)
    return NumberReading(ORDINALS[row.text(at)], at + 1) if row.text(at) in ORDINALS else None


def ordinal_digits(value: int) -> str:
    return f"{value}{ordinal(value)[-2:]}"
