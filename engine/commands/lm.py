"""`earmark lm`"""

import functools
import inspect
import json
import math
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, TypeVar, cast

import typer

from engine.commands.office_options import SinceOption, UntilOption, day_of
from engine.commands.terminal import (
    JsonOption,
    OverwriteOption,
    ProgressBar,
    WorkspaceOption,
    refuse_to_replace,
    tell,
)
from engine.errors import EarmarkError
from engine.lm.recipe import ModelInfo, Normalization, Recipe, Smoothing

if TYPE_CHECKING:
    from engine.office.models.language_models import Saved, TextSources
    from engine.office.models.overview import ModelEntry

Number = TypeVar("Number", int, float)

ModelArgument = Annotated[str, typer.Argument(help="A name in the workspace, a model file or an ARPA file.")]
NameArgument = Annotated[str, typer.Argument(help="A name in the workspace.")]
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


def _with_reading(command: Callable[..., None]) -> Callable[..., None]:
    """Shows typer the fields of `TextOptions` in place of the command's first parameter."""
    shared = inspect.signature(TextOptions).parameters

    @functools.wraps(command)
    def call(**options: Any) -> None:
        command(TextOptions(**{name: options.pop(name) for name in shared}), **options)

    _, *own = inspect.signature(command).parameters.values()
    cast(Any, call).__signature__ = inspect.Signature([*own, *shared.values()])
    call.__annotations__ = TextOptions.__annotations__ | command.__annotations__
    return call


def register(app: typer.Typer) -> None:
    group = typer.Typer(
        help="Train, measure and manage language models.", no_args_is_help=True, rich_markup_mode=None
    )
    group.command()(train)
    group.command("eval")(evaluate)
    group.command()(mix)
    group.command()(copy)
    group.command()(add_words)
    group.command()(info)
    group.command("list")(list_models)
    group.command()(default)
    group.command()(remove)
    app.add_typer(group, name="lm")


@_with_reading
def train(
    reading: TextOptions,
    out: Out,
    text: TextArgument = None,
    order: Annotated[int, typer.Option(help="The longest word sequence, 1 to 6.")] = Recipe.order,
    smoothing: Annotated[Smoothing, typer.Option(help="How to estimate.")] = Smoothing.KNESER_NEY,
    cutoffs: Annotated[
        str,
        typer.Option(metavar="N,N...", help="Drop words, pairs and so on seen this often or less: 0,0,1."),
    ] = "",
    vocabulary: Annotated[int | None, typer.Option(metavar="N", help="Keep the N commonest words.")] = None,
    max_size: MaxSize = None,
    classes: Annotated[bool, typer.Option("--classes", help="Mix words with parts of speech.")] = False,
    class_tags: Annotated[
        str, typer.Option(metavar="TAG,TAG...", help="Make these the classes, such as NOUN,PROPN.")
    ] = "",
    fold_case: Annotated[bool, typer.Option("--fold-case", help="Ignore case in --raw text too.")] = False,
    strip_diacritics: Annotated[bool, typer.Option("--strip-diacritics", help="Read é as e.")] = False,
    split_compounds: Annotated[bool, typer.Option("--split-compounds", help="Split at - / and _.")] = False,
    split_contractions: Annotated[
        bool, typer.Option("--split-contractions", help="Split don't and l'eau.")
    ] = False,
    split_characters: Annotated[
        bool, typer.Option("--split-characters", help="Split Chinese words into characters.")
    ] = False,
    overwrite: OverwriteOption = False,
    workspace: WorkspaceOption = None,
) -> None:
    """Train a model. Written reports are put into spoken form first."""
    from engine.office.models.language_models import train_model

    _keep_arpa_file(out, overwrite)
    recipe = Recipe(
        order,
        smoothing,
        _numbers(cutoffs, int, "--cutoffs"),
        vocabulary,
        _in_bytes(max_size),
        Normalization(fold_case, strip_diacritics, split_compounds, split_contractions, split_characters),
        reading.raw,
        classes,
        tuple(dict.fromkeys(class_tags.upper().replace(",", " ").split())),
    )
    chosen = reading.text(text)
    with ProgressBar() as progress:
        saved = train_model(workspace, chosen, recipe, out, progress=progress)
    _announce(saved)
    _print_series(saved.info)


@_with_reading
def evaluate(
    reading: TextOptions,
    model: ModelArgument,
    text: TextArgument = None,
    as_json: JsonOption = False,
    workspace: WorkspaceOption = None,
) -> None:
    """Measure how well a model fits a text."""
    from engine.lm.describing import fit_facts, flattery
    from engine.office.models.language_models import measure_models

    chosen = reading.text(text)
    with ProgressBar() as progress:
        measures = measure_models(workspace, [model], chosen, progress=progress)[model]
    if as_json:
        print(json.dumps(measures.to_dict()))
    else:
        _print_facts(fit_facts(measures))
        print(
            f"Compare this perplexity only with those of models with vocabulary {measures.vocabulary_id[:8]}."
        )
    if warning := flattery(measures):
        tell(warning)


@_with_reading
def mix(
    reading: TextOptions,
    models: Annotated[list[str], typer.Argument(metavar="MODEL...", help="Two or more names or files.")],
    out: Out,
    weights: Annotated[str, typer.Option(metavar="W,W...", help="One for each model, such as 0.7,0.3.")] = "",
    fit: Annotated[
        list[Path] | None, typer.Option(metavar="TEXT", help="Fit the weights on this text. May be repeated.")
    ] = None,
    overwrite: OverwriteOption = False,
    workspace: WorkspaceOption = None,
) -> None:
    """Mix models, with weights that are given, fitted on text that none was trained on, or equal."""
    from engine.office.models.language_models import mix_models

    _keep_arpa_file(out, overwrite)
    held_out = reading.text(fit)
    if weights and held_out:
        raise EarmarkError("Give either --weights or text to fit them on.")
    given = _numbers(weights, float, "--weights")
    with ProgressBar() as progress:
        saved = mix_models(workspace, models, given, held_out, out, progress=progress)
    _announce(saved)


