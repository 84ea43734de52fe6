"""The medical terms and doses in some words: what a patient's reports, or a dictation so far, make likely."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import takewhile

from engine.recognition.clinical_risk import FIGURES, is_drug, meaning
from engine.recognition.config import PatientHistory
from engine.recognition.vocabulary import everyday_share, is_medical
from engine.text.marks import MARKS
from engine.text.spoken import spoken_lines
from engine.text.word_sets import BY_CONTEXT

LONGEST_DOSE = 6  # In words, with its drug.
_SHORTEST = 5  # Letters.
_EVERYDAY = 4e-6


def history_of(reports: Iterable[str]) -> PatientHistory:
    lines = [line.split() for report in reports for line in spoken_lines(report).splitlines()]
    words = {word for line in lines for word in line}
    terms = (word for word in words if is_term(word) or (word.startswith(BY_CONTEXT) and meaning(word)))
    return PatientHistory(frozenset(terms), frozenset(dose for line in lines for dose in doses_in(line)))


def is_term(word: str) -> bool:
    """A drug or a rare medical word. One of two opposites is none: the speech model is never surely right."""
    if meaning(word):
        return is_drug(word)
    if (word,) in MARKS:
        return False
    return len(word) >= _SHORTEST and everyday_share(word) < _EVERYDAY and is_medical(word)


def doses_in(words: Sequence[str]) -> Iterator[str]:
    """Each drug that a figure follows, with that figure."""
    for at, word in enumerate(words):
        if is_drug(word) and (
            figure := [*takewhile(FIGURES.__contains__, words[at + 1 : at + LONGEST_DOSE])]
        ):
            yield " ".join([word, *figure])
