"""The ways people say numbers. Each function lists them likeliest first, with rough shares."""

import re

from engine.text.word_sets import IRREGULAR_ORDINALS, ONES, SCALES, TENS

Ways = list[tuple[str, float]]

MONTHS = "january february march april may june july august september october november december".split()
_MOST_DIGITS = 12


def cardinal(number: int, after_hundred: str = "") -> str:
    if number < 20:
        return ONES[number]
    if number < 100:
        head, rest = TENS[number - number % 10], number % 10
    elif number < 1000:
        head, rest = f"{ONES[number // 100]} hundred{after_hundred if number % 100 else ''}", number % 100
    else:
        name, size = next(scale for scale in SCALES.items() if number >= scale[1])
        head, rest = f"{cardinal(number // size, after_hundred)} {name}", number % size
    return f"{head} {cardinal(rest, after_hundred)}" if rest else head


def ordinal(number: int) -> str:
    head, space, last = cardinal(number).rpartition(" ")
    regular = last[:-1] + "ieth" if last[-1] == "y" else last + "th"
    return head + space + IRREGULAR_ORDINALS.get(last, regular)


def digit_by_digit(digits: str, zero: str = "zero") -> str:
    return " ".join(ONES[int(digit)] if int(digit) else zero for digit in digits)


def in_pairs(number: int) -> str:
    """120 as "one twenty", 1905 as "nineteen oh five", 1500 as "fifteen hundred"."""
    head, rest = divmod(number, 100)
    return f"{cardinal(head)} {'hundred' if not rest else 'oh ' * (rest < 10) + cardinal(rest)}"


def say_whole(written: str) -> Ways:
    digits = written.replace(",", "")
    if len(digits) > (_MOST_DIGITS if "," in written else 6):
        return [(digit_by_digit(digits), 0.7), (digit_by_digit(digits, "oh"), 0.3)]
    number = int(digits)
    plain = cardinal(number)
    if len(digits) > 1 and digits[0] == "0":
        return [(plain, 0.4), (digit_by_digit(digits, "oh"), 0.35), (digit_by_digit(digits), 0.25)]
    if number < 100:
        return [(plain, 1.0)] + [("oh", 0.02)] * (number == 0)
    if "," not in written and 1900 < number < 2100 and not 2000 <= number < 2010:
        return [(in_pairs(number), 0.8), (plain, 0.15 if number > 2000 else 0.02)]
    ways = [(plain, 0.55), (cardinal(number, " and"), 0.12)]
    if number < 1000 or (number < 10_000 and number % 1000 >= 100):
        ways += [(in_pairs(number), 0.3)]
    elif 2000 < number < 2010:
        ways += [(f"two thousand and {ONES[number % 10]}", 0.15)]
    if plain.startswith(("one hundred", "one thousand")):
        ways += [("a" + cardinal(number, " and").removeprefix("one"), 0.08)]
    return [*ways, (digit_by_digit(digits), 0.2 if len(written) > 4 and "," not in written else 0.01)]


def say_number(written: str) -> Ways:
    """A whole number or a decimal."""
    whole, point, decimals = written.partition(".")
    if not point:
        return say_whole(whole)
    tails = [(digit_by_digit(decimals), 0.8), (digit_by_digit(decimals, "oh"), 0.2)]
    if len(decimals) == 2 and decimals[0] != "0":
        tails.append((cardinal(int(decimals)), 0.15))
    if not whole:
        heads = [("", 0.7), ("zero ", 0.3)]
    elif whole == "0":
        heads = [("zero ", 0.6), ("", 0.35), ("oh ", 0.05)]
    else:
        heads = [(f"{way} ", share) for way, share in say_whole(whole)]
    ways = [(f"{head}point {tail}", first * second) for head, first in heads for tail, second in tails]
    if decimals == "5":
        ways.append((f"{heads[0][0]}and a half" if whole.strip("0") else "half", 0.03))
    return ways


def say_clipped(written: str) -> Ways:
    """As a hurried or a British doctor might: "ninety eight six", "oh three five", "double four"."""
    whole, point, decimals = written.replace(",", "").partition(".")
    if len(whole) > _MOST_DIGITS:
        return []
    number = int(whole or 0)
    if not point:
        ways = [digit_by_digit(whole, "oh"), _with_repeats(whole)] if len(whole) > 2 else []
        if len(whole) in (4, 6, 8):
            ways.append(" ".join(map(_two_digits, re.findall("..", whole))))
        if number >= 100:
            head = cardinal(number).split(" hundred")[0].split(" thousand")[0]
            ways += [head] * (number % 100 == 0)  # The first of "two to three hundred".
            ways += [f"{in_pairs(number // 1000)} thousand"] * (
                10**5 <= number < 10**6 and number % 1000 == 0
            )
            ways += [cardinal(number - number % 1000 + number % 1000 // 100)] * (
                number > 2100 and number % 100 == 0
            )
        return [(way, 0.5) for way in ways] + [(in_pairs(number), 1.5)] * (100 < number < 1000)
    tails = [digit_by_digit(decimals, "oh"), *[_two_digits(decimals)] * (len(decimals) == 2)]
    if not number:
        halves = {"25": ["quarter", "a quarter"], "5": ["half a", "a half"]}.get(decimals, [])
        ways = [f"nought point {digit_by_digit(decimals, 'nought')}", *halves, *tails[: len(decimals) > 2]]
    else:
        head = in_pairs(number) if 100 < number < 1000 else cardinal(number)
        ways = [f"{head} {tail}" for tail in tails if number % 10] + [in_pairs(int(whole + decimals))] * (
            len(decimals) == 3
        )
    return [(way, 1.0) for way in ways]


def _two_digits(digits: str) -> str:
    return digit_by_digit(digits, "oh") if digits[0] == "0" else cardinal(int(digits))


def _with_repeats(digits: str) -> str:
    runs = (found[0] for found in re.finditer(r"(\d)\1{0,2}", digits))
    return " ".join(["", "double ", "triple "][len(run) - 1] + digit_by_digit(run[0], "oh") for run in runs)


def say_date(month: str, day: str, year: str) -> Ways:
    numbers = [say_whole(part)[0][0] for part in (month, day, year)]
    short_year = digit_by_digit(year, "oh") if year[0] == "0" else numbers[2]
    ways = [(" over ".join(numbers), 0.35), (" ".join([*numbers[:2], short_year]), 0.25)]
    ways.append((" slash ".join(numbers), 0.1))
    if 1 <= int(month) <= 12 and 1 <= int(day) <= 31:
        name = MONTHS[int(month) - 1]
        ways += [
            (f"{name} {ordinal(int(day))} {short_year}", 0.25),
            (f"{name} {numbers[1]} {short_year}", 0.05),
        ]
    if "0" in (month[0], day[0]):
        padded = [
            digit_by_digit(part, "oh") if part[0] == "0" else cardinal(int(part)) for part in (month, day)
        ]
        ways.append((" ".join([*padded, short_year]), 0.1))
    return ways


def say_time(hour: int, minute: int) -> Ways:
    if minute:
        return [(in_pairs(hour * 100 + minute), 1.0)]
    return [(cardinal(hour), 0.5), (f"{cardinal(hour)} o'clock", 0.4), (in_pairs(hour * 100), 0.1)]
