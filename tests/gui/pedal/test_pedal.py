"""The reports here were written from the pedals' known layouts. No physical pedal was used."""

import queue
import sys

import pytest
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

from engine.audio.playback import Sound
from engine.errors import EarmarkError
from gui.pedal import devices
from gui.pedal import dialog as dialog_module
from gui.pedal.control import PedalControl
from gui.pedal.devices import PRESETS, LayoutLearner, Pedal, PedalLayout
from gui.pedal.dialog import PedalDialog
from tests.sounds import pcm, tone

INFINITY, PHILIPS, UNKNOWN = (0x05F3, 0x00FF), (0x0911, 0x1844), (0x07B4, 0x0218)


class Hid:
    """Takes hidapi's place, and is its own device handle."""

    def __init__(self):
        self.listed, self.reports, self.allowed = [], queue.Queue(), True

    def plug(self, ids, usage_page=0xFF00, usage=1):
        names = {"manufacturer_string": "Maker", "product_string": "Pedal", "path": b"%d" % len(self.listed)}
        self.listed.append(
            dict(names, vendor_id=ids[0], product_id=ids[1], usage_page=usage_page, usage=usage)
        )

    def enumerate(self, vendor, product):
        return [
            each
            for each in self.listed
            if (vendor, product) in ((0, 0), (each["vendor_id"], each["product_id"]))
        ]

    def device(self):
        return self

    def open_path(self, path):
        if not self.allowed:
            raise OSError("open failed")

    def read(self, length, timeout):
        if not self.listed:
            raise OSError("read error")
        try:
            return self.reports.get(timeout=0.005)
        except queue.Empty:
            return []

    def close(self):
        pass


@pytest.fixture
def hid(monkeypatch):
    hid = Hid()
    monkeypatch.setattr(devices, "library", lambda: hid)
    monkeypatch.setattr(devices, "RESCAN_SECONDS", 0.01)
    monkeypatch.setattr(dialog_module, "SETTLE_MILLISECONDS", 0)
    return hid


@pytest.fixture
def player(context):
    context.player.load(Sound(pcm(tone(60))), position=30)
    return context.player


def taught(presses, rest, idles=False):
    lesson = LayoutLearner()
    lesson.rest = rest if idles else None
    for pedal, report in zip(Pedal, presses, strict=True):
        reports = [rest] * idles + [report, report, rest]
        assert [lesson.take_report(pedal, each) for each in reports][-2:] == [False, True]
    return PedalLayout("Pedal", 1, 2, lesson.bits())


def test_hidapi_lists_devices_without_failing():
    assert all(isinstance(device, devices.Device) for device in devices.devices())


@pytest.mark.parametrize("layout", PRESETS)
def test_presets(layout):
    held = [set(layout.held(bytes([bits, 0]))) for bits in (0, 1, 2, 4, 3, 8)]
    assert held == [set(), {"rewind"}, {"play"}, {"forward"}, {"rewind", "play"}, set()]


@pytest.mark.parametrize("idles", [False, True])
@pytest.mark.parametrize(
    ("presses", "rest"),
    [
        ([b"\0\0\4\0", b"\0\0\0\2", b"\0\0\x08\0"], b"\0\0\0\0"),  # Flags in two bytes.
        ([b"\7\xfe", b"\7\xfd", b"\7\xfb"], b"\7\xff"),  # A report number, and flags that clear.
        ([b"\1", b"\2", b"\3"], b"\0"),  # Numbered pedals.
    ],
)
def test_a_lesson_learns_any_layout(presses, rest, idles):
    layout = taught(presses, rest, idles)
    assert [layout.held(report) for report in presses] == [{pedal} for pedal in Pedal]
    assert not layout.held(rest)


def test_one_pedal_cannot_do_two_things():
    with pytest.raises(EarmarkError, match="taken"):
        taught([b"\1", b"\1", b"\4"], b"\0")


def test_keyboards_mice_and_security_keys_are_not_offered(hid):
    hid.plug((1, 1), 0x01, 0x06)
    hid.plug((1, 2), 0x01, 0x02)
    hid.plug((1, 3), 0xF1D0, 0x01)
    hid.plug(PHILIPS, 0x01, 0x02)
    hid.plug(PHILIPS, 0xFFA0, 0x01)
    assert [device.path for device in devices.devices()] == [b"4"]


