"""Finds USB pedals through hidapi and reads their reports on a thread."""

import contextlib
import importlib
import sys
import threading
from collections.abc import Collection
from dataclasses import dataclass
from typing import Any

from PySide6.QtCore import QObject, Signal

RESCAN_SECONDS = 2.0

_POINTERS_AND_KEYBOARDS = {(0x01, 0x01), (0x01, 0x02), (0x01, 0x06), (0x01, 0x07)}
_SECURITY_KEYS = 0xF1D0


@dataclass(frozen=True)
class Device:
    vendor: int
    product: int
    name: str
    path: bytes


def library() -> Any:
    # On Linux, the module named hid goes through libusb, which takes a device away from the system.
    return importlib.import_module("hidraw" if sys.platform == "linux" else "hid")


def devices(vendor: int = 0, product: int = 0) -> list[Device]:
    """One entry for each device that could be a pedal. Keyboards, mice and security keys are never read."""
    listed = library().enumerate(vendor, product)
    off_limits = {
        each["path"]
        for each in listed
        if (each["usage_page"], each["usage"]) in _POINTERS_AND_KEYBOARDS
        or each["usage_page"] == _SECURITY_KEYS
    }
    found = {}
    # Of a device's interfaces, the maker's own has the highest usage page, and so is the one kept.
    for each in sorted(listed, key=lambda each: each["usage_page"]):
        if each["path"] not in off_limits:
            ids = each["vendor_id"], each["product_id"]
            name = f"{each['manufacturer_string'] or ''} {each['product_string'] or ''}".strip()
            found[ids] = Device(*ids, name or "{:04x}:{:04x}".format(*ids), each["path"])
    return list(found.values())


def refusal(device: Device) -> str:
    if sys.platform != "linux":
        return f"“{device.name}” cannot be read. Close any other program that uses it."
    ids = f'ATTRS{{idVendor}}=="{device.vendor:04x}", ATTRS{{idProduct}}=="{device.product:04x}"'
    return (
        f"“{device.name}” cannot be read. Put this line in /etc/udev/rules.d/70-earmark-pedal.rules and plug"
        f' it in again: SUBSYSTEM=="hidraw", {ids}, TAG+="uaccess"'
    )


class PedalReader(QObject):
    """Reads the first of the wanted devices that is plugged in, and waits for it again when it goes."""

    connected = Signal(object)
    refused = Signal(object)
    reported = Signal(bytes)
    lost = Signal()

    def __init__(self, wanted: Collection[tuple[int, int]], parent: QObject) -> None:
        super().__init__(parent)
        self._wanted = wanted
        self._closed = threading.Event()
        self._thread = threading.Thread(target=self._run, name="pedal", daemon=True)

    def start(self) -> None:
        self._thread.start()

    def close(self) -> None:
        self.blockSignals(True)
        self._closed.set()
        self._thread.join()
        self.deleteLater()

    def _run(self) -> None:
        refused = None
        while not self._closed.is_set():
            device = next((device for ids in self._wanted for device in devices(*ids)), None)
            if device and self._read(device):
                refused = None
            else:
                if device and device != refused:
                    self.refused.emit(device)
                refused = device
            self._closed.wait(RESCAN_SECONDS)

    def _read(self, device: Device) -> bool:
        """False if it cannot be opened."""
        handle = library().device()
        try:
            handle.open_path(device.path)
        except OSError:
            return False
        self.connected.emit(device)
        with contextlib.closing(handle), contextlib.suppress(OSError):
            while not self._closed.is_set():
                if report := handle.read(64, 100):
                    self.reported.emit(bytes(report))
        self.lost.emit()
        return True
