import random

import pytest

from engine.document.job_details import filled_template
from engine.document.live_score import LiveScore, LiveScorer
from engine.document.merging import adopt, correct_to
from engine.document.pages import TimedReport
from engine.document.serialization import loads
from engine.document.truth import TruthBuilder
from engine.document.verbatim import VerbatimPage
from engine.draft import Alternative
from engine.scoring.counts import Counts
from tests.engine.document.samples import (
    SPOKEN,
    audio_saying,
    deliver,
    document_of,
    draft_of,
    dumps,
    retype,
    style,
)


def corrected(heard, old, new, said=SPOKEN):
    truth_builder = TruthBuilder(document_of(heard), audio_saying(said))
    retype(truth_builder.document, old, new)
    return truth_builder


def words(truth_builder):
    return " ".join(truth_builder.truth.text.split())


@pytest.mark.parametrize(
    ("misheard", "as_", "old", "new"),
    [
        ("fifteen", "fifty", "50", "15"),
        (" no ", " _ ", "has ", "has no "),
        ("eighty", "eighteen", "120/18", "120/80"),
        ("pain period", "pain _", "pain", "pain."),
        ("takes", "takes some", "some ", ""),
    ],
)
def test_a_correction_takes_the_spoken_form_that_fits(misheard, as_, old, new):
    said = SPOKEN.replace("takes", "takes _") if "some" in old else SPOKEN
    truth_builder = corrected(SPOKEN.replace(misheard, as_), old, new, said)
    assert words(truth_builder) == SPOKEN
    assert TruthBuilder(loads(dumps(truth_builder.document))).truth.file_text == truth_builder.truth.file_text


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("patient", "Patient"),
        ("pain. Blood", "pain; blood"),
        ("is swollen", "shows an effusion"),
        ("chest ", ""),
        ("The patient", "This pleasant patient"),
        ("120/80", "120 over 80"),
    ],
)
def test_case_punctuation_and_wording_are_no_recognition_errors(old, new):
    truth_builder = corrected(SPOKEN, old, new)
    assert words(truth_builder) == SPOKEN
    assert LiveScorer(truth_builder).figures().counts.errors == 0


def test_a_person_can_overrule_the_audio():
    truth_builder = corrected(SPOKEN, "knee", "elbow")
    at = truth_builder.document.text.index("elbow")
    truth_builder.count_as_said(truth_builder.rewording_at(truth_builder.document.passage_near(at, at + 1)))
    assert words(truth_builder) == SPOKEN.replace("knee", "elbow")
    assert truth_builder.rewording_at(truth_builder.document.passage_near(at, at + 1)) is None


def test_a_template_stays_out_of_the_truth_even_without_the_audio():
    document = document_of()
    document.replace(0, 0, filled_template("CLINIC NOTE\n", {}, 0))
    assert words(TruthBuilder(document)) == SPOKEN


def test_a_report_typed_on_an_empty_page_yields_the_truth():
    truth_builder = TruthBuilder(
        document_of(SPOKEN.replace("chest", "test").replace("knee", "need")), audio_saying(SPOKEN)
    )
    truth_builder.document.replace(0, len(truth_builder.document.text), "")
    assert LiveScorer(truth_builder).figures().reviewed_words == 0
    truth_builder.document.replace(0, 0, document_of().text)
    assert words(truth_builder) == SPOKEN
    page, knee = TimedReport(truth_builder), truth_builder.document.text.index("knee")
    assert page.time_at(knee + 1) == pytest.approx(SPOKEN.split().index("knee") * 0.5 + 0.1)
    assert page.range_at(page.time_at(knee)) == (knee, knee + 4)


def test_only_what_was_played_or_edited_is_scored():
    truth_builder = corrected(SPOKEN.replace("left", "lift"), "lift", "left")
    review = LiveScorer(truth_builder)
    assert review.figures().counts == Counts(substitutions=1)
    truth_builder.document.hear(0, 2)
    figures = review.figures()
    assert (figures.counts, figures.reviewed_words) == (Counts(hits=4, substitutions=1), 5)
    assert figures.predicted == pytest.approx(truth_builder.document.draft.predicted_accuracy)