def test_hold_to_play_through_unplugging_and_replugging(context, player, speaker, hid, qtbot):
    control = PedalControl(context)
    hid.plug(INFINITY)
    hid.reports.put([2, 0])
    qtbot.waitUntil(lambda: player.playing)
    speaker.pull(3)
    hid.listed.clear()
    qtbot.waitUntil(lambda: control.device is None)
    assert (player.playing, player.position) == (False, pytest.approx(32, abs=0.05))
    hid.plug(PHILIPS)
    hid.reports.put([2])
    qtbot.waitUntil(lambda: player.playing)
    hid.reports.put([0])
    qtbot.waitUntil(lambda: not player.playing)


def test_a_held_pedal_keeps_winding_and_play_resumes(context, player, hid, qtbot):
    control = PedalControl(context)
    control.hold(frozenset({Pedal.PLAY}))
    control.hold(frozenset({Pedal.PLAY, Pedal.REWIND}))
    assert (player.playing, player.position) == (False, 29)
    qtbot.waitUntil(lambda: player.position <= 27)
    control.hold(frozenset({Pedal.PLAY}))
    assert player.playing
    control.hold(frozenset())
    before = player.position
    control.hold(frozenset({Pedal.FORWARD}))
    control.hold(frozenset())
    assert (player.playing, player.position) == (False, before + 1)


def test_tap_to_play(context, player, hid):
    context.settings.set("pedal.latch", True)
    control = PedalControl(context)
    for playing in (True, False):
        control.hold(frozenset({Pedal.PLAY}))
        control.hold(frozenset())
        assert player.playing is playing


@pytest.mark.skipif(sys.platform != "linux", reason="udev")
def test_a_pedal_that_may_not_be_read_gets_its_udev_rule(context, hid, qtbot):
    hid.allowed = False
    hid.plug(INFINITY)
    PedalControl(context)
    qtbot.waitUntil(lambda: bool(context.notices.shown))
    assert 'ATTRS{idVendor}=="05f3", ATTRS{idProduct}=="00ff"' in context.notices.shown[0].text
    hid.allowed = True
    qtbot.waitUntil(lambda: not context.notices.shown)


def test_press_each_pedal(context, player, hid, qtbot):
    hid.plug(UNKNOWN)
    dialog = PedalDialog(context)
    qtbot.waitUntil(lambda: dialog.device.count() == 2)
    dialog.device.setCurrentIndex(1)
    dialog.teach()
    qtbot.wait(100)
    for bits in (16, 0, 64, 0, 32, 0):
        hid.reports.put([0, 0, bits])
    qtbot.waitUntil(lambda: dialog.states[Pedal.FORWARD].text() == "Learned")
    dialog.accept()
    PedalControl(context)
    hid.reports.put([0, 0, 64])
    qtbot.waitUntil(lambda: player.playing)


def test_a_pedal_that_types_keys_plays_while_held(window, hid, qtbot):
    context = window.context
    context.player.load(Sound(pcm(tone(60))), position=30)
    dialog = PedalDialog(context)
    dialog.open()
    qtbot.waitUntil(lambda: QApplication.activeWindow() is dialog)
    dialog.teach()
    qtbot.keyClick(dialog, "b")
    assert "needed for typing" in dialog.complaint.text()
    for key in (Qt.Key.Key_F13, Qt.Key.Key_F8, Qt.Key.Key_F15):
        qtbot.keyClick(dialog, key)
    assert "in place of “Forward”" in dialog.states[Pedal.PLAY].text()
    dialog.accept()
    PedalControl(context)
    window.activateWindow()
    qtbot.waitUntil(lambda: QApplication.activeWindow() is window)
    QTest.keyPress(window.windowHandle(), Qt.Key.Key_F8)
    assert (context.player.playing, context.player.position) == (True, 30)
    QTest.keyRelease(window.windowHandle(), Qt.Key.Key_F8)
    assert not context.player.playing
