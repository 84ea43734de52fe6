"""The real libraries, against a sound server of the test's own."""

import ctypes
import shutil
import sys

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
    first = player.outlet.stream
    qtbot.waitUntil(lambda: player.position > 0.1, timeout=20_000)
    ctypes.PyDLL(None).usleep(500_000)  # Sleeps without letting go of the interpreter.
    qtbot.waitUntil(lambda: first.dropouts > 0, timeout=20_000)
    player.seek(5)
    assert player.playing
    assert player.outlet.stream.latency > first.latency


def test_a_missing_portaudio_names_the_remedy(monkeypatch):
    monkeypatch.setenv("PULSE_SERVER", "unix:/nonexistent")
    monkeypatch.delitem(sys.modules, "sounddevice", raising=False)
    monkeypatch.setattr("ctypes.util.find_library", lambda name: None)
    monkeypatch.setattr("platform.system", lambda: "Linux")
    with pytest.raises(NoSound, match="libportaudio2"):
        PortAudio().outputs()
