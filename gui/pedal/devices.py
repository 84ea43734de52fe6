"""USB pedals: finding them, reading their reports, and which bits mean which pedal."""

import contextlib
import importlib
import sys
import threading
from collections.abc import Collection
from dataclasses import asdict, dataclass, replace
from enum import StrEnum
from typing import Any

from PySide6.QtCore import QObject, Signal

from engine.errors import EarmarkError

RESCAN_SECONDS = 2.0

_POINTERS_AND_KEYBOARDS = {(0x01, 0x01), (0x01, 0x02), (0x01, 0x06), (0x01, 0x07)}
_SECURITY_KEYS = 0xF1D0


class Pedal(StrEnum):
    """One of the three pedals of a foot control."""

    REWIND = "rewind"
    PLAY = "play"
    FORWARD = "forward"


@dataclass(frozen=True)
class Bits:
    """Where in a device's report one pedal shows, and as what when it is down."""

    byte: int
    mask: int
    value: int

    def set_in(self, report: bytes) -> bool:
        return self.byte < len(report) and report[self.byte] & self.mask == self.value


@dataclass(frozen=True)
class PedalLayout:
    """The bits of each pedal, for one make of device."""

    name: str
    vendor: int
    product: int
    bits: dict[Pedal, Bits]

    def held(self, report: bytes) -> frozenset[Pedal]:
        return frozenset(pedal for pedal, bits in self.bits.items() if bits.set_in(report))

    def to_settings(self) -> dict[str, Any]:
        return asdict(self)

    @classmethod
    def from_settings(cls, stored: dict[str, Any]) -> "PedalLayout | None":
        try:
            bits = {
                Pedal(name): Bits(*(int(each[field]) for field in ("byte", "mask", "value")))
                for name, each in stored["bits"].items()
            }
            return cls(str(stored["name"]), int(stored["vendor"]), int(stored["product"]), bits)
        except (KeyError, TypeError, ValueError, AttributeError):
            return None


_LOW_BITS = {Pedal.REWIND: Bits(0, 1, 1), Pedal.PLAY: Bits(0, 2, 2), Pedal.FORWARD: Bits(0, 4, 4)}

PRESETS = (
    PedalLayout("Infinity IN-USB", 0x05F3, 0x00FF, _LOW_BITS),
    PedalLayout("Philips foot control", 0x0911, 0x091A, _LOW_BITS),
    PedalLayout("Philips foot control", 0x0911, 0x1844, _LOW_BITS),
)


class LayoutLearner:
    """Learns a layout from one press and release of each pedal in turn."""

    def __init__(self) -> None:
        self.rest: bytes | None = None  # Set it beforehand for a device that also reports while idle.
        self._pressed: bytes | None = None
        self._learned: dict[Pedal, Bits] = {}

    def take_report(self, pedal: Pedal, report: bytes) -> bool:
        """True once `pedal` is learned."""
        if self._pressed is None:
            self._pressed = None if report == self.rest else report
            return False
        if report == self._pressed:
            return False
        pressed, self._pressed = self._pressed, None
        differences = [down ^ up for down, up in zip(pressed, report, strict=False)]
        if not any(differences):
            return False
        byte = next(index for index, mask in enumerate(differences) if mask)
        bits = Bits(byte, differences[byte], pressed[byte] & differences[byte])
        if self.rest is not None and bits.set_in(self.rest):
            return False  # A second pedal was touched, and is still down.
        self.rest = self.rest or report
        if bits in self._learned.values():
            raise EarmarkError("That pedal is taken. Press another.")
        self._learned[pedal] = bits
        return True

    def bits(self) -> dict[Pedal, Bits]:
        """Pedals that share bits are numbered, not flagged, so the whole number must match."""
        learned = self._learned.values()
        widened = {}
        for pedal, bits in self._learned.items():
            mask = bits.mask
            same_byte = [other.mask for other in learned if other.byte == bits.byte]
            if any(first & second for index, first in enumerate(same_byte) for second in same_byte[:index]):
                for other in same_byte:
                    mask |= other
            resting = (self.rest or bytes(bits.byte + 1))[bits.byte] & mask & ~bits.mask
            widened[pedal] = replace(bits, mask=mask, value=bits.value | resting)
        return widened


@dataclass(frozen=True)
class Device:
    """A USB device that could be a foot control."""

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
        library()  # On macOS it ties itself to the thread that loads it, and crashes once that has ended.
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
