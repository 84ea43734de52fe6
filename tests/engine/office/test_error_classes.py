"""The class that is proposed for each of a reviewer's changes. The sentences are model-written."""

import pytest

from engine.office.error_classes import errors_in, verdict
from engine.office.review import changes


def proposed(before, after):
    return [error.proposed for error in errors_in(changes(before, after), "Quill, Ann")]


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("Lantus 15 units nightly.", "Lantus 50 units nightly."),
        ("Give 1.5 mg.", "Give 15 mg."),
        ("Give .5 mg.", "Give 5 mg."),
        ("Synthroid 50 mg daily.", "Synthroid 50 mcg daily."),
        ("Synthroid 50 g daily.", "Synthroid 50 µg daily."),
        ("Synthroid 50mg daily.", "Synthroid 50mcg daily."),
        ("Take it b.i.d.", "Take it t.i.d."),
        ("Take it q.4 h.", "Take it q.6 h."),
        ("The T-score is 2.5.", "The T-score is -2.5."),
        ("Stenosis is >50%.", "Stenosis is <50%."),
        ("Pressure 120.", "Pressure 1/20."),
        ("She has chest pain.", "She has no chest pain."),
        ("The left knee.", "The right knee."),
        ("History of hypotension.", "History of hypertension."),
        ("Continue Celexa.", "Continue Celebrex."),
        ("Continue metoprolo.", "Continue metoprolol."),
        ("The ilium is inflamed.", "The ileum is inflamed."),
        ("She has dysphasia.", "She has dysphagia."),
        ("Known PE last year.", "Known MI last year."),
        ("She has a fever.", "She has a rash."),
        ("Type A blood.", "Type B blood."),
        ("Mrs. Quinn came in.", "Mrs. Quill came in."),
        ("She may go home.", "She may go home when her son can stay with her."),
    ],
)
def test_critical(before, after):
    assert proposed(before, after) == ["critical"]


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("She will recieve it.", "She will receive it."),
        ("They took there car.", "They took their car."),
        ("She was seen today.", "She is seen today."),
        ("Seen in office.", "Seen in the office."),
    ],
)
def test_noncritical(before, after):
    assert proposed(before, after) == ["noncritical"]


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("She is well however tired.", "She is well; however tired."),
        ("A follow up visit.", "A follow-up visit."),
        ("She takes lasix.", "She takes Lasix."),
        ("Take two tablets.", "Take 2 tablets."),
        ("Give 5 milligrams.", "Give 5 mg."),
        ("Give ____ now.", "Give Lasix now."),
        ("PLAN:\nRest.", "PLAN:\n1. Rest."),
        ("Rest. Return soon.", "Rest.\nReturn soon."),
    ],
)
def test_feedback(before, after):
    assert proposed(before, after) == ["feedback"]


def test_a_repeated_error_counts_once_but_two_omissions_are_two():
    text = "The left knee hurts. The left hip does too."
    assert proposed(text, text.replace("left", "right")) == ["critical", "feedback"]
    assert proposed("Has pain. Has fever.", "Has no pain. Has no fever.") == ["critical", "critical"]


def test_ahdis_scores():
    assert verdict([]).startswith("Score 100, passed")
    assert verdict(["noncritical", "noncritical", "feedback"]).startswith("Score 98, passed")
    assert verdict(["critical"]).startswith("Score 97, failed")
    assert verdict(["critical"] * 40).startswith("Score 0, failed")
