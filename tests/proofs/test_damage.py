"""An interrupted download, a damaged cache and a dead engine never give a wrong draft, or lose an edit."""

import hashlib
import os
import random
import shutil
import sys
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import psutil
import pytest

from engine.acoustic import installation
from engine.acoustic.config import BUILT_IN
from engine.audio.recording import Recording
from engine.workspace.store import Workspace
from tests.proofs.forks import EFFORT, command, forked, succeed
from tests.proofs.office import DRAFTED, SAYINGS, contents
from tests.proofs.typist import Typist

pytestmark = pytest.mark.speech

SAID = SAYINGS.with_suffix(".truth.txt")
PUBLISHED = random.Random(0).randbytes(300_000)  # Each of the mock hub's files.


def cut(file):
    file.truncate(file.seek(0, os.SEEK_END) // 2)


def overwritten(file):
    """Too little to change the size, or to stop the file from being parsed."""
    file.seek(file.seek(0, os.SEEK_END) * 3 // 5)
    file.write(b"1234")


def damage(path, how):
    if path.stat().st_nlink > 1:  # It is the user's own file too.
        shutil.copyfile(path, path.with_name("copy")).replace(path)
    with path.open("r+b") as file:
        how(file)


CACHED = {
    "compiled/engine.scoring.*": ("score", SAID, SAID.with_name("synthesize.py")),
    "built/*/starter.elm": ("lm", "eval", "starter", SAID),
    "built/*/vocabulary.npz": ("transcribe", SAYINGS, "--format", "json"),
    "built/*/style.npz": ("format", SAID, "--workspace", "new"),
}


@pytest.mark.parametrize("kind", CACHED)
def test_what_is_damaged_in_the_cache_is_built_again(kind, location, own_cache, earmark, monkeypatch):
    monkeypatch.chdir(location.parent)
    Workspace("new").close()
    expected = earmark(*CACHED[kind])
    assert expected.returncode == 0 and expected.stdout
    for how in (overwritten, cut)[:EFFORT]:
        for file in (files := list(own_cache.glob(kind))):
            damage(file, how)
        damaged = [file.read_bytes() for file in files]
        assert earmark(*CACHED[kind]).stdout == expected.stdout
        assert [file.read_bytes() for file in files] != damaged


@pytest.mark.parametrize("how", [cut, overwritten])
@pytest.mark.parametrize("name", ["model.onnx", "weights.bin", "tokens.json"])
def test_a_damaged_speech_model_is_never_run(name, how, office, location, own_cache, tmp_path, monkeypatch):
    monkeypatch.setenv("EARMARK_SPEECH_MODEL", str(tmp_path))  # So that it cannot be built again.
    damage(installation.CTC.folder / name, how)
    ran = forked(command, "transcribe", office / "clip.wav", "--model", "none")
    assert "cached speech model is damaged" in ran.errors and "does not hold" in ran.complaint
    assert not ran.out and not installation.CTC.ready


def draft_from_damaged_emissions(clip):
    arguments = "transcribe", clip, "--model", "starter", "--format", "json"
    drafts, key = [succeed(*arguments)], (Recording(clip).fingerprint, *BUILT_IN.key)
    with Workspace() as workspace:
        stored = workspace.emissions.get(*key)
        for damaged in (stored[: len(stored) // 2], stored[:-9000] + bytes(2000) + stored[-7000:]):
            workspace.emissions.put(*key, damaged)
            drafts.append(succeed(*arguments))
            assert workspace.emissions.get(*key) != damaged
    return drafts


def test_damaged_emissions_are_computed_again(office, location):
    [draft] = set(forked(draft_from_damaged_emissions, office / "clip.wav"))
    assert "pressure" in draft


@pytest.mark.parametrize("how", [cut, overwritten])
def test_a_damaged_language_model_is_refused(how, location):
    damage(next(location.glob("models/*")), how)
    assert "damaged" in forked(command, "transcribe", SAYINGS).complaint


class Hub(BaseHTTPRequestHandler):
    def do_HEAD(self):
        self.send_response(200)
        self.send_header("X-Repo-Commit", self.path.split("/")[-2])
        self.send_header("ETag", hashlib.sha256(self.path.encode()).hexdigest())
        self.send_header("Content-Length", len(PUBLISHED))
        self.end_headers()

    def do_GET(self):
        self.do_HEAD()
        self.wfile.write(self.server.sent if self.path.endswith(".safetensors") else PUBLISHED)

    def log_message(self, *_):
        pass


def install_from_the_mock_hub(sendings):
    """The mock's files stand for the published ones, and building from them is left out."""
    assert "huggingface_hub" not in sys.modules  # It reads its address once.
    server = ThreadingHTTPServer(("127.0.0.1", 0), Hub)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    os.environ.update(HF_ENDPOINT=f"http://127.0.0.1:{server.server_port}", NO_PROXY="*", no_proxy="*")
    installation.CTC.published.update(
        dict.fromkeys(installation.CTC.published, hashlib.sha256(PUBLISHED).hexdigest())
    )
    time.sleep = lambda _: None  # Between the hub library's own attempts.
    complaints = []
    for server.sent in sendings:
        complaints.append(command("setup").complaint)
        assert not installation.CTC.ready
    server.sent = PUBLISHED
    return complaints, (installation.CTC.download() / "model.safetensors").read_bytes()


def test_an_interrupted_or_garbled_download_can_be_tried_again(office, tmp_path, monkeypatch):
    monkeypatch.setenv("EARMARK_CACHE", str(tmp_path / "cache"))
    monkeypatch.setenv("HF_HOME", str(tmp_path / "hub"))
    for name in ("EARMARK_SPEECH_MODEL", "HF_HUB_CACHE", "HF_HUB_OFFLINE", "HF_TOKEN"):
        monkeypatch.delenv(name, raising=False)
    (interrupted, garbled), fetched = forked(install_from_the_mock_hub, [PUBLISHED[:1000], PUBLISHED[::-1]])
    assert "Cannot download" in interrupted and "try again" in interrupted
    assert "damaged" in garbled and "Try again" in garbled
    assert fetched == PUBLISHED


def lose_the_engine_while_drafting(location):
    def engines():
        return [child for child in psutil.Process().children() if "spawn_main" in " ".join(child.cmdline())]

    typist = Typist.at(location)
    typist.open(DRAFTED)  # Its draft is out of date, so the engine starts on another.
    typist.wait(engines)
    engines()[0].kill()
    typist.type(" Seen in room 12.")
    typist.wait(lambda: typist.problems)
    told = typist.problems
    [(_, draft_again)] = [notice.button for notice in typist.context.notices.shown if notice.level == "error"]
    draft_again()
    typist.wait(lambda: not typist.context.workspace.dictations.get(DRAFTED).needs_draft)
    typist.window.close()
    return told


def test_a_dead_engine_is_reported_and_the_next_draft_starts_another(location):
    [told] = forked(lose_the_engine_while_drafting, location)
    assert "engine stopped" in told
    report, _ = forked(contents, location)["text", "sayings"]
    assert "120/80" in report and report.endswith(" Seen in room 12.")
