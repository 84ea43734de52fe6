from dataclasses import replace

from shiboken6 import isValid

from engine.draft import Draft, Term
from engine.errors import EarmarkError
from engine.workspace.records import Snapshot, TruthKind
from tests.engine.document.samples import SPOKEN, document_of, draft_of


def test_one_can_type_while_the_draft_arrives_piece_by_piece(bench):
    bench.open(bench.add())
    bench.answer(draft_of(" ".join(SPOKEN.split()[:12])))
    assert bench.view.selection == (0, 0)
    bench.select("chest")
    bench.type("ba")
    bench.answer(draft_of(), "starter")
    bench.type("ck")
    assert bench.text == document_of().text.replace("chest", "back")


def test_another_model_keeps_corrections_and_the_cursor(bench):
    bench.open()
    bench.select("left")
    bench.type("rig")
    bench.screen.header.model.textActivated.emit("none")
    assert bench.jobs[-1][0][1] == "none"
    bench.answer(draft_of(SPOKEN.replace("chest", "abdominal").replace("left", "lift")), "none")
    bench.type("ht")
    assert bench.text == document_of().text.replace("chest", "abdominal").replace("left", "right")
    assert bench.screen.header.model.currentText() == "none"


def test_a_result_lands_only_on_its_own_dictation(bench):
    bench.open(bench.add(name="slow"))
    _, callbacks = bench.jobs[-1]
    callbacks["partial"](draft_of("another patient"))  # Still being formatted as the next one opens.
    bench.open()
    assert not isValid(callbacks["owner"])
    assert bench.text == document_of().text


def test_a_superseded_draft_is_dropped(bench):
    bench.open()
    for model in ("none", "other"):
        bench.screen.header.model.textActivated.emit(model)
    bench.answer(draft_of(SPOKEN.replace("left", "lift")), "none", job=0)
    assert bench.text == document_of().text


def test_silence_and_failure_are_announced(bench):
    bench.open(bench.add())
    bench.jobs[-1][1]["failed"](EarmarkError("The engine stopped."))
    bench.context.notices.press(bench.context.notices.shown[-1])
    bench.answer(Draft(duration=17), "starter", job=1)
    assert bench.notices == "No speech was found in this recording."


def test_a_poor_draft_comes_with_the_offer_of_an_empty_page(bench):
    draft = draft_of()
    bench.open(bench.add(replace(draft, words=tuple(replace(word, confidence=0.4) for word in draft.words))))
    assert "poor" in bench.notices
    bench.context.notices.press(bench.context.notices.shown[-1])
    assert bench.text == "" and bench.context.player.sound
    bench.press("Ctrl+Z")
    assert bench.text == document_of().text


def test_adding_a_term_drafts_again(bench):
    bench.open()
    bench.select("aspirin")
    bench.type("Xarelto")
    bench.press("Ctrl+D")
    bench.settle()
    assert [term.text for term in bench.workspace.words.terms("Dr. Roe")] == ["Xarelto"]
    assert len(bench.jobs) == 1


def test_imported_text_is_shown_and_left_unchanged(bench):
    number, imported = bench.add(), Snapshot(None, "No chest pain.", SPOKEN, TruthKind.VERIFIED)
    bench.workspace.dictations.add_texts(number, imported)
    bench.open(number)
    assert bench.text == "No chest pain."
    draft = draft_of(SPOKEN.replace("left", "lift"))
    bench.workspace.drafts.add(bench.dictation.record, "starter", draft)
    bench.answer(draft, "starter")
    bench.wait(lambda: bench.screen.panel.figures.counts.errors == 1)
    bench.press("Ctrl+W")
    assert bench.workspace.edits.current(number) == imported


def test_missing_emissions_are_made_again_without_touching_the_draft(bench):
    bench.context.speech_ready = True
    number = bench.open()
    ((arguments, callbacks),) = bench.jobs
    callbacks["done"](None)
    bench.settle()
    assert (arguments, callbacks["background"], len(bench.jobs)) == ((number,), True, 1)


def test_the_first_draft_waits_for_the_speech_model(bench, monkeypatch):
    with monkeypatch.context() as first_run:
        first_run.setattr("engine.acoustic.installation.BuiltInModel.ready", False)
        bench.open(bench.add())
    assert not bench.jobs
    bench.context.speech_model_ready.emit()
    assert len(bench.jobs) == 1


def test_an_untouched_draft_that_goes_out_of_date_while_open_is_made_again(bench):
    bench.open()
    bench.workspace.words.add([Term("Lamictal")], "Dr. Roe")
    bench.context.dictations_changed.emit()
    bench.settle()
    assert len(bench.jobs) == 1
