"""`earmark setup`"""

from pathlib import Path
from typing import Annotated

import typer

from engine.commands.acoustic import AcousticOption
from engine.commands.terminal import ProgressBar, tell

QuickOption = Annotated[
    bool, typer.Option("--quick", help="The first pass alone: twice as fast, with more mistakes.")
]


def register(app: typer.Typer) -> None:
    app.command()(setup)


def setup(
    source: Annotated[
        Path | None, typer.Option("--from", help="A folder with the speech models, or an extra's wheels.")
    ] = None,
    quick: Annotated[bool, typer.Option("--quick", help="Leave the second speech model for later.")] = False,
    acoustic: AcousticOption = None,
    extra: Annotated[
        str | None,
        typer.Option(metavar="NAME", help="Install an extra: adapt, postgres or cluster."),
    ] = None,
) -> None:
    """Get the speech models and prepare the recognizer. After this, Earmark needs no network."""
    if extra is not None:
        from engine.extras import install_extra

        with ProgressBar() as progress:
            install_extra(extra, source, progress=progress)
        tell(f"The {extra} extra is installed.")
        return

    from engine.acoustic.installation import CTC
    from engine.acoustic.second_pass import WITHOUT_IT, second_pass_wanted, set_up_second_model
    from engine.acoustic.sources import find_source
    from engine.recognition.drafting import warm_up

    with ProgressBar() as progress:
        if acoustic:
            find_source(acoustic, progress)
        CTC.install(source, progress=progress)
        missing = set_up_second_model(source, progress) if second_pass_wanted() and not quick else None
        warm_up(progress=progress)
    if missing:
        tell(f"{missing} {WITHOUT_IT}")
    tell("The recognizer is ready.")
