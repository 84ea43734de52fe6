"""`earmark rate`."""

from typing import Annotated

import typer

from engine.commands.office_options import job_ids
from engine.commands.terminal import WorkspaceOption
from engine.errors import EarmarkError


def register(app: typer.Typer) -> None:
    app.command()(rate)


def rate(
    job: Annotated[str, typer.Argument(help="A job number or recording name.")],
    score: Annotated[int | None, typer.Argument(help="From 1 (hardest) to 10 (easiest).")] = None,
    withdraw: Annotated[bool, typer.Option("--withdraw", help="Take your rating back.")] = False,
    workspace: WorkspaceOption = None,
) -> None:
    """Say how easy a dictation was to understand, for the fluency study."""
    from engine.workspace.store import Workspace

    if withdraw == (score is not None):
        raise EarmarkError("Give either a score from 1 to 10 or --withdraw.")
    with Workspace(workspace, create=False) as opened:
        (number,) = job_ids(opened, [job])
        opened.ratings.give(number, score)
    print(f"Withdrew your rating of job {number}." if withdraw else f"Rated job {number} {score} out of 10.")
