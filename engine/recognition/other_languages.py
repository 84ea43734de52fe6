"""What a draft needs to know of a language: how its written words are said, and which ones to mark."""

import re
import tomllib
from functools import cache, lru_cache

import resources
from engine.draft import Risk
from engine.lm.texts import plain_lines
from engine.recognition.clinical_risk import meaning
from engine.scoring.counts import literal_words
from engine.text.language import ENGLISH, FRENCH
from engine.text.spoken import spoken_forms


@lru_cache(maxsize=1 << 16)
def said(written: str, language: str) -> tuple[str, ...]:
    """In lower case and without marks. English and French figures become words, as in training text."""
    words = literal_words(written)
    if language == ENGLISH:
        return tuple(part for word in words for part in spoken_forms(word, 1)[0])
    if language == FRENCH and all(re.fullmatch(r"[\d,.]+", word) for word in words):
        return tuple(plain_lines(" ".join(words), language).split())
    return tuple(words)


def risk_of(word: str, language: str) -> Risk | None:
    """The kind of clinical fact that the word carries. Drugs are known only in English."""
    if any(map(str.isdigit, word)):
        return Risk.NUMBER
    if language == ENGLISH:
        return fact[0] if (fact := meaning(word)) else None
    parts = re.split("[-']", word)
    patterns = _patterns().get(language, {}).items()
    return next(
        (Risk[name] for name, own in patterns if any(re.fullmatch(own, part) for part in parts)), None
    )


@cache
def _patterns() -> dict[str, dict[str, str]]:
    return tomllib.loads((resources.FOLDER / "other_languages.toml").read_text("utf-8"))
