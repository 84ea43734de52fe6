"""`earmark truth`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from engine.commands.office_options import DoctorFilter, known_doctor, print_table
from engine.commands.terminal import ProgressBar, WorkspaceOption, tell
from engine.errors import EarmarkError

if TYPE_CHECKING:
    from engine.workspace.truths import TruthEntry

StatesOption = Annotated[
    list[str] | None, typer.Option("--state", help="derived, checked, imported or partial. May be repeated.")
]


def register(app: typer.Typer) -> None:
    truth = typer.Typer(help="List truth files, and export them with their audio.", no_args_is_help=True)
    truth.command("list")(list_)
    truth.command()(export)
    app.add_typer(truth, name="truth")


def list_(
    states: StatesOption = None,
    doctor: DoctorFilter = None,
    csv: Annotated[bool, typer.Option("--csv", help="Print CSV.")] = False,
    workspace: WorkspaceOption = None,
) -> None:
    """Print the jobs that have a truth, newest first."""
    from engine.evaluation.doctors import truths_table

    table = truths_table(_chosen(workspace, doctor, states or [], csv))
    print_table([[column.name for column in table.columns], *(table.rows if csv else table.shown())], csv)


def export(
    folder: Annotated[Path, typer.Argument(help="Gets manifest.jsonl, metadata.jsonl and audio/.")],
    states: StatesOption = None,
    doctor: DoctorFilter = None,
    flac: Annotated[bool, typer.Option("--flac", help="Write FLAC, not WAV.")] = False,
    overwrite: Annotated[bool, typer.Option("--overwrite", help="Replace a data set that is there.")] = False,
    workspace: WorkspaceOption = None,
) -> None:
    """Write a data set that NeMo and Hugging Face read. It holds patients' data."""
    from engine.office.data_sets import AudioFormat, export_data_set

    truths, kind = _chosen(workspace, doctor, states or []), AudioFormat.FLAC if flac else AudioFormat.WAV
    with ProgressBar() as bar:
        made = export_data_set(workspace, truths, folder, kind, overwrite, progress=bar)
    for problem in made.problems:
        tell(f"earmark: {problem}")
    print(made)
    if made.problems:
        raise typer.Exit(1)


def _chosen(
    location: str | None, doctor: str | None, states: list[str], csv: bool = False
) -> list["TruthEntry"]:
    from engine.workspace.store import Workspace
    from engine.workspace.truths import TruthState, list_truths

    if unknown := set(states).difference(TruthState):
        raise EarmarkError(f"{min(unknown)} is no state of a truth. They are {', '.join(TruthState)}.")
    with Workspace(location, create=False) as workspace:
        if csv:
            workspace.log.add_bulk_export("the list of truths")
        return list_truths(workspace.database, known_doctor(workspace, doctor), [*map(TruthState, states)])
