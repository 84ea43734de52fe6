"""Fits resources/marks.json on the history sets and the synthetic dictations. Fit the confidence first.

python -m tests.benchmarks.fit_marks
"""

import json

import numpy as np

from engine.recognition.config import DecodingConfig
from engine.recognition.must_check import COEFFICIENTS, Doubts, probabilities
from engine.recognition.recognizer import recognizer_for
from engine.recognition.revising import revised
from engine.recognition.words import paths_by_word
from tests.benchmarks import synthetic
from tests.benchmarks.judging import clinical_errors, wrong_words_with_marks
from tests.benchmarks.shared_data import samples, setups

RIDGE = 1.0
CANDIDATES = 0.01  # The chance of being wrong is fitted on words with this much at stake, as marks have.


def recordings():
    """The truth and the segments' results of each, with an office's model and with the starter model."""
    history, starter = samples("history") + samples("interviews-history"), setups()["starter"]
    for config, chosen in (
        (setups()["reports"], history),
        (DecodingConfig((synthetic.held_out_model(),)), synthetic.samples()),
        (starter, history + synthetic.samples()),
    ):
        recognizer = recognizer_for(config)
        for sample in chosen:
            yield sample.truth, revised(recognizer.segment_results(sample.emissions), recognizer.lexicon)


def labelled(truth, results):
    """The words' evidence, and two labels: each one's part in a mistake that matters, and being wrong."""
    results = [result for result in results if result.words]
    evidence = [Doubts(result, paths_by_word(result)).evidence() for result in results]
    texts = [word.text for result in results for word in result.words]
    matters, wrong = np.zeros((2, len(texts)))
    for *_, places in clinical_errors(truth, texts):
        matters[places] = len(places) ** -0.5
    wrong[[at for at, is_wrong in wrong_words_with_marks(truth, texts).items() if is_wrong]] = 1
    return joined(evidence), matters, wrong


def joined(evidence):
    return {name: np.concatenate([own[name] for own in evidence]).astype(float) for name in evidence[0]}


def fitted(evidence, labels):
    rows, weights = np.column_stack(list(evidence.values())), np.zeros(len(evidence))
    for _ in range(25):  # Newton's method.
        chance = 1 / (1 + np.exp(-rows @ weights))
        curvature = (rows.T * chance * (1 - chance)) @ rows + RIDGE * np.eye(len(weights))
        weights += np.linalg.solve(curvature, rows.T @ (labels - chance) - RIDGE * weights)
    return dict(zip(evidence, weights.round(4).tolist(), strict=True))


def models(examples):
    evidence, matters, wrong = zip(*examples, strict=True)
    evidence, matters, wrong = joined(evidence), np.concatenate(matters), np.concatenate(wrong)
    of_matters = fitted(evidence, matters)
    marked = probabilities(evidence, of_matters) >= CANDIDATES
    of_marked = {name: values[marked] for name, values in evidence.items()}
    return {"matters": of_matters, "wrong": fitted(of_marked, wrong[marked])}


if __name__ == "__main__":
    COEFFICIENTS.write_text(json.dumps(models(labelled(*each) for each in recordings()), indent=2) + "\n")
