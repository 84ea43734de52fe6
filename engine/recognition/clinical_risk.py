"""Whether one wording differs from another in a way that matters to a patient."""

import re
from functools import lru_cache

from engine.draft import FILLERS, Risk
from engine.recognition.vocabulary import drug_names
from engine.search.confusion_network import PathAlternative
from engine.text.word_sets import (
    BEFORE_A_NUMBER,
    MARKED_FREQUENCIES,
    MARKED_NUMBERS,
    MARKED_SHORT_UNITS,
    MARKED_UNITS,
    NEGATIONS,
    SIDES,
)

_SURE = 0.995  # A word that carries a clinical fact is marked unless it is surer than this.
_UNCLEAR = 0.5
_CLOSE = 8.0  # The score delta under which an alternative counts,
_CLOSE_TO_PLAIN = 6.0  # and beside a plain word that is nearly sure: "to" can always be "two".
# Over a telephone, the acoustic model takes these for their opposites and is sure of it.
_TREACHEROUS = re.compile(
    r"hyp(?:er|o)(?:ten|thy|gly|kal|nat|cal|act|refl|den|int|ech|ton|vol|kin|ther|mag|pig)|irregular"
)
_NUMBERS = MARKED_NUMBERS | MARKED_FREQUENCIES | MARKED_SHORT_UNITS
_OPPOSED = re.compile(
    r"hyper(?!tro)|hypo(?!the)|(?:ab)?normal|(?:ir)?regular|(?:in|de)creas|a[bd]duct|m[ia]cro(?=cy)|tachy|brady"
    r"|(?:un)?(?:remarkable|stable|changed|able$)|a?(?:symptomatic|febrile|typical|symmetr)|positive"
    r"|start|stop|(?:dis)?continu|hold$"
)


@lru_cache(maxsize=1 << 16)
def meaning(word: str) -> tuple[Risk, str] | None:
    """The kind of clinical fact that a word carries, and its value."""
    if word in _NUMBERS:
        return Risk.NUMBER, word
    if (unit := word.removesuffix("s")) in MARKED_UNITS:
        return Risk.NUMBER, unit
    if word in NEGATIONS or word.endswith("n't") or (word.startswith("non") and len(word) > 7):
        return Risk.NEGATION, ""
    if word in SIDES:
        return Risk.SIDE, SIDES[word]
    if opposed := _OPPOSED.match(word):
        return Risk.OPPOSITE, opposed[0]
    return (Risk.DRUG, word) if word in drug_names() else None


def risk_between(first: str, second: str) -> Risk | None:
    """The kind of the first fact on which two phrases disagree."""
    ours, theirs = ([fact for word in text.split() if (fact := meaning(word))] for text in (first, second))
    if ours == theirs:
        return None
    return next(
        (fact for fact in ours + theirs if ours.count(fact) != theirs.count(fact)),
        ours[0] if ours else theirs[0],
    )[0]


def must_check(
    texts: list[str], confidences: list[float], alternatives: list[list[PathAlternative]]
) -> list[Risk | None]:
    """For each word, with its own alternatives, how it may be wrong in a way that matters."""
    words = zip(["", *texts], texts, confidences, alternatives, strict=False)
    return [_risk(texts, *word) for word in words]


def _risk(
    texts: list[str], before: str, text: str, confidence: float, alternatives: list[PathAlternative]
) -> Risk | None:
    fact = meaning(text)
    if fact and (confidence < _SURE or _TREACHEROUS.match(text)):
        return fact[0]
    if before in BEFORE_A_NUMBER and confidence < 0.98:
        return Risk.NUMBER
    for alternative in alternatives:
        close = alternative.score_delta < (_CLOSE if fact or confidence < 0.95 else _CLOSE_TO_PLAIN)
        replaced = texts[alternative.first : alternative.last]
        if not fact and any(map(meaning, replaced)):
            continue  # The mark belongs on the word that carries the fact.
        if close and (risk := risk_between(" ".join(replaced), alternative.text)):
            return risk
    return Risk.UNCLEAR if confidence < _UNCLEAR and text not in FILLERS else None
