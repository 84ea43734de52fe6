"""`earmark people` and `person`."""

from typing import Annotated, Literal

import typer

from engine.commands.office_options import print_table
from engine.commands.terminal import WorkspaceOption, read_password
from engine.commands.worklist import CsvOption, log_export
from engine.errors import EarmarkError


def register(app: typer.Typer) -> None:
    for command in (people, person):
        app.command()(command)


def people(csv: CsvOption = False, workspace: WorkspaceOption = None) -> None:
    """List the office's people and their roles."""
    from engine.office.people import roles_table
    from engine.workspace.store import Workspace

    with Workspace(workspace, create=False) as opened:
        log_export(opened, csv, "table of roles")
        print_table(roles_table(opened), csv)


def person(
    name: Annotated[str, typer.Argument(help="Their login: on the server, or else on the PC.")],
    role: Annotated[
        Literal["trainee", "transcriptionist", "supervisor"] | None,
        typer.Option(case_sensitive=False, help="A trainee's reports are held for review."),
    ] = None,
    new_password: Annotated[bool, typer.Option("--new-password", help="Replace their password.")] = False,
    remove: Annotated[bool, typer.Option("--remove", help="Their jobs go back to the pool.")] = False,
    workspace: WorkspaceOption = None,
) -> None:
    """Add a person, change their role or password, or remove them. A password is asked for."""
    from engine.office import people as staff
    from engine.workspace.store import Workspace

    if remove == bool(role or new_password):
        raise EarmarkError("Give --role or --new-password, or else --remove.")
    with Workspace(workspace, create=False) as opened:
        if remove:
            print(staff.remove_person(opened, name))
            return
        if new_password:
            opened.database.require_server()
        wanted = new_password or staff.needs_password(opened, name)
        password = read_password(f"Password for {name}", True) if wanted else None
        if role:
            print(staff.set_role(opened, name, staff.Role(role), password))
        else:
            print(staff.set_password(opened, name, password or ""))
