import os
import re
import sys
import time
from contextlib import suppress

import psutil
import pytest

from tests.conftest import ROOT
from tests.engine.recognition.conftest import heard  # noqa: F401
from tests.graded_office import office  # noqa: F401

distributed = pytest.importorskip("distributed")


class Machines:
    """A scheduler and workers on loopback, started with the commands that users run."""

    def __init__(self, folder, address="tcp://127.0.0.1:0"):
        self.folder, self._processes = folder, []
        self.address = self._start("scheduler", address, ready=r"scheduler is at (\S+)")[1]

    def add_worker(self, root=ROOT, **environment):
        self._start("worker", self.address, ready="Working for", root=root, **environment)

    def written(self):
        return b"".join(file.read_bytes() for file in self.folder.rglob("*") if file.is_file())

    def __enter__(self):
        return self

    def __exit__(self, *_):
        for process in self._processes:
            with suppress(psutil.NoSuchProcess):
                for each in [process, *process.children(recursive=True)]:
                    each.kill()
            process.wait()
        self._processes.clear()

    def _start(self, *arguments, ready, root=ROOT, **environment):
        log = self.folder / f"{len(self._processes)}.log"
        # A workspace that cannot be opened, since a worker must need none.
        environment = os.environ | {"TMPDIR": str(self.folder), "EARMARK_WORKSPACE": str(log)} | environment
        with log.open("wb") as output:
            command = [sys.executable, root / "main.py", "cluster", *arguments]
            process = psutil.Popen(command, stdout=output, stderr=output, env=environment, cwd=self.folder)
        self._processes.append(process)
        while not (found := re.search(ready, log.read_text())):
            assert process.poll() is None, log.read_text()
            time.sleep(0.1)
        return found


@pytest.fixture(scope="session")
def machines():
    return Machines


@pytest.fixture(scope="session")
def cluster(tmp_path_factory):
    with Machines(tmp_path_factory.mktemp("cluster")) as started:
        started.add_worker()
        started.add_worker()
        yield started
