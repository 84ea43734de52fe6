"""The choices that go into training a model, and what a model says of them."""

import hashlib
import re
import string
import unicodedata
from dataclasses import asdict, astuple, dataclass, field
from enum import StrEnum
from functools import cached_property
from typing import Any, get_args, get_origin, get_type_hints

from engine.errors import EarmarkError
from engine.lm.layout import MAX_ORDER
from engine.text.files import plain_marks

HAN = "\u3400-\u4dbf\u4e00-\u9fff\uf900-\ufaff\U00020000-\U0003134f"

_JOINER = re.compile(r"(?<=[^\W_])[-\u2010\u2011_/](?=[^\W_])")
_ENGLISH_ENDING = re.compile(r"(?<=\w)(n't|'s|'re|'ve|'ll|'d|'m)(?!\w)", re.IGNORECASE)
_FRENCH_ELISION = re.compile(r"\b((?:[cdjlmnst]|\w*qu)')(?=\w)(?!t\b)", re.IGNORECASE)
_ACCENT = re.compile("[\u0300-\u036f]")
_LIGATURES = str.maketrans({"œ": "oe", "Œ": "OE", "æ": "ae", "Æ": "AE"})

_LOWER_CASE = bytes.maketrans(string.ascii_uppercase.encode(), string.ascii_lowercase.encode())
_LAYOUT = (string.whitespace + string.punctuation).encode()
_IDENTIFYING = 1 << 19  # Bytes from a document's start: more than any report has.


@dataclass(frozen=True)
class Normalization:
    """How a model respells and splits words, the same in training and in scoring."""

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


class Smoothing(StrEnum):
    """The ways to give unseen n-grams some probability."""

    KNESER_NEY = "kneser-ney"
    KATZ = "katz"
    WITTEN_BELL = "witten-bell"


@dataclass(frozen=True)
class Recipe:
    """The options of training a model."""

    order: int = 4
    smoothing: Smoothing = Smoothing.KNESER_NEY
    # For single words, pairs and so on: drop what was seen this often or less. The last carries on.
    cutoffs: tuple[int, ...] = ()
    vocabulary: int | None = None
    max_bytes: int | None = None
    normalization: Normalization = field(default_factory=Normalization)
    raw: bool = False
    classes: bool = False
    class_tags: tuple[str, ...] = ()  # Which parts of speech become classes; chosen from the text if none.

    def __post_init__(self) -> None:
        if not 1 <= self.order <= MAX_ORDER:
            raise EarmarkError(f"The order must be from 1 to {MAX_ORDER}.")
        if len(self.cutoffs) > self.order:
            raise EarmarkError(f"There are {len(self.cutoffs)} cutoffs for a model of order {self.order}.")
        if list(self.cutoffs) != sorted(self.cutoffs) or min(self.cutoffs, default=0) < 0:
            raise EarmarkError("Cutoffs cannot be negative or fall as the order rises; try 0,0,1.")
        if self.vocabulary is not None and self.vocabulary < 1:
            raise EarmarkError("The vocabulary needs at least one word.")
        if self.max_bytes is not None and self.max_bytes < 1:
            raise EarmarkError("The size must be above zero.")

    def cutoff(self, order: int) -> int:
        return self.cutoffs[min(order, len(self.cutoffs)) - 1] if self.cutoffs else 0


def fingerprint(text: str) -> str:
    """Names a document without revealing it, whatever its spacing, line ends, marks and ASCII case."""
    data = unicodedata.normalize("NFKC", plain_marks(text[: 4 * _IDENTIFYING])).encode(errors="replace")
    return hashlib.sha256(data.translate(_LOWER_CASE, _LAYOUT)[:_IDENTIFYING]).hexdigest()[:16]


@dataclass(frozen=True)
class ClassStep:
    """One model on the way from all classes to all words."""

    classes: tuple[str, ...]
    coverage: float  # Of text that it was not trained on.
    perplexity: float  # Of its training text.


@dataclass(frozen=True)
class ModelInfo:
    """What a model's file says about it, which can be read without its table."""

    kind: str  # "words", "classes", "mixture" or "imported"
    smoothing: str = ""
    counts: tuple[int, ...] = ()  # N-grams of each order.
    first_states: tuple[int, ...] = ()  # Where the states with 0, 1, 2... words of history begin, and end.
    vocabulary: int = 0
    training_words: int = 0
    build_seconds: float = 0.0
    normalization: Normalization = field(default_factory=Normalization)
    weights: tuple[float, ...] = ()  # Of a mixture's parts.
    classes: tuple[str, ...] = ()  # The one with the most new words comes first.
    series: tuple[ClassStep, ...] = ()
    fingerprints: tuple[str, ...] = ()  # One for each training document.
    training_known: bool = True  # False when some of it came from an ARPA file.

    @property
    def order(self) -> int:
        return len(self.counts)

    def to_dict(self) -> dict[str, Any]:
        series = [asdict(step) for step in self.series]
        return {**vars(self), "normalization": asdict(self.normalization), "series": series}

    @classmethod
    def from_dict(cls, stored: Any) -> "ModelInfo":
        """Raises `KeyError` or `TypeError` on anything that `to_dict` could not have given."""
        return _checked(stored, cls)


def _checked(value: Any, expected: Any) -> Any:
    if expected in (ModelInfo, Normalization, ClassStep):
        return expected(**{key: _checked(value[key], kind) for key, kind in get_type_hints(expected).items()})
    if get_origin(expected) is tuple:
        item = get_args(expected)[0]
        return tuple(part if type(part) is item else _checked(part, item) for part in value)
    if type(value) is not expected:
        raise TypeError
    return value
