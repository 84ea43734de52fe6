"""Finds mishearings, what a term was recognized as, by comparing recognized words with the truth."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from difflib import SequenceMatcher

from engine.acoustic.emissions import Emissions
from engine.draft import FILLERS, Word
from engine.recognition.clinical_risk import is_drug, meaning
from engine.recognition.vocabulary import drug_names, everyday_share, is_a_word, is_medical, is_misspelled
from engine.scoring.alignment import aligned_stretches, count
from engine.search.greedy import greedy_words
from engine.text.marks import MARKS

_RARE, _EVERYDAY = 4e-6, 2e-5  # Shares of everyday English.
_FAMILIAR, _FAMILIAR_TERM = 2e-7, 1e-6
_NO_TERMS = FILLERS.union(*MARKS)
_SHORTEST = 4  # Letters. A stray syllable would match everywhere.
_ALIKE, _TWINS = 0.35, 0.75
_ANOTHER_DICTATION = 0.6  # At this error rate, the truth is probably not of this recording.


@dataclass(frozen=True)
class Corrections:
    """The terms that one dictation's draft got wrong, and what they were recognized as."""

    missed: list[str]
    misheard: list[tuple[str, str]]  # What was recognized, and the word that was said.


def corrections_of(said: Sequence[str], drafted: Sequence[str], greedy: Sequence[str]) -> Corrections:
    """The mishearings of every term, found by alignment. Only those that are safe to learn unasked."""
    if count(said, drafted).errors > _ANOTHER_DICTATION * len(said) + 2:
        return Corrections([], [])
    in_draft = list(_substitutions(said, drafted))
    missed = [
        word
        for right, wrong in in_draft
        for word in right
        if _is_term(word) and not any(_must_be_told_apart(word, other) for other in wrong)
    ]
    misheard = [
        (" ".join(sounds), word)
        for right, wrong in (*_substitutions(said, greedy), *in_draft)
        for word in right
        if _is_term(word) and (len(right) == 1 or word in missed)
        if _may_stand_for(sounds := _closest(wrong, word), word)
        if word in missed or not _is_usual(sounds)
    ]
    return Corrections(missed, misheard)


def mishearings_of(term: list[str], truth: Sequence[Word], emissions: Emissions) -> list[str]:
    """The mishearings of one term that a person chose: the greedy words at the times when it was said."""
    texts, found = [word.text for word in truth], []
    for at in range(len(texts) if term else 0):
        if texts[at : at + len(term)] == term:
            times = truth[at].start, truth[at + len(term) - 1].end
            first, last = (round(time / emissions.frame_seconds) for time in times)
            found.append(" ".join(word.text for word in greedy_words(emissions[first:last])))
    return [sound for sound in dict.fromkeys(found) if len(sound) >= _SHORTEST and sound.split() != term]


def suits_a_word_list(word: str, drafted: Sequence[str]) -> bool:
    """Whether to advise listing a word that was drafted as others.

    Not an everyday word, a slip in the truth, one of two opposites, or a word to be told from those others.
    """
    familiar = everyday_share(word) >= (_FAMILIAR_TERM if is_medical(word) else _FAMILIAR)
    if not _is_term(word) or is_misspelled(word) or ((familiar or meaning(word)) and not is_drug(word)):
        return False
    return not any(_must_be_told_apart(word, other) for other in drafted)


def is_odd(mishearing: str) -> bool:
    """Usual words may well be meant as they sound, so only their context can turn them into a term."""
    return any(everyday_share(word) < _RARE and not is_medical(word) for word in mishearing.split())


def _substitutions(said: Sequence[str], recognized: Sequence[str]) -> Iterator[tuple[list[str], list[str]]]:
    """The words said and the words recognized, wherever they differ and there are both."""
    said, recognized = ([word for word in text if word not in FILLERS] for text in (said, recognized))
    for stretch in aligned_stretches(said, recognized):
        right, wrong = said[stretch.reference], recognized[stretch.hypothesis]
        if right and wrong and not stretch.same:
            yield right, wrong


def _is_term(word: str) -> bool:
    return (
        len(word) >= _SHORTEST and word.isalpha() and word not in _NO_TERMS and everyday_share(word) < _RARE
    )


def _must_be_told_apart(word: str, other: str) -> bool:
    """Favouring one of two drugs, opposites, inflections or like terms would only turn the error around."""
    same_kind = (ours := meaning(word)) and (theirs := meaning(other)) and ours[0] is theirs[0]
    stem = max(len(word), len(other)) - 2
    inflected = word[:stem] == other[:stem] and is_a_word(other)
    twins = is_medical(other) and everyday_share(other) < _RARE and _likeness(word, other) >= _TWINS
    obscure = everyday_share(other) == 0 and other in drug_names()  # The draft's guess at an unknown sound.
    return bool(same_kind or inflected or twins) and not obscure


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
