from datetime import date

import pytest

from engine.document.asides import aside_near, bring_back
from engine.document.truth import TruthBuilder
from engine.document.unresolved_items import unresolved_items
from engine.office.dictated_job import DictatedJob, dictated_job, envelope_words
from engine.workspace.records import Job
from tests.engine.document.samples import document_of, style


@pytest.mark.parametrize(
    ("spoken", "drafted", "as_said"),
    [
        ("give ten milligrams sorry twenty milligrams", "Give 20 mg.", "Give 10 mg sorry 20 mg."),
        (
            "the left sorry the right knee hurts",
            "The right knee hurts.",
            "The left sorry the right knee hurts.",
        ),
        ("a torn left meniscus sorry right", "A torn right meniscus.", "A torn left meniscus sorry right."),
        ("he is well period thank you", "He is well.", "He is well. Thank you"),
        ("insert my normal exam", "[[insert my normal exam]]", "Insert my normal exam"),
    ],
)
def test_what_was_struck_comes_back_and_the_truth_never_changes(spoken, drafted, as_said):
    document = document_of(spoken)
    assert document.text == drafted
    bring_back(document, aside_near(document, 3).number, style())
    assert document.text == as_said
    assert TruthBuilder(document).truth.text.split() == spoken.split()
    assert aside_near(document, 3) is None
    document.undo()
    assert document.text == drafted and aside_near(document, 3)


def test_an_instruction_is_open_until_it_is_deleted_even_when_heard():
    document = document_of("he is well period go back to the medications and add aspirin period")
    document.hear(0, 60)
    (item,) = unresolved_items(TruthBuilder(document))
    assert document.text[item.start : item.end] == "[[go back to the medications and add aspirin]]"
    assert 2 < item.time < item.until
    document.replace(item.start, item.end, "")
    assert unresolved_items(TruthBuilder(document)) == []


def test_the_opening_and_sign_off_give_the_jobs_details():
    document = document_of(
        "hello this is doctor roe dictating an operative note on nora smith that's s m y t h e "
        "medical record number four oh two one seven date of service june third twenty twenty five "
        "she did well period send a copy to doctor varga and doctor imre kade end of dictation"
    )
    assert document.text == "She did well."
    job = Job("Nora Smythe", "40217", date(2025, 6, 3), "Operative report")
    said = dictated_job(envelope_words(document.timeline.passages), style())
    assert said == DictatedJob(job, ("Dr. Varga", "Dr. Imre Kade"))
    assert said.conflicts(Job("SMYTHE, NORA J", "0040217")) == said.conflicts(Job()) == []
    assert said.conflicts(Job("Smythe, Ida", "40218")) == ["patient", "record_number"]
