"""An office's own words, as the search needs them."""

import unicodedata
from collections.abc import Iterable

from engine.draft import Term
from engine.search.aliases import WORD, Alias
from engine.text.spoken import spoken_forms

_SHORT = 3


def aliases_of(terms: Iterable[Term]) -> list[Alias]:
    aliases = []
    for term in terms:
        if text := said_as(term.text):
            aliases += [Alias(_plain_letters(said_as(sound)), text) for sound in term.sounds_like]
            # Favoured like the others, a term as short as "IV" would turn up in every noise.
            short = len(text) <= _SHORT
            aliases.append(
                Alias(_plain_letters(text), text, WORD, medical=0.01)
                if short
                else Alias(_plain_letters(text), text)
            )
    return list(dict.fromkeys(aliases))


def said_as(written: str) -> str:
    return " ".join(next(iter(spoken_forms(written)), []))


def _plain_letters(text: str) -> str:
    return "".join(
        letter for letter in unicodedata.normalize("NFD", text) if not unicodedata.combining(letter)
    )
