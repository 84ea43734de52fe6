import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from engine.evaluation.comparison.advice import Standings
from engine.evaluation.pooling import Measured, expected_gains
from engine.scoring.counts import Counts

RESULTS = st.builds(Measured, st.integers(-500, 500), st.integers(0, 5000), st.integers(500, 100_000))


@given(st.lists(RESULTS, min_size=1, max_size=8))
def test_what_one_model_gains_the_other_loses(results):
    ours = expected_gains(dict(enumerate(results)))
    theirs = expected_gains(
        {at: Measured(-each.saved, each.variance, each.words) for at, each in enumerate(results)}
    )
    rates = [0, *(each.saved / each.words for each in results)]
    for at, expected in ours.items():
        assert expected.gain == pytest.approx(-theirs[at].gain, abs=1e-9)
        assert expected.chance == pytest.approx(1 - theirs[at].chance)
        assert min(rates) - 1e-9 <= expected.gain <= max(rates) + 1e-9


def test_the_office_decides_for_a_doctor_with_few_words_but_not_for_one_with_many():
    office = dict.fromkeys(range(5), Measured(30, 60, 3000))
    found = expected_gains(office | {"new": Measured(-1, 5, 200)})
    assert found["new"].helps and not expected_gains({"new": Measured(-1, 5, 200)})["new"].helps
    assert expected_gains(office | {"unlike": Measured(-200, 400, 20_000)})["unlike"].gain < 0


def made_up_office(chance, rates):
    """Six doctors with four dictations of 300 words. Most errors are the same whatever the model."""
    office = {}
    for doctor in range(6):
        common = chance.poisson(8, 4)
        office[doctor] = {
            model: [
                Counts(300 - errors, errors) for errors in (common + chance.poisson(rate(doctor), 4)).tolist()
            ]
            for model, rate in rates.items()
        }
    return Standings(office, "office")


def test_a_slightly_worse_model_that_wins_by_luck_is_seldom_advised():
    chance = np.random.default_rng(0)
    rates = {"office": lambda _: 1.0} | {f"other {number}": lambda _: 1.3 for number in range(5)}
    choices = [made_up_office(chance, rates).choice(0, "office") for _ in range(40)]
    assert choices.count("office") >= 39


def test_the_one_doctor_whom_the_default_does_not_fit_is_found():
    chance = np.random.default_rng(0)
    rates = {"office": lambda doctor: 1 if doctor else 9, "special": lambda doctor: 5 if doctor else 1}
    offices = (made_up_office(chance, rates) for _ in range(40))
    choices = [[standings.choice(doctor, "office") for doctor in range(6)] for standings in offices]
    assert choices.count(["special", *["office"] * 5]) >= 32