def test_after_another_model_its_draft_is_the_one_scored():
    truth_builder = corrected(SPOKEN.replace("left", "lift"), "lift", "left")
    truth_builder.document.hear(0, 99)
    deliver(truth_builder.document, draft_of(SPOKEN.replace(" no ", " _ ")))
    assert LiveScorer(truth_builder).figures().counts == Counts(hits=len(SPOKEN.split()) - 1, deletions=1)


@pytest.mark.parametrize(
    ("old", "new", "report_old", "report_new"),
    [
        ("fifteen", "fifty", "15", "50"),
        ("no ", "", "no ", ""),
        ("left", "right", "left", "right"),
        ("um ", "", "", ""),
        ("she", "he", "She", "He"),
        ("swollen", "not swollen", "swollen", "not swollen"),
    ],
)
def test_the_report_follows_an_edit_of_the_verbatim_text(old, new, report_old, report_new):
    truth_builder = TruthBuilder(document_of(), audio_saying(SPOKEN))
    report = truth_builder.document.text
    retype(VerbatimPage(truth_builder, style), old, new)
    assert words(truth_builder) == SPOKEN.replace(old, new, 1)
    assert truth_builder.document.text == report.replace(report_old, report_new, 1)
    truth_builder.document.undo()
    assert (words(truth_builder), truth_builder.document.text) == (SPOKEN, report)


def test_a_verbatim_edit_leaves_a_correction_of_the_report_alone():
    truth_builder = corrected(SPOKEN, "swollen", "edematous")
    retype(VerbatimPage(truth_builder, style), "swollen", "uh swollen")
    assert "edematous" in truth_builder.document.text
    assert "is uh swollen" in words(TruthBuilder(loads(dumps(truth_builder.document))))


def test_an_alternative_replaces_the_words_that_it_covers():
    at = SPOKEN.split().index("left") * 0.5
    truth_builder = TruthBuilder(document_of())
    VerbatimPage(truth_builder, style).take(Alternative("lefty", at, at + 1, 0.3))
    assert "The lefty is swollen" in truth_builder.document.text
    assert LiveScorer(truth_builder).figures().counts == Counts(substitutions=1, insertions=1)


def test_a_checked_truth_is_derived_again_once_it_changes():
    truth_builder = TruthBuilder(document_of())
    truth_builder.document.state.checked = truth_builder.truth.digest
    retype(truth_builder.document, "patient", "Patient")
    assert truth_builder.checked
    retype(truth_builder.document, "left", "right")
    assert not truth_builder.checked


def test_an_imported_report_and_truth_are_kept_as_they_are():
    report = "The patient denies chest pain.\nBP 120/80."
    document = adopt(draft_of(SPOKEN.replace("left", "lift")), style(), report, SPOKEN, checked=True)
    truth_builder = TruthBuilder(document, audio_saying("something else"))
    assert (document.text, words(truth_builder), truth_builder.checked) == (report, SPOKEN, True)
    assert LiveScorer(truth_builder).figures().counts.errors == 1


def test_restoring_a_text_is_one_undo_step():
    document = document_of()
    correct_to(document, "Note:  the patient has chest pain 😀\n")
    assert document.text == "Note:  the patient has chest pain 😀\n"
    document.undo()
    assert document.text == document_of().text


def test_a_long_text_is_counted_in_sections_that_add_up_to_the_whole():
    chance, said = random.Random(0), SPOKEN.split() * 80
    heard = [chance.choice(["cat", "_", "the"]) if chance.random() < 0.06 else word for word in said]
    document = document_of(" ".join(heard))
    correct_to(document, document_of(" ".join(said)).text)
    document.hear(0, len(said))
    figures = LiveScorer(TruthBuilder(document)).figures()
    assert len(figures.sections) > 3 and figures.counts.errors > 50
    assert figures.counts == figures.whole_counts()


def test_the_prediction_is_the_drafts_own():
    document = document_of("no chest pain", **{text: {"confidence": 0.7} for text in ("no", "chest", "pain")})
    predicted = LiveScorer(TruthBuilder(document)).figures().predicted
    assert predicted == pytest.approx(document.draft.predicted_accuracy) == pytest.approx(0.595)


def test_rates_wait_for_enough_words_and_accuracy_is_never_negative():
    assert LiveScore(Counts(hits=1, insertions=3), 4, 4, None).rates is None
    assert LiveScore(Counts(hits=20, insertions=30), 50, 50, None).rates == (0.0, 1.0, 1.5)
