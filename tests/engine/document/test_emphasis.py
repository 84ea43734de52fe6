"""Emphasis stays with its words, and changes nothing else."""

import pytest

from engine.document.emphasis import toggle
from engine.document.live_score import LiveScorer
from engine.document.merging import correct_to
from engine.document.serialization import loads
from engine.document.splitting import split
from engine.document.truth import TruthBuilder
from engine.document.verbatim import VerbatimPage
from engine.text.emphasis import Emphasis, emphasis_runs
from tests.engine.document.samples import SPOKEN, deliver, document_of, draft_of, dumps, retype, style


def set_bold(document, words):
    start = document.text.index(words)
    toggle(document, start, start + len(words), Emphasis.BOLD)
    return document


def bold(document):
    return [document.text[start:end] for start, end, _ in emphasis_runs(document.content.emphasis)]


def test_it_is_no_edit_and_no_review():
    plain, document = document_of(), set_bold(document_of(), "o chest pai")
    assert document.content.anchors.tolist() == plain.content.anchors.tolist()
    assert not document.timeline.touched.any()
    ours, theirs = TruthBuilder(document), TruthBuilder(plain)
    assert ours.truth.text == theirs.truth.text
    assert LiveScorer(ours).figures() == LiveScorer(theirs).figures()


def test_a_partly_bold_selection_becomes_bold_and_then_plain():
    document = set_bold(set_bold(document_of(), "chest"), "no chest pain")
    assert bold(document) == ["no chest pain"]
    assert bold(set_bold(document, "no chest pain")) == []
    document.undo()
    assert bold(document) == ["no chest pain"]


def test_it_survives_corrections_in_either_view_and_a_review():
    document = set_bold(document_of(), "left knee")
    retype(document, "left", "right")
    assert bold(document) == ["right knee"]
    retype(VerbatimPage(TruthBuilder(document), style), "knee", "ankle")
    assert bold(document) == ["right ankle"]
    correct_to(document, document.text.replace("ankle", "wrist").replace("The", "Her"))
    assert bold(document) == ["right wrist"]


def test_a_new_draft_takes_it_over_and_does_not_spread_it():
    document = set_bold(set_bold(document_of(), "15 mg"), "swollen.")
    deliver(document, draft_of(SPOKEN.replace("fifteen", "fifty") + " she will rest period"))
    assert bold(document) == ["50 mg", "swollen."] and document.text.endswith("rest.")


def test_it_survives_saving_splitting_and_restoring():
    document = set_bold(set_bold(document_of(), "chest"), "aspirin")
    version = loads(dumps(document))
    _, first, second = split(version, version.text.index("She"))
    assert (bold(first), bold(second)) == (["chest"], ["aspirin"])
    set_bold(document, "chest").restore(version)
    assert bold(document) == ["chest", "aspirin"]
    document.undo()
    assert bold(document) == ["aspirin"]


@pytest.mark.parametrize("words", ["takes 15 mg of aspirin", "5 mg of", "She takes 1", "5"])
def test_it_and_earlier_edits_are_undone_after_a_new_draft_has_changed_its_words(words):
    document = document_of()
    retype(document, "left", "right")
    set_bold(document, words)
    deliver(document, draft_of(SPOKEN.replace("fifteen", "fifty")))
    text, emphasized = document.text, bold(document)
    document.undo()
    assert (document.text, bold(document)) == (text, [])
    document.undo()
    assert document.text == text.replace("right", "left")
    document.undo(redo=True)
    document.undo(redo=True)
    assert document.text == text and all(run in "".join(bold(document)) for run in emphasized)
