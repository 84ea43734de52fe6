import pytest

from engine.document.document import MAX_CHARACTERS, Document
from engine.document.job_details import filled_template
from engine.document.pages import ReportPage
from engine.document.serialization import loads
from engine.document.spelling import misspelled, suggestions
from engine.document.splitting import split
from engine.document.truth import TruthBuilder
from engine.document.unresolved_items import blank, unresolved_items
from engine.draft import Gap, Risk
from engine.errors import EarmarkError
from tests.engine.document.samples import SPOKEN, STEP, deliver, document_of, draft_of, dumps, retype


def time_of(document, text):
    return ReportPage(document).time_at(document.text.index(text))


def test_a_written_span_is_tied_to_all_its_spoken_words():
    document = document_of()
    page, start = ReportPage(document), document.text.index("120/80")
    assert time_of(document, "120/80") == pytest.approx(SPOKEN.split().index("one") * STEP + 0.1)
    assert page.range_at(SPOKEN.split().index("eighty") * STEP + 0.2) == (start, start + 6)


def test_words_keep_their_audio_through_typing_moving_and_undo():
    document = document_of()
    text, aspirin, knee = document.text, time_of(document, "aspirin"), time_of(document, "knee")
    document.replace(0, 0, "Seen today. ")
    retype(document, "knee", "ankle")
    start = document.text.index("aspirin")
    cut = document.content[start : start + 8]
    document.replace(start, start + 8, "")
    document.replace(0, 0, cut)
    assert (time_of(document, "aspirin"), time_of(document, "ankle")) == (aspirin, knee)
    assert "aspirin daily" in TruthBuilder(document).truth.text
    while document.undo():
        pass
    assert (document.text, time_of(document, "knee")) == (text, knee)


@pytest.mark.parametrize(
    ("old", "new"), [("knee", "knees"), ("left knee", "leftknee"), ("15", "1.5"), ("15", "15.5")]
)
def test_a_word_that_runs_into_other_text_no_longer_stands(old, new):
    document = document_of()
    start = document.text.index(old)
    at = next((at for at, (a, b) in enumerate(zip(old, new, strict=False)) if a != b), len(old))
    grown = len(new) - len(old)
    document.replace(start + at, start + at + (grown < 0), new[at : at + max(0, grown)])
    assert new in document.text
    assert not list(ReportPage(document).spots(start + 1, start + len(new) - 1))


def test_a_longer_draft_is_added_without_disturbing_edits_or_undo():
    document = document_of(" ".join(SPOKEN.split()[:12]))
    retype(document, "chest", "back")
    deliver(document, draft_of())
    assert document.text == document_of().text.replace("chest", "back")
    document.undo()
    assert document.text == document_of().text
    assert not document.undo()


def test_another_draft_changes_only_what_nobody_has_reviewed():
    document = document_of()
    document.hear(0, 3.6)
    retype(document, "aspirin", "Asacol")
    other = SPOKEN.replace("no", "know").replace("aspirin", "aspen").replace("left", "right")
    assert deliver(document, draft_of(other)) == 2
    assert document.text == document_of().text.replace("aspirin", "Asacol").replace("left", "right")


def test_a_word_that_was_typed_in_is_not_added_again_by_a_better_draft():
    document = document_of(SPOKEN.replace(" no ", " _ "))
    at = document.text.index("chest")
    document.replace(at, at, "no ")
    deliver(document, draft_of())
    assert document.text == document_of().text


def test_text_typed_before_the_draft_stays_ahead_of_it():
    document = Document()
    document.replace(0, 0, "Clinic note")
    deliver(document, draft_of())
    assert document.text == f"Clinic note {document_of().text}"


def test_too_much_text_is_refused_and_nothing_changes():
    document = document_of()
    with pytest.raises(EarmarkError, match="at most"):
        document.replace(0, 5, "x" * MAX_CHARACTERS)
    assert document.text == document_of().text


def test_exports_need_only_the_stored_bytes():
    document = document_of()
    retype(document, "left", "right")
    words = TruthBuilder(loads(dumps(document))).truth.words
    assert loads(dumps(document)).text == document.text
    assert [word.text for word in words] == SPOKEN.replace("left", "right").split()
    assert [word.start for word in words] == pytest.approx([word.start for word in draft_of().words])


def test_a_newer_or_damaged_document_is_refused():
    stored = dumps(document_of())
    with pytest.raises(EarmarkError, match="newer"):
        loads(stored.replace(b'"version":2', b'"version":3'))
    for damaged in (b"", b"[]", stored[: len(stored) // 2]):
        with pytest.raises(EarmarkError, match="damaged"):
            loads(damaged)


def test_a_split_leaves_none_of_one_part_in_the_other():
    document = document_of()
    retype(document, "left", "right")
    knee = time_of(document, "knee")
    time, first, second = split(document, document.text.index("She") + 1)
    assert f"{first.text}\n\n{second.text}".split() == document.text.split()
    assert second.text.startswith("She")
    assert time_of(second, "knee") == pytest.approx(knee - time)
    assert b"aspirin" not in dumps(first) and b"chest" not in dumps(second)
    truths = [TruthBuilder(part).truth.text.split() for part in (first, second, document)]
    assert truths[0] + truths[1] == truths[2]
    with pytest.raises(EarmarkError, match="cursor"):
        split(document, 0)


def test_loose_ends_are_what_is_open_or_unheard():
    document = Document()
    deliver(document, draft_of(gaps=[Gap(3.9, 4.1)], fifteen={"risk": Risk.NUMBER}))
    retype(document, "swollen", blank(12.5))
    retype(document, "daily", "QD")
    document.replace(0, 0, filled_template("[[Patient]], [[age]]\n", {"patient": "A. Roe"}, 0))
    found = {document.text[end.start : end.end]: end.time for end in unresolved_items(TruthBuilder(document))}
    assert document.text.startswith("A. Roe, [[age]]")
    assert [*found] == ["[[age]]", "", next(text for text in found if "15" in text), "QD.", "____"]
    assert found["____"] == 12.5
    document.hear(0, 99)
    assert len(unresolved_items(TruthBuilder(document))) == 3


def test_spelling():
    known = {"the", "patient", "has", "dyspnea"}
    text = "The patient's COPD has dyspnae L4x"
    assert [text[start:end] for start, end in misspelled(text, 0, len(text), known)] == ["dyspnae"]
    assert suggestions("Dyspnae", known) == suggestions("Dispnia", known) == ["Dyspnea"]


def test_a_must_check_word_that_the_report_leaves_out_is_still_listed():
    document = document_of(SPOKEN.replace(" no ", " uh "), uh={"risk": Risk.NEGATION})
    (end,) = unresolved_items(TruthBuilder(document))
    assert end.start == end.end == document.text.index(" chest")
