"""Getting the second speech model never stands in the way. Small files stand for the published ones."""

import hashlib
import os
import socket
import subprocess
import sys
import time

import pytest

from engine.acoustic import installation, parakeet
from engine.acoustic.installation import CTC, TRANSDUCER
from engine.commands.setup import setup
from engine.errors import EarmarkError
from engine.jobs.workers import HERE
from engine.office.transcription import prepare_second_pass
from tests.conftest import ROOT


def publish(model, folder):
    folder.mkdir(parents=True, exist_ok=True)
    for name in model.published:
        (folder / name).write_text(model.key + name)
    return folder


class Hub:
    def __init__(self, folder):
        self.folder, self.asked, self.offline = folder, [], False

    def fetch(self, repository, *_):
        self.asked.append(repository)
        if self.offline:
            raise ConnectionError
        return publish(CTC if repository == CTC.repository else TRANSDUCER, self.folder / repository)


@pytest.fixture
def hub(tmp_path, monkeypatch):
    def build(_source, target, _progress):
        for name in TRANSDUCER.built:
            (target / name).write_text("built")

    monkeypatch.setenv("EARMARK_CACHE", str(tmp_path / "cache"))
    for name in ("EARMARK_QUICK", "EARMARK_SPEECH_MODEL"):
        monkeypatch.delenv(name, raising=False)
    for model in (CTC, TRANSDUCER):
        for name in model.published:
            monkeypatch.setitem(
                model.published, name, hashlib.sha256((model.key + name).encode()).hexdigest()
            )
    monkeypatch.setattr(parakeet, "build", build)
    monkeypatch.setattr("engine.recognition.drafting.warm_up", lambda progress: None)
    monkeypatch.setattr(installation, "require_reachable", lambda *_: None)
    monkeypatch.setattr(installation, "fetch_files", (made := Hub(tmp_path / "hub")).fetch)
    return made


def told_when_drafting():
    told = []
    assert prepare_second_pass(HERE, told.append) == (not told)
    return told


def test_setup_gets_both(hub):
    setup()
    assert hub.asked == [CTC.repository, TRANSDUCER.repository] and TRANSDUCER.ready


def test_drafting_gets_what_a_quick_setup_left(hub):
    setup(quick=True)
    assert CTC.ready and not TRANSDUCER.ready
    assert not told_when_drafting() and TRANSDUCER.ready


def test_one_folder_serves_both(hub, tmp_path):
    for model in (CTC, TRANSDUCER):
        publish(model, tmp_path / "stick" / model.repository.partition("/")[2])
    setup(tmp_path / "stick")
    assert CTC.ready and TRANSDUCER.ready and not hub.asked


@pytest.mark.parametrize("by_variable", [False, True])
def test_a_folder_with_the_first_alone_works_offline_and_another_adds_the_second(
    hub, tmp_path, monkeypatch, capsys, by_variable
):
    folder = publish(CTC, tmp_path / "first")
    if by_variable:
        monkeypatch.setenv("EARMARK_SPEECH_MODEL", str(folder))
    setup(None if by_variable else folder)
    assert "does not hold the second speech model" in capsys.readouterr().err
    [line] = told_when_drafting()
    assert "first pass alone" in line and "earmark setup" in line
    setup(publish(TRANSDUCER, tmp_path / "second"))
    assert not told_when_drafting() and not hub.asked


def test_a_damaged_copy_in_the_folder_is_an_error(hub, tmp_path):
    publish(CTC, tmp_path)
    (publish(TRANSDUCER, tmp_path / "parakeet-tdt-0.6b-v3") / "model.safetensors").write_text("cut")
    with pytest.raises(EarmarkError, match=r"model\.safetensors is damaged"):
        setup(tmp_path)
    assert CTC.ready and not TRANSDUCER.ready


def test_after_a_failure_only_setup_tries_again_that_day(hub, monkeypatch, capsys):
    setup(quick=True)
    hub.offline, hub.asked = True, []
    assert "Cannot download" in told_when_drafting()[0]
    assert "not installed" in told_when_drafting()[0] and len(hub.asked) == 1
    setup()
    assert "first pass alone" in capsys.readouterr().err and len(hub.asked) == 2
    hub.offline, tomorrow = False, time.time() + 25 * 3600
    monkeypatch.setattr(time, "time", lambda: tomorrow)
    assert not told_when_drafting()


def test_a_damaged_build_is_made_again_or_done_without(hub):
    setup()
    for hub.offline in (False, True):
        (TRANSDUCER.folder / "decoder.onnx").write_text("other")
        assert bool(told_when_drafting()) == hub.offline != TRANSDUCER.undamaged


def test_it_can_be_turned_off(hub, monkeypatch):
    monkeypatch.setenv("EARMARK_QUICK", "1")
    setup()
    assert not prepare_second_pass(HERE, pytest.fail) and hub.asked == [CTC.repository]


def test_a_hub_that_never_answers_costs_one_timeout(tmp_path):
    script = "from engine.acoustic.installation import TRANSDUCER; TRANSDUCER.download()"
    with socket.create_server(("127.0.0.1", 0)) as silent:
        own = {name: value for name, value in os.environ.items() if not name.startswith("HF_")}
        own |= {"HF_ENDPOINT": f"http://127.0.0.1:{silent.getsockname()[1]}", "HF_HOME": str(tmp_path)}
        own |= {"HF_HUB_ETAG_TIMEOUT": "1", "NO_PROXY": "*", "no_proxy": "*"}
        ran = subprocess.run(
            [sys.executable, "-c", script], cwd=ROOT, env=own, capture_output=True, timeout=50
        )
    assert b"Cannot download the second speech model" in ran.stderr
