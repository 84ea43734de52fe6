"""Fits resources/rescoring.json, by which the second pass chooses between our words and their rivals.

Every set of rivals that do not touch has a probability, from the sum of their gains. The fit moves that
probability to the sets with fewer errors. It prints what it saves on recordings that it has not seen.

python -m tests.benchmarks.fit_rescoring
"""

import json
from dataclasses import dataclass
from functools import cache

import numba
import numpy as np
from rapidfuzz.distance import Levenshtein
from scipy.optimize import minimize

from engine.recognition.recognizer import recognizer_for
from engine.search.confusion_network import PathAlternative, confusion_network
from engine.search.rescoring import WEIGHTS, Rivals
from engine.search.rewording import best_apart
from tests.benchmarks.shared_data import fair, tuning_sets

RIDGE, PER_ERROR, FOLDS = 0.5, 3.0, 3
MARKS = {"period", "comma", "colon", "semicolon", "paragraph"}


@dataclass
class Examples:
    """One recording's rivals, in the order of their ends, with the errors that each would add."""

    name: str
    words: int
    first: np.ndarray
    last: np.ndarray
    errors: np.ndarray
    evidence: dict


@cache
def scored_words(word):
    """The fair scorer's, and spoken marks too, since a report needs them."""
    return [f"<{word}>"] if word in MARKS else fair.plain(word)


def scored(texts):
    return [part for text in texts for word in text.split() for part in scored_words(word)]


def added_errors(reference, texts, rivals):
    """Each rival is judged between the nearest right words that lie clear of it."""
    parts = [(part, at) for at, text in enumerate(texts) for part in scored([text])]
    right = {
        parts[block.a + step][1]: block.b + step
        for block in Levenshtein.opcodes([part for part, _ in parts], reference).as_matching_blocks()
        for step in range(block.size)
        if len(scored([texts[parts[block.a + step][1]]])) == 1
    }
    for first, last, text in rivals:
        left = next((at for at in range(first - 3, -1, -1) if at in right), 0)
        end = next((at for at in range(last + 2, len(texts)) if at in right), len(texts))
        said = reference[right.get(left, 0) if left else 0 : right.get(end, len(reference)) + 1]
        new, old = (
            Levenshtein.distance(
                said, fair.joined(scored([*texts[left:first], *own, *texts[last : end + 1]]), said)
            )
            for own in ([text], texts[first:last])
        )
        yield new - old


def examples(name, sample, recognizer):
    texts, rivals, evidence = [], [], []
    for searched in recognizer.searcher.search(sample.emissions, recognizer.params):
        if searched.lattice and searched.words:
            own = Rivals(searched, confusion_network(searched.lattice).alternatives, recognizer.searcher)
            rivals += [(len(texts) + first, len(texts) + last, text) for first, last, text in own.keys]
            evidence += [own.evidence()] if own.keys else []
        texts += [word.text for word in searched.words]
    literal = sample.truth == sample.truth.lower()
    reference = scored(sample.truth.split()) if literal else fair.plain(sample.truth)
    order = np.argsort([last for _, last, _ in rivals], kind="stable")
    first, last = np.array([rival[:2] for rival in rivals], int).reshape(-1, 2)[order].T
    errors = np.array(list(added_errors(reference, texts, rivals)), float)[order]
    columns = {key: np.concatenate([own[key] for own in evidence])[order] for key in (evidence or [{}])[0]}
    return Examples(name, len(reference), first, last, errors, columns)


@numba.njit
def marginals(first, last, gains):
    """The log of the sum over all sets of rivals, and each rival's share of it."""
    end = last[-1] + 1
    before, after = np.zeros(end + 1), np.zeros(end + 1)
    for at in range(len(gains)):
        before[last[at] + 1 :] = np.logaddexp(before[last[at] + 1], before[first[at]] + gains[at])
    for at in np.argsort(-first):
        after[: first[at] + 1] = np.logaddexp(after[first[at]], after[last[at] + 1] + gains[at])
    return before[end], np.exp(before[first] + gains + after[last + 1] - before[end])


def rows(own):
    return np.stack(list(own.evidence.values()), axis=1)


def fitted(recordings):
    tables = [rows(own) for own in recordings]
    spread = np.concatenate(tables).std(axis=0).clip(0.3)

    def loss(scaled):
        total, slope = RIDGE * scaled @ scaled / 2, RIDGE * scaled
        for own, table in zip(recordings, tables, strict=True):
            gains = table @ (scaled / spread)
            everything, shares = marginals(own.first, own.last, gains)
            good, good_shares = marginals(own.first, own.last, gains - PER_ERROR * own.errors)
            total += everything - good
            slope += (shares - good_shares) @ table / spread
        return total, slope

    start = -2 * spread * np.array([name == "one" for name in recordings[0].evidence])
    return minimize(loss, start, jac=True, method="L-BFGS-B", options={"maxcor": 40}).x / spread


def errors_added(own, weights):
    gains = rows(own) @ weights
    paths = [PathAlternative(own.first[at], own.last[at], at, -gains[at]) for at in np.flatnonzero(gains > 0)]
    return sum(own.errors[path.text] for path in best_apart(paths))


def gathered():
    found = (
        examples(f"{name}, {model}", sample, recognizer_for(config))
        for name, chosen, configs in tuning_sets()
        for sample in chosen
        for model, config in configs.items()
    )
    return [own for own in found if own.evidence]


def report(recordings):
    totals = {}
    for fold in range(FOLDS):
        weights = fitted([own for at, own in enumerate(recordings) if at // 2 % FOLDS != fold])
        for own in (own for at, own in enumerate(recordings) if at // 2 % FOLDS == fold):
            totals[own.name] = totals.get(own.name, 0) + np.array([errors_added(own, weights), own.words])
    for name, (errors, words) in totals.items():
        print(f"{name}: {100 * errors / words:+.2f} points of WER")


if __name__ == "__main__":
    recordings = gathered()
    report(recordings)
    weights = dict(zip(recordings[0].evidence, fitted(recordings).round(4).tolist(), strict=True))
    WEIGHTS.write_text(json.dumps(weights, indent=2) + "\n")
