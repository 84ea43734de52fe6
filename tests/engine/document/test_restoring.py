from engine.document.pages import ReportPage
from engine.document.truth import TruthBuilder
from engine.document.verbatim import VerbatimPage
from engine.office.editing import restore_version
from engine.workspace.records import Snapshot, TruthKind
from tests.engine.document.samples import SPOKEN, deliver, document_of, draft_of, dumps, retype, style


def version_of(document):
    return Snapshot(dumps(document), document.text, "", source_model=document.source_model)


def test_a_version_of_another_draft_comes_back_and_goes_again():
    earlier = document_of(SPOKEN.replace("left", "lift"))
    earlier.source_model = "first"
    retype(VerbatimPage(TruthBuilder(earlier), style), "um", "uh well")
    document = document_of("the patient is well")
    document.source_model = "second"
    retype(document, "well", "unwell")
    truth_builder, before = TruthBuilder(document), dumps(document)

    restore_version(document, version_of(earlier), style())
    assert truth_builder.truth.text == TruthBuilder(earlier).truth.text
    assert (document.text, document.source_model) == (earlier.text, "first")
    document.undo()
    assert (dumps(document), document.source_model) == (before, "second")
    document.undo()
    assert document.text == document_of("the patient is well").text


def test_a_new_draft_ends_the_undo_history_at_a_restore():
    document = document_of()
    retype(document, "knee", "hip")
    restore_version(document, version_of(document_of("the patient is well")), style())
    retype(document, "well", "unwell")
    deliver(document, draft_of("the patient is well period no fever"))
    assert document.undo() and not document.undo()
    assert "is well" in document.text and "fever" in document.text
    assert ReportPage(document).range_at(2.7)


def test_imported_text_comes_back_with_its_truth():
    document = document_of()
    restore_version(document, Snapshot(None, "No pain.", "um no pain", TruthKind.VERIFIED), style())
    truth_builder = TruthBuilder(document)
    assert (document.text, truth_builder.truth.text.split()) == ("No pain.", ["um", "no", "pain"])
    assert truth_builder.checked


def test_a_version_from_before_a_split_gives_its_text_alone():
    whole, document = document_of(), document_of("the patient is well")
    document.recording_seconds = 2.0
    restore_version(document, version_of(whole), style())
    assert (document.text, document.draft.duration) == (whole.text, 2.0)
