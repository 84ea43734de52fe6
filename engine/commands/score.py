"""`earmark score`"""

import json
from pathlib import Path
from typing import Annotated

import typer

from engine.commands.terminal import JsonOption


def register(app: typer.Typer) -> None:
    app.command()(score)


def score(
    reference: Annotated[
        Path, typer.Argument(help="A truth file, a NIST trn file or a folder of truth files.")
    ],
    hypothesis: Annotated[Path, typer.Argument(help="The draft, or the folder of drafts.")],
    as_json: JsonOption = False,
) -> None:
    """Count a draft's errors against its truth, word for word, as sclite does.

    Letter case and punctuation around words are ignored. In folders, NAME.truth.txt pairs with NAME.txt.
    Where names repeat, or the drafts are in subfolders, the subfolders must match too.
    """
    from engine.scoring.files import score_paths

    figures = score_paths(reference, hypothesis).as_dict()
    if as_json:
        print(json.dumps(figures))
        return
    for name, value in figures.items():
        shown = "n/a" if value is None else f"{value:.2%}" if isinstance(value, float) else f"{value:,}"
        print(f"{'WER' if name == 'wer' else name.capitalize():14}{shown:>9}")
