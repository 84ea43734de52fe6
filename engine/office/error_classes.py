"""Proposes how much each of a reviewer's changes matters. In doubt it says critical."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from difflib import get_close_matches
from typing import NamedTuple

from engine.recognition.clinical_risk import risk_between
from engine.recognition.vocabulary import is_a_word, is_misspelled, leans_medical
from engine.text.proper_nouns import word_class
from engine.text.spoken import spoken_forms
from engine.workspace.review_scores import PASSING_SCORE, ErrorClass, score_of

_PHRASE_WORDS = 5  # So many words left out or put in are taken to change what the report says.
_CONTEXT_WORDS = 3

_FIGURE = re.compile(r"(?:(?<!\w)-)?\.?\d+(?:[.,/:^-]\d+)*|[<>≤≥+%½¼¾]")
_WORD = re.compile(r"[^\W\d_]+(?:['.][^\W\d_]+)*")
_LIST_NUMBER = re.compile(r"(?<=\n)[ \t]*(?:\d{1,2}[.)]|-)(?!\S)")
_ACRONYM = re.compile(r"\b(?:[A-Z]{2,5}|[B-HJ-Z])\b")
_BLANK = re.compile(r"_{3,}")


class Stretch(NamedTuple):
    """Part of a reviewed report: either `kept`, or `removed` and `added`. Each has the blanks before it."""

    kept: str = ""
    removed: str = ""
    added: str = ""


@dataclass(frozen=True)
class ReviewError:
    """One of a reviewer's changes, with the words before it, its proposed class and the reason."""

    after: str
    removed: str
    added: str
    proposed: ErrorClass
    why: str


def errors_in(stretches: Sequence[Stretch], patient: str = "") -> list[ReviewError]:
    """One for each change. As AHDI has it, an error that is repeated counts once."""
    errors: list[ReviewError] = []
    seen: dict[tuple[str, ...], int] = {}
    for before, removed, added in _changes(stretches):
        bare = [_LIST_NUMBER.sub("", before[-1] + side)[1:] for side in (removed, added)]
        proposed, why = _propose(bare[0], bare[1], set(_words(patient)))
        first = seen.setdefault(
            tuple(side.lower().strip(" \t\n,;:").rstrip(".") for side in bare), len(errors)
        )
        # The same word left out in two places leaves two facts wrong.
        if first != len(errors) and proposed is not ErrorClass.FEEDBACK and all(map(str.strip, bare)):
            proposed, why = ErrorClass.FEEDBACK, f"repeats {first + 1}"
        after = " ".join(before.split()[-_CONTEXT_WORDS:])
        errors.append(ReviewError(after, _one_line(removed), _one_line(added), proposed, why))
    return errors


def errors_table(errors: Sequence[ReviewError], classes: Sequence[ErrorClass]) -> list[Sequence[object]]:
    table: list[Sequence[object]] = [("Error", "Class", "After", "Was", "Now", "Why")]
    for number, (error, chosen) in enumerate(zip(errors, classes, strict=False), 1):
        why = error.why if chosen is error.proposed else "the reviewer's choice"
        table.append((number, chosen.value, error.after, error.removed, error.added, why))
    return table


def verdict(classes: Sequence[ErrorClass]) -> str:
    score, count = score_of(classes), Counter(classes)
    errors = f"{count[ErrorClass.CRITICAL]} critical, {count[ErrorClass.NONCRITICAL]} noncritical"
    return f"Score {score}, {'passed' if score >= PASSING_SCORE else 'failed'}: {errors}"


def _changes(stretches: Sequence[Stretch]) -> Iterator[tuple[str, str, str]]:
    before = "\n"
    for kept, removed, added in stretches:
        if not kept:
            yield before, removed, added
        before = (before + kept + added)[-200:]


def _propose(removed: str, added: str, patient: set[str]) -> tuple[ErrorClass, str]:
    old, new = _words(removed), _words(added)
    figures = _FIGURE.findall(removed), _FIGURE.findall(added)
    if _BLANK.search(removed) and not (old or figures[0]):
        return ErrorClass.FEEDBACK, "a blank, filled in"
    if all(figures) and figures[0] != figures[1]:
        return ErrorClass.CRITICAL, "number"
    if "".join(old) == "".join(new) and figures[0] == figures[1]:
        return ErrorClass.FEEDBACK, "punctuation, case or layout"
    if _said_alike(removed, added):
        return ErrorClass.FEEDBACK, "the same, written otherwise"
    if figures[0] != figures[1]:
        return ErrorClass.CRITICAL, "number"
    if risk := risk_between(" ".join(old), " ".join(new)):
        return ErrorClass.CRITICAL, risk.value
    differing = set(old) ^ set(new)
    if differing & patient:
        return ErrorClass.CRITICAL, "patient's name"
    if len(old) == len(new) == 1 and is_misspelled(old[0]) and get_close_matches(old[0], new, cutoff=0.8):
        return ErrorClass.NONCRITICAL, "spelling"
    acronyms = {word.lower() for word in _ACRONYM.findall(f"{removed} {added}")}
    if differing & acronyms or any(map(_may_be_clinical, differing)):
        return ErrorClass.CRITICAL, "medical term"
    if abs(len(old) - len(new)) >= _PHRASE_WORDS:
        return ErrorClass.CRITICAL, "words left out" if len(new) > len(old) else "words put in"
    return ErrorClass.NONCRITICAL, "wording"


def _may_be_clinical(word: str) -> bool:
    return not is_a_word(word) or (leans_medical(word) and word_class(word) in ("NN", "JJ", ""))


def _said_alike(one: str, other: str) -> bool:
    if not (one.strip() and other.strip()) or len(one + other) > 200:
        return False
    ways = spoken_forms(one.strip().rstrip(".,;:"))
    return any(way in ways for way in spoken_forms(other.strip().rstrip(".,;:")))


def _words(text: str) -> list[str]:
    return [word.replace(".", "") for word in _WORD.findall(text.lower().replace("\u2019", "'"))]


def _one_line(text: str) -> str:
    return " ".join(text.replace("\n", " ¶ ").split())
