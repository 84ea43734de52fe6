"""What the player needs of a sound system."""

from collections.abc import Callable
from contextlib import AbstractContextManager
from dataclasses import dataclass
from functools import cached_property
from typing import Protocol

from engine.errors import EarmarkError

# Called ahead, on any thread, with a silent mono buffer and the clock time at which it will sound.
Fill = Callable[["memoryview[float]", float], bool]


class NoSound(EarmarkError):
    """Nothing can be played. Everything else goes on."""


@dataclass(frozen=True)
class Output:
    """Where sound comes out. One device can have several ports, such as a jack and a speaker."""

    device: str
    name: str
    port: str = ""

    @cached_property
    def on_headphone_port(self) -> bool:
        """By the sound server's own word for the port, which no maker or user chooses."""
        return _says_headset(self.port)

    @cached_property
    def named_as_headset(self) -> bool:
        """A sign and no more: speakers are called "Headphones" too."""
        return _says_headset(f"{self.name} {self.port}")

    def same_as(self, other: "Output") -> bool:
        return (self.device, self.port) == (other.device, other.port)


def _says_headset(text: str) -> bool:
    text = text.lower()
    return "speaker" not in text and any(word in text for word in ("headphone", "headset", "earphone"))


class Stream(Protocol):
    """A running connection to one sound device."""

    rate: int
    output: Output | None  # Follows the sound server from another thread; None once it is unknown.
    permits: Callable[[Output | None], bool]  # On any other output it falls silent at once.
    latency: float  # What the device has been handed will sound for so long.

    @property
    def dropouts(self) -> int:
        """After any, the next stream is opened with a larger buffer."""

    @property
    def alive(self) -> bool: ...

    def now(self) -> float: ...

    def afresh(self) -> AbstractContextManager[None]:
        """Drops what was filled and not yet handed to the device. Filling goes on after the block."""

    def close(self) -> None: ...


class SoundSystem(Protocol):
    """The PC's sound devices."""

    def outputs(self) -> list[Output]:
        """Raises `NoSound` if there are none."""

    def open(self, device: str, fill: Fill) -> Stream:
        """A running stream on that device or, if it is absent or "", on the system's choice."""
