"""The second pass follows the first draft, and changes only what nobody has dealt with."""

from pathlib import Path

import pytest
import soundfile
from PySide6.QtTest import QTest

from engine.audio.recording import SAMPLE_RATE, Recording
from engine.jobs.process import Rank
from engine.office.emissions import EmissionStore
from engine.office.importing.recordings import import_recording
from engine.workspace.records import Job, Priority, StoredDraft
from gui.common.dialogs import Dialog
from gui.services import DraftQueue
from tests.engine.document.samples import SPOKEN, document_of, draft_of

BETTER = draft_of(SPOKEN.replace("chest", "abdominal").replace("aspirin", "warfarin").replace("knee", "hip"))


@pytest.fixture
def bench(bench, monkeypatch):
    monkeypatch.delenv("EARMARK_QUICK")
    bench.cancelled = []
    bench.context.engine.cancel = bench.cancelled.append
    return bench


def drafted(bench, name="note", spoken=SPOKEN):
    number = bench.add(name=name)
    bench.workspace.drafts.add(
        bench.workspace.dictations.get(number), "starter", draft_of(spoken), provisional=True
    )
    return number


def improve(bench, job=-1, better=BETTER):
    (number,), callbacks = bench.jobs[job]
    bench.workspace.drafts.settle(bench.workspace.dictations.get(number), "starter", better)
    callbacks["done"](StoredDraft(number, "starter", better))
    bench.settle()


def test_it_follows_the_first_draft_and_spares_what_was_played_or_edited(bench):
    bench.open(bench.add())
    bench.workspace.drafts.add(bench.dictation.record, "starter", draft_of(), provisional=True)
    bench.answer(draft_of(), "starter")
    bench.settle()
    assert bench.jobs[-1][1]["rank"] is Rank.OPEN
    timeline = bench.dictation.document.timeline
    timeline.played[[passage.text for passage in timeline.passages].index("aspirin")] = True
    bench.select("knee")
    bench.type("ank")
    improve(bench)
    bench.type("le")
    improved = document_of().text.replace("chest", "abdominal")
    assert bench.text == improved.replace("knee", "ankle")
    bench.wait(lambda: getattr(bench.workspace.edits.current(bench.dictation.id), "report", "") == bench.text)
    bench.press(*["Ctrl+Z"] * 5)
    assert bench.text == improved and len(bench.jobs) == 2


def test_it_does_not_count_as_work_on_a_dictation_that_was_only_looked_at(bench):
    number = bench.open(drafted(bench))
    improve(bench)
    assert "warfarin" in bench.text
    bench.press("Ctrl+W")
    assert bench.workspace.edits.current(number) is None


@pytest.mark.parametrize(
    ("opening", "offer"),
    [
        ("this is doctor roe dictating on nora quill", "The doctor said: patient Nora Quill"),
        ("the wound is dry and there is no pus period", ""),
    ],
)
def test_the_dictated_patient_that_is_offered_is_the_one_that_it_heard(bench, opening, offer):
    bench.open(drafted(bench, spoken="this is doctor roe dictating on norma hill she is well"))
    offers = bench.screen.header.offers
    bench.wait(lambda: "Norma Hill" in offers.text())
    improve(bench, better=draft_of(f"{opening} she is well"))
    bench.wait(lambda: offers.text().partition(".")[0] == offer)


def test_it_waits_while_text_is_selected_or_a_dialog_is_open(bench):
    bench.open(drafted(bench))
    bench.select("aspirin")
    improve(bench)
    (dialog := Dialog(bench.window, "Before you finish")).open()
    bench.view.select(0)
    QTest.qWait(600)
    assert bench.text == document_of().text
    dialog.reject()
    bench.wait(lambda: "warfarin" in bench.text)


def test_a_finished_report_takes_none_of_it(bench):
    number = bench.open(drafted(bench))
    bench.screen.autosave.flush(finish=True)
    assert bench.cancelled == [1]
    improve(bench, 0)
    bench.press("Ctrl+W")
    bench.open(number)
    assert bench.text == document_of().text == bench.workspace.edits.current(number).report
    assert len(bench.jobs) == 1


@pytest.mark.parametrize("made_meanwhile", [False, True])
def test_a_dictation_that_was_closed_between_the_passes_gets_it_when_it_is_opened(bench, made_meanwhile):
    number = bench.open(drafted(bench))
    bench.select("knee")
    bench.type("ankle")
    bench.press("Ctrl+W")
    assert bench.cancelled == [1]
    if made_meanwhile:
        bench.workspace.drafts.settle(bench.workspace.dictations.get(number), "starter", BETTER)
    bench.open(number)
    if not made_meanwhile:
        improve(bench)
    bench.wait(lambda: "warfarin" in bench.text and "ankle" in bench.text)


def test_another_model_takes_its_place(bench):
    bench.open(drafted(bench))
    bench.screen.header.model.textActivated.emit("none")
    improve(bench, 0)
    assert bench.cancelled == [1] and bench.text == document_of().text


def test_the_queue_puts_first_drafts_ahead_and_stat_jobs_first(bench):
    def submitted():
        bench.context.dictations_changed.emit()
        bench.settle()
        return [(callbacks["rank"], *arguments) for arguments, callbacks in bench.jobs]

    bench.context.speech_ready = True
    improvable = drafted(bench)
    DraftQueue(bench.context)
    assert submitted() == submitted() == [(Rank.LAST, improvable)]
    waiting = bench.add(name="routine")
    assert submitted()[1:] == [(Rank.USUAL, waiting)]
    bench.workspace.dictations.update(urgent := bench.add(name="urgent"), Job(priority=Priority.STAT))
    assert submitted()[2:] == [(Rank.STAT, urgent)]


@pytest.mark.speech
def test_with_the_real_models_the_open_job_and_a_waiting_one_get_both(both_passes, window, qtbot, tmp_path):
    context, workspace = window.context, window.context.workspace
    speech, ids = Recording(Path(__file__).parents[2] / "speech" / "sayings.opus").samples(), []
    for seconds in (5, 6):
        soundfile.write(file := tmp_path / f"{seconds}.wav", speech[: seconds * SAMPLE_RATE], SAMPLE_RATE)
        ids.append(import_recording(workspace, file, "Dr. Lee").dictation_id)
    context.speech_ready, told = True, []
    context.notices.status_given.connect(told.append)
    context.open_dictation(ids[0])
    DraftQueue(context)
    qtbot.waitUntil(lambda: any("The second pass" in line for line in told), timeout=300_000)
    qtbot.waitUntil(
        lambda: not (workspace.worklist.to_draft() or workspace.worklist.to_improve()), timeout=300_000
    )
    assert all(EmissionStore(workspace).has_encodings(workspace.dictations.get(each)) for each in ids)
    assert (
        window.screens.get("editor").editor.dictation.document.draft == workspace.drafts.latest(ids[0]).draft
    )
