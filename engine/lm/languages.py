"""French and Chinese text as training lines. English has a spoken form of its own, in `engine.text`."""

import re
import unicodedata
from functools import lru_cache

from engine.lm.normalization import HAN

ENGLISH, FRENCH, CHINESE = "en", "fr", "zh"

_SAMPLE = 1500
_ENGLISH_WORDS = {"the", "and", "of", "with", "is", "was", "to", "no", "in", "for", "patient", "he", "she"}
_FRENCH_WORDS = {"le", "la", "les", "des", "de", "du", "et", "est", "une", "un", "pas", "dans", "avec", "à"}
_HAN = re.compile(f"[{HAN}]")
_SENTENCE_END = re.compile(r"[.!?;:]+(?!\w)|[。\n]|[!?;]")
_WORD = re.compile(r"\d+(?:[.,]\d+)?|[^\W\d_]+(?:['-][^\W\d_]+)*")
_FRENCH_NUMBER = re.compile(r"\d{1,9}(?:[.,]\d{1,4})?")


def language_of(text: str) -> str:
    sample = text[:_SAMPLE].lower()
    words = set(sample.split())
    if not sample.isascii() and len(_HAN.findall(sample)) > len(sample) / 5:
        return CHINESE
    return FRENCH if len(words & _FRENCH_WORDS) > len(words & _ENGLISH_WORDS) + 1 else ENGLISH


def plain_lines(text: str, language: str) -> str:
    """One sentence a line, in lower case without punctuation. Each Chinese character is a word."""
    text = _HAN.sub(r" \g<0> ", unicodedata.normalize("NFKC", text).lower().replace("’", "'"))
    lines = []
    for sentence in _SENTENCE_END.split(text):
        if words := _WORD.findall(sentence):
            lines.append(" ".join(map(_in_french, words) if language == FRENCH else words) + "\n")
    return "".join(lines)


@lru_cache(1 << 16)
def _in_french(word: str) -> str:
    from num2words import num2words

    return num2words(word.replace(",", "."), lang="fr") if _FRENCH_NUMBER.fullmatch(word) else word
