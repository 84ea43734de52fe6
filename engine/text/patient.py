"""A job's patient field, as the words of a name."""

import re
from dataclasses import dataclass
from functools import lru_cache

from engine.text.names import PARTICLES, name_parts


@dataclass(frozen=True)
class NamePart:
    written: str  # "O'Brien", "dos Santos", "Smith-Jones"
    spoken: tuple[str, ...]  # In lower case.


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
