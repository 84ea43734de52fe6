"""Matching what people type against what is stored."""

import unicodedata
from datetime import date
from typing import Any

from sqlalchemy import ColumnElement

MAX_QUERY_WORDS = 30


def tidy(name: str) -> str:
    return " ".join(unicodedata.normalize("NFC", name).split())


def name_key(name: str) -> str:
    """Names that differ only in case or spacing are one name."""
    return tidy(name).casefold()


def fold(text: str) -> str:
    """Without case or accents, so that "munoz" finds Muñoz."""
    if text.isascii():
        return text.lower()
    letters = unicodedata.normalize("NFKD", text.casefold().replace("’", "'"))
    return "".join(letter for letter in letters if not unicodedata.combining(letter))


def query_words(query: str) -> list[str]:
    """The words of a search, folded. What stands in double quotes is one word."""
    words: list[str] = []
    for number, part in enumerate(fold(query).split('"')):
        words += [" ".join(part.split())] if number % 2 else part.replace(", ", " ").split()
    return [word for word in words if word][:MAX_QUERY_WORDS]


def within(column: ColumnElement[Any], since: date | None, until: date | None) -> ColumnElement[bool]:
    return column.between(since or date.min, until or date.max)
