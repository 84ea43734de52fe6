"""Sets of words that rules look for, and the one table of negations, sides and numbers.

resources/clinical_words.toml says what each group is for.
"""

import tomllib

import resources


def word_set(words: str) -> frozenset[str]:
    """The words between white space. "dose(s)" gives both "dose" and "doses"."""
    return frozenset(f"{words.replace('(s)', '')} {words.replace('(s)', 's')}".split())


def _values(words: str) -> dict[str, str]:
    """Each word, with the first of those that "=" joins it to."""
    return {word: same.partition("=")[0] for same in words.split() for word in same.split("=")}


def _groups(words: str) -> list[list[str]]:
    return [group.split("/") for group in words.split()]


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
MARKED_NUMBERS = word_set(_NUMBERS["marked"]).union(ONES, TENS.values(), SCALES)
BEFORE_A_NUMBER = word_set(_NUMBERS["before"])
CONTINUING_A_NUMBER = word_set(_NUMBERS["continuing"])

FREQUENCIES = _values(_TABLE["frequencies"]["marked"])
ROUTES = _values(_TABLE["routes"]["marked"])
DIRECTIONS = word_set(_TABLE["frequencies"]["other"]).union(FREQUENCIES, ROUTES)

_UNITS = _TABLE["units"]
DOSE_UNITS = word_set(_UNITS["dose"])
MEASURES = DOSE_UNITS | word_set(_UNITS["measure"])
TIME_UNITS = word_set(_UNITS["time"])
UNITS = MEASURES | TIME_UNITS
SAME_UNITS = _values(_UNITS["marked"]["same"])
MARKED_UNITS = frozenset(map(str.lower, UNITS)).union(
    SAME_UNITS,
    (
        prefix + unit + plural
        for prefix in ["", *_UNITS["marked"]["prefixes"].split()]
        for unit in _UNITS["marked"]["metric"].split()
        for plural in ("", "s")
    ),
) - word_set(_UNITS["marked"]["never"])

EVERYDAY_DRUGS = word_set(_TABLE["drugs"]["everyday"])

OPPOSITES = _groups(_TABLE["opposites"]["words"])
OPPOSITE_BEGINNINGS: list[str] = _TABLE["opposites"]["beginnings"].split()
UNMARKED_OPPOSITES = word_set(_TABLE["opposites"]["unmarked"])

SOUND_ALIKES = _groups(_TABLE["sound_alike"]["words"])
BY_CONTEXT = tuple(_TABLE["sound_alike"]["by_context"].split())
TREACHEROUS = (*BY_CONTEXT, *_TABLE["sound_alike"]["treacherous"].split())
