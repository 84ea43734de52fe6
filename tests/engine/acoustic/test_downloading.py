"""A download that is stopped or killed ends, and leaves no part files. The hub is a mock on this machine."""

import hashlib
import os
import subprocess
import sys
import threading
import time
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from filelock import FileLock

from tests.conftest import ROOT

PART, PARTS = bytes(1 << 16), 400
DOWNLOAD = """
import sys
from engine.acoustic import installation
from engine.errors import Cancelled
from engine.progress import Progress

class Stopping(Progress):
    def update(self, stage, done=0, total=None):
        if "stop" in sys.argv and done > 100_000:
            raise Cancelled

try:
    installation.CTC.download(Stopping())
except Cancelled:
    print("stopped")
"""


class Hub(BaseHTTPRequestHandler):
    """Offers the weights through Xet too, as the real one does, and sends them slowly."""

    def do_HEAD(self):
        self.large = self.path.endswith(".safetensors")
        self.send_response(200)
        self.send_header("X-Repo-Commit", self.path.split("/")[-2])
        self.send_header("ETag", hashlib.sha256(self.path.encode()).hexdigest())
        self.send_header("Content-Length", len(PART) * (PARTS if self.large else 1))
        if self.large:
            self.send_header("X-Xet-Hash", "a" * 64)
            self.send_header("X-Xet-Refresh-Route", f"http://127.0.0.1:{self.server.server_port}/xet/token")
        self.end_headers()

    def do_GET(self):
        if "xet" in self.path:
            self.send_error(404)
            return
        self.do_HEAD()
        with suppress(ConnectionError):
            for _ in range(PARTS if self.large else 1):
                self.wfile.write(PART)
                self.server.sent += 1
                time.sleep(self.server.pause)

    def log_message(self, *_):
        pass


@pytest.fixture
def hub(tmp_path, monkeypatch):
    with ThreadingHTTPServer(("127.0.0.1", 0), Hub) as server:
        server.sent, server.pause = 0, 0.05
        threading.Thread(target=server.serve_forever, daemon=True).start()
        for name in [name for name in os.environ if name.startswith("HF_")]:
            monkeypatch.delenv(name)
        monkeypatch.setenv("HF_ENDPOINT", f"http://127.0.0.1:{server.server_port}")
        monkeypatch.setenv("HF_HOME", str(tmp_path))
        for name in ("NO_PROXY", "no_proxy"):
            monkeypatch.setenv(name, "*")
        yield server
        server.shutdown()


def download(*arguments):
    return subprocess.Popen([sys.executable, "-c", DOWNLOAD, *arguments], cwd=ROOT, stdout=subprocess.PIPE)


def part_files(folder):
    return list(folder.rglob("*.incomplete"))


def wait_until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)


def test_a_stopped_download_ends_at_once(hub, tmp_path):
    assert download("stop").communicate()[0].strip() == b"stopped"
    assert hub.sent < PARTS / 4 and not part_files(tmp_path)


def test_a_killed_download_leaves_no_part_file(hub, tmp_path):
    with download() as process:
        try:
            wait_until(lambda: hub.sent > 5 or process.poll())
            assert part_files(tmp_path)
        finally:
            process.kill()
    wait_until(lambda: not part_files(tmp_path))


def test_earlier_part_files_are_cleared_unless_someone_is_writing_them(hub, tmp_path):
    hub.pause, model = 0, "models--nvidia--parakeet-ctc-0.6b"
    (blobs := tmp_path / "hub" / model / "blobs").mkdir(parents=True)
    for name in ("dead.0123abcd.incomplete", "dead.incomplete", "live.0123abcd.incomplete"):
        (blobs / name).write_bytes(PART)
    with FileLock(tmp_path / "hub" / ".locks" / model / "live.lock"), download() as process:
        assert process.wait() == 0
    assert part_files(tmp_path) == [blobs / "live.0123abcd.incomplete"]
    assert next(tmp_path.rglob("model.safetensors")).stat().st_size == len(PART) * PARTS
