"""`earmark retention`."""

from typing import TYPE_CHECKING, Annotated

import typer

from engine.commands import office_options as options
from engine.commands.terminal import ProgressBar, WorkspaceOption, tell
from engine.errors import EarmarkError

if TYPE_CHECKING:
    from engine.workspace.retention import Policy
    from engine.workspace.store import Workspace

_AGE = "Such as 90d, 7y or never. Left out, it stays as it is."
AudioOption = Annotated[str | None, typer.Option(metavar="AGE", help=f"When audio goes. {_AGE}")]
EverythingOption = Annotated[str | None, typer.Option(metavar="AGE", help=f"When all of a job goes. {_AGE}")]
HeldJobs = Annotated[list[str], typer.Argument(metavar="JOB...", help="Job numbers or recording names.")]


def register(app: typer.Typer) -> None:
    group = typer.Typer(help="Remove old audio and jobs by age, and place legal holds.", no_args_is_help=True)
    for command in (show, set_policy, run, hold, release):
        group.command("set" if command is set_policy else None)(command)
    app.add_typer(group, name="retention")


def show(
    audio: AudioOption = None,
    everything: EverythingOption = None,
    jobs: Annotated[bool, typer.Option("--jobs", help="List the jobs that are due, as CSV.")] = False,
    workspace: WorkspaceOption = None,
) -> None:
    """Say what the policy, or one with these ages, would remove today. Changes nothing."""
    from engine.office.retention import due_table, preview
    from engine.workspace.store import Workspace

    with Workspace(workspace, create=False) as opened:
        shown = preview(opened, _policy(opened, audio, everything))
        if jobs:
            opened.log.add_bulk_export("jobs that are due to go")
            options.print_table(due_table(opened, shown), as_csv=True)
            return
        print(
            f"Retention: {shown.policy}{' (not set)' * (shown.policy != opened.retention.policy())}.\n{shown}"
        )
        if held := opened.retention.held():
            print(f"Jobs on legal hold: {', '.join(map(str, held))}.")
        if opened.retention.policy() and (doubt := opened.retention.doubt(shown.today)):
            tell(doubt)


def set_policy(
    audio: AudioOption = None,
    everything: EverythingOption = None,
    yes: Annotated[bool, typer.Option("--yes", help="Do not ask first.")] = False,
    workspace: WorkspaceOption = None,
) -> None:
    """Show what would go, then set the policy and confirm today's date."""
    from engine.office.retention import preview
    from engine.workspace.store import Workspace

    with Workspace(workspace, create=False) as opened:
        shown = preview(opened, _policy(opened, audio, everything))
        print(shown)
        if shown.policy and not yes and not typer.confirm(f"Remove {shown.policy}, for good?", err=True):
            raise EarmarkError("Retention was not changed.")
        opened.retention.set(shown.policy, shown.today)
    print(f"Retention: {shown.policy}.")
    if shown.policy:
        tell("It runs daily in a supervisor's window, and with `earmark retention run`.")


def run(workspace: WorkspaceOption = None) -> None:
    """Remove what is past its age, without asking."""
    from engine.office.retention import run_retention

    with ProgressBar() as bar:
        print(run_retention(workspace, progress=bar) or "Nothing was due.")


def hold(jobs: HeldJobs, workspace: WorkspaceOption = None) -> None:
    """Place a legal hold: nobody can delete or split these jobs, and they do not expire."""
    _hold(jobs, True, workspace)


def release(jobs: HeldJobs, workspace: WorkspaceOption = None) -> None:
    """Lift a legal hold. A job that is past its age goes in the next run."""
    _hold(jobs, False, workspace)


def _hold(jobs: list[str], held: bool, workspace: str | None) -> None:
    from engine.office.retention import set_legal_hold
    from engine.workspace.store import Workspace

    with Workspace(workspace, create=False) as opened:
        print(set_legal_hold(opened, options.job_ids(opened, jobs), held))


def _policy(workspace: "Workspace", audio: str | None, everything: str | None) -> "Policy":
    from engine.office.retention import read_policy
    from engine.workspace.retention import age_text

    now = workspace.retention.policy()
    return read_policy(audio or age_text(now.audio_days), everything or age_text(now.everything_days))
