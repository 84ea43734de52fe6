"""What the formatter mends in a recognizer's words, and what it must not change without a mark."""

from dataclasses import replace

import pytest

from engine.draft import Alternative, Word
from engine.errors import EarmarkError
from engine.report.doctor_style import learn_doctor
from engine.report.formatter import format_words
from engine.report.knowledge import Knowledge
from engine.report.writing import report_text


def heard(spoken, **changes):
    """Each keyword is a word, with the fields to change in it."""
    words = [Word(text, at * 0.2, at * 0.2 + 0.2) for at, text in enumerate(spoken.split())]
    return [replace(word, **changes.get(word.text, {})) for word in words]


def test_a_faint_word_after_a_heading_is_left_out_with_a_mark(style):
    spoken = "preoperative diagnosis colon of ventral hernia period"
    spans = format_words(heard(spoken, of={"confidence": 0.9}), style)
    assert report_text(spans) == "PREOPERATIVE DIAGNOSIS: Ventral hernia."
    assert [span.text for span in spans if span.check] == ["Ventral"]
    assert "Of ventral" in report_text(format_words(heard(spoken), style))


def test_a_faint_word_inside_a_sentence_stays(style):
    words = heard("she has a long history of asthma", of={"confidence": 0.6})
    assert report_text(format_words(words, style)) == "She has a long history of asthma."


def test_a_combining_form_needs_the_recognizer_to_have_thought_of_it(style):
    spoken = "the posterior lateral corner is intact"
    offered = {"alternatives": (Alternative("posterolateral", 0.2, 0.6, 0.05),)}
    assert "posterolateral corner" in report_text(format_words(heard(spoken, posterior=offered), style))
    assert "posterolateral" not in report_text(format_words(heard(spoken), style))


@pytest.mark.parametrize(
    ("spoken", "written"),
    [
        ("there is a hypo enhancing nodule", "hypoenhancing"),
        ("an intra alveolar process is seen", "intra-alveolar"),
        ("weight is twenty fifth percentile", "25th percentile"),
        ("he takes the following medications\naspirin and metformin", "medications: "),
        ("he is well period new paragraph impression new line viral illness period", "IMPRESSION:\nViral"),
        ("we will add lisinopril to the medications", "We will add lisinopril to the medications."),
        ("findings colon polyps in the cecum comma left colon rectum period", "left colon"),
        ("see again in four fifty twos", "4/52"),
        ("one unit for each thirty over one forty", "30 over 140"),
        ("i saw mrs adams today", "Mrs. Adams"),
        ("put her in the examination room", "Put her in the examination room."),
    ],
)
def test_what_is_written(draft, spoken, written):
    assert written in draft(spoken)[0]


@pytest.mark.parametrize(
    ("spoken", "marked"),
    [
        ("then radiovex three hundred two point five milliliters was injected", "302.5"),
        ("then radiovex three hundred forty milliliters was injected", "340"),
        ("films were taken at twelve twenty four and thirty six hours", "24"),
        ("morphine two milligrams q point six h", "q.6h."),
        ("lungs are clear oh i forgot put gout in the history", "[["),
        ("lungs are clear period put gout in the past medical history period", "[["),
        ("family history colon polyps in an aunt period", "Colon"),
        ("no clubbing or cyanosis edema one plus", "Edema"),
        ("atenolol fifty milligrams o d", "o.d."),
        ("a three fifty two history of fever", "3/52"),
        ("two hundred fifty milligram capsules were given", "250"),
    ],
)
def test_what_is_marked(draft, spoken, marked):
    assert any(marked in text for text in draft(spoken)[1])


def test_lesser_headings_run_in_for_a_doctor_who_asks_for_each_line(draft):
    sections = (f"new paragraph {name} colon none period" for name in ("allergies", "medications", "plan"))
    report, _ = draft(f"he is well period {' '.join(sections)} abdomen colon soft period")
    assert "none. abdomen: soft." in report.lower()


def test_words_that_a_doctor_also_uses_in_prose_are_not_always_a_heading():
    headed = ["Wound Care: Daily."] * 3
    assert learn_doctor(headed, [], []).use_as_heading("wound care") == "always"
    mixed = [*headed, "He needs wound care daily."]
    assert learn_doctor(mixed, [], []).use_as_heading("wound care") == "sometimes"


def test_the_following_day_announces_nothing(draft):
    assert ":" not in draft("she came back the following day\nshe was well")[0]


def test_a_tagger_of_another_shape_is_refused(style):
    tagger = replace(style.knowledge.tagger, layers=style.knowledge.tagger.layers[:4])
    with pytest.raises(EarmarkError):
        Knowledge.from_bytes(replace(style.knowledge, tagger=tagger).to_bytes())
