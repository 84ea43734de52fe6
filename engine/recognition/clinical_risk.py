"""The clinical fact that a word carries, and the words that it is dangerously taken for."""

import re
from functools import lru_cache

from engine.draft import Risk
from engine.recognition.vocabulary import drug_names, everyday_share, is_a_word
from engine.text.numbers import ordinal
from engine.text.word_sets import (
    EVERYDAY_DRUGS,
    FREQUENCIES,
    MARKED_NUMBERS,
    MARKED_UNITS,
    NEGATIONS,
    ONES,
    OPPOSITE_BEGINNINGS,
    OPPOSITES,
    ROUTES,
    SAME_UNITS,
    SIDES,
    SOUND_ALIKES,
    TENS,
    TREACHEROUS,
    UNMARKED_OPPOSITES,
)

Fact = tuple[Risk, str]  # Its kind and its value.

FIGURES = MARKED_NUMBERS | {ordinal(number) for number in (*range(1, 20), *TENS)}
_TEENS = [(13 + at, 30 + 10 * at) for at in range(7)]
TEENS_AND_TENS = frozenset(word for teen, ten in _TEENS for word in (ONES[teen], TENS[ten]))


def _others(groups: list[list[str]]) -> dict[str, list[str]]:
    others: dict[str, list[str]] = {}
    for group in groups:
        for word in group:
            others.setdefault(word, []).extend(other for other in group if other != word)
    return others


_OPPOSITES = _others(OPPOSITES)
_SOUND_ALIKES = _others(
    SOUND_ALIKES
    + [[ONES[teen], TENS[ten]] for teen, ten in _TEENS]
    + [[ordinal(teen), ordinal(ten)] for teen, ten in _TEENS]
)
_BEGINNINGS = [(pair.split("/"), rest) for pair, _, rest in (it.partition(":") for it in OPPOSITE_BEGINNINGS)]
_OTHER_BEGINNINGS = _others([pair for pair, _ in _BEGINNINGS])
_BEGINNING = re.compile("|".join(f"(?:{'|'.join(pair)})(?={rest})" for pair, rest in _BEGINNINGS))


@lru_cache(maxsize=1 << 16)
def meaning(word: str) -> Fact | None:
    """The kind of clinical fact that a word carries, and its value."""
    if word in FIGURES:
        return Risk.NUMBER, word
    if word in MARKED_UNITS:
        unit = word if word in SAME_UNITS else word.removesuffix("s")
        return Risk.NUMBER, SAME_UNITS.get(unit, unit)
    for risk, values in ((Risk.FREQUENCY, FREQUENCIES), (Risk.ROUTE, ROUTES), (Risk.SIDE, SIDES)):
        if word in values:
            return risk, values[word]
    if word in NEGATIONS or word.endswith("n't") or (word.startswith("non") and len(word) > 7):
        return Risk.NEGATION, ""
    for form in (word, word.removesuffix("ly")):
        if form in _OPPOSITES and form not in UNMARKED_OPPOSITES:
            return Risk.OPPOSITE, form
    if word in drug_names() or word in EVERYDAY_DRUGS:
        return Risk.DRUG, word
    return (Risk.OPPOSITE, beginning[0]) if (beginning := _BEGINNING.match(word)) else None


def facts_of(text: str) -> list[Fact]:
    return [fact for word in text.split() if (fact := meaning(word))]


def risk_between(first: str, second: str) -> Risk | None:
    """The kind of the first fact on which two phrases disagree."""
    ours, theirs = facts_of(first), facts_of(second)
    if ours == theirs:
        return None
    return next(
        (fact for fact in ours + theirs if ours.count(fact) != theirs.count(fact)),
        ours[0] if ours else theirs[0],
    )[0]


@lru_cache(maxsize=1 << 16)
def opposites_of(word: str) -> tuple[str, ...]:
    if word in _OPPOSITES:
        return tuple(_OPPOSITES[word])
    found = [f"{other}ly" for other in _OPPOSITES.get(word.removesuffix("ly"), ())]
    if beginning := _BEGINNING.match(word):
        found += [other + word[beginning.end() :] for other in _OTHER_BEGINNINGS[beginning[0]]]
    return tuple(other for other in found if is_a_word(other) or everyday_share(other))


def sound_alikes_of(word: str) -> tuple[str, ...]:
    """The words of another meaning that the speech models take this one for."""
    return opposites_of(word) if is_treacherous(word) else tuple(_SOUND_ALIKES.get(word, ()))


def is_treacherous(word: str) -> bool:
    """Whether the speech models write it for its opposite, and are sure of it."""
    return word.startswith(TREACHEROUS) and bool(opposites_of(word))


def is_drug(word: str) -> bool:
    return (fact := meaning(word)) is not None and fact[0] is Risk.DRUG
