"""How a model was made, so that it can be made again from fewer texts."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from typing import Any

from engine.lm.recipe import ModelInfo, Normalization, Recipe, Smoothing


@dataclass(frozen=True)
class Blueprint:
    """A recipe and the fingerprints of its texts, or else a mixture's parts. It holds no text."""

    recipe: Recipe | None = None
    fingerprints: frozenset[str] = frozenset()
    paths: tuple[str, ...] = ()  # Where the texts are that are not the workspace's.
    parts: tuple["Blueprint", ...] = ()
    weights: tuple[float, ...] = ()
    max_bytes: int | None = None  # What it was pruned to afterwards.

    @classmethod
    def guessed(cls, info: ModelInfo) -> "Blueprint | None":
        """From what a model's file says, which is nothing of cutoffs or pruning."""
        if info.kind != "words" or not info.fingerprints:
            return None
        recipe = Recipe(info.order, Smoothing(info.smoothing), normalization=info.normalization)
        return cls(recipe, frozenset(info.fingerprints))

    @property
    def trained(self) -> list["Blueprint"]:
        """Itself, or those of its parts, at any depth, that have a recipe."""
        return [self] if self.recipe else [each for part in self.parts for each in part.trained]

    def to_dict(self, in_file: Sequence[str]) -> dict[str, Any]:
        """It leaves out fingerprints that are just those in the model's file."""
        own = self.fingerprints != frozenset(in_file)
        return vars(self) | {
            "recipe": self.recipe and asdict(self.recipe),
            "fingerprints": " ".join(sorted(self.fingerprints)) if own else None,
            "parts": [part.to_dict(in_file) for part in self.parts],
        }

    @classmethod
    def from_dict(cls, stored: dict[str, Any], in_file: Sequence[str]) -> "Blueprint":
        if recipe := stored["recipe"]:
            typed = {
                "smoothing": Smoothing(recipe["smoothing"]),
                "normalization": Normalization(**recipe["normalization"]),
                "cutoffs": tuple(recipe["cutoffs"]),
                "class_tags": tuple(recipe["class_tags"]),
            }
            recipe = Recipe(**recipe | typed)
        return cls(
            recipe,
            frozenset(in_file if stored["fingerprints"] is None else stored["fingerprints"].split()),
            tuple(stored["paths"]),
            tuple(cls.from_dict(part, in_file) for part in stored["parts"]),
            tuple(stored["weights"]),
            stored["max_bytes"],
        )
