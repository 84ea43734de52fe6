"""Fits resources/marks.json on the history sets and the synthetic dictations. Fit the confidence first.

python -m tests.benchmarks.fit_marks
"""

import json

import numpy as np

from engine.recognition.must_check import COEFFICIENTS, WordDoubts, probabilities
from engine.recognition.recognizer import recognizer_for
from engine.recognition.revising import revised
from engine.recognition.words import paths_by_word
from tests.benchmarks.fit_confidence import fitted
from tests.benchmarks.judging import clinical_errors, wrong_words, wrong_words_with_marks
from tests.benchmarks.shared_data import tuning_sets

RIDGE = 1.0
CANDIDATES = 0.01  # The chance of being wrong is fitted on words with this much at stake, as marks have.


def recordings():
    """The truth and the segments' results of each, after the first pass and after both."""
    for name, chosen, configs in tuning_sets():
        for recognizer in map(recognizer_for, configs.values() if name != "librispeech" else ()):
            for sample in chosen:
                for emissions in (sample.first_pass, sample.emissions):
                    yield sample.truth, revised(recognizer.segment_results(emissions), recognizer.lexicon)


def labelled(truth, results):
    """The words' evidence, and two labels: each one's part in a mistake that matters, and being wrong."""
    results = [result for result in results if result.words]
    evidence = [WordDoubts(result, paths_by_word(result)).evidence() for result in results]
    texts = [word.text for result in results for word in result.words]
    matters, wrong = np.zeros((2, len(texts)))
    for *_, places in clinical_errors(truth, texts):
        matters[places] = len(places) ** -0.5
    judge = wrong_words_with_marks if truth.islower() else wrong_words  # As in fit_confidence.
    wrong[[at for at, is_wrong in judge(truth, texts).items() if is_wrong]] = 1
    return joined(evidence), matters, wrong


def joined(evidence):
    return {name: np.concatenate([own[name] for own in evidence]).astype(float) for name in evidence[0]}


def models(examples):
    evidence, matters, wrong = zip(*examples, strict=True)
    evidence, matters, wrong = joined(evidence), np.concatenate(matters), np.concatenate(wrong)
    of_matters = fitted(evidence, matters, RIDGE)
    marked = probabilities(evidence, of_matters) >= CANDIDATES
    of_marked = {name: values[marked] for name, values in evidence.items()}
    return {"matters": of_matters, "wrong": fitted(of_marked, wrong[marked], RIDGE)}


if __name__ == "__main__":
    COEFFICIENTS.write_text(json.dumps(models(labelled(*each) for each in recordings()), indent=2) + "\n")
