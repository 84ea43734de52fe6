"""`earmark import`."""

from datetime import datetime
from pathlib import Path
from typing import Annotated

import typer

from engine.commands.office_options import DAY, day_of
from engine.commands.terminal import PasswordOption, ProgressBar, WorkspaceOption, ask_password, tell
from engine.errors import EarmarkError


def register(app: typer.Typer) -> None:
    app.command("import")(import_)


def import_(
    paths: Annotated[list[Path], typer.Argument(metavar="PATH...", help="Recordings, reports or folders.")],
    doctor: Annotated[
        str | None,
        typer.Option(help="Who dictated them, if the folders do not say. A new name adds a doctor."),
    ] = None,
    date: Annotated[
        datetime | None,
        typer.Option(formats=DAY, help="When they were dictated, if not the file's date."),
    ] = None,
    model: Annotated[
        str | None, typer.Option(help="Draft with this model, not the doctor's default.")
    ] = None,
    password: PasswordOption = None,
    workspace: WorkspaceOption = None,
) -> None:
    """Add recordings and finished reports to the workspace.

    NAME.truth.txt and NAME.final.txt go with the recording NAME. Other text files are finished reports.
    A folder of doctors' folders gives those doctors.
    """
    from engine.office.importing.batch import Batch
    from engine.office.importing.passwords import Passwords
    from engine.workspace.store import Workspace

    with Workspace(workspace) as opened, ProgressBar() as bar:
        batch = Batch(opened, doctor, model, day_of(date), Passwords(password, ask_password))
        outcome = batch.run(paths, progress=bar)
    for note in outcome.notes:
        tell(note)
    for problem in outcome.problems:
        tell(f"earmark: {problem}")
    print(outcome)
    if outcome.problems:
        raise typer.Exit(1)
    if not outcome.found_any:
        raise EarmarkError("No recordings or reports were found there.")
