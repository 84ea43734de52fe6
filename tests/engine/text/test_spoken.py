import re
from collections import Counter

import jiwer
import pytest
from hypothesis import given
from hypothesis import strategies as st
from num2words import num2words

from engine.text.files import read_text
from engine.text.numbers import cardinal, ordinal
from engine.text.spoken import literal_lines, spoken_forms, spoken_lines


@given(st.integers(0, 10**12 - 1))
def test_numbers_agree_with_num2words(number):
    for ours, kind in ((cardinal, "cardinal"), (ordinal, "ordinal")):
        theirs = re.findall("[a-z]+", num2words(number, to=kind))
        assert ours(number).split() == [word for word in theirs if word != "and"]


@pytest.mark.parametrize(
    ("written", "said"),
    [
        ("120/80", "one twenty over eighty"),
        ("120", "one hundred and twenty"),
        ("2-0 Vicryl", "two oh vicryl"),
        ("daily", "q day"),
        ("q.4h.", "q four hours"),
        ("0.5 mg", "point five milligrams"),
        ("5 cc", "five c c's"),
        ("x3", "times three"),
        ("1998", "nineteen ninety eight"),
        ("03/04/2021", "march fourth twenty twenty one"),
        ("10:05 a.m.", "ten oh five am"),
        ("1-1/2", "one and a half"),
        ("2½", "two and a half"),
        ("2-3 mm", "two to three millimeters"),
        ("3 x 4 cm", "three by four centimeters"),
        ("PT/INR", "pt slash inr"),
        ("2+", "two plus"),
        ("L4-L5", "l four l five"),
        ("90 mg/dL", "ninety milligrams per deciliter"),
        ("5 µg", "five micrograms"),
        ("2.", "two period"),
        ("2. Gout", "number two gout"),
        ("\n\nPLAN:", "new paragraph plan colon"),
        (",", ""),
    ],
)
def test_the_ways_people_say_things(written, said):
    assert said.split() in spoken_forms(written)


def test_sentences_end_at_periods_but_not_at_abbreviations():
    report = "PLAN: Dr. Lee gave Lasix p.o. today, e.g. twice.\n1. No fever. Rest?"
    heading, first, item, last = spoken_lines(report).replace("by mouth", "po").splitlines()
    assert (heading, first, last) == ("plan", "doctor lee gave lasix po today eg twice", "rest")
    assert item.endswith(" no fever")
    assert spoken_lines("PLAN: Rest, ice.\nNOTE: None.", punctuation=True).splitlines() == [
        "plan colon",
        "rest comma ice period",
        "new paragraph note colon",
        "none period",
    ]


def test_every_common_way_appears_in_a_corpus_and_always_in_the_same_places():
    report = "BP 120/80.\n" * 300
    ways = Counter(spoken_lines(report).splitlines())
    assert ways.most_common(1)[0][0] == "bp one hundred twenty over eighty"
    assert min(ways["bp one twenty over eighty"], ways["bp one hundred and twenty over eighty"]) > 10
    assert spoken_lines(report) == spoken_lines(report)


def test_truth_loses_fillers_and_marks_but_keeps_the_organ():
    truth = "um findings colon the sigmoid colon is uh normal period new paragraph no polyps comma none"
    assert literal_lines(truth) == "findings\nthe sigmoid colon is normal\nno polyps none\n"


@given(st.text() | st.text("0123456789./-:,x%# \nmgqh’½²٣", max_size=30))
def test_any_text_gives_clean_words(text):
    lines = spoken_lines(text)
    assert not re.search(r"[0-9\x01-\x05|]|  |\n\n|^ | $", lines, re.MULTILINE)
    assert 1 <= len(spoken_forms(text, 5)) <= 5


def test_conventions_match_the_truth_files(shared):
    truths = sorted((shared / "dictations/history").glob("*/*.truth.txt"))
    said = [" ".join(literal_lines(read_text(path)).split()) for path in truths]
    ours = [
        " ".join(spoken_lines(read_text(str(path).replace(".truth.", ".final."))).split()) for path in truths
    ]
    assert jiwer.wer(said, ours) < 0.02
