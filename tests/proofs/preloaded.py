"""Importing this module goes through a little of each kind of work, so that forks start on theirs at once."""

import gc
import os
import shutil
import tempfile
from functools import cache
from pathlib import Path

import typer.main

from engine.commands import app
from engine.office import editing
from engine.workspace.store import Workspace
from tests.proofs import office, typist  # noqa: F401
from tests.proofs.forks import succeed

app.build, typer.main.get_command = cache(app.build), cache(typer.main.get_command)

with tempfile.TemporaryDirectory() as scratch:
    given = Path(os.environ["PROOFS_OFFICE"])
    location = shutil.copytree(given / "workspace", Path(scratch, "workspace"))
    for arguments in office.work(given).values():
        succeed(*arguments, "--workspace", location)
    with Workspace(location) as workspace:
        dictation = editing.open_for_editing(workspace, office.DRAFTED).dictation
        editing.vocabulary_for(workspace, dictation)
        editing.acoustic_fit(workspace, dictation)
        editing.load_aligner()
    Workspace(Path(scratch, "new")).close()

__import__("gui.editor.screen")
gc.freeze()
