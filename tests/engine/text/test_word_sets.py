import pytest

from engine.draft import Risk
from engine.recognition.clinical_risk import meaning, risk_between
from engine.text import word_sets


def test_a_word_with_s_in_brackets_stands_for_both_forms():
    assert word_sets.word_set("dose(s)\n  mg") == {"dose", "doses", "mg"}


@pytest.mark.parametrize(
    ("words", "risk"),
    [
        (word_sets.GOVERNING_NEGATIONS, Risk.NEGATION),
        (word_sets.SIDE_ADJECTIVES, Risk.SIDE),
        ([*word_sets.ONES, *word_sets.TENS.values(), *word_sets.CONTINUING_A_NUMBER], Risk.NUMBER),
    ],
)
def test_the_recognizer_marks_what_the_formatter_acts_on(words, risk):
    assert {meaning(word)[0] for word in words} == {risk}


def test_forms_of_one_side_or_unit_are_one_value():
    assert risk_between("bilateral", "bilaterally") is None
    assert risk_between("one milligram", "one milligrams") is None
    assert risk_between("one milligram", "one microgram") is Risk.NUMBER
