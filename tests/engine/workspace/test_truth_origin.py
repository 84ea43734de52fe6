"""The migration's account of truths that were saved without their source and coverage."""

from importlib import import_module

from engine.workspace.records import Position, Snapshot, TruthKind
from tests.engine.document.samples import document_of, dumps, retype

trace_truths = import_module("engine.workspace.migrations.versions.006_identity")._trace_truths


def traced(workspace, dictation, *documents):
    session = workspace.edits.open(dictation)
    for document in documents:
        state = document if isinstance(document, bytes) else dumps(document)
        session.save(Snapshot(state, "Text.", "text"), Position(), keep=True)
    with workspace.database.writing() as connection:
        trace_truths(connection, dictation, 600.0)
    versions = [workspace.edits.version(each.id) for each in workspace.edits.history(dictation)[::-1]]
    return [(each.source_model, each.covered_seconds) for each in versions]


def drafted_by(model, corrected=False):
    document = document_of()
    document.state.model, document.state.complete = model, True
    if corrected:
        retype(document, "knee", "hip")
    return document


def test_the_source_is_the_first_draft_with_a_correction(workspace, dictation):
    documents = drafted_by("a"), drafted_by("b", corrected=True), drafted_by("c", corrected=True)
    assert traced(workspace, dictation, *documents) == [("a", None), ("b", None), ("b", None)]


def test_a_partial_draft_covers_its_part_and_damage_is_passed_over(workspace, dictation):
    partial = document_of("the patient is well")
    assert traced(workspace, dictation, b"damaged", partial) == [(None, None), (None, 2.0)]


def test_an_imported_truth_keeps_no_source(workspace, dictation):
    workspace.dictations.add_texts(dictation, Snapshot(None, "", "no pain", TruthKind.VERIFIED))
    assert traced(workspace, dictation, drafted_by("a", corrected=True)) == [(None, None)] * 2
