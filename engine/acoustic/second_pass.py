"""Whether there is a second pass, and getting its model without holding anyone up."""

import os
import time
from contextlib import suppress
from pathlib import Path

from engine.acoustic.installation import CTC, TRANSDUCER
from engine.errors import EarmarkError
from engine.progress import SILENT, Progress

WITHOUT_IT = "Drafts have the first pass alone, and so more mistakes."
_REST_SECONDS = 24 * 3600  # After a failure, before the network is tried again unasked.


def second_pass_wanted() -> bool:
    return os.environ.get("EARMARK_QUICK", "") in ("", "0")


def second_pass_ready() -> bool:
    return second_pass_wanted() and TRANSDUCER.ready


def install_second_model(folder: Path | None = None, *, progress: Progress = SILENT) -> None:
    """As `TRANSDUCER.install`, and remembers a failure."""
    try:
        TRANSDUCER.install(folder, progress=progress)
    except (EarmarkError, OSError):
        with suppress(OSError):
            _failure().touch()
        raise


def set_up_second_model(folder: Path | None, progress: Progress = SILENT) -> str | None:
    """For `setup`: why it is still missing, if it is. Only a bad copy in the user's folder is an error."""
    if TRANSDUCER.undamaged:
        return None
    if folder := folder or folder_at_hand() or TRANSDUCER.named_folder():
        if not TRANSDUCER.offered_by(folder):
            return f"{folder} does not hold the second speech model, {TRANSDUCER.repository}."
        install_second_model(folder, progress=progress)
        return None
    try:
        install_second_model(progress=progress)
    except EarmarkError as error:
        return str(error)
    return None


def folder_at_hand() -> Path | None:
    """The folder that the first model came from, if it holds the second too."""
    folder = CTC.named_folder() or CTC.built_from()
    return folder if folder and TRANSDUCER.offered_by(folder) else None


def comes_unasked() -> bool:
    """Whether to get the missing model now. Whoever installed from a folder expects no use of the network."""
    with suppress(OSError):
        if 0 <= time.time() - _failure().stat().st_mtime < _REST_SECONDS:
            return False
    return bool(folder_at_hand()) or not (CTC.named_folder() or CTC.built_from())


def ensure_second_model(progress: Progress = SILENT) -> None:
    """Installs it if that is expected. Otherwise the error says why it is missing."""
    if not (TRANSDUCER.ready or comes_unasked()):
        raise EarmarkError("The second speech model is not installed; `earmark setup` gets it.")
    install_second_model(folder_at_hand(), progress=progress)


def _failure() -> Path:
    return Path(f"{TRANSDUCER.folder}.failed")
