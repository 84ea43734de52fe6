"""The real libraries, against a sound server of the test's own."""

import ctypes
import shutil
import subprocess
import sys
import time

import numpy as np
import pytest

from engine.audio.playback import Sound
from engine.preferences import Preferences
from gui.sound.output import NoSound
from gui.sound.player import Player
from gui.sound.portaudio import PortAudio
from tests import null_sink
from tests.sounds import pcm, pitch, tone


@pytest.fixture
def server(monkeypatch):
    if not all(map(shutil.which, ("pulseaudio", "pactl", "parec"))):
        pytest.skip("needs PulseAudio")
    with null_sink.sound_server() as environment:
        monkeypatch.setenv("PULSE_SERVER", environment["PULSE_SERVER"])
        yield environment


@pytest.fixture
def player(server, qapp):
    player = Player(PortAudio(), Preferences())
    player.load(Sound(pcm(tone(60, 440))))
    yield player
    player.outlet.close()


def sounding(recorder):
    samples = recorder.samples
    return samples[np.abs(samples) > 0.01]


def test_sound_comes_out_of_the_chosen_device(server, player, qtbot):
    player.outlet.choose(next(each for each in player.outlet.system.outputs() if each.name == "Speakers"))
    with null_sink.Recorder(server, "speakers") as speakers, null_sink.Recorder(server, "headset") as headset:
        player.change(speed=1.5)
        player.play_span(1, 2.5)
        qtbot.waitUntil(lambda: not player.playing, timeout=20_000)
    assert pitch(speakers.samples, null_sink.RATE) == pytest.approx(440, abs=3)
    assert len(sounding(speakers)) / null_sink.RATE == pytest.approx(1, abs=0.2)
    assert not len(sounding(headset))


def test_unplugging_pauses_though_the_server_moves_the_stream(server, player, qtbot):
    player.play()
    qtbot.waitUntil(lambda: player.position > 0.2, timeout=20_000)
    with qtbot.waitSignal(player.failed, timeout=20_000) as failure:
        null_sink.unplug(server, "headset")
    assert "Speakers" in str(failure.args[0])
    with null_sink.Recorder(server, "speakers") as speakers:
        qtbot.wait(200)
        earlier = len(sounding(speakers))
        player.play()
        qtbot.wait(400)
    assert not player.playing
    assert len(sounding(speakers)) == earlier


def test_a_dropout_makes_the_next_buffer_larger(player, qtbot):
    player.play()
    first, asked = player.outlet.stream, player.outlet.system._latency
    qtbot.waitUntil(lambda: player.position > 0.1, timeout=20_000)
    subprocess.run(["sh", "-c", "kill -STOP $PPID; sleep 0.5; kill -CONT $PPID"], check=True)
    qtbot.waitUntil(lambda: first.dropouts > 0, timeout=20_000)
    player.seek(5)
    assert player.playing
    assert player.outlet.stream is not first and player.outlet.system._latency > asked


def test_sound_goes_on_while_the_window_keeps_the_interpreter(player, qtbot):
    player.play()
    qtbot.waitUntil(lambda: player.position > 1.5, timeout=20_000)
    before = player.outlet.stream.now()
    ctypes.PyDLL(None).usleep(400_000)  # Sleeps without letting go of the interpreter.
    assert player.outlet.stream.now() - before > 0.3


def test_what_was_queued_is_not_heard_after_a_stop_or_on_another_output(server, player, qtbot):
    with null_sink.Recorder(server, "headset") as headset:
        player.play()
        qtbot.waitUntil(lambda: player.position > 0.5, timeout=20_000)
        player.stop()
        qtbot.wait(1200)
    assert len(sounding(headset)) / null_sink.RATE < player.position + 0.4
    with null_sink.Recorder(server, "speakers") as speakers:
        player.play()
        qtbot.wait(300)
        null_sink.unplug(server, "headset")
        time.sleep(1.2)  # The window's thread notices nothing.
    assert len(sounding(speakers)) / null_sink.RATE < 0.4


def test_a_missing_portaudio_names_the_remedy(monkeypatch):
    monkeypatch.setenv("PULSE_SERVER", "unix:/nonexistent")
    monkeypatch.delitem(sys.modules, "sounddevice", raising=False)
    monkeypatch.setattr("ctypes.util.find_library", lambda name: None)
    monkeypatch.setattr("platform.system", lambda: "Linux")
    with pytest.raises(NoSound, match="libportaudio2"):
        PortAudio().outputs()
