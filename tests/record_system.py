"""An HL7 receiver that is not ours: Medplum's, as `record_system.js` runs it. And reports to send it."""

import json
import os
import shutil
import subprocess
from pathlib import Path

import pytest

from engine.workspace.records import Audio, Job, Snapshot

SCRIPT = Path(__file__).with_suffix(".js")


class RecordSystem:
    """It keeps its port and its journal when it is started again."""

    def __init__(self, folder):
        cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
        self.modules = cache / "earmark-hl7-server" / "medplum-4.5.2" / "node_modules"
        if not (shutil.which("node") and self.modules.is_dir()):
            pytest.skip("needs Node.js and Medplum's HL7 server: run `bash .ci/hl7-server`")
        self._journal, self.port, self.process = folder / "journal", 0, None

    def start(self, *seed):
        command = ["node", *map(str, (SCRIPT, self.port, self._journal, *seed))]
        environment = os.environ | {"NODE_PATH": str(self.modules)}
        self.process = subprocess.Popen(command, stdout=subprocess.PIPE, env=environment)
        with self.process.stdout as said:
            self.port = int(said.readline().rpartition(b":")[2])
        return self

    def kill(self):
        self.process.kill()
        self.process.wait()

    def received(self):
        return [json.loads(line) for line in self._journal.read_bytes().splitlines()]

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.kill()


def finish(workspace, job, text, comment=None):
    session = workspace.edits.open(job)
    session.finish(Snapshot(None, text, text.lower()), session.position, comment)


def finished_job(workspace, text="BP 120/80.", job=Job("Doe, Jane", "123"), doctor="Dr. Lee"):  # noqa: B008
    added = workspace.dictations.add("visit", doctor, Audio(os.urandom(8), 60.0), job=job)
    finish(workspace, added, text)
    return added
