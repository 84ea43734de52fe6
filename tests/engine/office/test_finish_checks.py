import pytest

from engine.document.truth import TruthBuilder
from engine.document.unresolved_items import Concern
from engine.draft import Risk
from engine.office.finish_checks import finish_checks
from engine.workspace.records import Job
from tests.engine.document.samples import audio_saying, document_of, retype

SAID = (
    "she has no chest pain period she takes fifty five units of insulin and metoprolol daily period the left "
    "sorry right knee is swollen period the left hip is fine period"
)
KNOWN = frozenset([*SAID.split(), "denies", "edematous", "very", "lean", "seen", "mrn", "mmhg"])
JOB = Job("Doe, Jane")


def listed(*edits, heard=SAID, job=JOB, played=99.0, **special):
    document = document_of(heard, **special)
    document.state.complete = True
    document.hear(0, played)
    for old, new in edits:
        retype(document, old, new)
    items = finish_checks(TruthBuilder(document, audio_saying(SAID)), job, KNOWN)
    return [(document.text[item.start : item.end], item.why) for item in items]


@pytest.mark.parametrize(
    ("old", "new", "place", "why"),
    [
        ("55", "15", "15", "The audio says “fifty five”"),
        ("55", "50", "", "Deleted, but the audio says “fifty five”"),
        ("units", "mg", "mg", "The audio says “units”"),
        ("no ", "", "", "Deleted, but the audio says “no”"),
        ("is swollen", "is not swollen", "not", "Typed, but not in the audio"),
        ("left", "right", "right", "The audio says “left”"),
        ("insulin", "warfarin", "warfarin", "The audio says “insulin”"),
        ("daily", "weekly", "weekly", "The audio says “daily”"),
    ],
)
def test_a_fact_that_was_typed_against_the_audio_is_listed(old, new, place, why):
    assert [item for item in listed((old, new)) if "audio" in item[1]] == [(place, why)]


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("has no", "denies"),
        ("swollen", "very edematous"),
        ("55", "fifty-five"),
        ("right", "Right"),
        ("She has", "MRN 4471\nShe has"),
        ("fine.", "fine. Seen by Dr. Leen."),
    ],
)
def test_style_and_wording_are_not(old, new):
    assert listed((old, new)) == []


def test_the_correction_of_a_misheard_fact_is_not():
    assert (
        listed(("65", "55"), ("has", "has no"), heard=SAID.replace("fifty", "sixty").replace("no", "_")) == []
    )


def test_an_edit_that_was_counted_as_said_is_not():
    document = document_of(SAID)
    document.hear(0, 99)
    document.recording_seconds, truth_builder = 15, TruthBuilder(document, audio_saying(SAID))
    retype(document, "55", "15")
    assert [item.concern for item in finish_checks(truth_builder, JOB, KNOWN)] == [Concern.TYPED]
    truth_builder.count_as_said(truth_builder.truth.changes.corrections[0])
    assert finish_checks(truth_builder, JOB, KNOWN) == []


@pytest.mark.parametrize("typed", ["metoprolo", "metprlol", "Metoprlol"])
def test_a_typed_misspelling_is_listed_with_the_likely_word(typed):
    (why,) = [why for text, why in listed(("metoprolol", typed)) if text == typed and "Misspelled" in why]
    assert why.lower() == "misspelled: may be “metoprolol”"


def test_the_job_and_the_audio_come_first_and_quiet_marks_last():
    marks = {
        "insulin": {"risk": Risk.DRUG, "risk_probability": 0.01},
        "hip": {"risk": Risk.NEGATION, "risk_probability": 0.4, "rival": "lip"},
    }
    assert listed(job=Job(), played=4.0, **marks) == [
        ("", "The job has no patient"),
        ("", "74% of the dictation has not been played"),
        ("", "The doctor corrected this. Check that the right words went. Left out here: “left sorry”."),
        ("hip", "May be lip"),
        ("insulin", "Check the drug"),
    ]
    assert listed(**marks) == []


def test_a_report_that_names_another_patient_is_listed():
    first = document_of(SAID).text.split()[0]
    for name, stranger in ("Omar Haddad", True), ("Jane Doe", False):
        whys = [why for _, why in listed((first, f"Patient: {name}\n{first}"))]
        assert (f"The report names another patient: {name}" in whys) is stranger
