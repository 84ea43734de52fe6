"""`earmark study`."""

from pathlib import Path
from typing import Annotated

import typer

from engine.commands.acoustic import AcousticOption
from engine.commands.compare import note_export
from engine.commands.office_options import print_table
from engine.commands.results import OutOption, check_before_work, show
from engine.commands.terminal import JsonOption, OverwriteOption, ProgressBar, WorkspaceOption
from engine.errors import EarmarkError

_ALL = "all"


def register(app: typer.Typer) -> None:
    app.command()(study)


def study(
    names: Annotated[
        list[str] | None, typer.Argument(metavar="[STUDY]...", help=f"Or '{_ALL}'. With none, lists them.")
    ] = None,
    doctor: Annotated[list[str] | None, typer.Option(help="Grade only this doctor. Can be repeated.")] = None,
    other_text: Annotated[
        list[Path] | None,
        typer.Option(help="For the text study: a file or folder of medical text that is not reports."),
    ] = None,
    acoustic: AcousticOption = None,
    as_json: JsonOption = False,
    out: OutOption = None,
    overwrite: OverwriteOption = False,
    workspace: WorkspaceOption = None,
) -> None:
    """Repeat the papers' experiments on the office's own dictations and reports."""
    from engine.evaluation.studies.catalog import STUDIES, run_studies

    if not names:
        print_table([("Study", "Question"), *((key, each.question) for key, each in STUDIES.items())])
        return
    asked = [name.lower() for name in names]
    keys = list(dict.fromkeys(key for name in asked for key in (STUDIES if name == _ALL else [name])))
    if other_text and all(key in STUDIES and not STUDIES[key].takes_text for key in keys):
        raise EarmarkError("--other-text goes with the text study.")
    check_before_work(workspace, out, overwrite)
    with ProgressBar() as progress:
        results = run_studies(
            workspace, keys, doctor or (), other_text or (), acoustic=acoustic, progress=progress
        )
    note_export(workspace, out)
    show(results, as_json, out)
