"""What counts as a word when text is scored, and the counts and rates of an alignment."""

import re
import unicodedata
from dataclasses import asdict, dataclass

from engine.unspaced import spaced

# Signs inside a word stay ("l4-l5", "120/80", "doctor's"), and so do those that change a number (".5", "-2").
_WORD = re.compile(r"(?:(?<![^\s(])[-+<>]?\.?(?=\d))?\w(?:\S*[\w%+])?[%+]?")


def literal_words(text: str) -> list[str]:
    """Split at white space, without letter case or the punctuation around words."""
    return _WORD.findall(spaced(unicodedata.normalize("NFC", text)).lower().replace("’", "'"))


@dataclass(frozen=True, slots=True)
class Counts:
    """The hits and errors of an alignment. Rates are fractions, or None where there is no reference word."""

    hits: int = 0
    substitutions: int = 0
    deletions: int = 0
    insertions: int = 0

    def __add__(self, other: "Counts") -> "Counts":
        return Counts(
            self.hits + other.hits,
            self.substitutions + other.substitutions,
            self.deletions + other.deletions,
            self.insertions + other.insertions,
        )

    @property
    def words(self) -> int:
        return self.hits + self.substitutions + self.deletions

    @property
    def errors(self) -> int:
        return self.substitutions + self.deletions + self.insertions

    @property
    def accuracy(self) -> float | None:
        return self._share(self.hits - self.insertions)

    @property
    def correctness(self) -> float | None:
        return self._share(self.hits)

    @property
    def wer(self) -> float | None:
        return self._share(self.errors)

    def as_dict(self) -> dict[str, float | None]:
        rates = {"accuracy": self.accuracy, "correctness": self.correctness, "wer": self.wer}
        return {"words": self.words, **asdict(self), **rates}

    def _share(self, count: int) -> float | None:
        return count / self.words if self.words else None
