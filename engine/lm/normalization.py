"""What counts as one word. A model keeps its choice and applies it to whatever it scores."""

import re
import unicodedata
from dataclasses import astuple, dataclass
from functools import cached_property

HAN = "\u3400-\u4dbf\u4e00-\u9fff\uf900-\ufaff\U00020000-\U0003134f"

_JOINER = re.compile(r"(?<=[^\W_])[-\u2010\u2011_/](?=[^\W_])")
_ENGLISH_ENDING = re.compile(r"(?<=\w)(n't|'s|'re|'ve|'ll|'d|'m)(?!\w)", re.IGNORECASE)
_FRENCH_ELISION = re.compile(r"\b((?:[cdjlmnst]|\w*qu)')(?=\w)(?!t\b)", re.IGNORECASE)
_ACCENT = re.compile("[\u0300-\u036f]")
_LIGATURES = str.maketrans({"œ": "oe", "Œ": "OE", "æ": "ae", "Æ": "AE"})


@dataclass(frozen=True)
class Normalization:
    fold_case: bool = False
    strip_diacritics: bool = False
    split_compounds: bool = False
    split_contractions: bool = False
    split_characters: bool = False

    @cached_property
    def changes_words(self) -> bool:
        return any(astuple(self))

    def __call__(self, word: str) -> tuple[str, ...]:
        if not self.changes_words or (word.startswith("<") and word.endswith(">")):
            return (word,)
        if self.fold_case:
            word = word.lower()
        if self.strip_diacritics and not word.isascii():
            bare = _ACCENT.sub("", unicodedata.normalize("NFD", word.translate(_LIGATURES)))
            word = unicodedata.normalize("NFC", bare)
        if self.split_compounds:
            word = _JOINER.sub(" ", word)
        if self.split_contractions:
            word = _FRENCH_ELISION.sub(r"\1 ", _ENGLISH_ENDING.sub(r" \1", word.replace("’", "'")))
        if self.split_characters and not word.isascii():
            word = re.sub(f"[{HAN}]", r" \g<0> ", word)
        return tuple(part for part in word.split(" ") if part)
