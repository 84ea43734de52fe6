"""Do-not-use forms: the Joint Commission's, doses with no unit, and ISMP's if an office chooses."""

import re
from typing import NamedTuple

from engine.report.quantities import Quantities, names_ending, shipped_quantities
from engine.text.word_sets import DIRECTIONS, word_set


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

# Written instead under ISMP's list, whatever the rest of the house style says.
ISMP_PHRASES = {
    "qhs": "nightly at bedtime",
    "q hs": "nightly at bedtime",
    "tiw": "3 times weekly",
    **dict.fromkeys(("sub q", "subq", "subcu", "sub cu", "sq"), "subcutaneously"),
}
ISMP_UNITS = {"cc": "mL", "µg": "mcg", "μg": "mcg", "ng": "nanograms"}

NO_UNIT = "This dose has no unit."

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
    (r"(?i:(?<![a-z.])q\.? ?d\b(?!\.s\b)\.?)", "daily"),
    (r"\bMS\b(?! Contin|\. [A-Z]{2})", "morphine sulfate, magnesium sulfate or whatever else is meant"),
    (r"(?i:\bMSO[4₄])", "morphine sulfate"),
    (r"(?i:\bMgSO[4₄])", "magnesium sulfate"),
]
_FORM = re.compile(f"(?=[UuIiQqMm])(?:{'|'.join(f'({pattern})' for pattern, _ in _FORMS)})")
_NO_LEADING_ZERO = re.compile(r"\.(?<![\w.)]\.)\d+")
_ISMP_FORMS = [
    (r"(?<![A-Za-z])cc\b(?!:)", "mL"),
    (r"(?<![A-Za-z])[µμu]g\b", "mcg"),
    (r"\b(?:[AO][DSU]\b|[aoAO]\.[dsuDSU]\.)", "the eye or ear, or whatever else is meant, in full"),
    (r"(?i:\bq\.? ?h\.?s\b\.?|\bh\.s\.)|\b(?:HS|hs)\b", "at bedtime, or half-strength"),
    (r"\b(?:SC|SQ)\b|(?i:\bsub[- ]?q\b|\bs\.[cq]\.)", "subcutaneously"),
    (r"(?i:\bd/c(?:'?d)?\b)", "discharge or discontinue"),
    (r"(?i:\b[bt]\.?i\.?w\b\.?)", "how many times weekly"),
    (r"\b(?:HCTZ|MTX|AZT|TPA|tPA|APAP|NTG)\b", "the drug's full name"),
    (r"[<>](?= ?\d)", "less than or more than"),
    (r"@", "at"),
    (r"(?<![\w.,])[\d.]+(?:mg|mcg|mL|units?)\b", "a space before the unit"),
    (r"(?<![\d.,])\d{4,}(?= (?:mg|mcg|units)\b)", "it with a comma, as in 1,000"),
]
_ISMP_FORM = re.compile("|".join(f"({pattern})" for pattern, _ in _ISMP_FORMS))
_AFTER_A_WORD = re.compile(r"(?<=[A-Za-z] )\d+(?:,\d{3})*(?:\.\d+)?(?![\w/%+:-]|[.,]\d)")
_HOW_GIVEN = DIRECTIONS - {"by"} | word_set("one two three iv im nightly weekly qds tds bd sub subcu orally")
_AFTER_A_DOSE = _HOW_GIVEN | word_set("and at in a as for with was is then per by which")
_NEXT_WORD = re.compile(r" ?(?:([.,;\n)]|$)|([a-z]+))", re.IGNORECASE)
COUNTS = 3  # Up to this, a number after a drug is more likely how many.


def unsafe_forms(written: str, ismp: bool = False) -> list[Unsafe]:
    """Where a text has a do-not-use form, in order."""
    found = [
        Unsafe(*form.span(), f"Do not use {form[0]}: write {forms[(form.lastindex or 1) - 1][1]}.")
        for pattern, forms in [(_FORM, _FORMS), (_ISMP_FORM, _ISMP_FORMS)][: 1 + ismp]
        for form in pattern.finditer(written)
    ]
    known = shipped_quantities()
    for number in _AFTER_A_WORD.finditer(written):
        words = written[max(number.start() - 40, 0) : number.start()].lower().replace("(", " ").split()
        name = next(
            (key for key, _ in names_ending(words, len(words), known.endings) if key in known.drugs), ""
        )
        if name and lacks_unit(name, number[0], written[number.end() : number.end() + 20], known):
            found.append(Unsafe(*number.span(), NO_UNIT))
    for number in _TRAILING_ZERO.finditer(written):
        if _is_dose(
            written[max(number.start() - 60, 0) : number.start()], written[number.end() : number.end() + 40]
        ):
            found.append(Unsafe(*number.span(), f"A dose has no trailing zero: write {_trimmed(number[0])}."))
    for number in _NO_LEADING_ZERO.finditer(written):
        if _is_dose("", written[number.end() : number.end() + 40].replace("%", " mg", 1)):
            found.append(Unsafe(*number.span(), f"A dose needs its leading zero: write 0{number[0]}."))
    return sorted(found)


def lacks_unit(drug: str, amount: str, after: str, known: Quantities) -> bool:
    """Whether the number after a drug's name is a dose with no unit. `after` is the text that follows."""
    following = _NEXT_WORD.match(after)
    if not following or (
        amount.isdecimal() and int(amount) <= COUNTS and not known.drugs[drug].allows(int(amount))
    ):
        return False
    if following[1] == "," and re.match(r", ?\d", after):
        return False  # The unit may come at the end of a series.
    word = (following[2] or "").lower()
    if drug in known.measures or drug.startswith("vitamin"):  # It may be a level in the blood.
        return word in _HOW_GIVEN
    return not word or word in _AFTER_A_DOSE


def without_trailing_zeros(amount: str) -> str:
    return _TRAILING_ZERO.sub(lambda number: _trimmed(number[0]), amount)


def safe_dose(before: str, amount: str, unit: str) -> str:
    """An amount without trailing zeros, if it is a dose."""
    if "." in amount and _is_dose(f"{before} ", f" {unit}"):
        return without_trailing_zeros(amount)
    return amount


def _is_dose(before: str, after: str) -> bool:
    rest = _REST_OF_RANGE.match(after)
    return bool(_DOSE.match(after, rest.end() if rest else 0)) and not _NOT_GIVEN.search(before)


def _trimmed(number: str) -> str:
    return number.rstrip("0").rstrip(".")
