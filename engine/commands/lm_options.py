"""What the `earmark lm` commands share."""

import functools
import inspect
import math
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, TypeVar, cast

import typer

from engine.commands.office_options import SinceOption, UntilOption, day_of
from engine.commands.terminal import tell
from engine.errors import EarmarkError

if TYPE_CHECKING:
    from engine.office.models.language_models import Saved, TextSources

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
MaxSize = Annotated[float | None, typer.Option(metavar="MB", help="Prune to this many megabytes.")]


@dataclass(frozen=True)
class TextOptions:
    """The options that say how text is read, and which of the workspace's is added."""

    raw: Annotated[
        bool, typer.Option("--raw", help="One sentence a line, split on spaces, as KenLM reads it.")
    ] = False
    reports: Annotated[bool, typer.Option("--reports", help="Use the workspace's finished reports.")] = False
    truth: Annotated[bool, typer.Option("--truth", help="Use the workspace's truth files.")] = False
    doctors: Annotated[
        list[str] | None,
        typer.Option("--doctor", metavar="NAME", help="Only this doctor's. May be repeated."),
    ] = None
    since: SinceOption = None
    until: UntilOption = None

    def text(self, paths: list[Path] | None) -> "TextSources":
        from engine.office.models.language_models import TextSources

        if (self.doctors or self.since or self.until) and not (self.reports or self.truth):
            raise EarmarkError(
                "--doctor, --since and --until choose from the workspace: add --reports or --truth."
            )
        chosen = tuple(self.doctors or ()), day_of(self.since), day_of(self.until)
        return TextSources(tuple(paths or ()), self.raw, self.reports, self.truth, *chosen)


def with_reading(command: Callable[..., None]) -> Callable[..., None]:
    """Shows typer the fields of `TextOptions` in place of the command's first parameter."""
    shared = inspect.signature(TextOptions).parameters

    @functools.wraps(command)
    def call(**options: Any) -> None:
        command(TextOptions(**{name: options.pop(name) for name in shared}), **options)

    _, *own = inspect.signature(command).parameters.values()
    cast(Any, call).__signature__ = inspect.Signature([*own, *shared.values()])
    call.__annotations__ = TextOptions.__annotations__ | command.__annotations__
    return call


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
    from engine.office.models.language_models import names_a_file

    for reason in saved.left_out:
        tell(f"Left out. {reason}")
    print_facts(model_facts(saved.info, saved.size))
    if names_a_file(saved.name):
        tell(f"Saved to {saved.name}.")
    else:
        tell(
            f"Saved in the workspace as {saved.name}." + " It is now the office's default." * saved.is_default
        )
