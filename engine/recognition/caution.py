"""Confidence in the words of another speech model, for which it was not fitted."""

import numpy as np

from engine.recognition.confidence import confidences, kind_of
from engine.recognition.findings import SegmentResult
from engine.search.foreign import has_letters

# Never sure enough to leave a number, a drug, a negation or a side unmarked.
_SUREST = 0.99
# The slope and shift of the log odds on wav2vec2, from tests/benchmarks/other_models.py.
_WITH_LETTERS = {"plain": (1.42, 0.89), "lattice": (0.87, 0.50)}


def cautious_confidences(findings: SegmentResult) -> np.ndarray:
    sureness = confidences(findings.evidence)
    if not findings.piece.foreign:
        return sureness
    if has_letters(findings.piece.tokens):
        slope, shift = _WITH_LETTERS[kind_of(findings.evidence)]
        sureness = 1 / (1 + (1 / sureness - 1) ** slope * np.exp(-shift))
    return np.minimum(sureness, _SUREST)
