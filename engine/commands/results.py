"""Prints and exports what a comparison or a study found."""

import json
import textwrap
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from engine.commands.office_options import print_table
from engine.commands.terminal import refuse_to_replace, tell

if TYPE_CHECKING:
    from engine.evaluation.results import Result

_LINE = 110


def _checked(files: list[Path] | None) -> list[Path] | None:
    """Before the work rather than after it."""
    for file in files or ():
        from engine.evaluation.exporting import writer_for

        writer_for(file)
    return files


OutOption = Annotated[
    list[Path] | None,
    typer.Option(
        "--out", callback=_checked, help="Also write a .pdf, .html, .csv or .json file. Can be repeated."
    ),
]


def check_before_work(location: str | None, out: list[Path] | None, overwrite: bool) -> None:
    from engine.evaluation.exporting import tables_folder
    from engine.workspace.store import Workspace

    refuse_to_replace(out, overwrite)
    for folder in filter(None, map(tables_folder, out or ())):
        refuse_to_replace(sorted(folder.glob("*.csv")), overwrite)
    Workspace(location, create=False).close()


def show(results: Sequence["Result"], as_json: bool, out: list[Path] | None = None) -> None:
    if as_json:
        print(json.dumps({"results": [result.as_dict() for result in results]}))
    else:
        for result in results:
            _print(result)
    export(results, out)


def export(results: Sequence["Result"], out: list[Path] | None) -> None:
    """After `check_before_work`, which refuses to replace anything unasked."""
    from engine.evaluation.exporting import export_results

    for file in out or ():
        tell(f"Wrote {' and '.join(map(str, export_results(results, file, replace_tables=True)))}.")


def _print(result: "Result") -> None:
    print(result.title, *(textwrap.fill(line, _LINE) for line in result.finding.splitlines()), "", sep="\n")
    for table in result.tables:
        print(table.title)
        print_table([[column.name for column in table.columns], *table.shown()])
        print()
    for note in result.notes:
        print(textwrap.fill(note, _LINE, initial_indent="- ", subsequent_indent="  "))
    print()
