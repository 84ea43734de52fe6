"""Two senders and their receiver are killed at seeded moments. No delivery is lost, and none filed twice."""

import os
import signal
import subprocess
import sys
import time
from collections import Counter, defaultdict
from contextlib import suppress

from engine.office.delivery.routes import save_route
from engine.workspace.records import Audio, Job
from engine.workspace.routes import Route
from engine.workspace.store import Workspace
from tests.conftest import ROOT
from tests.proofs.forks import EFFORT, PATIENCE
from tests.proofs.senders import CORRECTED, SHARES, text_of
from tests.record_system import RecordSystem


def deliver(route, jobs, meanwhile=lambda: None):
    """Returns how often the senders were killed."""
    with Workspace() as workspace:
        save_route(workspace, route)
        for job in range(1, jobs + 1):
            workspace.dictations.add("visit", "Lee", Audio(b"%d" % job, 1.0), job=Job("Doe, Jane", f"R{job}"))
        command = [sys.executable, "-m", "tests.proofs.senders", workspace.location]
        senders = [
            subprocess.Popen([*command, str(share), "1"], cwd=ROOT, stdout=subprocess.PIPE, process_group=0)
            for share in range(SHARES)
        ]
        try:
            deadline = time.monotonic() + PATIENCE * EFFORT
            while None in (ended := [each.poll() for each in senders]):
                assert not any(ended) and time.monotonic() < deadline
                meanwhile()
                time.sleep(0.02)
        finally:
            for each in senders:
                with suppress(ProcessLookupError):
                    os.killpg(each.pid, signal.SIGKILL)
        assert not any(ended) and workspace.outbox.counts() == (0, 0)
        return sum(int(each.communicate()[0]) for each in senders)


def test_a_thousand_messages(tmp_path):
    jobs, deaths = 800 * EFFORT, 0

    def revive():
        nonlocal deaths
        if system.process.poll() is not None:
            assert system.process.returncode == -signal.SIGKILL
            system.start((deaths := deaths + 1) * 7919)

    with RecordSystem(tmp_path).start(1) as system:
        kills = deliver(Route("Chart", "hl7", host="127.0.0.1", port=system.port), jobs, revive)
    received = system.received()
    filed, charts = {each["key"]: each for each in received if not each["repeat"]}, defaultdict(list)
    for each in filed.values():
        charts[each["record"]].append(each)
    print(f"\n{len(filed)} filed, {len(received) - len(filed)} repeats; {kills} + {deaths} kills")
    assert len(filed) == 1000 * EFFORT < len(received) and min(kills, deaths) > 20
    assert all(each["raw"] == filed[each["key"]]["raw"] for each in received)
    for job in range(1, jobs + 1):
        chart = charts[f"R{job}"]
        expected = [("T02", "", [text_of(job)]), ("T10", chart[0]["document"], [text_of(job, True)])]
        assert [(each["event"], each["parent"], each["lines"]) for each in chart] == expected[
            : 1 + (job % CORRECTED == 0)
        ]


def test_files_that_are_collected_as_they_come(tmp_path):
    (folder := tmp_path / "out").mkdir()
    jobs, collected, times = 120 * EFFORT, {}, Counter()

    def collect():
        for file in folder.glob("[!.]*"):
            content = file.rename(tmp_path / "taken").read_text()
            assert collected.setdefault(file.name, content) == content
            times[file.name] += 1

    kills = deliver(Route("Out", "text", folder=str(folder), pattern="{record}"), jobs, collect)
    collect()
    print(f"\n{len(collected)} files, {times.total() - len(times)} repeats; {kills} kills")
    expected = {f"R{job}.txt": text_of(job) for job in range(1, jobs + 1)}
    expected |= {
        f"R{job}_correction.txt": text_of(job, True) for job in range(CORRECTED, jobs + 1, CORRECTED)
    }
    assert collected.keys() == expected.keys() and kills > 5 and not list(folder.iterdir())
    assert all(text in collected[name] for name, text in expected.items())
