"""The Joint Commission's do-not-use forms."""

import re
from typing import NamedTuple


class Unsafe(NamedTuple):
    """Where a text has a do-not-use form, and what to write instead."""

    start: int
    end: int
    reason: str


# What is written when one is spoken. This is not house style: no office can turn it off.
REWRITES = {
    "qd": "daily",
    "q day": "daily",
    "q daily": "daily",
    "qod": "every other day",
    "q other day": "every other day",
    "iu": "international units",
}

# Each is easily heard as the other, so they are written out and marked.
SULFATES = {"mso 4": "morphine sulfate", "mgso 4": "magnesium sulfate", "mg so 4": "magnesium sulfate"}

_DOSE_UNIT = (
    r"(?:mg|mcg|[µμu]g|gm?|ml|cc|meq|mmol|mci|i?u|(?:international )?units?|(?:milli|micro)?grams?"
    r"|milliliters?|milliequivalents?|tab(?:let)?s?)\b"
)
# An amount in a volume of blood, or over a day's urine, is a lab value.
_DOSE = re.compile(
    rf"[ \xa0-]?(?!(?:ng|mcg|[µμu]g|i?u|units?) ?(?:/|per) ?(?:ml|milliliter)){_DOSE_UNIT}"
    r"(?! ?(?:%|(?:/|per) ?(?:d?l|(?:deci)?liter|24)\b))",
    re.IGNORECASE,
)
_NOT_GIVEN = re.compile(
    r"\b(?:hemoglobin|hgb|albumin|protein|creatinine|bilirubin|level|weigh\w*|volume|measur\w+|residual)"
    r"(?: (?:is|was|of|at|about|approximately))*:? $",
    re.IGNORECASE,
)
_TRAILING_ZERO = re.compile(r"(?<![\d.])(?<!\d,)\d[\d,]*\.\d*0(?!\d)")
_REST_OF_RANGE = re.compile(r" ?(?:-|to) ?[\d.]+")
_FORMS = [
    (r"(?:(?<=\d)|(?<=\d[ \xa0]))[Uu]\b(?![/-]\w)|(?:(?<=\d)|(?<=\d ))[Uu](?=/(?:h|kg|d(?!L)))", "unit"),
    (r"(?<![A-Za-z])(?i:I\.?U)\b(?!/[dm]?[Ll])\.?", "international unit"),
    (r"(?i:\bq\.? ?o\.? ?d\b\.?)", "every other day"),
    (r"(?i:(?<![a-z.])q\.? ?d\b\.?)", "daily"),
    (r"\bMS\b(?! Contin|\. [A-Z]{2})", "morphine sulfate, magnesium sulfate or whatever else is meant"),
    (r"(?i:\bMSO[4₄])", "morphine sulfate"),
    (r"(?i:\bMgSO[4₄])", "magnesium sulfate"),
]
_FORM = re.compile(f"(?=[UuIiQqMm])(?:{'|'.join(f'({pattern})' for pattern, _ in _FORMS)})")
_NO_LEADING_ZERO = re.compile(r"\.(?<![\w.)]\.)\d+")


def unsafe_forms(written: str) -> list[Unsafe]:
    """Where a text has a do-not-use form, in order."""
    found = [
        Unsafe(*form.span(), f"Do not use {form[0]}: write {_FORMS[(form.lastindex or 1) - 1][1]}.")
        for form in _FORM.finditer(written)
    ]
    for number in _TRAILING_ZERO.finditer(written):
        if _is_dose(
            written[max(number.start() - 60, 0) : number.start()], written[number.end() : number.end() + 40]
        ):
            found.append(Unsafe(*number.span(), f"A dose has no trailing zero: write {_trimmed(number[0])}."))
    for number in _NO_LEADING_ZERO.finditer(written):
        if _is_dose("", written[number.end() : number.end() + 40].replace("%", " mg", 1)):
            found.append(Unsafe(*number.span(), f"A dose needs its leading zero: write 0{number[0]}."))
    return sorted(found)


def safe_dose(before: str, amount: str, unit: str) -> str:
    """An amount without trailing zeros, if it is a dose."""
    if "." in amount and _is_dose(f"{before} ", f" {unit}"):
        return _TRAILING_ZERO.sub(lambda number: _trimmed(number[0]), amount)
    return amount


def _is_dose(before: str, after: str) -> bool:
    rest = _REST_OF_RANGE.match(after)
    return bool(_DOSE.match(after, rest.end() if rest else 0)) and not _NOT_GIVEN.search(before)


def _trimmed(number: str) -> str:
    return number.rstrip("0").rstrip(".")
