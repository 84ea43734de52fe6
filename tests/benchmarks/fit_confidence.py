"""Fits resources/confidence.json on the history dictations, and on LibriSpeech for speech that no model fits.

python -m tests.benchmarks.fit_confidence
"""

import json

import numpy as np

from engine.recognition.confidence import COEFFICIENTS
from engine.recognition.recognizer import recognizer_for
from tests.benchmarks.judging import wrong_words_with_marks
from tests.benchmarks.shared_data import samples, setups

RIDGE = 3.0


def examples(config):
    """Each word's evidence by name, and whether it is right."""
    recognizer = recognizer_for(config)
    for sample in samples("history") + samples("librispeech"):
        pieces = [piece for piece in recognizer.segment_results(sample.emissions) if piece.words]
        rows = [
            dict(zip(piece.evidence, row, strict=True))
            for piece in pieces
            for row in zip(*piece.evidence.values(), strict=True)
        ]
        wrong = wrong_words_with_marks(sample.truth, [word.text for piece in pieces for word in piece.words])
        yield from ((rows[at], not is_wrong) for at, is_wrong in wrong.items())


def fitted(labelled):
    names = list(labelled[0][0])
    labelled = [(row, right) for row, right in labelled if len(row) == len(names)]
    rows, right = (
        np.array([list(row.values()) for row, _ in labelled]),
        np.array([right for _, right in labelled]),
    )
    weights = np.zeros(len(names))
    for _ in range(25):  # Newton's method.
        chance = 1 / (1 + np.exp(-rows @ weights))
        curvature = (rows.T * chance * (1 - chance)) @ rows + RIDGE * np.eye(len(names))
        weights += np.linalg.solve(curvature, rows.T @ (right - chance) - RIDGE * weights)
    return dict(zip(names, weights.round(4).tolist(), strict=True))


if __name__ == "__main__":
    chosen = setups()
    coefficients = {
        "lattice": fitted([*examples(chosen["reports"]), *examples(chosen["starter"])]),
        "plain": fitted(list(examples(chosen["none"]))),
    }
    COEFFICIENTS.write_text(json.dumps(coefficients, indent=2) + "\n")
