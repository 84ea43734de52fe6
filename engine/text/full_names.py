"""A full name, such as a job's patient field, as its parts."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from functools import lru_cache

from engine.text.name_cues import DOCTOR_TITLES, PARTICLES, TITLES
from engine.text.proper_nouns import name_key
from engine.text.word_sets import word_set

NAME_WORD = re.compile(r"[^\W\d_]+(?:['’][^\W\d_]{2,})?")
_BESIDE_A_NAME = TITLES | DOCTOR_TITLES | word_set("jr sr ii iii mrn")


@dataclass(frozen=True)
class NamePart:
    """A given name or a surname, with any particles, as it is written and said."""

    written: str  # "O'Brien", "dos Santos", "Smith-Jones"
    spoken: tuple[str, ...]  # In lower case.


def name_parts(name: str) -> list[str]:
    """The words of a full name, without titles and initials."""
    return [part for part in NAME_WORD.findall(name) if len(part) > 1 and part.lower() not in _BESIDE_A_NAME]


def name_keys(full_names: Iterable[str]) -> frozenset[str]:
    """The name keys of all their words but the particles."""
    return frozenset(map(name_key, name_parts(" ".join(set(" ".join(full_names).split()))))) - PARTICLES


@lru_cache(maxsize=64)
def parts_of_patient(field: str) -> tuple[NamePart, ...]:
    """In the order in which they are said: "DOS SANTOS, MARIA" gives Maria and dos Santos."""
    last, _, first = re.sub(r"\(.*?\)|\S*\d\S*", " ", field.replace("’", "'")).partition(",")
    parts, particles = [], []
    chunks = re.split(r"[\s,_^]+", f"{first} {last}".strip())
    for at, chunk in enumerate(chunks):
        words = [_cased(word) for word in name_parts(chunk)]
        is_given_name = not at and chunk.lower() in ("al", "van", "del", "le")  # Al, Van
        if chunk.lower() in PARTICLES and at < len(chunks) - 1 and not is_given_name:
            particles.append(chunk if chunk.istitle() else chunk.lower())
        elif words:
            spoken = tuple(word.lower() for word in (*particles, *words))
            parts.append(NamePart(" ".join([*particles, "-".join(words)]), spoken))
            particles = []
    return tuple(parts)


def capitalized(name: str) -> str:
    """From lower case, as names usually are: Lee, O'Brien, McDonald."""
    return re.sub(r"^([od]'(?=..)|mc)?(.)", lambda start: (start[1] or "").title() + start[2].upper(), name)


def _cased(word: str) -> str:
    return capitalized(word.lower()) if word.isupper() or word.islower() else word
