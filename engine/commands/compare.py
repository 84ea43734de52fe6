"""`earmark compare`"""

import json
from pathlib import Path
from typing import Annotated, Literal

import typer

from engine.commands.cluster import ClusterOption
from engine.commands.office_options import SinceOption, day_of
from engine.commands.results import OutOption, check_before_work, export, show
from engine.commands.terminal import JsonOption, OverwriteOption, ProgressBar, WorkspaceOption, tell
from engine.errors import EarmarkError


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
    auto: Annotated[
        bool,
        typer.Option("--auto", help="Build the likely models too, and say which each doctor should use."),
    ] = False,
    apply: Annotated[bool, typer.Option("--apply", help="Make the advised models the defaults.")] = False,
    undo: Annotated[bool, typer.Option("--undo", help="Undo the last --apply, and compare nothing.")] = False,
    details: Annotated[
        bool, typer.Option("--details", help="With --auto, show the figures, intervals and tests too.")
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

    A model that was trained on a dictation is rebuilt without it. Results are kept for the next run.
    """
    from engine.evaluation.comparison import jobs, presenting
    from engine.evaluation.comparison.outcome import ComparisonRequest, TruthChoice
    from engine.workspace.store import Workspace

    if undo:
        if auto or apply or doctor or model:
            raise EarmarkError("--undo undoes all of the last --apply. Give it alone.")
        with Workspace(workspace) as opened:
            return tell(jobs.undo_advice(opened))
    check_before_work(workspace, out, overwrite)
    request = ComparisonRequest(
        tuple(doctor or ()),
        tuple(model or ()),
        TruthChoice(truth),
        day_of(since),
        tuple(acoustic or ()),
    )
    with ProgressBar() as progress:
        job = jobs.find_best_models if auto else jobs.compare_models
        comparison = job(workspace, request, cluster, progress=progress)
    tell(f"Drafts: {comparison.computed:,} new, {comparison.reused:,} kept from before.")
    results = [presenting.plain_advice(comparison)] * auto
    results += [presenting.summary(comparison)] * (details or not auto)
    results += [presenting.over_the_weeks(comparison)] * weeks
    if as_json:
        print(json.dumps(presenting.as_json(comparison) | {"results": [each.as_dict() for each in results]}))
    else:
        show(results, as_json=False)
    note_export(workspace, out)
    export(presenting.everything(comparison), out)
    if apply:
        with ProgressBar() as progress:
            done = jobs.apply_advice(workspace, comparison, progress=progress)
        tell(done + " To undo it: earmark compare --undo" * bool(comparison.changes))
    elif auto and comparison.changes:
        tell("Nothing has been changed. To apply this, run the same command with --apply.")


def note_export(location: str | None, out: list[Path] | None) -> None:
    from engine.evaluation.comparison.jobs import log_export
    from engine.workspace.store import Workspace

    if out:
        with Workspace(location) as workspace:
            log_export(workspace)
