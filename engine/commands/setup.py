"""`earmark setup`"""

from pathlib import Path
from typing import Annotated

import typer

from engine.commands.terminal import ProgressBar, tell


def register(app: typer.Typer) -> None:
    app.command()(setup)


def setup(
    source: Annotated[
        Path | None, typer.Option("--from", help="A folder with the speech model, in place of the download.")
    ] = None,
) -> None:
    """Get the speech model and prepare the recognizer. After this, Earmark needs no network."""
    from engine.acoustic.catalog import install_speech_model
    from engine.recognition.drafting import warm_up

    with ProgressBar() as progress:
        install_speech_model(source, progress=progress)
        warm_up(progress=progress)
    tell("The recognizer is ready.")
