"""The probability that a word is right: a logistic model, fitted by tests/benchmarks/fit_confidence.py."""

import json
from functools import cache

import numpy as np

import resources
from engine.recognition.evidence import Evidence

COEFFICIENTS = resources.FOLDER / "confidence.json"
LEANING = "leaning"  # A doctor's own correction of the log odds, which takes no coefficient.


def kind_of(evidence: Evidence) -> str:
    return "lattice" if "odds" in evidence else "plain"


def confidences(evidence: Evidence) -> np.ndarray:
    odds = sum(weight * evidence[name] for name, weight in _coefficients()[kind_of(evidence)].items())
    return 1 / (1 + np.exp(-odds - evidence.get(LEANING, 0)))


@cache
def _coefficients() -> dict[str, dict[str, float]]:
    return json.loads(COEFFICIENTS.read_bytes())
