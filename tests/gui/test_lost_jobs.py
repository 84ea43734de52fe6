"""A job in which the engine process dies is named, and offered again."""

from functools import partial

import pytest
from PySide6.QtCore import QObject
from shiboken6 import delete

from engine.office.importing.recordings import import_recording
from engine.office.style import remember_reports
from gui.common.dialogs import Dialog
from gui.services import DraftQueue, StyleLearning
from tests import fatal_jobs
from tests.recordings import write_noise


@pytest.fixture
def wait(qtbot):
    return partial(qtbot.waitUntil, timeout=60_000)


@pytest.fixture
def take_offer(context, wait):
    """Waits for the notice that names the job, and presses its button."""

    def take(name):
        wait(lambda: any(name in notice.text for notice in context.notices.shown))
        notice = next(notice for notice in context.notices.shown if name in notice.text)
        assert "exit status 3" in notice.text and notice.button[0] == "Try again"
        context.notices.press(notice)

    return take


@pytest.fixture
def rerun(context, wait):
    """What the job was given the second time."""

    def read():
        mark = context.workspace.folder / "mark"
        wait(lambda: bool(mark.read_text()))
        return mark.read_text()

    return read


def test_it_ends_where_the_first_try_would_have(context, take_offer, wait):
    results = []
    context.engine.submit(
        fatal_jobs.once, context.workspace.location, 7, done=results.append, label="Importing"
    )
    take_offer("“Importing” was lost.")
    wait(lambda: results == [(7,)])


def test_background_work_whose_owner_has_gone_is_offered_too_and_never_rerun_unasked(
    context, take_offer, wait
):
    owner = QObject()
    context.engine.submit(fatal_jobs.always, background=True, owner=owner, label="Tidying")
    delete(owner)
    take_offer("“Tidying” was lost.")
    wait(lambda: context.engine.idle)
    (notice,) = context.notices.shown
    assert "“Tidying” was lost again." in notice.text and notice.button


def test_a_draft(context, take_offer, rerun, tmp_path, monkeypatch):
    monkeypatch.setattr("engine.acoustic.installation.BuiltInModel.ready", True)
    monkeypatch.setattr("gui.editor.drafting.draft_dictation", fatal_jobs.once_then_waits)
    number = import_recording(context.workspace, write_noise(tmp_path / "a.wav", 2), "Dr. Lee").dictation_id
    context.open_dictation(number)
    take_offer(f"Drafting job {number}")
    assert rerun() == repr((number, None)) and context.window.screens.get("editor").drafting.wanted


def test_a_training(context, take_offer, rerun, tmp_path, monkeypatch):
    def fill(dialog):
        dialog.name.setText("Heart")
        dialog.text.add([tmp_path / "a.txt"])
        return True

    (tmp_path / "a.txt").write_text("No chest pain.")
    monkeypatch.setattr("engine.office.models.language_models.train_model", fatal_jobs.once_then_waits)
    monkeypatch.setattr(Dialog, "ask", fill)
    context.window.screens.get("models").train()
    take_offer("Training: Heart")
    assert "a.txt" in rerun()


@pytest.mark.parametrize(
    ("job", "action", "name"),
    [
        ("engine.evaluation.comparison.jobs.compare_models", "compare", "Comparing"),
        ("engine.adaptation.jobs.learn", "learn", "Learning the doctors' profiles"),
    ],
)
def test_the_supervisors_work_can_be_stopped_the_second_time_too(
    context, take_offer, rerun, wait, monkeypatch, job, action, name
):
    monkeypatch.setattr(job, fatal_jobs.once_then_waits)
    screen = context.window.screens.get("supervisor")
    getattr(screen, action)()
    take_offer(name)
    assert "Request" in rerun()
    screen.stop()
    wait(lambda: context.engine.idle and not screen.profiles.busy)


def test_the_queue_gives_up_on_a_draft_that_kills_the_engine_twice(
    context, take_offer, wait, qtbot, tmp_path, monkeypatch
):
    monkeypatch.setattr("gui.services.draft_if_needed", fatal_jobs.always)
    monkeypatch.setattr("gui.services.RETRY_SECONDS", 0)
    monkeypatch.setattr("gui.services.QUEUE_MILLISECONDS", 10)
    number = import_recording(context.workspace, write_noise(tmp_path / "a.wav", 2), "Dr. Lee").dictation_id
    context.speech_ready = True
    DraftQueue(context)
    wait(lambda: any("lost again" in notice.text for notice in context.notices.shown))
    with qtbot.assertNotEmitted(context.engine.jobs_changed, wait=500):
        pass
    take_offer(f"Drafting job {number}")
    wait(lambda: not context.engine.idle)


def test_learning_the_style_neither_holds_up_a_draft_nor_starts_again_after_it(
    context, take_offer, rerun, wait, monkeypatch
):
    monkeypatch.setattr("gui.services.update_style", fatal_jobs.once_then_waits)
    remember_reports(context.workspace, ["The lungs are clear."])
    StyleLearning(context).poke()
    take_offer("Updating the formatter")
    assert rerun() == "()"
    learning, drafted = context.engine.shown_job, []
    context.engine.submit(fatal_jobs.once, context.workspace.location, 7, done=drafted.append)
    wait(lambda: drafted == [(7,)])
    learning.stage = ""
    wait(lambda: learning.stage == "Waiting")
    assert context.engine.shown_job is learning and rerun() == "(7,)"
