"""Spoken marks that were recognized as something else."""

from dataclasses import replace

import pytest

from engine.draft import Alternative, Risk
from engine.report.formatter import format_words
from engine.report.writing import report_text
from tests.engine.report.test_mishearings import heard

OPENING = "chief complaint colon cough comma fever comma chills period allergies colon none period"


def boxes(spans):
    return [(span.text, span.other_forms) for span in spans if span.check]


@pytest.mark.parametrize("word", ["calling", "colin", "pulling"])
def test_a_doubted_word_like_colon_after_a_heading_is_the_mark(style, word):
    spoken = f"{OPENING} impression {word} acute bronchitis period"
    spans = format_words(heard(spoken, **{word: {"confidence": 0.4}}), style)
    assert report_text(spans).endswith("IMPRESSION: Acute bronchitis.")
    assert boxes(spans) == [(":", (f" {word}",))]


@pytest.mark.parametrize(
    ("opening", "fields"),
    [(OPENING, {}), (OPENING, {"confidence": 0.4, "risk": Risk.DRUG}), ("", {"confidence": 0.4})],
)
def test_the_word_stays_if_sure_or_risky_or_no_marks_are_said(style, opening, fields):
    spans = format_words(heard(f"{opening} plan calling the family today", calling=fields), style)
    assert "calling the family" in report_text(spans).lower()


def test_a_doubted_word_stays_where_no_mark_is_due(style):
    words = heard(f"{OPENING} the common bile duct is normal period", common={"confidence": 0.4})
    assert "The common bile duct" in report_text(format_words(words, style))


def test_a_colon_after_no_heading_gives_way_to_its_rival(style):
    words = heard(f"{OPENING} afterwards colon the wound was dressed period")
    at = len(OPENING.split()) + 1
    rival = Alternative("comma", words[at].start, words[at].end, 0.4)
    words[at] = replace(words[at], confidence=0.5, alternatives=(rival,))
    spans = format_words(words, style)
    assert report_text(spans).endswith("Afterwards, the wound was dressed.")
    assert boxes(spans) == [(",", (":",))]
