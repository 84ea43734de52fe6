import itertools

import numpy as np
import pytest

from engine.audio.playback import Sound
from engine.preferences import Preferences
from gui.playback.controls import SoundDialog
from gui.sound.output import Output
from gui.sound.player import Player
from tests.sounds import hiss, pcm, pitch, tone

SOUND = Sound(pcm(tone(4, 220), hiss(4), tone(4, 440)))


@pytest.fixture
def player(context):
    context.player.load(SOUND)
    return context.player


@pytest.fixture
def heard(player):
    spans = []
    player.heard.connect(lambda start, end: spans.append((start, end)))
    return spans


def near(seconds):
    return pytest.approx(seconds, abs=0.04)


@pytest.mark.parametrize("rate", [16000, 44100, 48000])
def test_plays_from_a_time_at_the_devices_rate(player, speaker, rate):
    speaker.rate = rate
    player.play(9)
    assert pitch(speaker.pull(1), rate) == pytest.approx(440, abs=1)
    assert player.position == near(10)


def test_the_position_is_what_leaves_the_device(player, speaker, heard):
    speaker.latency = 0.5
    player.play()
    speaker.pull(0.4)
    assert (player.position, heard) == (0, [])
    speaker.pull(1.1)
    assert player.position == near(1)


def test_a_stalled_device_moves_nothing(player, speaker):
    player.play()
    speaker.pull(1)
    speaker.alive = False
    speaker.pull(5)
    assert player.position == near(1)


def test_a_span_plays_whole_and_stops(player, speaker):
    player.change(skip_silences=True)
    player.play_span(3.5, 7)
    speaker.pull(3.3)
    assert player.playing
    assert not speaker.pull(1)[8000:].any()
    assert (player.playing, player.position) == (False, near(7))


def test_pause_steps_back_but_not_beyond_where_play_began(player, speaker):
    player.play()
    speaker.pull(3)
    player.pause()
    assert player.position == near(2)
    assert not speaker.pull(0.2).any()
    player.play()
    speaker.pull(0.3)
    player.pause()
    assert player.position == near(2)


def test_what_is_jumped_over_is_not_heard(player, speaker, heard):
    player.play()
    speaker.pull(1)
    player.seek(9)
    speaker.pull(1)
    player.stop()
    assert sum(end - start for start, end in heard) == near(2)
    assert not any(end > 1.05 and start < 9 for start, end in heard)


def test_heard_is_unbroken_through_speed_changes_and_skipped_silence(player, speaker, heard):
    player.change(skip_silences=True)
    player.play()
    speaker.pull(2)
    player.change(speed=2.0)
    speaker.pull(3.5)
    assert not player.playing
    assert (heard[0][0], heard[-1][1]) == (0, near(12))
    assert all(first[1] == second[0] for first, second in itertools.pairwise(heard))


def test_loading_another_sound_reports_nothing_of_the_old(player, speaker, heard):
    player.play()
    speaker.pull(1)
    heard.clear()
    player.load(Sound(pcm(tone(1))), position=5)
    assert not speaker.pull(0.5).any()
    assert (player.playing, player.position, heard) == (False, 1, [])


def test_speed_is_bounded_and_remembered(context, player, speaker):
    for _ in range(30):
        context.actions["playback.faster"].trigger()
    assert Player(speaker, Preferences()).speed == 2.5
    for _ in range(30):
        context.actions["playback.slower"].trigger()
    assert player.speed == 0.5


def test_with_no_device_it_says_so_and_still_seeks(context, player, speaker):
    speaker.plugged = []
    player.play(3)
    assert (player.playing, player.position) == (False, 3)
    assert "No sound device" in context.notices.shown[0].text


def test_a_stream_moved_to_the_speakers_falls_silent_at_once(context, player, speaker, qtbot):
    player.play()
    speaker.pull(2)
    speaker.plugged.pop(0)
    speaker.output = speaker.plugged[0]
    assert not speaker.pull(0.5).any()
    qtbot.waitUntil(lambda: not player.playing)
    assert player.position == near(1)
    player.play()
    assert not player.playing
    context.notices.press(context.notices.shown[0])
    assert speaker.pull(0.5).any()


def test_a_headset_unplugged_during_a_pause_blocks_play_until_it_is_back(context, player, speaker):
    player.play()
    player.pause()
    headset = speaker.plugged.pop(0)
    speaker.alive = False
    player.play()
    assert not player.playing
    assert "Speakers" in context.notices.shown[0].text
    speaker.plugged.insert(0, headset)
    player.play()
    assert player.playing
    assert not context.notices.shown


def test_a_jack_pauses_when_pulled_but_not_when_plugged_in(player, speaker, qtbot):
    loud = Output("card", "Built-in", "analog-output-speaker")
    speaker.plugged = [loud]
    player.play()
    speaker.output = Output("card", "Built-in", "analog-output-headphones")
    assert np.abs(speaker.pull(0.5)[-100:]).max() > 0.1
    speaker.output = loud
    qtbot.waitUntil(lambda: not player.playing)


def test_a_chosen_device_that_is_missing_is_not_replaced_unasked(context, player, speaker):
    player.outlet.choose(speaker.plugged.pop(0))
    player.play()
    assert not player.playing
    assert "USB headset" in context.notices.shown[0].text


def test_the_dialog_chooses_the_device(context, player, speaker, qtbot):
    dialog = SoundDialog(context)
    qtbot.waitUntil(lambda: dialog.device.count() == 3)
    dialog.device.setCurrentText("Speakers")
    dialog.accept()
    player.play()
    assert (player.playing, speaker.output.name) == (True, "Speakers")
