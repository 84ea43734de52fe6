from engine.workspace.records import Snapshot, TruthKind
from engine.workspace.retention import Policy
from gui.workspace import retention
from gui.workspace.retention import DailyRetention, RetentionDialog, toggle_legal_hold
from tests.engine.workspace.test_retention import pass_days, run


def old_job(bench):
    job = bench.add()
    bench.workspace.dictations.add_texts(job, Snapshot(None, "No pain.", "no pain", TruthKind.VERIFIED))
    pass_days(bench.workspace, 100)
    return job


def test_a_job_without_audio_is_edited_in_silence(bench):
    job = old_job(bench)
    run(bench.workspace, Policy(90))
    bench.open(job)
    assert bench.notices.startswith("This job's audio was removed") and bench.context.player.sound is None
    bench.context.actions["editor.redraft"].trigger()
    bench.select("pain")
    bench.type("fever")
    assert bench.screen.flush() and not bench.jobs
    assert bench.workspace.edits.current(job).report == "No fever."


def test_a_policy_is_saved_only_once_it_was_shown_and_then_runs(bench, monkeypatch):
    def at_once(function, location, done, **_):
        done(function(location))

    job, asked = old_job(bench), []
    monkeypatch.setattr(retention, "confirm", lambda _, question, yes: not asked.append(question))
    bench.context.engine.submit = at_once
    DailyRetention(bench.context)
    dialog = RetentionDialog(bench.context)
    bench.wait(dialog.ok_button.isEnabled)
    dialog.audio.setCurrentText("90")
    dialog.accept()
    bench.wait(lambda: "not an age" in dialog.complaint.text())
    dialog.audio.setCurrentText("90 days")
    bench.wait(dialog.ok_button.isEnabled)
    assert dialog.cells.table[1][:2] == (job, "Audio") and not bench.workspace.retention.policy()
    dialog.accept()
    bench.wait(lambda: "Removed by age: the audio of 1 job" in bench.notices)
    for held, questions in (([job], 1), ([], 2)):
        toggle_legal_hold(bench.context, [job])
        bench.settle()
        assert (bench.workspace.retention.held(), len(asked)) == (held, questions)
