import pytest

from engine.document.coverage import covered_seconds
from engine.document.splitting import split
from engine.document.truth import TruthBuilder
from tests.engine.document.samples import document_of, retype

REST = " The lungs are clear and the heart is regular." * 100


@pytest.fixture
def partial():
    """Two seconds are drafted, of 600."""
    document = document_of("the patient is well")
    document.recording_seconds = 600.0
    return document


def covered(document):
    return covered_seconds(TruthBuilder(document))


def append(document, text):
    document.replace(len(document.text), len(document.text), text)


def test_a_partial_draft_covers_what_was_drafted(partial):
    assert covered(partial) == 2.0
    partial.state.complete = True
    assert covered(partial) is None


def test_listening_alone_covers_nothing_more(partial):
    partial.hear(0, 600)
    retype(partial, "patient", "older patient")
    assert covered(partial) == 2.0


def test_typing_alone_covers_nothing_more(partial):
    append(partial, REST)
    assert covered(partial) == 2.0


@pytest.mark.parametrize(("heard", "expected"), [(300, 300.0), (598, None)])
def test_typing_by_ear_covers_what_was_heard(partial, heard, expected):
    partial.hear(0, heard)
    append(partial, REST)
    assert covered(partial) == expected


def test_a_few_typed_words_do_not_cover_a_long_recording(partial):
    partial.hear(0, 600)
    append(partial, " No fever.")
    assert 2 < covered(partial) < 15


def test_a_checked_truth_is_whole(partial):
    partial.state.checked = TruthBuilder(partial).truth.digest
    assert covered(partial) is None


def test_only_the_second_part_of_a_split_partial_draft_is_partial():
    document = document_of()
    document.recording_seconds = 600.0
    time, first, second = split(document, document.text.index("She"))
    assert covered(first) is None
    assert covered(second) == pytest.approx(document.draft.duration - time)
