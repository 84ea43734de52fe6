"""What one doctor can expect of a change, given what it did for every doctor.

A random-effects model: the office gains some mean, each doctor's true gain lies around it, and what was
measured lies around that. Neither spread is known, so each is summed over a grid of values.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import TypeVar

import numpy as np
from scipy.special import ndtr

Doctor = TypeVar("Doctor")

SURE = 0.9
_LEAST_GAIN = 5e-4  # One word in 2,000.

# In errors a word. Most changes do little, and a few do much: the spreads are half-Cauchy around these.
_USUAL_GAIN, _USUAL_DIFFERENCE = 0.005, 0.001
_SPREADS = np.geomspace(1e-5, 0.5, 48)


@dataclass(frozen=True)
class Measured:
    """The errors that a change saved on one doctor's `words`, and the variance of that number."""

    saved: float
    variance: float
    words: int


@dataclass(frozen=True)
class ExpectedSaving:
    """The errors a word that a change is expected to save, and the chance that it saves any."""

    gain: float = 0.0
    chance: float = 0.5

    @property
    def gains(self) -> bool:
        return self.gain >= _LEAST_GAIN

    @property
    def helps(self) -> bool:
        """Surely enough to leave what is tried and known for it."""
        return self.gains and self.chance >= SURE


def expected_gains(by_doctor: Mapping[Doctor, Measured], usual: float = 0.0) -> dict[Doctor, ExpectedSaving]:
    """`usual` is the gain that a change of this kind is known to bring, before anything is measured."""
    measured = {doctor: each for doctor, each in by_doctor.items() if each.words}
    if not measured:
        return dict.fromkeys(by_doctor, ExpectedSaving())
    saved, variance, words = np.array([(m.saved, m.variance, m.words) for m in measured.values()], float).T
    gains = saved / words - usual
    # A doctor's few dictations can agree by luck, so none counts as steadier than the office's.
    noise = np.maximum(np.maximum(variance, 1), words * np.median(variance / words)) / words**2

    office, between = _SPREADS[:, None, None] ** 2, _SPREADS[None, :, None] ** 2
    weights = 1 / (noise + between)
    precision = weights.sum(-1, keepdims=True) + 1 / office
    mean = (weights * gains).sum(-1, keepdims=True) / precision
    misfit = (weights * gains**2 - np.log(weights)).sum(-1, keepdims=True) - precision * mean**2
    log_belief = _log_prior(office, _USUAL_GAIN) + _log_prior(between, _USUAL_DIFFERENCE)
    log_belief = log_belief - (misfit + np.log(office * precision)) / 2
    belief = np.exp(log_belief - log_belief.max())
    belief /= belief.sum()

    own = between * weights  # How far each doctor's own result counts.
    centre = usual + own * gains + (1 - own) * mean
    spread = np.sqrt(own * noise + (1 - own) ** 2 / precision)
    expected, chances = ((belief * each).sum((0, 1)).tolist() for each in (centre, ndtr(centre / spread)))
    found = dict(zip(measured, map(ExpectedSaving, expected, chances), strict=True))
    return {doctor: found.get(doctor, ExpectedSaving()) for doctor in by_doctor}


def _log_prior(variance: np.ndarray, scale: float) -> np.ndarray:
    """A half-Cauchy density of the spread, on a grid that is even in its logarithm."""
    return np.log(np.sqrt(variance) / (1 + variance / scale**2))
