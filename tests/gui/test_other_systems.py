"""The window's keys on macOS, and its sound and file dialogs on Windows."""

import sys
import threading
from types import SimpleNamespace

import pytest
from PySide6.QtCore import QSettings
from PySide6.QtWidgets import QFileDialog
from shiboken6 import delete

from gui.application import forget_folders
from gui.common import actions
from gui.pedal import devices
from gui.screens import SCREENS
from gui.sound.portaudio import PortAudio


@pytest.fixture
def mac(monkeypatch):
    monkeypatch.setattr(actions, "sys", SimpleNamespace(platform="darwin"))


def test_no_key_is_one_that_a_mac_keeps(mac, window):
    for name in SCREENS:
        window.screens.get(name)
    keys = {key for entry in window.context.actions.entries.values() for key in entry.keys}
    assert not keys & {"Ctrl+Shift+Q", "Ctrl+Space", "Ctrl+H", "Ctrl+M", "Ctrl+Tab", "Ctrl+`"}
    assert {"Meta+Shift+Q", "Meta+Shift+Space", "Meta+Shift+H"} <= keys
    assert "belongs to the system" in actions.objection("Ctrl+Shift+Q")


def test_the_pedals_library_is_loaded_on_the_windows_thread(context, monkeypatch):
    threads = []
    monkeypatch.setattr(devices, "library", lambda: threads.append(threading.current_thread()))
    devices.PedalReader([], context)
    assert threads == [threading.main_thread()]


def test_windows_lists_whole_names_and_no_sound_mapper(monkeypatch):
    headset = "Headset Earphone (Philips SpeechOne PSM6000)"
    listed = [("Microsoft Sound Mapper - Output", 0), (headset[:31], 0), (headset, 1)]
    library = SimpleNamespace(
        query_devices=lambda: [
            {"name": name, "hostapi": at, "max_output_channels": 2} for name, at in listed
        ],
        query_hostapis=lambda: [{"name": "MME"}, {"name": "Windows WASAPI"}],
        default=SimpleNamespace(hostapi=0),
    )
    monkeypatch.setattr("gui.sound.portaudio._library", lambda: library)
    monkeypatch.setattr("gui.sound.portaudio.server_outputs", lambda: None)
    assert [output.name for output in PortAudio().outputs()] == [headset]


@pytest.mark.skipif(sys.platform != "win32", reason="needs the registry")
@pytest.mark.qt_log_ignore("Cannot find font directory")
def test_a_patients_folder_does_not_stay_in_the_registry(qapp, tmp_path):
    def stored():
        settings = QSettings(QSettings.Scope.UserScope, "QtProject")
        return str([settings.value(key) for key in settings.allKeys()])

    (folder := tmp_path / "Petrossian").mkdir()
    dialog = QFileDialog()
    dialog.setDirectory(str(folder))
    delete(dialog)
    assert "Petrossian" in stored()
    forget_folders()
    assert "Petrossian" not in stored()
