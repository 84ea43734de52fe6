import pytest

from engine.document.document import Document
from engine.document.pages import ReportPage
from engine.document.truth import TruthBuilder
from tests.engine.document.samples import SPOKEN, audio_saying, deliver, document_of, draft_of

WHOLE = document_of().text


def typed_ahead(text, *lengths):
    document = Document()
    document.replace(0, 0, text)
    for length in (*lengths, None):
        deliver(document, draft_of(" ".join(SPOKEN.split()[:length])))
    return document


@pytest.mark.parametrize("lengths", [(), (4,), (8, 16), (3, 6, 9, 20)])
@pytest.mark.parametrize(
    "typed",
    ["The", "The patient has no ", "The patient has no chest pain.", "The patient has no chest pain. Blood"],
)
def test_the_draft_goes_on_after_what_was_typed(typed, lengths):
    document = typed_ahead(typed, *lengths)
    assert document.text == WHOLE
    assert TruthBuilder(document, audio_saying(SPOKEN)).truth.text.split() == SPOKEN.split()
    assert WHOLE[slice(*ReportPage(document).range_at(14.3))] == "knee"
    document.undo()
    assert document.text.strip() == WHOLE[len(typed) :].strip()


def test_what_was_typed_stands_where_the_draft_differs():
    assert typed_ahead("The patient had no back pain").text == WHOLE.replace("has no chest", "had no back")


def test_a_half_typed_word_is_left_to_be_finished():
    assert typed_ahead("The patient has no che").text == WHOLE.replace("chest", "che")


def test_typing_that_began_later_in_the_recording_has_the_draft_on_both_sides():
    assert typed_ahead("She takes 15 mg of aspirin daily. The left").text == WHOLE


@pytest.mark.parametrize(
    "typed", ["CLINIC NOTE\n", "The report follows.\n", "Seen with the patient today.\n"]
)
def test_text_that_was_not_said_costs_the_draft_no_word(typed):
    assert typed_ahead(typed).text == typed + WHOLE
