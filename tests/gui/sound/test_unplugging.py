"""Where a dictation may sound without asking."""

from types import SimpleNamespace

import pytest

from engine.audio.playback import Sound
from gui.common.dialogs import Dialog
from gui.playback.controls import SoundDialog
from gui.sound.output import Output
from gui.sound.portaudio import PortAudio
from gui.supervisor.reader import DraftReader
from tests.sounds import pcm, tone

JACK = Output("card", "Headphones – Built-in", "analog-output-headphones")
LOUD = Output("card", "Speakers – Built-in", "analog-output-speaker")
FALLBACKS = [
    Output("built-in", "Speakers / Headphones"),
    Output("built-in", "Headphones (Realtek Audio)"),
    Output("dock", "USB headset"),
    JACK,
]


@pytest.fixture
def player(context):
    context.player.load(Sound(pcm(tone(8))))
    return context.player


@pytest.mark.parametrize("chosen", [True, False])
@pytest.mark.parametrize("headset", ["USB headset", "Speakers (Jabra Evolve)"])
@pytest.mark.parametrize("fallback", FALLBACKS, ids=lambda output: output.name)
def test_unplugging_pauses_whatever_the_other_device_is_called(
    context, player, speaker, qtbot, chosen, headset, fallback
):
    speaker.plugged = [Output("usb", headset), fallback]
    player.outlet.choose(speaker.plugged[0] if chosen else None)
    player.play()
    assert speaker.pull(0.2).any()
    speaker.plugged, speaker.output = [fallback], fallback
    assert not speaker.pull(0.2).any()
    qtbot.waitUntil(lambda: not player.playing)
    player.play()
    assert not player.playing
    context.notices.press(context.notices.shown[0])
    assert speaker.pull(0.2).any()


@pytest.mark.parametrize("fallback", FALLBACKS, ids=lambda output: output.name)
def test_nothing_stands_in_for_a_chosen_headset_that_is_missing_from_the_start(player, speaker, fallback):
    player.outlet.choose(speaker.plugged[0])
    speaker.plugged = [fallback]
    player.play()
    assert not player.playing


def test_a_chosen_jack_is_not_the_speaker_of_its_device(context, player, speaker, qtbot):
    player.outlet.choose(JACK)
    speaker.plugged = [LOUD]
    player.play()
    assert not player.playing
    dialog = SoundDialog(context)
    qtbot.waitUntil(lambda: dialog.device.count() == 3)
    dialog.device.setCurrentText(LOUD.name)
    dialog.accept()
    player.play()
    assert player.playing


@pytest.mark.parametrize("chosen", [True, False])
def test_a_headset_that_comes_back_plays_and_is_guarded_again(context, player, speaker, chosen):
    headset, loud = speaker.plugged = [speaker.plugged[0], FALLBACKS[0]]
    player.outlet.choose(headset if chosen else None)
    player.play()
    speaker.plugged, speaker.alive = [loud], False
    player.play(0)
    context.notices.press(context.notices.shown[0])
    speaker.plugged, speaker.output = [headset, loud], headset
    assert speaker.pull(0.2).any()
    speaker.plugged, speaker.output = [loud], loud
    assert not speaker.pull(0.2).any()


def test_a_device_does_not_take_the_place_of_its_unplugged_namesake(monkeypatch):
    devices = [{"name": "USB Audio", "max_output_channels": 2, "hostapi": 0, "index": at} for at in (0, 1)]
    library = SimpleNamespace(
        query_devices=lambda: devices,
        default=SimpleNamespace(hostapi=0),
        query_hostapis=lambda: [{"name": "ALSA"}],
        _terminate=lambda: None,
        _initialize=lambda: None,
    )
    monkeypatch.setattr("gui.sound.portaudio._library", lambda: library)
    monkeypatch.setattr("gui.sound.portaudio.server_outputs", lambda: None)
    both = PortAudio().outputs()
    devices.pop()
    assert len(set(both)) == 2
    assert PortAudio().outputs()[0] not in both


def test_the_side_by_side_view_keeps_to_the_editors_headset(context, player, speaker, qtbot, monkeypatch):
    player.play()
    player.outlet.close()
    speaker.plugged = [FALLBACKS[0]]
    asked = []
    monkeypatch.setattr(context.engine, "submit", lambda *_, **__: 0)
    monkeypatch.setattr(Dialog, "ask", lambda dialog: asked.append(dialog.ok_button.text()) or True)
    reader = DraftReader(context, SimpleNamespace(id=1, name="visit", verified=True), ["a"], ["a", "a"])
    reader.player.load(player.sound)
    reader.player.play()
    assert not reader.player.playing
    qtbot.waitUntil(lambda: reader.player.playing)
    reader.reject()
    assert asked == ["&Play there"]
