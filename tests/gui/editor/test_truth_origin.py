"""What a saved truth says about itself: whose draft it was, what it covers, and that it all comes back."""

from dataclasses import replace

import pytest

from engine.office.export.exporting import Exported, rendered
from engine.office.export.formats import Format
from engine.workspace.records import Snapshot, Status, TruthKind
from tests.engine.document.samples import SPOKEN, draft_of
from tests.gui.editor.conftest import answering


def saved(bench, number):
    assert bench.screen.autosave.flush(keep=True)
    return bench.workspace.edits.current(number)


def switch_to(bench, model):
    bench.screen.drafting.request(bench.dictation, model)
    bench.answer(draft_of(SPOKEN.replace("daily", "weekly")), model)
    assert "weekly" in bench.text


def finish_partial(bench):
    number = bench.open(bench.add())
    bench.answer(draft_of("the patient is well"))
    answering(lambda dialog: dialog.accept())
    bench.review()
    bench.press("Ctrl+Return")
    assert bench.workspace.dictations.get(number).status is Status.FINISHED
    return number


def test_a_report_finished_on_a_partial_draft_covers_that_part(bench):
    truth = bench.workspace.edits.current(finish_partial(bench))
    assert (truth.covered_seconds, truth.source_model) == (2.0, "starter")


def test_text_that_arrives_while_finishing_is_not_finished_unseen(bench):
    number = bench.open(bench.add())
    bench.answer(draft_of("the patient is well"))

    def accept_late(dialog):
        bench.answer(draft_of("the patient is well no fever"))
        dialog.accept()

    answering(accept_late)
    bench.review()
    bench.press("Ctrl+Return")
    assert "fever" in bench.text
    assert bench.workspace.dictations.get(number).status is not Status.FINISHED


def test_opening_a_report_finished_on_a_partial_draft_adds_nothing_to_it(bench):
    number, outcome = finish_partial(bench), Exported()
    bench.workspace.drafts.add(bench.workspace.dictations.get(number), "starter", draft_of())
    bench.open(number)
    assert saved(bench, number).report == bench.text == "The patient is well."
    assert bench.workspace.dictations.get(number).status is Status.FINISHED
    assert list(rendered(bench.workspace, [number], Format.TEXT, outcome))
    assert "covers only the first 0:02 of 0:17" in outcome.notes[0]


def test_a_partial_truth_is_not_exported_as_the_whole_recording(bench):
    number, outcome = finish_partial(bench), Exported()
    [(_, _, stm)] = rendered(bench.workspace, [number], Format.STM, outcome)
    assert float(stm.split()[4]) == pytest.approx(2.0, abs=0.011)
    assert "covers only the first 0:02 of 0:17" in outcome.notes[0]
    assert not list(rendered(bench.workspace, [number], Format.TRN, outcome))
    assert "Export it as stm" in outcome.problems[0]


def test_the_source_stays_the_draft_that_was_corrected(bench):
    number = bench.open()
    bench.select("knee")
    bench.type("hip")
    switch_to(bench, "none")
    assert (saved(bench, number).source_model, saved(bench, number).covered_seconds) == ("starter", None)

    bench.press("Ctrl+W")
    bench.open(number)
    bench.type("x")
    assert saved(bench, number).source_model == "starter"


def test_switching_before_any_correction_changes_the_source(bench):
    number = bench.open()
    bench.dictation.document.hear(0, 2)
    switch_to(bench, "none")
    assert saved(bench, number).source_model == "none"


def test_an_imported_truth_has_no_source_even_once_edited(bench):
    number = bench.add(draft_of())
    bench.workspace.dictations.add_texts(number, Snapshot(None, "", SPOKEN, TruthKind.VERIFIED))
    bench.open(number)
    bench.type("x")
    assert (saved(bench, number).source_model, saved(bench, number).covered_seconds) == (None, None)


def test_restoring_a_version_brings_back_all_of_it_as_one_step(bench):
    number = bench.open()
    bench.press("Ctrl+Shift+V")
    bench.select("um")
    bench.type("uh")
    bench.press("Ctrl+K")
    checked = saved(bench, number)
    assert checked.truth.startswith("uh ") and checked.truth_kind is TruthKind.VERIFIED
    bench.select("uh")
    bench.type("ah")
    bench.select("knee")
    bench.type("hip")
    later = saved(bench, number)

    def restore_first(dialog):
        dialog.list.setCurrentRow(dialog.list.count() - 1)
        bench.wait(dialog.ok_button.isEnabled)
        dialog.accept()

    answering(restore_first)
    bench.press("Ctrl+Shift+H")
    bench.wait(lambda: "knee" in bench.text)
    restored = saved(bench, number)
    assert (restored.report, restored.truth, restored.truth_kind) == (
        checked.report,
        checked.truth,
        TruthKind.VERIFIED,
    )

    bench.window.activateWindow()
    bench.view.step_back()
    assert replace(saved(bench, number), state=None) == replace(later, state=None)
