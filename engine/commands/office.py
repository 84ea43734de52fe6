"""`earmark office`."""

from dataclasses import asdict, replace
from pathlib import Path
from typing import Annotated, Any, Literal

import typer

from engine.commands.terminal import WorkspaceOption


def register(app: typer.Typer) -> None:
    app.command()(office)


def office(
    letterhead: Annotated[Path | None, typer.Option(help="A text file; its first line is the name.")] = None,
    logo: Annotated[Path | None, typer.Option(help="A PNG or JPEG to go above the letterhead.")] = None,
    signature: Annotated[Path | None, typer.Option(help="A text file with the signature block.")] = None,
    paper: Annotated[Literal["Letter", "A4"] | None, typer.Option(case_sensitive=False)] = None,
    watched_folder: Annotated[str | None, typer.Option(help="Where recordings arrive; '' for none.")] = None,
    name_pattern: Annotated[str | None, typer.Option(help="Such as {last}_{first}_{record}_{date}.")] = None,
    routine_hours: Annotated[int | None, typer.Option(help="Turnaround time; 0 for none.")] = None,
    stat_hours: Annotated[int | None, typer.Option(help="Turnaround time of STAT jobs.")] = None,
    forget_reports: Annotated[
        bool,
        typer.Option("--forget-reports", help="Drop the reports that `lm train` kept for the formatter."),
    ] = False,
    workspace: WorkspaceOption = None,
) -> None:
    """Show the office's settings, after changing those given."""
    from engine.office import settings
    from engine.text.files import read_text
    from engine.workspace.store import Workspace

    given: dict[str, Any] = {"paper": paper, "watched_folder": watched_folder, "name_pattern": name_pattern}
    given |= {"routine_hours": routine_hours, "stat_hours": stat_hours}
    for name, file in (("letterhead", letterhead), ("signature", signature)):
        given[name] = read_text(file, margins=False).strip() if file else None
    picture = settings.read_logo(logo) if logo else None
    changes = {name: value for name, value in given.items() if value is not None}
    with Workspace(workspace, create=bool(changes or picture)) as opened:
        if changes:
            settings.save_office_settings(opened, replace(settings.office_settings(opened), **changes))
        if picture:
            settings.set_logo(opened, picture)
        if forget_reports:
            from engine.office import style

            style.forget_reports(opened)
        shown = {"workspace": opened.label, "logo": "yes" if settings.logo(opened) else "no"}
        for name, value in (shown | asdict(settings.office_settings(opened))).items():
            print(f"{name.replace('_', ' '):<16}{value}".replace("\n", "\n" + " " * 16).rstrip())
