import pytest
from hypothesis import given
from hypothesis import strategies as st

from engine.draft import Risk, Word, mark_reason
from engine.recognition.clinical_risk import opposites_of, risk_between
from engine.recognition.config import DecodingConfig
from engine.recognition.must_check import ALWAYS_FROM, within_budget
from engine.recognition.recognizer import recognizer_for

CLINICAL = "the patient was prepped and draped in the usual sterile fashion and tolerated the procedure well"


@pytest.fixture(scope="module")
def words(heard):
    recognizer = recognizer_for(DecodingConfig())
    return lambda text: recognizer.draft(heard(f"{CLINICAL} {text}")).words[len(CLINICAL.split()) :]


@pytest.mark.parametrize(
    ("one", "other", "risk"),
    [
        ("fourth rib", "fifth rib", Risk.NUMBER),
        ("ten meq", "ten milligrams", Risk.NUMBER),
        ("two days", "two weeks", Risk.NUMBER),
        ("daily", "weekly", Risk.FREQUENCY),
        ("given iv", "given po", Risk.ROUTE),
        ("medially", "laterally", Risk.OPPOSITE),
        ("benign", "malignant", Risk.OPPOSITE),
        ("preoperative", "postoperative", Risk.OPPOSITE),
        ("with", "without", Risk.NEGATION),
        ("versed", "burst", Risk.DRUG),
        ("five mg", "five milligrams", None),
        ("by the orally", "by an oral", None),
        ("distal", "distally", None),
        ("prepare", "posture", None),
    ],
)
def test_what_changes_the_meaning(one, other, risk):
    assert risk_between(one, other) is risk


def test_an_opposite_is_a_real_word():
    assert opposites_of("hypokalemia") == ("hyperkalemia",)
    assert opposites_of("proximally") == ("distally",)
    assert opposites_of("hyperlinked") == opposites_of("hypothesis") == ()


@pytest.mark.parametrize(("said", "alike"), [("fourteen", "forty"), ("sixty", "sixteen")])
def test_a_dose_that_sounds_like_another_is_marked_with_its_unit_however_sure(words, said, alike):
    figure, unit, after = words(f"{said} milligrams was given")[:3]
    assert figure.risk and unit.risk and not after.risk
    assert figure.alternatives[0].text == alike
    assert mark_reason([figure, unit]) == f"may be {alike}"
    assert not figure.loud


def test_a_doubtful_unit_takes_its_whole_figure_along(words):
    found = words("fifty five [ua]ni[td][sz] was given")
    assert [bool(word.risk) for word in found[:4]] == [True, True, True, False]
    assert "fifteen" not in [other.text for other in found[0].alternatives]


def test_a_close_rival_is_named_and_keeps_the_doubt(words):
    word = words("on the [fs]i[fx]th")[-1]
    assert {word.text, word.rival} == {"fifth", "sixth"} and word.risk_probability >= 0.999 - word.confidence


def test_the_opposite_is_offered_though_the_search_never_saw_it(words):
    assert "malignant" in [other.text for other in words("it was benign")[-1].alternatives]


@given(st.lists(st.sampled_from([0.0, 0.005, 0.008, 0.01, ALWAYS_FROM, 0.5]), max_size=200))
def test_the_budget_takes_only_the_least_marks(stakes):
    draft = [Word("x", 0, 1, risk=Risk.UNCLEAR if stake else None, stake=stake) for stake in stakes]
    kept = [stake for stake, word in zip(stakes, within_budget(draft), strict=True) if word.risk]
    certain = [stake for stake in stakes if stake >= ALWAYS_FROM]
    assert len(certain) <= len(kept) <= max(len(certain), 0.08 * len(stakes))
    assert sorted(kept, reverse=True) == sorted(stakes, reverse=True)[: len(kept)]
