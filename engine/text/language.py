"""Which language a text or some words are in."""

import math
import re
from collections.abc import Iterable
from functools import cache

from engine.unspaced import begins_unspaced

ENGLISH, FRENCH, CHINESE, OTHER = "en", "fr", "zh", "other"

_SAMPLE = 1500
_ENGLISH_WORDS = {"the", "and", "of", "with", "is", "was", "to", "no", "in", "for", "patient", "he", "she"}
_FRENCH_WORDS = {"le", "la", "les", "des", "de", "du", "et", "est", "une", "un", "pas", "dans", "avec", "à"}
_UNLISTED = 1e-7  # The frequency of a word that a language's list of its commonest lacks.


def language_of(text: str) -> str:
    """Of a document, by its beginning. English, unless it is plainly French or Chinese."""
    sample = text[:_SAMPLE].lower()
    words = set(sample.split())
    if not sample.isascii() and sum(map(begins_unspaced, sample)) > len(sample) / 5:
        return CHINESE
    french, english = len(words & _FRENCH_WORDS), len(words & _ENGLISH_WORDS)
    if (
        not english
        and (french or not sample.isascii())
        and language_of_words(re.findall(r"\w+", sample)) == FRENCH
    ):
        return FRENCH  # One sentence may have few of those words.
    return FRENCH if french > english + 1 else ENGLISH


def language_of_words(words: Iterable[str]) -> str:
    """Of words in lower case. Even a few are enough, unless both English and French have them all."""
    parts = [part for word in words for part in word.replace("-", "'").split("'") if part.isalpha()]
    if 2 * sum(map(begins_unspaced, parts)) > len(parts):
        return OTHER if any("\u3041" <= part[0] <= "\u30fc" for part in parts) else CHINESE  # Kana.
    language = max(
        (ENGLISH, FRENCH),
        key=lambda own: sum(math.log(_frequencies(own).get(part, _UNLISTED)) for part in parts),
    )
    # A few words may all be names or terms. Running text has mostly common ones.
    common = sum(part in _frequencies(language) for part in parts)
    in_latin = sum(part[0] < "\u0250" for part in parts)
    return OTHER if 2 * in_latin < len(parts) or common < 0.6 * len(parts) - 3 else language


@cache
def _frequencies(language: str) -> dict[str, float]:
    import wordfreq

    return wordfreq.get_frequency_dict(language, "small")
