"""`earmark setup`"""

from pathlib import Path
from typing import Annotated

import typer

from engine.commands.acoustic import AcousticOption
from engine.commands.terminal import ProgressBar, tell


def register(app: typer.Typer) -> None:
    app.command()(setup)


def setup(
    source: Annotated[
        Path | None, typer.Option("--from", help="A folder with the speech model, in place of the download.")
    ] = None,
    acoustic: AcousticOption = None,
) -> None:
    """Get the speech model and prepare the recognizer. After this, Earmark needs no network."""
    from engine.acoustic.installation import CTC
    from engine.acoustic.sources import find_source
    from engine.recognition.drafting import warm_up

    with ProgressBar() as progress:
        if acoustic:
            find_source(acoustic, progress)
        CTC.install(source, progress=progress)
        warm_up(progress=progress)
    tell("The recognizer is ready.")
