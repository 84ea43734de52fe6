"""Spellings that stand for something other than themselves, the office's own words among them."""

import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass

from engine.draft import Term
from engine.text.marks import MARKS, SENTENCE_MARKS
from engine.text.spoken import spoken_forms

# Kinds of reading. A mark is punctuation, spoken or silent; a break is "new line" and the like.
WORD, TERM, FILLER, SPOKEN_MARK, SILENT_MARK, BREAK = range(6)
PUNCTUATION = ".:,"

_FILLERS = [("um", "um", 1.0), ("uh", "uh", 1.0), ("ah", "uh", 0.3), ("hmm", "hmm", 0.01)]
_MISHEARD_FILLERS = {"a": "uh", "r": "uh", "er": "uh", "m": "um", "am": "um"}
# Where the acoustic model's spelling differs from the spoken form of reports.
_RESPELLED = {"o": "oh", "per cent": "percent", "mr": "mister", "mrs": "missus", "dr": "doctor"}
_MARK_SHARES = {"period": 1.0, "comma": 1.0, "colon": 1.0, "new paragraph": 0.25, "new line": 0.25}

_SHORT = 3


@dataclass(frozen=True)
class Alias:
    """An added lexicon entry: tokens that spell `spelling` may mean the one or more words of `text`."""

    spelling: str
    text: str
    kind: int = TERM
    share: float = 1.0  # For a filler or a mark: how usual it is among its kind.
    mark: str = ""  # The punctuation that the language models see instead of `text`.
    medical: float = 0.0  # For a word: its probability in medical writing.


def standing_aliases() -> list[Alias]:
    """The fillers, respellings and spoken punctuation that every lexicon has."""
    aliases = [Alias(spelling, text, FILLER, share) for spelling, text, share in _FILLERS]
    aliases += [Alias(spelling, text, FILLER, 0.02) for spelling, text in _MISHEARD_FILLERS.items()]
    aliases += [Alias(spelling, text, WORD) for spelling, text in _RESPELLED.items()]
    for words, written in MARKS.items():
        text, kind = " ".join(words), BREAK if "\n" in written else SPOKEN_MARK
        mark = "." if written in SENTENCE_MARKS else written if written in PUNCTUATION else ","
        if text != "newline":  # It sounds like "new line".
            aliases.append(Alias(text, text, kind, _MARK_SHARES.get(text, 0.01), mark))
    return aliases


def aliases_of(terms: Iterable[Term]) -> list[Alias]:
    """The entries for a word list's terms and their sounds-like spellings."""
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
    """The likeliest spoken form of a written term."""
    return " ".join(next(iter(spoken_forms(written)), []))


def _plain_letters(text: str) -> str:
    return "".join(
        letter for letter in unicodedata.normalize("NFD", text) if not unicodedata.combining(letter)
    )
