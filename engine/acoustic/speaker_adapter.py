"""A speaker adapter, or voice: small changes that fit the built-in speech model to an office and a doctor.

After each layer norm that feeds a large matrix, the channels are standardized to `z`. A voice makes that
`s + s @ down @ up`, where `s` is `z * (1 + gain) + shift`. The large int8 matrices stay as they are.
"""

import hashlib
from dataclasses import dataclass, field
from functools import cache, cached_property

import numpy as np
import safetensors.numpy

import resources


@dataclass(frozen=True)
class SpeakerAdapter:
    """One adapter's weights. `data` is a safetensors file, with an array for each adjustable graph input."""

    KINDS = ("gain", "shift", "down", "up")

    data: bytes = field(repr=False)

    @classmethod
    def of(cls, changes: dict[str, np.ndarray]) -> "SpeakerAdapter":
        halved = {name: array.astype(np.float16) for name, array in changes.items()}
        return cls(safetensors.numpy.save(halved))

    @classmethod
    def untrained(cls, rank: int) -> "SpeakerAdapter":
        """It changes nothing, since `up` is zero."""
        random = np.random.default_rng(0)
        changes: dict[str, np.ndarray] = {}
        for norm, (mean, _) in norm_statistics().items():
            width = len(mean)
            down = random.normal(0, width**-0.5, (width, rank))
            arrays = np.zeros(width), np.zeros(width), down, np.zeros((rank, width))
            changes |= {f"{norm}.{kind}": array for kind, array in zip(cls.KINDS, arrays, strict=True)}
        return cls.of(changes)

    @cached_property
    def key(self) -> str:
        return hashlib.sha256(self.data).hexdigest()[:16]

    @cached_property
    def changes(self) -> dict[str, np.ndarray]:
        return {name: array.astype(np.float32) for name, array in safetensors.numpy.load(self.data).items()}


@cache
def norm_statistics(transducer: bool = False) -> dict[str, tuple[np.ndarray, np.ndarray]]:
    """Each channel's mean and spread on the project's synthetic speech. Stored voices depend on them."""
    with np.load(
        resources.FOLDER / ("transducer_activations.npz" if transducer else "activations.npz")
    ) as file:
        measured = {norm: figures.astype(np.float32) for norm, figures in file.items()}
    return {norm: (mean, spread + 0.1 * np.median(spread)) for norm, (mean, spread) in measured.items()}
