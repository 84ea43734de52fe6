"""What a model says about itself."""

import hashlib
import string
import unicodedata
from dataclasses import asdict, dataclass, field
from typing import Any, get_args, get_origin, get_type_hints

from engine.lm.normalization import Normalization
from engine.text.files import plain_marks

_LOWER_CASE = bytes.maketrans(string.ascii_uppercase.encode(), string.ascii_lowercase.encode())
_LAYOUT = (string.whitespace + string.punctuation).encode()
_IDENTIFYING = 1 << 19  # Bytes from a document's start: more than any report has.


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
