import numpy as np
import pytest
from PySide6.QtCore import QPoint, Qt

from engine.audio.playback import Sound
from gui.playback.transport import Transport
from gui.playback.waveform import Waveform, row_peaks
from tests.sounds import hiss, pcm, tone

SOUND = Sound(pcm(tone(10), hiss(10), tone(100)))


@pytest.fixture
def waveform(context, qtbot):
    waveform = Waveform(context)
    qtbot.addWidget(waveform)
    waveform.resize(150, 600)
    context.player.load(SOUND)
    return waveform


def colors_at(waveform, seconds):
    image = waveform.grab().toImage()
    return [image.pixelColor(x, round(waveform.y_of(seconds))) for x in range(image.width())]


def test_a_click_seeks(context, waveform, qtbot):
    with qtbot.waitSignal(waveform.clicked):
        qtbot.mouseClick(waveform, Qt.MouseButton.LeftButton, pos=QPoint(80, round(waveform.y_of(25))))
    assert context.player.position == pytest.approx(25, abs=0.1)


def test_speech_marks_and_what_was_heard_are_drawn_at_their_times(context, waveform):
    color = context.theme.color
    waveform.set_marks([(12, 13)], [(16, 18)])
    waveform.set_heard([(0, 4), (2, 3)])
    assert colors_at(waveform, 3.5).count(color("wave_heard")) > 50
    assert colors_at(waveform, 7).count(color("wave")) > 50
    assert colors_at(waveform, 14).count(color("wave")) < 5
    assert color("must_check") in colors_at(waveform, 12.5)
    assert color("gap_fill") in colors_at(waveform, 17)


def test_the_view_follows_the_position(context, waveform):
    for seconds in (100, 120, 3):
        context.player.seek(seconds)
        assert context.theme.color("playhead") in colors_at(waveform, seconds)


def test_zooming_by_key_keeps_the_position_in_its_place(context, waveform):
    context.player.seek(60)
    y, span = waveform.y_of(60), waveform.span
    context.actions["playback.zoom_in"].trigger()
    assert waveform.span < span
    assert waveform.y_of(60) == pytest.approx(y)


def test_a_click_in_the_recording_survives_any_zoom():
    samples = np.zeros(600 * 16000, np.int16)
    samples[5_000_000] = 32767
    peaks = row_peaks(Sound(samples), np.linspace(0, 600, 101))
    assert np.flatnonzero(peaks).tolist() == [52]


def test_the_transport_shows_and_sets_the_time(context, qtbot):
    transport = Transport(context)
    qtbot.addWidget(transport)
    assert not context.actions["playback.toggle"].isEnabled()
    context.player.load(SOUND, 65)
    assert (transport.elapsed.text(), transport.length.text()) == ("1:05", "2:00")
    qtbot.mouseClick(transport.scrubber, Qt.MouseButton.LeftButton)
    assert context.player.position == pytest.approx(60, abs=2)
    assert transport.elapsed.text() in ("0:58", "0:59", "1:00")
