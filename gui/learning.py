"""Learns a doctor's words after each finished report."""

from engine.progress import Progress
from gui.context import Context


def learn_from_report_job(location: str, dictation_id: int, *, progress: Progress) -> None:
    """Imports the recognizer in the engine process only."""
    from engine.learning.jobs import learn_from_report

    learn_from_report(location, dictation_id, progress=progress)


def learn_after_reports(context: Context) -> None:
    """Not as a background job: the next dictation's draft must come after it."""

    def learn(dictation_id: int) -> None:
        context.engine.submit(
            learn_from_report_job,
            context.workspace.location,
            dictation_id,
            done=lambda _: context.dictations_changed.emit(),
            label="Learning from the report",
            name=f"Learning from the report of job {dictation_id}",
        )

    context.report_finished.connect(learn)
