"""Jobs that kill the engine process. Quick to import, since each death starts another."""

import os
import time
from pathlib import Path


def always(*_arguments, progress):
    os._exit(3)


def once(location, *arguments, progress):
    """Leaves a mark in the workspace's folder. After that it notes what it was given."""
    mark = Path(location, "mark")
    if not mark.exists():
        mark.touch()
        os._exit(3)
    mark.write_text(repr(arguments))
    return arguments


def once_then_waits(location, *arguments, progress):
    once(location, *arguments, progress=progress)
    while True:
        progress.update("Waiting")
        time.sleep(0.01)
