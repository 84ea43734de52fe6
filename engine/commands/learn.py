"""`earmark learn`"""

from typing import Annotated

import typer

from engine.commands.cluster import ClusterOption
from engine.commands.results import show
from engine.commands.terminal import JsonOption, ProgressBar, WorkspaceOption, tell
from engine.errors import EarmarkError


def register(app: typer.Typer) -> None:
    app.command()(learn)


def learn(
    doctor: Annotated[list[str] | None, typer.Option(help="Can be repeated. All, if left out.")] = None,
    model: Annotated[
        str | None,
        typer.Option(help="The office's language model to build on. It becomes the doctor's default."),
    ] = None,
    voice: Annotated[
        bool, typer.Option(help="The voice takes minutes; the words alone take seconds.")
    ] = True,
    unsupervised: Annotated[
        bool,
        typer.Option("--unsupervised", help="Also learn the voice from uncorrected drafts' confident words."),
    ] = False,
    status: Annotated[bool, typer.Option("--status", help="Only show what has been learned.")] = False,
    roll_back: Annotated[bool, typer.Option("--roll-back", help="Undo the doctor's last learning.")] = False,
    as_json: JsonOption = False,
    cluster: ClusterOption = None,
    workspace: WorkspaceOption = None,
) -> None:
    """Learn a doctor's words and voice from their corrected dictations and reports.

    Each part is used only if it wins on dictations held out from its training.
    """
    from engine.adaptation import jobs
    from engine.adaptation.presenting import profiles_result
    from engine.jobs.workers import workers_at
    from engine.workspace.store import Workspace

    if roll_back and not doctor:
        raise EarmarkError("Name the doctor to roll back, with --doctor.")
    with Workspace(workspace, create=False) as opened:
        doctors = jobs.doctors_named(opened, doctor or ())
        if roll_back:
            for name in doctors:
                tell(jobs.roll_back(opened, name))
        elif not status:
            with workers_at(cluster) as workers, ProgressBar() as progress:
                jobs.learn(
                    workspace,
                    jobs.LearningRequest(doctors, model, voice, unsupervised),
                    workers,
                    progress=progress,
                )
        show([profiles_result(opened, doctors, voices_wanted=voice and not cluster)], as_json)
