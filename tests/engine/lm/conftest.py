import random
import shutil
import subprocess

import numpy as np
import pytest

from engine.lm.kernel import score
from engine.lm.layout import EMPTY_STATE


@pytest.fixture(scope="session")
def kenlm():
    """Runs one of KenLM's programs and gives its output, or None if it refuses its input."""
    if not all(map(shutil.which, ("lmplz", "query"))):
        pytest.skip("needs KenLM's lmplz and query on PATH")

    def run(*command, stdin=""):
        done = subprocess.run(list(map(str, command)), input=stdin.encode(), capture_output=True)
        return None if done.returncode else done.stdout.decode()

    return run


@pytest.fixture(scope="session")
def kenlm_scores(kenlm):
    """(n-gram length, log10 probability) for each word and sentence end."""

    def scores(arpa, lines):
        output = kenlm("query", "-v", "word", arpa, stdin="".join(line + "\n" for line in lines))
        fields = [field.split(" ") for field in (output or "").split("\t") if "=" in field]
        return output and [(int(field[-2]), float(field[-1])) for field in fields]

    return scores


@pytest.fixture(scope="session")
def scores():
    def of(model, lines):
        found = []
        for line in lines:
            state = model.begin_state
            for word in [*line.split(), "</s>"]:
                log_prob, state = score(model.table, state, model.index.get(word, model.unknown))
                found.append(log_prob)
        return found

    return of


@pytest.fixture(scope="session")
def assert_sums_to_one():
    def check(model, most_states=200):
        """In every state that can be reached."""
        words = [word for word in range(len(model.words)) if word != model.sentence_start]
        states = list({EMPTY_STATE, model.begin_state})
        for state in states:
            log_probs, after = zip(*(score(model.table, state, word) for word in words), strict=True)
            assert (10 ** np.array(log_probs)).sum() == pytest.approx(1, abs=2e-4)
            assert min(log_probs) > -30
            states += sorted(set(after) - set(states))[: most_states - len(states)]

    return check


@pytest.fixture(scope="session")
def prose():
    """Sentences with a skewed vocabulary and recurring phrases."""

    def write(count, seed=0, vocabulary=400):
        phrasing, chance = random.Random(vocabulary), random.Random(seed)
        phrases = [
            " ".join(f"w{int(vocabulary ** phrasing.random())}" for _ in range(phrasing.randint(1, 4)))
            for _ in range(3 * vocabulary)
        ]
        weights = [1 / rank for rank in range(1, len(phrases) + 1)]
        return [" ".join(chance.choices(phrases, weights, k=chance.randint(0, 5))) for _ in range(count)]

    return write
