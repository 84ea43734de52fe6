"""What the benchmarks of the window share."""

import contextlib
import os
import tempfile
import time
from pathlib import Path

from resources import FOLDER

SAMPLE = FOLDER / "sample" / "dictation.opus"


@contextlib.contextmanager
def scratch_office():
    """An empty workspace and settings. Set QT_QPA_PLATFORM to measure on a real display."""
    os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
    with tempfile.TemporaryDirectory() as name:
        os.environ.update(EARMARK_WORKSPACE=f"{name}/workspace", EARMARK_SETTINGS=f"{name}/settings")
        yield Path(name)


def drafted_dictation(workspace, folder, minutes):
    """The sample, repeated to that length, as a WAV file that is imported and drafted. Returns its id."""
    import numpy as np
    import soundfile

    from engine.audio.recording import SAMPLE_RATE, Recording
    from engine.office.importing.recordings import import_recording
    from engine.office.transcription import draft_dictation

    path = folder / f"{minutes} minutes.wav"
    samples = np.resize(Recording(SAMPLE).samples(), round(minutes * 60 * SAMPLE_RATE))
    soundfile.write(path, samples, SAMPLE_RATE)
    dictation_id = import_recording(workspace, path, "Okafor").dictation_id
    draft_dictation(workspace.location, dictation_id)
    return dictation_id


def run_until(condition, seconds=600):
    """Runs Qt's event loop meanwhile."""
    from PySide6.QtCore import QEventLoop, QTimer

    loop, deadline = QEventLoop(), time.monotonic() + seconds
    timer = QTimer(interval=2, timeout=lambda: (condition() or time.monotonic() > deadline) and loop.quit())
    timer.start()
    loop.exec()
    timer.stop()
    if not condition():
        raise TimeoutError
