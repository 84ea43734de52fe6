"""Which bits of a pedal's reports mean which pedal."""

from dataclasses import asdict, dataclass, replace
from enum import StrEnum
from typing import Any

from engine.errors import EarmarkError


class Pedal(StrEnum):
    REWIND = "rewind"
    PLAY = "play"
    FORWARD = "forward"


@dataclass(frozen=True)
class Bits:
    byte: int
    mask: int
    value: int

    def set_in(self, report: bytes) -> bool:
        return self.byte < len(report) and report[self.byte] & self.mask == self.value


@dataclass(frozen=True)
class PedalLayout:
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

    def hear(self, pedal: Pedal, report: bytes) -> bool:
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
