"""The counts of an alignment and the rates that follow from them."""

from dataclasses import asdict, dataclass


@dataclass(frozen=True, slots=True)
class Counts:
    """Rates are fractions, or None where there is no reference word."""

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
