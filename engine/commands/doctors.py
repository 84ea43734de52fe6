"""`earmark doctors`."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Annotated

import typer

from engine.commands.office_options import print_table
from engine.commands.terminal import WorkspaceOption

if TYPE_CHECKING:
    from engine.workspace.roster import Roster

DoctorArgument = Annotated[str, typer.Argument(metavar="DOCTOR")]


def register(app: typer.Typer) -> None:
    doctors = typer.Typer(help="List, rename, merge and retire doctors.", no_args_is_help=True)
    doctors.command("list")(list_)
    for command in (rename, merge, retire, restore):
        doctors.command()(command)
    app.add_typer(doctors, name="doctors")


def list_(
    csv: Annotated[bool, typer.Option("--csv", help="Print CSV.")] = False, workspace: WorkspaceOption = None
) -> None:
    """Print each doctor's dictations, accuracy, model and profile."""
    from engine.evaluation.doctors import doctors_table, summaries, weekly_accuracy
    from engine.workspace.store import Workspace

    with Workspace(workspace, create=False) as opened:
        table = doctors_table(summaries(opened), weekly_accuracy(opened.location))
    print_table([[column.name for column in table.columns], *(table.rows if csv else table.shown())], csv)


def rename(
    doctor: DoctorArgument,
    name: Annotated[str, typer.Argument(metavar="NEW_NAME")],
    workspace: WorkspaceOption = None,
) -> None:
    """Give a doctor another name. The old one goes on finding them."""
    with _roster(workspace) as roster:
        print(roster.rename(doctor, name))


def merge(
    doctor: DoctorArgument,
    into: Annotated[str, typer.Option(help="The doctor who stays.")],
    workspace: WorkspaceOption = None,
) -> None:
    """Give all of a doctor's work to another, for good."""
    with _roster(workspace) as roster:
        print(roster.merge(doctor, into))


def retire(doctor: DoctorArgument, workspace: WorkspaceOption = None) -> None:
    """Stop offering and comparing a doctor. Nothing is deleted."""
    with _roster(workspace) as roster:
        print(roster.retire(doctor))


def restore(doctor: DoctorArgument, workspace: WorkspaceOption = None) -> None:
    """Bring a retired doctor back."""
    with _roster(workspace) as roster:
        print(roster.retire(doctor, retired=False))


@contextmanager
def _roster(location: str | None) -> Iterator["Roster"]:
    from engine.workspace.roster import Roster
    from engine.workspace.store import Workspace

    with Workspace(location, create=False) as workspace:
        yield Roster(workspace.database, workspace.author)
