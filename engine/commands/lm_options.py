"""What the `earmark lm` commands share."""

import math
from collections.abc import Callable
from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, TypeVar

import typer

from engine.commands.terminal import tell
from engine.errors import EarmarkError

if TYPE_CHECKING:
    from engine.office.language_models import Saved, Text

Number = TypeVar("Number", int, float)

ModelArgument = Annotated[str, typer.Argument(help="A name in the workspace, a model file or an ARPA file.")]
TextArgument = Annotated[
    list[Path] | None, typer.Argument(metavar="TEXT...", help="TXT, DOCX, RTF or CoNLL-U files, or folders.")
]
Out = Annotated[
    str,
    typer.Option(
        metavar="MODEL",
        help="A name in the workspace or, with a folder or an extension, a file. NAME.arpa gives ARPA.",
    ),
]
Raw = Annotated[bool, typer.Option("--raw", help="One sentence a line, split on spaces, as KenLM reads it.")]
Reports = Annotated[bool, typer.Option("--reports", help="Use the workspace's finished reports.")]
Truth = Annotated[bool, typer.Option("--truth", help="Use the workspace's truth files.")]
Doctors = Annotated[
    list[str] | None, typer.Option("--doctor", metavar="NAME", help="Only this doctor's. May be repeated.")
]
Since = Annotated[
    datetime | None, typer.Option(formats=["%Y-%m-%d"], metavar="YYYY-MM-DD", help="From this day.")
]
Until = Annotated[
    datetime | None, typer.Option(formats=["%Y-%m-%d"], metavar="YYYY-MM-DD", help="To this day.")
]
MaxSize = Annotated[float | None, typer.Option(metavar="MB", help="Prune to this many megabytes.")]


def chosen_text(
    paths: list[Path] | None,
    raw: bool,
    reports: bool,
    truth: bool,
    doctors: list[str] | None,
    since: datetime | None,
    until: datetime | None,
) -> "Text":
    from engine.office.language_models import Text

    if (doctors or since or until) and not (reports or truth):
        raise EarmarkError(
            "--doctor, --since and --until choose from the workspace: add --reports or --truth."
        )
    days = since.date() if since else None, until.date() if until else None
    return Text(tuple(paths or ()), raw, reports, truth, tuple(doctors or ()), *days)


def numbers(listed: str, kind: Callable[[str], Number], option: str) -> tuple[Number, ...]:
    try:
        return tuple(kind(part) for part in listed.replace(",", " ").split())
    except ValueError:
        raise EarmarkError(f"{option} takes {'whole ' * (kind is int)}numbers with commas between.") from None


def in_bytes(megabytes: float | None) -> int | None:
    if megabytes is not None and not 0 < megabytes < math.inf:
        raise EarmarkError("--max-size must be above zero.")
    return None if megabytes is None else math.ceil(megabytes * 1e6)


def print_facts(facts: dict[str, str]) -> None:
    for name, fact in facts.items():
        print(f"{name:19}{fact}")


def announce(saved: "Saved") -> None:
    from engine.lm.describing import model_facts
    from engine.office.language_models import names_a_file

    print_facts(model_facts(saved.info, saved.size))
    if names_a_file(saved.name):
        tell(f"Saved to {saved.name}.")
    else:
        tell(
            f"Saved in the workspace as {saved.name}." + " It is now the office's default." * saved.is_default
        )
