"""The truth keeps what was said through edits that leave it out, and takes in what was misheard."""

import re

import pytest

from engine.document.capitals import UsualCase, recased
from engine.document.document import Document
from engine.document.outline import with_heading, with_item, with_paragraph
from engine.document.punctuation import with_mark, without_word
from engine.document.truth import TruthBuilder
from engine.draft import Gap
from tests.engine.document.samples import SPOKEN, audio_saying, deliver, document_of, draft_of, retype

WITH_ASIDES = (
    "this is doctor roe dictating a progress note period the patient has has pain in the left sorry right "
    "knee period she takes ten make that twenty milligrams daily period plan colon number one rest period "
    "next number ice period end of dictation thank you"
)


def words(truth_builder):
    return " ".join(truth_builder.truth.text.split())


def faintly_saying(spoken):
    """As a real speech model has it: a short word that differs costs only a few nats."""
    fit = audio_saying(spoken)
    return lambda *place: [score / 5 for score in fit(*place)]


def sure_of(spoken, **special):
    return document_of(spoken, **{text: {"confidence": 0.998} for text in spoken.split()} | special)


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("no ", ""),
        ("has", "had"),
        ("The left", "A left"),
        ("is swollen", "was swollen"),
        ("takes", "now takes"),
    ],
)
def test_a_small_rewording_of_a_sure_word_stays_out(old, new):
    truth_builder = TruthBuilder(sure_of(SPOKEN), faintly_saying(SPOKEN))
    retype(truth_builder.document, old, new)
    assert words(truth_builder) == SPOKEN


@pytest.mark.parametrize(
    ("heard", "special", "new"),
    [
        ("soiling", {"confidence": 0.6}, "tender"),
        ("swollen", {}, "swolen"),
        ("swollen", {"rival": "sore"}, "sore"),
    ],
)
def test_a_person_is_believed_over_a_doubtful_or_like_word_or_for_its_rival(heard, special, new):
    drafted = SPOKEN.replace("swollen", heard)
    document = sure_of(drafted, **{heard: {"confidence": 0.998} | special})
    retype(document, heard, new)
    assert words(TruthBuilder(document, faintly_saying(drafted))) == SPOKEN.replace("swollen", new)


@pytest.mark.parametrize("audio", ["new paragraph", "new photograph"])
def test_enter_for_a_misheard_command_puts_the_command_in_the_truth(audio):
    document = sure_of(SPOKEN.replace("paragraph", "photograph"))
    retype(document, " New photograph", "\n\n")
    assert words(TruthBuilder(document, faintly_saying(SPOKEN.replace("new paragraph", audio)))) == SPOKEN


@pytest.mark.parametrize(
    ("said", "heard"), [("next paragraph", "neck spare"), ("uh", "a"), ("comma", "common")]
)
def test_deleted_words_become_the_command_or_filler_that_the_audio_says(said, heard):
    sentence = "the patient has fever {} chills and cough"
    document = document_of(sentence.format(heard))
    retype(document, f" {heard} ", " ")
    assert words(TruthBuilder(document, audio_saying(sentence.format(said)))) == sentence.format(said)


def test_words_typed_into_a_gap_are_believed():
    document = Document()
    deliver(document, draft_of("she has _ _ _ today", gaps=[Gap(1.0, 2.5)]))
    document.replace(len("She has"), len("She has"), " no fever")
    assert words(TruthBuilder(document, audio_saying("she has _ _ _ today"))) == "she has no fever today"


@pytest.mark.parametrize("fit", [None, audio_saying(WITH_ASIDES)])
@pytest.mark.parametrize(
    "key",
    [
        lambda text, place, case: with_mark(text, place, ",", case),
        lambda text, place, case: with_mark(text, place, ".", case),
        lambda text, place, _case: recased(text, place, False),
        with_heading,
        with_item,
        with_paragraph,
    ],
)
def test_the_keys_for_marks_case_and_layout_leave_every_word_said(key, fit):
    text = document_of(WITH_ASIDES).text
    assert "sorry" not in text and "thank" not in text.lower()
    for position in (found.start() for found in re.finditer(r"\S+" if fit else r"\b[A-Za-z]+", text)):
        document = document_of(WITH_ASIDES)
        key(text, (position, position), UsualCase()).apply(document)
        assert words(TruthBuilder(document, fit)) == WITH_ASIDES, document.text


def test_deleting_any_word_beside_an_aside_leaves_every_word_said():
    text = document_of(WITH_ASIDES).text
    for position in range(0, len(text), 3):
        document = document_of(WITH_ASIDES)
        without_word(text, (position, position), UsualCase()).apply(document)
        assert words(TruthBuilder(document, audio_saying(WITH_ASIDES))) == WITH_ASIDES


@pytest.mark.parametrize("fit", [None, audio_saying(WITH_ASIDES)])
@pytest.mark.parametrize(("said", "heard"), [("right", "light"), ("ice", "eyes"), ("twenty", "thirty")])
def test_a_correction_in_or_beside_an_aside_keeps_the_aside(said, heard, fit):
    document = document_of(WITH_ASIDES.replace(said, heard))
    old, new = {"twenty": ("30", "20"), "ice": ("Eyes", "Ice")}.get(said, (heard, said))
    retype(document, old, new)
    assert words(TruthBuilder(document, fit)) == WITH_ASIDES
