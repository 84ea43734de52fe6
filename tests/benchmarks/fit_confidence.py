"""Fits resources/confidence.json: for greedy words, for the first pass, and for both passes.

python -m tests.benchmarks.fit_confidence
"""

import json

import numpy as np

from engine.recognition.confidence import BIAS, COEFFICIENTS, kind_of
from engine.recognition.recognizer import Recognizer, recognizer_for
from tests.benchmarks.judging import wrong_words, wrong_words_with_marks
from tests.benchmarks.shared_data import tuning_sets

RIDGE = 3.0


def fitted(evidence, labels, ridge=RIDGE):
    """A logistic model's coefficients by name."""
    rows, weights = np.column_stack(list(evidence.values())), np.zeros(len(evidence))
    for _ in range(25):  # Newton's method.
        chance = 1 / (1 + np.exp(-rows @ weights))
        curvature = (rows.T * chance * (1 - chance)) @ rows + ridge * np.eye(len(weights))
        weights += np.linalg.solve(curvature, rows.T @ (labels - chance) - ridge * weights)
    return dict(zip(evidence, weights.round(4).tolist(), strict=True))


def recordings():
    """The truth and the segments' results of each, by every recognizer."""
    for _, chosen, configs in tuning_sets():
        for sample in chosen:
            yield sample.truth, Recognizer(None).segment_results(sample.first_pass)
            for recognizer in map(recognizer_for, configs.values()):
                yield sample.truth, recognizer.segment_results(sample.first_pass)
                yield sample.truth, recognizer.segment_results(sample.emissions)


def coefficients(drafted):
    examples = {}
    for truth, results in drafted:
        words = [
            (result.evidence, at, word.text) for result in results for at, word in enumerate(result.words)
        ]
        # A punctuated transcript leaves out some fillers.
        judge = wrong_words_with_marks if truth.islower() else wrong_words
        for place, wrong in judge(truth, [text for *_, text in words]).items():
            evidence, at, _ = words[place]
            row = {name: values[at] for name, values in evidence.items() if name != BIAS}
            examples.setdefault(kind_of(evidence), []).append((row, not wrong))
    return {
        kind: fitted(
            {name: np.array([row[name] for row, _ in own]) for name in own[0][0]},
            np.array([right for _, right in own]),
        )
        for kind, own in examples.items()
    }


if __name__ == "__main__":
    COEFFICIENTS.write_text(json.dumps(coefficients(recordings()), indent=2) + "\n")
