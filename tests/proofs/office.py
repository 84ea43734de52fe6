"""A small office, the work done in it, and what must be true of its workspace afterwards."""

import hashlib
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import soundfile

from engine.audio.recording import SAMPLE_RATE, Recording
from engine.lm.loading import load_model
from engine.workspace import blobs
from engine.workspace.store import Workspace
from engine.workspace.worklist import Listing
from resources import FOLDER
from tests.recordings import write_noise

SAYINGS = Path(__file__).parents[1] / "speech" / "sayings.opus"
DRAFTED = 1  # The job that `SAYINGS` becomes.
DOCTOR = ("--doctor", "Okafor")


def write_files(folder):
    """Model-written reports, recordings of noise with texts beside them, and a few seconds of speech."""
    reports = sorted((FOLDER / "starter").glob("*.txt"))
    for name, chosen in (("earlier", reports[:1]), ("reports", reports[1:4]), ("incoming", reports[4:6])):
        (folder / name).mkdir()
        for report in chosen:
            shutil.copy(report, folder / name)
    for name, seconds in (("short", 1), ("long", 70), ("other", 2)):
        write_noise(folder / "incoming" / f"{name}.wav", seconds)
    (folder / "incoming" / "short.truth.txt").write_text("no chest pain period")
    (folder / "incoming" / "short.final.txt").write_text("No chest pain.")
    soundfile.write(folder / "clip.wav", Recording(SAYINGS).samples()[: 4 * SAMPLE_RATE], SAMPLE_RATE)


def work(folder):
    """A command of each kind. Drafting reads cached emissions; training replaces the default model."""
    return {
        "drafting": ("draft", DRAFTED),
        "import": ("import", folder / "incoming", *DOCTOR),
        "training": ("lm", "train", folder / "reports", "--out", "office"),
    }


def contents(location):
    """All that users put in the workspace, with an entry for each thing that is saved whole."""
    with Workspace(location) as workspace:
        found = {("report", text): True for text in workspace.reports.texts()}
        for job in workspace.worklist.page(workspace.worklist.ids(Listing())).values():
            stored, saved = workspace.drafts.latest(job.id), workspace.edits.current(job.id)
            found["audio", job.name] = hashlib.sha256(workspace.dictations.audio(job.id)).digest()
            found["draft", job.name] = stored and (stored.model, stored.draft)
            found["text", job.name] = saved and (saved.report, saved.truth)
            found["emissions", job.name] = bool(workspace.emissions.latest(job.audio_fingerprint))
        for model in workspace.models.all():
            found["model", model.name] = load_model(workspace.models.path(model.name)).info.fingerprints
        found["default", ""] = workspace.models.default()
    with closing(sqlite3.connect(location / "earmark.sqlite")) as database:
        assert database.execute("PRAGMA integrity_check").fetchall() == [("ok",)]
        assert database.execute("PRAGMA foreign_key_check").fetchall() == []
    return {key: value for key, value in found.items() if value}


def half_made(now, before, after):
    """The things that are neither as they were nor as the work leaves them."""
    return [key for key in now | before if now.get(key) not in (before.get(key), after.get(key))]


def an_hour_passes():
    """What a dead process left is told from a live one's work by its age."""
    blobs.ABANDONED_SECONDS = 0


def strays(location):
    """Files and stored data that belong to nothing."""
    with Workspace(location) as workspace:
        models = {workspace.models.path(model.name) for model in workspace.models.all()}
    files = {file for file in location.rglob("*") if file.is_file() and file.stat().st_size}
    with closing(sqlite3.connect(location / "earmark.sqlite")) as database:
        loose = database.execute("SELECT 'blob', id FROM blobs WHERE loose_since IS NOT NULL").fetchall()
    return [*loose, *(file for file in files - models if not file.name.startswith("earmark.sqlite"))]
