"""`earmark turnaround`, `late`, `billing` and `quality`."""

from datetime import datetime
from typing import Annotated, Literal

import typer

from engine.commands import office_options as options
from engine.commands.terminal import WorkspaceOption
from engine.commands.worklist import CsvOption, log_export

ByOption = Annotated[Literal["doctor", "work-type", "both"], typer.Option(help="What gets a row.")]


def register(app: typer.Typer) -> None:
    for command in (turnaround, late, billing, quality):
        app.command()(command)


def turnaround(
    by: ByOption = "both",
    since: options.SinceOption = None,
    until: options.UntilOption = None,
    csv: CsvOption = False,
    workspace: WorkspaceOption = None,
) -> None:
    """Hours from arrival to the finished report, and how many were late."""
    _show("turnaround", workspace, since, until, csv, by)


def late(
    since: options.SinceOption = None,
    until: options.UntilOption = None,
    csv: CsvOption = False,
    workspace: WorkspaceOption = None,
) -> None:
    """List the jobs that are overdue, and those that were finished late."""
    _show("late jobs", workspace, since, until, csv)


def billing(
    by: ByOption = "doctor",
    since: options.SinceOption = None,
    until: options.UntilOption = None,
    csv: CsvOption = False,
    workspace: WorkspaceOption = None,
) -> None:
    """Lines of 65 characters for each doctor, with those of deleted jobs."""
    _show("billing", workspace, since, until, csv, by)


def quality(
    since: options.SinceOption = None,
    until: options.UntilOption = None,
    csv: CsvOption = False,
    workspace: WorkspaceOption = None,
) -> None:
    """Each person's review scores and errors."""
    _show("quality", workspace, since, until, csv)


def _show(
    name: str,
    location: str | None,
    since: datetime | None,
    until: datetime | None,
    csv: bool,
    by: str = "both",
) -> None:
    from engine.office.accounts import Grouping, account_table
    from engine.workspace.store import Workspace

    with Workspace(location, create=False) as opened:
        table = account_table(opened, name, options.day_of(since), options.day_of(until), Grouping(by))
        log_export(opened, csv, f"table of {name}")
    options.print_table(table, csv)