def copy(
    model: ModelArgument,
    out: Out,
    max_size: MaxSize = None,
    overwrite: OverwriteOption = False,
    workspace: WorkspaceOption = None,
) -> None:
    """Import, export, convert or prune a model."""
    from engine.office.models.language_models import copy_model

    _keep_other_file(model, out, overwrite)
    with ProgressBar() as progress:
        saved = copy_model(workspace, model, out, _in_bytes(max_size), progress=progress)
    _announce(saved)


def add_words(
    model: ModelArgument,
    words: Annotated[list[str], typer.Argument(metavar="WORD...", help="Words that the model never saw.")],
    tag: Annotated[str, typer.Option("--class", metavar="TAG", help="Their class, such as NOUN or PROPN.")],
    out: Out,
    overwrite: OverwriteOption = False,
    workspace: WorkspaceOption = None,
) -> None:
    """Give new words a class in a class model, without training."""
    from engine.office.models.language_models import add_class_words

    _keep_other_file(model, out, overwrite)
    with ProgressBar() as progress:
        saved = add_class_words(workspace, model, words, tag, out, progress=progress)
    _announce(saved)


def info(model: ModelArgument, as_json: JsonOption = False, workspace: WorkspaceOption = None) -> None:
    """Describe a model."""
    from engine.lm.describing import model_facts
    from engine.office.models.language_models import open_model

    with ProgressBar() as progress:
        opened = open_model(workspace, model, progress)
    if as_json:
        print(json.dumps(opened.info.to_dict() | {"order": opened.order, "size": opened.size}))
    else:
        _print_facts(model_facts(opened.info, opened.size))
        _print_series(opened.info)


def list_models(workspace: WorkspaceOption = None) -> None:
    """List the workspace's models."""
    from engine.office.models.overview import list_models
    from engine.workspace.store import Workspace

    with Workspace(workspace, create=False) as opened:
        entries = list_models(opened)
    if not entries:
        tell("This workspace has no models yet. Drafts use the starter model.")
    print_entries(entries)


def default(
    name: Annotated[str, typer.Argument(help='A name in the workspace, or "starter" to clear the choice.')],
    doctor: Annotated[str | None, typer.Option(metavar="NAME", help="For this doctor only.")] = None,
    workspace: WorkspaceOption = None,
) -> None:
    """Choose the model that drafts the office's dictations, or one doctor's."""
    from engine.office.models.choice import STARTER
    from engine.office.models.overview import choose_default
    from engine.workspace.store import Workspace

    with Workspace(workspace, create=False) as opened:
        tell(choose_default(opened, None if name.lower() == STARTER else name, doctor))


def remove(name: NameArgument, workspace: WorkspaceOption = None) -> None:
    """Delete a model from the workspace."""
    from engine.workspace.store import Workspace

    with Workspace(workspace, create=False) as opened:
        opened.models.remove(name)
    tell(f"Removed {name}.")


def print_entries(entries: "list[ModelEntry]") -> None:
    from engine.lm.describing import megabytes

    width = max((len(entry.name) for entry in entries), default=0)
    for entry in entries:
        default = f"default for {', '.join(entry.default_for)}" if entry.default_for else ""
        print(f"{entry.name:{width}}  {megabytes(entry.size):>10}  {entry.kind:34}{default}".rstrip())


def _print_series(described: ModelInfo) -> None:
    from engine.lm.describing import series_rows

    if rows := series_rows(described):
        heading = "Bigram models", "Coverage of open text", "Perplexity of closed text", ""
        print()
        for change, coverage, perplexity, mark in heading, *rows:
            print(f"{change:19}{coverage:>21}{perplexity:>27}  {mark}".rstrip())


def _print_facts(facts: dict[str, str]) -> None:
    for name, fact in facts.items():
        print(f"{name:19}{fact}")


def _announce(saved: "Saved") -> None:
    from engine.lm.describing import model_facts
    from engine.office.models.language_models import names_a_file

    for reason in saved.left_out:
        tell(f"Left out. {reason}")
    _print_facts(model_facts(saved.info, saved.size))
    if names_a_file(saved.name):
        tell(f"Saved to {saved.name}.")
    else:
        tell(
            f"Saved in the workspace as {saved.name}." + " It is now the office's default." * saved.is_default
        )


def _keep_arpa_file(out: str, overwrite: bool) -> None:
    """It may be any toolkit's, so naming one is no request to train it again."""
    from engine.office.models.language_models import names_arpa

    if names_arpa(out):
        refuse_to_replace([Path(out).expanduser()], overwrite)


def _keep_other_file(model: str, out: str, overwrite: bool) -> None:
    """Naming one file twice is asking to change it."""
    from engine.office.models.language_models import names_a_file

    if names_a_file(out) and out != model:
        refuse_to_replace([Path(out).expanduser()], overwrite)


def _numbers(listed: str, kind: Callable[[str], Number], option: str) -> tuple[Number, ...]:
    try:
        return tuple(kind(part) for part in listed.replace(",", " ").split())
    except ValueError:
        raise EarmarkError(f"{option} takes {'whole ' * (kind is int)}numbers with commas between.") from None


def _in_bytes(megabytes: float | None) -> int | None:
    if megabytes is not None and not 0 < megabytes < math.inf:
        raise EarmarkError("--max-size must be above zero.")
    return None if megabytes is None else math.ceil(megabytes * 1e6)
