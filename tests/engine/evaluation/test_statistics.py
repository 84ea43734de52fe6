import numpy as np
import pytest
from scipy import stats

from engine.evaluation.statistics import accuracy_interval, paired
from engine.scoring.counts import Counts


def dictations(errors, words=400):
    sizes = np.broadcast_to(words, len(errors))
    return [Counts(int(size - wrong), int(wrong)) for wrong, size in zip(errors, sizes, strict=True)]


def test_equals_scipys_paired_t_on_dictations_of_one_length():
    first, second = np.array([10, 42, 20, 5, 31, 18]), np.array([30, 40, 55, 9, 33, 47])
    expected = stats.ttest_rel(second / 400, first / 400)
    found = paired(dictations(first), dictations(second))
    assert found.p == pytest.approx(expected.pvalue)
    assert (found.low, found.high) == pytest.approx(expected.confidence_interval())


@pytest.mark.parametrize("number", [2, 3, 9, 40])
def test_equal_models_seldom_differ_though_errors_cluster(number):
    chance, alarms, covered = np.random.default_rng(number), 0, 0
    for _ in range(400):
        words = chance.integers(100, 900, number)
        first, second = (dictations(chance.binomial(words, chance.beta(4, 46, number)), words) for _ in "ab")
        alarms += paired(first, second).significant
        low, high = accuracy_interval(first)
        covered += low <= 0.92 <= high
    assert alarms <= 0.08 * 400 and covered >= 0.9 * 400


def test_a_few_dictations_that_agree_by_luck_prove_nothing():
    assert not paired(dictations([5, 5, 5]), dictations([6, 6, 6])).significant
    assert paired(dictations([5]), dictations([60])).p is None
    assert accuracy_interval(dictations([5])) is None
