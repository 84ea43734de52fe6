"""`earmark words`."""

from pathlib import Path
from typing import Annotated

import typer

from engine.commands.office_options import known_doctor, print_table
from engine.commands.terminal import WorkspaceOption
from engine.errors import EarmarkError

Doctor = Annotated[str | None, typer.Option(help="This doctor's list, not the office's.")]
Terms = Annotated[list[str], typer.Argument(metavar="TERM...", help="As written. Quote a phrase.")]


def register(app: typer.Typer) -> None:
    words = typer.Typer(help="The office's and each doctor's own words.", no_args_is_help=True)
    for name, command in (("add", add), ("remove", remove), ("import", import_), ("list", list_)):
        words.command(name)(command)
    app.add_typer(words, name="words")


def add(
    terms: Terms,
    sounds_like: Annotated[
        list[str] | None, typer.Option(help="How it is said, in plain spelling. May be repeated.")
    ] = None,
    doctor: Doctor = None,
    workspace: WorkspaceOption = None,
) -> None:
    """Add terms. The next draft uses them; nothing needs training."""
    from engine.office.word_lists import make_term
    from engine.workspace.store import Workspace

    if sounds_like and len(terms) > 1:
        raise EarmarkError("--sounds-like goes with one term. Put a term of several words in quotes.")
    with Workspace(workspace) as opened:
        opened.words.add([make_term(term, sounds_like or ()) for term in terms], doctor)
    print(f"Added {', '.join(terms)} to {_list_name(doctor)}.")


def remove(terms: Terms, doctor: Doctor = None, workspace: WorkspaceOption = None) -> None:
    """Remove terms."""
    from engine.workspace.searching import name_key
    from engine.workspace.store import Workspace

    with Workspace(workspace, create=False) as opened:
        listed = {name_key(term.text) for term in opened.words.terms(known_doctor(opened, doctor))}
        if missing := [term for term in terms if name_key(term) not in listed]:
            raise EarmarkError(f"Nothing was removed: {missing[0]} is not in {_list_name(doctor)}.")
        opened.words.remove(terms, doctor)
    print(f"Removed {', '.join(terms)} from {_list_name(doctor)}.")


def import_(
    file: Annotated[Path, typer.Argument(help="One term a line, or a table headed Term,Sounds like.")],
    doctor: Doctor = None,
    workspace: WorkspaceOption = None,
) -> None:
    """Add the terms of a text, CSV, Word or Excel file."""
    from engine.office.word_lists import read_terms
    from engine.text.wording import counted
    from engine.workspace.store import Workspace

    terms = read_terms(file)
    with Workspace(workspace) as opened:
        opened.words.add(terms, doctor)
    print(f"Added {counted(len(terms), 'term')} to {_list_name(doctor)}.")


def list_(
    doctor: Doctor = None,
    csv: Annotated[bool, typer.Option("--csv", help="Print CSV, which `words import` reads.")] = False,
    workspace: WorkspaceOption = None,
) -> None:
    """Print a list."""
    from engine.office.export.tables import terms_table
    from engine.workspace.store import Workspace

    with Workspace(workspace, create=False) as opened:
        print_table(terms_table(opened.words.terms(known_doctor(opened, doctor))), csv)


def _list_name(doctor: str | None) -> str:
    return f"{doctor}'s list" if doctor else "the office's list"
