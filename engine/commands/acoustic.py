"""`earmark acoustic`"""

from typing import Annotated

import typer

from engine.commands.lm import print_entries
from engine.commands.terminal import ProgressBar, WorkspaceOption, tell

_WHAT = "A CTC or Whisper speech model, or the transducer: OWNER/MODEL on the Hugging Face hub, or a folder."
AcousticOption = Annotated[str | None, typer.Option(metavar="MODEL", help=_WHAT)]


def register(app: typer.Typer) -> None:
    group = typer.Typer(help="Speech models other than the built-in one.", no_args_is_help=True)
    group.command()(add)
    group.command("list")(list_models)
    group.command()(remove)
    app.add_typer(group, name="acoustic")


def add(model: Annotated[str, typer.Argument(help=_WHAT)], workspace: WorkspaceOption = None) -> None:
    """Make a speech model one of the workspace's choices."""
    from engine.office.models.choice import STARTER, ModelChoice, add_source

    with ProgressBar() as progress:
        name = add_source(workspace, model, progress=progress).name
    paired = ModelChoice(STARTER, name)
    tell(f'Added {name}. As --model, that is the model alone, and "{paired}" has a language model.')


def list_models(workspace: WorkspaceOption = None) -> None:
    """List the workspace's other speech models."""
    from engine.office.models.overview import list_speech_models
    from engine.workspace.store import Workspace

    with Workspace(workspace, create=False) as opened:
        entries = list_speech_models(opened)
    if not entries:
        tell("This workspace has only the built-in speech model.")
    print_entries(entries)


def remove(
    name: Annotated[str, typer.Argument(help="As listed.")], workspace: WorkspaceOption = None
) -> None:
    """Take a speech model out of the workspace's choices. Its files stay."""
    from engine.office.models.choice import remove_source
    from engine.workspace.store import Workspace

    with Workspace(workspace, create=False) as opened:
        remove_source(opened, name)
    tell(f"Removed {name}.")
