"""`earmark compare`"""

import json
from pathlib import Path
from typing import Annotated, Literal

import typer

from engine.commands.cluster import ClusterOption
from engine.commands.office_options import SinceOption, day_of
from engine.commands.results import OutOption, check_before_work, export, show
from engine.commands.terminal import JsonOption, OverwriteOption, ProgressBar, WorkspaceOption, tell


def register(app: typer.Typer) -> None:
    app.command()(compare)


def compare(
    doctor: Annotated[list[str] | None, typer.Option(help="Can be repeated. All, if left out.")] = None,
    model: Annotated[
        list[str] | None,
        typer.Option(help="A name, a file, starter or none. Can be repeated. All, if left out."),
    ] = None,
    acoustic: Annotated[
        list[str] | None,
        typer.Option(metavar="MODEL", help="Grade this CTC speech model too, from the hub or a folder."),
    ] = None,
    truth: Annotated[
        Literal["best", "verified", "all"],
        typer.Option(help="Which truth to grade on. Best is verified alone, for a doctor who has ten."),
    ] = "best",
    since: SinceOption = None,
    thorough: Annotated[
        bool, typer.Option("--thorough", help="Run every model at the drafting beam.")
    ] = False,
    weeks: Annotated[
        bool, typer.Option("--weeks", help="Show accuracy and editing time by week too.")
    ] = False,
    cluster: ClusterOption = None,
    as_json: JsonOption = False,
    out: OutOption = None,
    overwrite: OverwriteOption = False,
    workspace: WorkspaceOption = None,
) -> None:
    """Grade models on each doctor's truth files, and recommend one for each doctor.

    No model is graded on its own training text. Results are kept, and only new pairs are computed.
    """
    from engine.evaluation.comparison import presenting
    from engine.evaluation.comparison.jobs import compare_models
    from engine.evaluation.comparison.outcome import ComparisonRequest, TruthChoice

    check_before_work(workspace, out, overwrite)
    request = ComparisonRequest(
        tuple(doctor or ()),
        tuple(model or ()),
        TruthChoice(truth),
        day_of(since),
        thorough,
        tuple(acoustic or ()),
    )
    with ProgressBar() as progress:
        comparison = compare_models(workspace, request, cluster, progress=progress)
    tell(f"Drafts: {comparison.computed:,} new, {comparison.reused:,} kept from before.")
    results = [presenting.summary(comparison), *[presenting.over_the_weeks(comparison)] * weeks]
    if as_json:
        print(json.dumps(presenting.as_json(comparison) | {"results": [each.as_dict() for each in results]}))
    else:
        show(results, as_json=False)
    export(presenting.everything(comparison), out)
    note_export(workspace, out)


def note_export(location: str | None, out: list[Path] | None) -> None:
    from engine.evaluation.comparison.jobs import log_export
    from engine.workspace.store import Workspace

    if out:
        with Workspace(location) as workspace:
            log_export(workspace)
