"""A voice profile: small changes to the built-in speech model that fit it to an office and a doctor."""

import hashlib
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
import safetensors.numpy


@dataclass(frozen=True)
class Voice:
    """`data` is a safetensors file with one array for each adjustable input of the graph."""

    data: bytes = field(repr=False)

    @classmethod
    def of(cls, changes: dict[str, np.ndarray]) -> "Voice":
        return cls(
            safetensors.numpy.save({name: array.astype(np.float16) for name, array in changes.items()})
        )

    @cached_property
    def key(self) -> str:
        return hashlib.sha256(self.data).hexdigest()[:16]

    @cached_property
    def changes(self) -> dict[str, np.ndarray]:
        return {name: array.astype(np.float32) for name, array in safetensors.numpy.load(self.data).items()}
