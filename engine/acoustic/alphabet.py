"""Another model's tokens, spelled as the search reads them: lower case, with a space to begin a word."""

import unicodedata
from dataclasses import dataclass
from typing import Any

import numpy as np

from engine.unspaced import begins_unspaced

_KEPT_SIGNS = "'-/%"


@dataclass(frozen=True)
class Alphabet:
    tokens: tuple[str, ...]  # Without the blank.
    columns: np.ndarray  # The model's output for each of them, and then the blank's.
    marks: np.ndarray  # The tokens that are bare punctuation.

    @classmethod
    def of(cls, tokenizer: Any, outputs: int, blank: int) -> "Alphabet":
        columns = [column for column in range(outputs) if column != blank]
        written = _written(tokenizer, outputs)
        tokens = tuple(_spelled(written[column]) for column in columns)
        # A few stray characters among letters must not cost the model its delimiter.
        if 2 * sum(begins_unspaced(token.strip()) for token in tokens) > sum(map(str.isalpha, tokens)):
            tokens = tuple(f" {token}" if begins_unspaced(token) else token for token in tokens)
        marks = [at for at, token in enumerate(tokens) if token and all(map(_is_mark, token))]
        return cls(tokens, np.array([*columns, blank]), np.array(marks, int))

    def arranged(self, scores: np.ndarray) -> np.ndarray:
        """With the blank last. Punctuation is the formatter's and counts as a blank, except as in "2.5"."""
        dense = scores[:, self.columns]
        if len(self.marks):
            best = dense.argmax(axis=1)
            spoken = np.flatnonzero((best < len(self.tokens)) & ~np.isin(best, self.marks))
            texts = ["", *(self.tokens[token] for token in best[spoken]), ""]
            places = np.searchsorted(spoken, np.arange(len(dense))).tolist()
            frames = np.flatnonzero(
                [not (texts[at][-1:].isdigit() and texts[at + 1][:1].isdigit()) for at in places]
            )
            cells = np.ix_(frames, self.marks)
            dense[frames, -1] = np.logaddexp(dense[frames, -1], np.logaddexp.reduce(dense[cells], axis=1))
            dense[cells] = -np.inf
        return dense


def _written(tokenizer: Any, outputs: int) -> list[str]:
    """What each output adds to a text."""
    names = {number: name for name, number in tokenizer.get_vocab().items()}
    delimiter = getattr(tokenizer, "word_delimiter_token", None)
    silent = set(tokenizer.all_special_tokens)
    tokens = [names.get(number, "") for number in range(outputs)]
    tokens = [token if token == delimiter or not _is_tag(token, silent) else "" for token in tokens]
    if delimiter:
        return [" " if token == delimiter else token.replace("▁", " ") for token in tokens]
    # Word pieces mark a word's start in several ways, which the tokenizer undoes behind another token.
    first = next(token for token in tokens if token.isalpha())
    skipped = len(tokenizer.convert_tokens_to_string([first]))
    return [token and tokenizer.convert_tokens_to_string([first, token])[skipped:] for token in tokens]


def _is_tag(token: str, special: set[str]) -> bool:
    return token in special or (len(token) > 2 and token[0] + token[-1] in ("<>", "[]"))


def _spelled(written: str) -> str:
    token = unicodedata.normalize("NFC", written).lower().replace("’", "'").replace("\ufffd", "")
    if any(map(str.isalpha, token)) or token.startswith(" "):
        token = (
            token if any(map(str.isdigit, token)) else "".join(each for each in token if not _is_mark(each))
        )
    return token


def _is_mark(letter: str) -> bool:
    return unicodedata.category(letter).startswith("P") and letter not in _KEPT_SIGNS
