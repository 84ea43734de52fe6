"""`earmark server`."""

from pathlib import Path
from typing import Annotated

import typer

from engine.commands import office_options as options
from engine.commands.terminal import OverwriteOption, WorkspaceOption, read_password, refuse_to_replace
from engine.errors import EarmarkError
from engine.preferences import workspace_location

LoginArgument = Annotated[str, typer.Argument(help="The person's database login.")]


def register(app: typer.Typer) -> None:
    group = typer.Typer(help="Set up a shared workspace and its people.", no_args_is_help=True)
    for command in (setup, add, remove, people, password, original):
        group.command()(command)
    app.add_typer(group, name="server")


def setup(workspace: WorkspaceOption = None) -> None:
    """Make the server enforce roles. Run it as the database's owner."""
    from engine.workspace.postgres.server import names_a_server
    from engine.workspace.store import Workspace

    with Workspace(workspace, create=names_a_server(workspace_location(workspace))) as opened:
        opened.people.set_up()
    print(f"{opened.label} is set up. Add people with `earmark server add`.")


def add(
    login: LoginArgument,
    supervisor: Annotated[bool, typer.Option("--supervisor", help="Not a transcriptionist.")] = False,
    new_password: Annotated[bool, typer.Option("--new-password", help="Replace their password.")] = False,
    workspace: WorkspaceOption = None,
) -> None:
    """Add a person, or set their role. A new login's password is asked for, or read from standard input."""
    from engine.office.people import role_of
    from engine.workspace.store import Workspace

    with Workspace(workspace, create=False) as opened:
        wanted = not opened.people.has_login(login) or new_password
        opened.people.add(login, supervisor, read_password(f"Password for {login}", True) if wanted else None)
        print(f"{login} is a {role_of(opened, login)}.")


def remove(login: LoginArgument, workspace: WorkspaceOption = None) -> None:
    """Take away a person's access. Their jobs go back to the pool; their work and log entries stay."""
    from engine.office.people import remove_person
    from engine.workspace.store import Workspace

    with Workspace(workspace, create=False) as opened:
        opened.database.require_server()
        print(remove_person(opened, login))


def people(workspace: WorkspaceOption = None) -> None:
    """List the office's people."""
    from engine.workspace.store import Workspace

    with Workspace(workspace, create=False) as opened:
        options.print_table([("Login", "Role"), *((each.name, each.role) for each in opened.people.all())])


def password(workspace: WorkspaceOption = None) -> None:
    """Change your own password."""
    from engine.workspace.postgres.server import NoKeyring
    from engine.workspace.store import Workspace

    with Workspace(workspace, create=False) as opened:
        login = opened.database.require_server().login
        try:
            opened.people.change_own_password(read_password(f"New password for {login}", True))
        except NoKeyring as error:
            raise EarmarkError(f"Your password is changed, but not kept. {error}") from None
    print("Your password is changed.")


def original(
    job: Annotated[int, typer.Argument(min=1, max=2**31 - 1, help="The number of either part.")],
    out: Annotated[Path, typer.Option(metavar="DIR", help="Write the files here.")],
    overwrite: OverwriteOption = False,
    workspace: WorkspaceOption = None,
) -> None:
    """Write out the recording and the texts as they were before a transcriptionist split them."""
    from engine.office.export.exporting import export_originals
    from engine.workspace.store import Workspace

    refuse_to_replace(out.glob("original-*"), overwrite)
    with Workspace(workspace, create=False) as opened:
        print(*export_originals(opened, job, out, overwrite), sep="\n")
