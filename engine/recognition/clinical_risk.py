"""Whether one wording differs from another in a way that matters to a patient."""

import re
from functools import lru_cache

from engine.draft import FILLERS, Risk
from engine.recognition.vocabulary import drug_names
from engine.search.confusion_network import PathAlternative

_SURE = 0.995  # A word that carries a clinical fact is marked unless it is surer than this.
_UNCLEAR = 0.5
_CLOSE = 8.0  # The regret under which a rival counts,
_CLOSE_TO_PLAIN = 6.0  # and beside a plain word that is nearly sure: "to" always has "two" for a rival.
# Over a telephone, the acoustic model takes these for their opposites and is sure of it.
_TREACHEROUS = re.compile(
    r"hyp(?:er|o)(?:ten|thy|gly|kal|nat|cal|act|refl|den|int|ech|ton|vol|kin|ther|mag|pig)|irregular"
)


def _words(listed: str) -> frozenset[str]:
    return frozenset(listed.split())


_NUMBERS = _words("""
    zero oh one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen
    sixteen seventeen eighteen nineteen twenty thirty forty fifty sixty seventy eighty ninety hundred
    thousand million half quarter point once twice bid tid qid qd qhs prn percent cc cc's mg ml mcg mmhg
""")
_UNIT = re.compile(
    r"((?:milli|centi|micro|kilo|deci|nano)?(?:gram|meter|liter|equivalent|unit|curie)|pound|ounce)s?"
)
_NEGATIONS = _words("""
    no not non none never neither nor without negative denies denied deny cannot absent
""")
_BEFORE_NUMBER = frozenset({"over", "point", "times", "x", "number", "plus", "q"})
_SIDES = {"left": "left", "right": "right", "bilateral": "both", "bilaterally": "both"}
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
    if unit := _UNIT.fullmatch(word):
        return Risk.NUMBER, unit[1]
    if word in _NEGATIONS or word.endswith("n't") or (word.startswith("non") and len(word) > 7):
        return Risk.NEGATION, ""
    if word in _SIDES:
        return Risk.SIDE, _SIDES[word]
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
    texts: list[str], confidences: list[float], rivals: list[list[PathAlternative]]
) -> list[Risk | None]:
    """For each word, how it may be wrong in a way that matters. `rivals` are each word's own."""
    return [_risk(texts, *word) for word in zip(["", *texts], texts, confidences, rivals, strict=False)]


def _risk(
    texts: list[str], before: str, text: str, confidence: float, rivals: list[PathAlternative]
) -> Risk | None:
    fact = meaning(text)
    if fact and (confidence < _SURE or _TREACHEROUS.match(text)):
        return fact[0]
    if before in _BEFORE_NUMBER and confidence < 0.98:
        return Risk.NUMBER
    for rival in rivals:
        close = rival.score_delta < (_CLOSE if fact or confidence < 0.95 else _CLOSE_TO_PLAIN)
        replaced = texts[rival.first : rival.last]
        if not fact and any(map(meaning, replaced)):
            continue  # The mark belongs on the word that carries the fact.
        if close and (risk := risk_between(" ".join(replaced), rival.text)):
            return risk
    return Risk.UNCLEAR if confidence < _UNCLEAR and text not in FILLERS else None
