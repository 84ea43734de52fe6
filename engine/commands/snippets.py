"""`earmark abbreviations` and `earmark normals`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from engine.commands.office_options import print_table
from engine.commands.terminal import WorkspaceOption
from engine.errors import EarmarkError

if TYPE_CHECKING:
    from engine.workspace.store import Workspace

Office = Annotated[bool, typer.Option("--office", help="The office's list, not your own.")]
PersonOption = Annotated[str | None, typer.Option("--person", help="This person's list, not your own.")]


def register(app: typer.Typer) -> None:
    app.add_typer(_commands("abbreviation", "What expands as you type."), name="abbreviations")
    app.add_typer(_commands("normal", "Standard texts, by doctor and work type."), name="normals")


def _commands(kind: str, purpose: str) -> typer.Typer:
    commands = typer.Typer(help=purpose, no_args_is_help=True)

    @commands.command("import")
    def import_(
        file: Annotated[Path, typer.Argument(help="CSV, Excel, or a list from Word or another expander.")],
        office: Office = False,
        person: PersonOption = None,
        workspace: WorkspaceOption = None,
    ) -> None:
        """Add a file's entries to a list, and say which were replaced or skipped."""
        from engine.office.snippets import import_snippets
        from engine.workspace.snippets import SnippetKind
        from engine.workspace.store import Workspace

        with Workspace(workspace) as opened:
            outcome = import_snippets(opened, SnippetKind(kind), file, _owner(opened, office, person))
        print(outcome, *outcome.details, sep="\n")

    @commands.command()
    def export(
        file: Annotated[Path, typer.Argument(help="The CSV file to write.")],
        office: Office = False,
        person: PersonOption = None,
        overwrite: Annotated[bool, typer.Option("--overwrite", help="Replace the file.")] = False,
        workspace: WorkspaceOption = None,
    ) -> None:
        """Write a list as CSV, which Excel and `import` read."""
        from engine.office.export.exporting import write_export
        from engine.office.export.tables import csv_bytes
        from engine.office.snippets import export_table
        from engine.text.wording import counted
        from engine.workspace.snippets import SnippetKind
        from engine.workspace.store import Workspace

        if file.exists() and not overwrite:
            raise EarmarkError(f"{file} exists. Name another file, or replace it with --overwrite.")
        with Workspace(workspace, create=False) as opened:
            table = export_table(opened, SnippetKind(kind), _owner(opened, office, person))
        if len(table) == 1:
            raise EarmarkError(f"That list has no {kind}s. Choose another with --office or --person.")
        write_export(file, csv_bytes(table))
        print(f"Wrote {counted(len(table) - 1, kind)} to {file}.")

    @commands.command("list")
    def list_(
        search: Annotated[list[str] | None, typer.Argument(metavar="[WORD]...")] = None,
        workspace: WorkspaceOption = None,
    ) -> None:
        """Print your own and the office's, or those that have every word."""
        from engine.office.snippets import current_index
        from engine.workspace.snippets import SnippetKind
        from engine.workspace.store import Workspace

        with Workspace(workspace, create=False) as opened:
            found = current_index(opened, SnippetKind(kind)).search(" ".join(search or ()))
        rows = [(each.name, each.owner or "Office", each.text[:100], *each[3:]) for each in found]
        table = [("Name", "List", "Text", "Doctor", "Work type"), *rows]
        print_table([row if kind == "normal" else row[:3] for row in table])

    return commands


def _owner(workspace: "Workspace", office: bool, person: str | None) -> str:
    from engine.workspace.snippets import OFFICE

    if office and person:
        raise EarmarkError("Give --office or --person, not both.")
    return OFFICE if office else person or workspace.author
