"""An office's own words, as the search needs them."""

import unicodedata
from collections.abc import Iterable

from engine.draft import Term
from engine.search.lexicon import Alias
from engine.text.spoken import spoken_forms


def aliases_of(terms: Iterable[Term]) -> list[Alias]:
    aliases = []
    for term in terms:
        if text := said_as(term.text):
            aliases += [
                Alias(_plain_letters(heard), text) for heard in (text, *map(said_as, term.sounds_like))
            ]
    return list(dict.fromkeys(aliases))


def said_as(written: str) -> str:
    return " ".join(next(iter(spoken_forms(written)), []))


def _plain_letters(text: str) -> str:
    return "".join(
        letter for letter in unicodedata.normalize("NFD", text) if not unicodedata.combining(letter)
    )
