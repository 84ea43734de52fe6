"""`earmark lm`, and its commands that train and measure."""

import atexit
import gc
import json
from pathlib import Path
from typing import Annotated

import typer

from engine.commands import lm_library, lm_options
from engine.commands.lm_options import MaxSize, ModelArgument, Out, TextArgument, TextOptions, with_reading
from engine.commands.terminal import (
    JsonOption,
    OverwriteOption,
    ProgressBar,
    WorkspaceOption,
    refuse_to_replace,
    tell,
)
from engine.errors import EarmarkError
from engine.lm.recipe import Recipe, Smoothing


def register(app: typer.Typer) -> None:
    group = typer.Typer(
        help="Train, measure and manage language models.", no_args_is_help=True, rich_markup_mode=None
    )
    group.callback()(_spare_the_collector)
    group.command()(train)
    group.command("eval")(evaluate)
    group.command()(mix)
    for name, command in lm_library.COMMANDS.items():
        group.command(name)(command)
    app.add_typer(group, name="lm")


def _spare_the_collector() -> None:
    """These commands make many small objects and few cycles. Collecting would take a fifth of their time."""
    gc.set_threshold(1_000_000)
    atexit.register(gc.freeze)


def _keep_arpa_file(out: str, overwrite: bool) -> None:
    """It may be any toolkit's, so naming one is no request to train it again."""
    from engine.office.models.language_models import names_arpa

    if names_arpa(out):
        refuse_to_replace([Path(out).expanduser()], overwrite)


@with_reading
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
    from engine.lm.recipe import Normalization
    from engine.office.models.language_models import train_model

    _keep_arpa_file(out, overwrite)
    recipe = Recipe(
        order,
        smoothing,
        lm_options.numbers(cutoffs, int, "--cutoffs"),
        vocabulary,
        lm_options.in_bytes(max_size),
        Normalization(fold_case, strip_diacritics, split_compounds, split_contractions, split_characters),
        reading.raw,
        classes,
        tuple(dict.fromkeys(class_tags.upper().replace(",", " ").split())),
    )
    chosen = reading.text(text)
    with ProgressBar() as progress:
        saved = train_model(workspace, chosen, recipe, out, progress=progress)
    lm_options.announce(saved)
    lm_library.print_series(saved.info)


@with_reading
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
        lm_options.print_facts(fit_facts(measures))
        print(
            f"Compare this perplexity only with those of models with vocabulary {measures.vocabulary_id[:8]}."
        )
    if warning := flattery(measures):
        tell(warning)


@with_reading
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
    given = lm_options.numbers(weights, float, "--weights")
    with ProgressBar() as progress:
        saved = mix_models(workspace, models, given, held_out, out, progress=progress)
    lm_options.announce(saved)
