import re
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from engine.report.asides import REASONS
from engine.report.formatter import format_words, typed_words
from engine.text.word_sets import ONES
from tests.benchmarks.hard_phrases import phrases

PHRASES = phrases(Path(__file__).parents[2] / "benchmarks" / "phrases" / "asides.tsv")


def asides_in(spoken, style):
    words = typed_words(spoken)
    spans = [span for span in format_words(words, style) if (span.check or "").startswith(REASONS)]
    return [" ".join(word.text for word in words[span.first : span.last]) for span in spans]


@pytest.mark.parametrize(("kind", "spoken", "pattern"), PHRASES)
def test_hard_phrases(draft, style, kind, spoken, pattern):
    report, _ = draft(spoken)
    if kind == "prose":  # Its punctuation and figures are not at issue.
        assert not asides_in(spoken, style) and "\n" not in re.sub(r"^Dear .*,\n\n", "", report)
    else:
        assert re.search(pattern, report)
    if kind in ("correction", "greeting", "instruction"):
        assert asides_in(spoken, style)


@pytest.mark.parametrize(
    "spoken",
    [
        "she takes ten milligrams for five days sorry twenty",
        "lungs are clear excuse me heart is regular",
        "no chest pain sorry nausea",
        "there is fluid on the left no right effusion",
    ],
)
def test_an_unsure_correction_keeps_its_words_and_is_marked(draft, style, spoken):
    assert draft(spoken)[1] and not asides_in(spoken, style)


@pytest.mark.parametrize(
    "spoken",
    [
        "during this period she lost weight",
        "the grace period ended",
        "she had a light period last week",
        "there was a ten day period without pain",
        "the film shows a distended colon near the spleen",
        "he made a mad dash for the door",
    ],
)
def test_the_name_of_a_mark_stays_a_word(draft, spoken):
    assert draft(spoken)[0].lower().split()[-3:-1] == spoken.split()[-3:-1]
    assert re.search("period|colon|dash", draft(spoken)[0])


def test_a_doctor_who_speaks_one_period_in_many_sentences_gets_it(draft):
    prose = "the lungs are clear there is no edema he walks well " * 12
    assert "period" not in draft(f"{prose} he has a cough period he is well {prose}")[0]


def test_a_repeated_negation_is_marked_and_a_plain_repeat_is_not(style):
    assert asides_in("there is no no rash", style) == ["no"]
    assert asides_in("there is is a rash", style) == []


def test_a_spelled_name_is_written_so_when_it_comes_again(draft):
    assert draft("mister reed that's r e i d came and mister reed is well")[0].count("Reid") == 2


@settings(max_examples=150, deadline=None)
@given(
    st.sampled_from(ONES[2:]),
    st.sampled_from(ONES[2:]),
    st.sampled_from(["sorry", "i'm sorry", "make that", "excuse me", "strike that", "i mean", "no sorry"]),
    st.sampled_from(["", "milligrams", "milligrams daily"]),
    st.sampled_from(["", "milligrams"]),
)
def test_a_corrected_dose_has_the_last_value_alone(draft, style, wrong, right, cue, before, after):
    spoken = f"he takes {wrong} {before} {cue} {right} {after if before else 'milligrams'}"
    report, _ = draft(spoken)
    assert asides_in(spoken, style) or wrong == right
    assert wrong == right or re.findall(r"\d+ mg|\d+", report) == [f"{ONES.index(right)} mg"]


CUES = "sorry,no,the,left,right,ten,mg,strike that,next is,thank you,period,doctor lee,l e e,a"


@settings(max_examples=400, deadline=None)
@given(
    st.lists(
        st.sampled_from([*CUES.split(","), ",", "dictating on ida", "go back and add"]), max_size=14
    ).map(" ".join)
)
def test_spans_cover_every_word_once_and_in_order(style, spoken):
    words = typed_words(spoken)
    spans = format_words(words, style)
    assert [at for span in spans for at in range(span.first, span.last)] == list(range(len(words)))


@pytest.mark.parametrize(
    ("spoken", "report"),
    [
        ("lasix forty digoxin one twenty five scratch that no digoxin", "Lasix 40"),
        ("there is an effusion sorry no effusion", "There is no effusion."),
        ("no rash period no itch period strike that period has a wheeze", "No rash. Has a wheeze."),
    ],
)
def test_a_correction_takes_no_more_and_no_less_than_it_replaces(draft, spoken, report):
    assert draft(spoken)[0].startswith(report)
