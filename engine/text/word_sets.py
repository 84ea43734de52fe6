"""Sets of words that rules look for, and the one table of negations, sides and numbers.

resources/clinical_words.toml says what each group is for.
"""

import tomllib

import resources


def word_set(words: str) -> frozenset[str]:
    """The words between white space. "dose(s)" gives both "dose" and "doses"."""
    return frozenset(f"{words.replace('(s)', '')} {words.replace('(s)', 's')}".split())


_TABLE = tomllib.loads((resources.FOLDER / "clinical_words.toml").read_text("utf-8"))

GOVERNING_NEGATIONS = word_set(_TABLE["negations"]["governing"])
NEGATIONS = GOVERNING_NEGATIONS | word_set(_TABLE["negations"]["other"])

SIDE_ADJECTIVES = frozenset(_TABLE["sides"]["adjectives"])
SIDES: dict[str, str] = _TABLE["sides"]["adjectives"] | _TABLE["sides"]["adverbs"]

_NUMBERS = _TABLE["numbers"]
ONES: list[str] = _NUMBERS["ones"].split()
TENS: dict[int, str] = dict(zip(range(20, 100, 10), _NUMBERS["tens"].split(), strict=True))
SCALES: dict[str, int] = _NUMBERS["scales"]
IRREGULAR_ORDINALS: dict[str, str] = _NUMBERS["irregular_ordinals"]
FRACTIONS: dict[str, list[str]] = _NUMBERS["fractions"]
ZEROS = word_set(_NUMBERS["zeros"])
MARKED_NUMBERS = word_set(_NUMBERS["marked"]).union(ONES, TENS.values())
BEFORE_A_NUMBER = word_set(_NUMBERS["before"])
CONTINUING_A_NUMBER = word_set(_NUMBERS["continuing"])

MARKED_FREQUENCIES = word_set(_TABLE["frequencies"]["marked"])
DIRECTIONS = MARKED_FREQUENCIES | word_set(_TABLE["frequencies"]["other"])

_UNITS = _TABLE["units"]
DOSE_UNITS = word_set(_UNITS["dose"])
MEASURES = DOSE_UNITS | word_set(_UNITS["measure"])
TIME_UNITS = word_set(_UNITS["time"])
UNITS = MEASURES | TIME_UNITS
MARKED_SHORT_UNITS = word_set(_UNITS["marked"]["short"])
MARKED_UNITS = word_set(_UNITS["marked"]["imperial"]).union(
    prefix + unit
    for prefix in ["", *_UNITS["marked"]["prefixes"].split()]
    for unit in _UNITS["marked"]["metric"].split()
)
