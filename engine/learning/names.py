"""Keeps patients' names out of what is learned, so that one is never written for another."""

import re
from collections.abc import Collection, Iterable

from engine.learning.rarity import everyday_share, is_medical
from engine.lm.layout import UNKNOWN
from engine.search.aliases import PATIENT_TITLES

_NAME = r"[A-ZÀ-Þ][\w'’-]+(?:,? [A-ZÀ-Þ][\w'’-]*\.?){0,2}"
_NAMED = re.compile(
    rf"\b(?i:(?:mrs?|ms|miss)\.?|(?:patient|name|re) ?:|patient,?|name is|named|regarding|saw) +({_NAME})"
    rf"|({_NAME})(?:,| is| was) an? [^.\n]{{0,30}}?(?:year|month)s?.old"
)
_PART = re.compile(r"[^\W\d_]+(?:'[^\W\d_]{2,})?")
_PLAIN_WORD = 2e-4  # "The" and "this" also stand where names do.


def patient_names(reports: Iterable[str], job_fields: Iterable[str]) -> set[str]:
    found = [name or other for report in reports for name, other in _NAMED.findall(report)]
    guessed = {word for word in _parts(found) if not is_medical(word)}
    return {
        word for word in guessed | _parts(job_fields) if len(word) > 1 and everyday_share(word) < _PLAIN_WORD
    }


def without_names(words: list[str], names: Collection[str]) -> list[str]:
    """A name becomes the unknown word, so a model learns where names come and not which."""
    return [
        UNKNOWN if before in PATIENT_TITLES or word.removesuffix("'s") in names else word
        for before, word in zip(["", *words], words, strict=False)
    ]


def _parts(texts: Iterable[str]) -> set[str]:
    return {part for text in texts for part in _PART.findall(text.lower().replace("’", "'"))}
