"""The `earmark lm` commands that look after existing models."""

import json
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from engine.commands.lm_options import MaxSize, ModelArgument, Out, announce, in_bytes, print_facts
from engine.commands.terminal import (
    JsonOption,
    OverwriteOption,
    ProgressBar,
    WorkspaceOption,
    refuse_to_replace,
    tell,
)

if TYPE_CHECKING:
    from engine.lm.recipe import ModelInfo
    from engine.office.models.overview import ModelEntry

NameArgument = Annotated[str, typer.Argument(help="A name in the workspace.")]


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
        saved = copy_model(workspace, model, out, in_bytes(max_size), progress=progress)
    announce(saved)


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
    announce(saved)


def _keep_other_file(model: str, out: str, overwrite: bool) -> None:
    """Naming one file twice is asking to change it."""
    from engine.office.models.language_models import names_a_file

    if names_a_file(out) and out != model:
        refuse_to_replace([Path(out).expanduser()], overwrite)


def info(model: ModelArgument, as_json: JsonOption = False, workspace: WorkspaceOption = None) -> None:
    """Describe a model."""
    from engine.lm.describing import model_facts
    from engine.office.models.language_models import open_model

    with ProgressBar() as progress:
        opened = open_model(workspace, model, progress)
    if as_json:
        print(json.dumps(opened.info.to_dict() | {"order": opened.order, "size": opened.size}))
    else:
        print_facts(model_facts(opened.info, opened.size))
        print_series(opened.info)


def list_models(workspace: WorkspaceOption = None) -> None:
    """List the workspace's models."""
    from engine.office.models.overview import list_models
    from engine.workspace.store import Workspace

    with Workspace(workspace, create=False) as opened:
        entries = list_models(opened)
    if not entries:
        tell("This workspace has no models yet. Drafts use the starter model.")
    print_entries(entries)


def print_entries(entries: "list[ModelEntry]") -> None:
    from engine.lm.describing import megabytes

    width = max((len(entry.name) for entry in entries), default=0)
    for entry in entries:
        default = f"default for {', '.join(entry.default_for)}" if entry.default_for else ""
        print(f"{entry.name:{width}}  {megabytes(entry.size):>10}  {entry.kind:34}{default}".rstrip())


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


def print_series(described: "ModelInfo") -> None:
    from engine.lm.describing import series_rows

    if rows := series_rows(described):
        heading = "Bigram models", "Coverage of open text", "Perplexity of closed text", ""
        print()
        for change, coverage, perplexity, mark in heading, *rows:
            print(f"{change:19}{coverage:>21}{perplexity:>27}  {mark}".rstrip())


COMMANDS: dict[str, Callable[..., None]] = {
    "copy": copy,
    "add-words": add_words,
    "info": info,
    "list": list_models,
    "default": default,
    "remove": remove,
}
