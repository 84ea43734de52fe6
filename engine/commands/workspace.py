"""`earmark workspace`, `backup`, `restore` and `log`."""

import os
import sys
from pathlib import Path
from typing import Annotated

import typer

from engine.commands import office_options as options
from engine.commands.terminal import ProgressBar, WorkspaceOption, read_password, tell
from engine.errors import EarmarkError
from engine.paths import own_workspace
from engine.preferences import remember_workspace, workspace_location

PassphraseFileOption = Annotated[
    Path | None,
    typer.Option(envvar="EARMARK_PASSPHRASE_FILE", help="A text file that holds the passphrase."),
]


def register(app: typer.Typer) -> None:
    group = typer.Typer(help="Choose, sign in to or move the workspace.", no_args_is_help=True)
    for command in (show, use, sign_in, sign_out, move, reopen):
        group.command()(command)
    app.add_typer(group, name="workspace")
    for other in (backup, restore, log):
        app.command()(other)


def show(workspace: WorkspaceOption = None) -> None:
    """Say which workspace is in use, and as whom."""
    from engine.workspace.people import Person
    from engine.workspace.store import Workspace

    with Workspace(workspace, create=False) as opened:
        role = Person(opened.author, opened.is_supervisor).role
        cache = [("cache", opened.folder)] if opened.database.on_server else []
        gone = [("moved to", destination)] if (destination := opened.database.moved_to()) else []
        options.print_table([("workspace", opened.label), *gone, ("you", f"{opened.author}, {role}"), *cache])


def use(
    location: Annotated[
        str | None, typer.Argument(help="A folder or URL. With none, your own folder.")
    ] = None,
) -> None:
    """Remember a workspace for the window and every command."""
    from engine.workspace.failures import SignInNeeded
    from engine.workspace.store import Workspace

    try:
        opened = Workspace(location or own_workspace())
    except SignInNeeded:
        sign_in(location)
        opened = Workspace(location)
    with opened:
        opened.database.require_unmoved()
        if opened.database.server:
            opened.database.server.keep_held()
        remember_workspace(opened.location)
        empty = not opened.worklist.names()
    print(f"Now using {opened.label}.")
    if empty:
        tell("It has no dictations yet.")
    if os.environ.get("EARMARK_WORKSPACE"):
        tell("EARMARK_WORKSPACE is set, and comes first wherever it is.")


def sign_in(workspace: WorkspaceOption = None) -> None:
    """Check your database password and keep it in the system's keyring."""
    from engine.workspace.postgres.server import Server

    server = Server(workspace_location(workspace))
    server.sign_in(read_password(f"Password for {server.label}"))
    print(f"Signed in to {server.label}.")


def sign_out(workspace: WorkspaceOption = None) -> None:
    """Take your database password out of the keyring."""
    from engine.workspace.postgres.server import Server

    server = Server(workspace_location(workspace))
    print(f"Signed out of {server.label}." if server.sign_out() else "No password was kept.")


def move(
    destination: Annotated[str, typer.Argument(help="A new folder, or an empty database's URL.")],
    workspace: WorkspaceOption = None,
) -> None:
    """Copy the whole workspace to a server or a folder, and make the old one read-only."""
    from engine.workspace import backups

    with ProgressBar() as bar:
        print(backups.move(workspace, destination, progress=bar))
    tell("Switch each PC with `earmark workspace use`, or under File, Workspace.")


def reopen(workspace: WorkspaceOption = None) -> None:
    """Allow work again in the old copy of a workspace that was moved."""
    from engine.workspace.store import Workspace

    with Workspace(workspace, create=False, to_copy=True) as opened:
        if not (destination := opened.database.moved_to()):
            raise EarmarkError(f"{opened.label} was not moved, so there is nothing to reopen.")
        opened.database.reopen()
    print(f"{opened.label} can be changed again. It and {destination} are now separate workspaces.")


def backup(
    file: Annotated[str, typer.Argument(help="The file to write, or a folder for it.")],
    overwrite: Annotated[bool, typer.Option("--overwrite", help="Replace an earlier backup.")] = False,
    encrypt: Annotated[
        bool, typer.Option("--encrypt", help="Ask for a passphrase, or read it from standard input.")
    ] = False,
    passphrase_file: PassphraseFileOption = None,
    workspace: WorkspaceOption = None,
) -> None:
    """Write the whole workspace to one file. Others can go on working."""
    from engine.workspace.backups import back_up

    if file.endswith(("/", "\\")) and not Path(file).is_dir():
        raise EarmarkError(f"There is no folder {file}. Create it, or connect its drive.")
    passphrase = _passphrase(passphrase_file, twice=True) if encrypt or passphrase_file else None
    with ProgressBar() as bar:
        print(back_up(workspace, Path(file), overwrite, passphrase, progress=bar))
    if passphrase is None:
        tell("It is not encrypted. --encrypt or --passphrase-file would encrypt it.")


def restore(
    file: Annotated[Path, typer.Argument(help="A backup.")],
    passphrase_file: PassphraseFileOption = None,
    workspace: WorkspaceOption = None,
) -> None:
    """Fill an empty workspace from a backup."""
    from engine.workspace import backups

    passphrase = _passphrase(passphrase_file) if backups.is_encrypted(file) else None
    with ProgressBar() as bar:
        print(backups.restore(workspace, file, passphrase, progress=bar))


def _passphrase(file: Path | None, twice: bool = False) -> str:
    from engine.workspace.encryption import read_passphrase

    if file:
        return read_passphrase(file)
    passphrase = read_password("The backup's passphrase", twice)
    if twice and not (sys.stdin.isatty() or passphrase.isascii()):  # A pipe's encoding is anyone's guess.
        raise EarmarkError("A piped passphrase must be ASCII. Give this one with --passphrase-file.")
    return passphrase


def log(
    job: Annotated[int | None, typer.Option(min=1, max=2**31 - 1, help="Only this job number's.")] = None,
    person: Annotated[str | None, typer.Option(help="Only this person's.")] = None,
    action: Annotated[str | None, typer.Option(help="Such as opened, exported or deleted.")] = None,
    since: options.SinceOption = None,
    limit: Annotated[int, typer.Option(min=0, max=2**31 - 1, help="The newest so many; 0 for all.")] = 200,
    as_csv: Annotated[bool, typer.Option("--csv", help="Print CSV.")] = False,
    workspace: WorkspaceOption = None,
) -> None:
    """Show who opened, changed, exported or deleted what, newest first."""
    from engine.office.export.tables import log_table
    from engine.workspace.log import Action
    from engine.workspace.store import Workspace

    if action and action not in list(Action):
        raise EarmarkError(f"An action is one of {', '.join(Action)}.")
    with Workspace(workspace, create=False) as opened:
        wanted = Action(action) if action else None
        entries = opened.log.entries(job, person, wanted, options.day_of(since), limit or None)
        if as_csv:
            opened.log.add(Action.EXPORTED, detail="the log")
    options.print_table(log_table(entries), as_csv)
    if limit and len(entries) == limit:
        tell(f"These are the newest {limit:,}. --limit 0 shows all.")
