"""The terms that a transcriptionist had to correct, and what the speech model took them for."""

from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from difflib import SequenceMatcher
from itertools import groupby

from engine.draft import FILLERS, Term
from engine.recognition.clinical_risk import meaning
from engine.recognition.vocabulary import drug_names, everyday_share, is_a_word, is_medical
from engine.scoring.alignment import align, count
from engine.text.marks import MARKS
from engine.text.proper_nouns import name_key

# The longer a list, the less the search favours each term. Older ones live on in the language model.
MOST_TERMS = 30
MOST_MISHEARINGS = 3000

_RARE, _EVERYDAY = 4e-6, 2e-5
_NO_TERMS = FILLERS.union(*MARKS)
_OFTEN = 0.5
_SHORTEST = 4  # A stray syllable would match everywhere.
_ALIKE, _TWINS = 0.35, 0.75
_ANOTHER_DICTATION = 0.6  # At this error rate, the truth is probably not of this recording.


@dataclass(frozen=True)
class Corrections:
    missed: list[str]
    misheard: list[tuple[str, str]]  # What was heard, and the word that was said.


def corrections_of(said: Sequence[str], drafted: Sequence[str], heard: Sequence[str]) -> Corrections:
    """`heard` are the speech model's own words, with no language model."""
    if count(said, drafted).errors > _ANOTHER_DICTATION * len(said) + 2:
        return Corrections([], [])
    missed = [
        word
        for right, wrong in _differences(said, drafted)
        for word in right
        if wrong and _is_term(word) and not any(_must_be_told_apart(word, other) for other in wrong)
    ]
    misheard = [
        (" ".join(sounds), word)
        for right, wrong in (*_differences(said, heard), *_differences(said, drafted))
        for word in right
        if wrong and _is_term(word) and (len(right) == 1 or word in missed)
        if _may_stand_for(sounds := _closest(wrong, word), word)
        if word in missed or not _is_usual(sounds)
    ]
    return Corrections(missed, misheard)


def terms_and_mishearings(
    newest_first: Sequence[Corrections], names: Collection[str], own_text: str, said: Counter[str]
) -> tuple[tuple[Term, ...], tuple[tuple[str, str], ...]]:
    """`said` counts the truths' words. What the doctor says, in `own_text`, stands for nothing else."""
    pairs = dict.fromkeys(tuple(pair) for each in newest_first for pair in each.misheard)
    own_words = set(own_text.split())
    usable = [
        (heard, word)
        for heard, word in list(pairs)[:MOST_MISHEARINGS]
        if name_key(word) not in names
        and not (own_words.issuperset(heard.split()) and f" {heard} " in own_text)
    ]
    # A word that the drafts nearly always get right needs no favour.
    misses = Counter(word for each in newest_first for word in each.missed if name_key(word) not in names)
    missed = [word for word, times in misses.items() if times >= _OFTEN * said[word]]
    terms = tuple(
        Term(
            word,
            tuple(heard for heard, meant in usable if meant == word and _is_odd(heard)),
        )
        for word in missed[:MOST_TERMS]
    )
    return terms, tuple(usable)


def _differences(said: Sequence[str], written: Sequence[str]) -> Iterator[tuple[list[str], list[str]]]:
    said, written = ([word for word in text if word not in FILLERS] for text in (said, written))
    pairs = [
        (None if at is None else said[at], None if to is None else written[to])
        for at, to in align(said, written)
    ]
    for same, run in groupby(pairs, lambda pair: pair[0] == pair[1]):
        if not same:
            right, wrong = zip(*run, strict=True)
            yield list(filter(None, right)), list(filter(None, wrong))


def _is_term(word: str) -> bool:
    return (
        len(word) >= _SHORTEST and word.isalpha() and word not in _NO_TERMS and everyday_share(word) < _RARE
    )


def _is_odd(heard: str) -> bool:
    """Usual words may well be meant as they sound, so only their context can turn them into a term."""
    return any(everyday_share(word) < _RARE and not is_medical(word) for word in heard.split())


def _must_be_told_apart(word: str, other: str) -> bool:
    """Favouring one of two drugs, opposites, inflections or like terms would only turn the error around."""
    rivals = (ours := meaning(word)) and (theirs := meaning(other)) and ours[0] is theirs[0]
    stem = max(len(word), len(other)) - 2
    inflected = word[:stem] == other[:stem] and is_a_word(other)
    twins = is_medical(other) and everyday_share(other) < _RARE and _likeness(word, other) >= _TWINS
    obscure = everyday_share(other) == 0 and other in drug_names()  # The draft's guess at an unknown sound.
    return bool(rivals or inflected or twins) and not obscure


def _may_stand_for(sounds: list[str], word: str) -> bool:
    letters = "".join(sounds)
    if len(letters) < _SHORTEST or any(map(meaning, sounds)):
        return False
    return _likeness(letters, word) >= _ALIKE and not _must_be_told_apart(word, " ".join(sounds))


def _closest(words: list[str], term: str) -> list[str]:
    """The part of a mistake that stands for this term."""
    spans = (words[at : at + length] for at in range(len(words)) for length in (1, 2, 3, 4))
    return max(spans, key=lambda span: _likeness("".join(span), term))


def _is_usual(sounds: list[str]) -> bool:
    return len(sounds) == 1 and (is_medical(sounds[0]) or everyday_share(sounds[0]) > _EVERYDAY)


def _likeness(first: str, second: str) -> float:
    return SequenceMatcher(None, first, second).ratio()
