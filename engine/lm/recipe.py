"""The choices that go into training a model."""

from dataclasses import dataclass, field
from enum import StrEnum

from engine.errors import EarmarkError
from engine.lm.layout import MAX_ORDER
from engine.lm.normalization import Normalization


class Smoothing(StrEnum):
    KNESER_NEY = "kneser-ney"
    KATZ = "katz"
    WITTEN_BELL = "witten-bell"


@dataclass(frozen=True)
class Recipe:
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
