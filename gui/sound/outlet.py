"""Holds the sound device, and keeps a dictation off any output that the user has not agreed to."""

from contextlib import nullcontext, suppress

from PySide6.QtCore import QObject, QTimer, Signal

from engine.preferences import Preferences
from gui.sound.feed import Feed
from gui.sound.output import NoSound, Output, SoundSystem, Stream

# The device stays open through short pauses: it starts at once, and wireless headsets stay awake.
LINGER_SECONDS = 30


class Rerouted(NoSound):
    """Sound would come from somewhere else than before."""

    def __init__(self, before: Output, now: Output | None) -> None:
        where = f"Sound would now come from “{now.name}”." if now else "Plug it in and play again."
        super().__init__(f"Playback is paused: “{before.name}” is no longer in use. {where}")
        self.now = now


class Outlet(QObject):
    """The open sound stream, and the output that the user has agreed to."""

    broke = Signal(object)  # The NoSound that says why.

    def __init__(self, system: SoundSystem, settings: Preferences, parent: QObject | None = None) -> None:
        super().__init__(parent)
        self.system = system
        self.feed: Feed | None = None
        self.stream: Stream | None = None
        self._settings = settings
        self._agreed: Output | None = None
        self._present: set[str] | None = None  # The devices that were there when it was agreed.
        self._linger = QTimer(self, singleShot=True, interval=LINGER_SECONDS * 1000)
        self._linger.timeout.connect(self.close)
        self._watchdog = QTimer(self, interval=20)
        self._watchdog.timeout.connect(self._inspect)

    @property
    def device(self) -> str:
        """The user's choice; "" leaves it to the system."""
        return self._settings.get("playback.device", "")

    @property
    def chosen(self) -> Output | None:
        name = self._settings.get("playback.device_name", "")
        return Output(self.device, name or "The sound device") if self.device else None

    def choose(self, output: Output | None) -> None:
        self._settings.set("playback.device", output.device if output else "")
        self._settings.set("playback.device_name", output.name if output else "")
        self._agreed = None
        self.close()

    def agree(self, output: Output) -> None:
        self._agreed, self._present = output, None
        with suppress(NoSound):
            self._present = {each.device for each in self.system.outputs()}

    def agree_with(self, other: "Outlet") -> None:
        self._agreed, self._present = other._agreed, other._present

    def open(self) -> Stream:
        """The running stream. Raises `NoSound`, or `Rerouted` if it leads somewhere new."""
        self._linger.stop()
        if self.stream and (
            self.stream.dropouts or not self.stream.alive or self._strayed(self.stream.output)
        ):
            self.close()
        if self.stream is None:
            stream = self.system.open(self.device, self._fill)
            output = stream.output
            if output and self._agreed is None and not self.device:
                self.agree(output)
            if self._strayed(output):
                stream.close()
                raise self._rerouted(output)
            self.stream, stream.permits = stream, lambda output: not self._strayed(output)
            self._watchdog.start()
        return self.stream

    def switch(self, feed: Feed | None) -> None:
        with self.stream.afresh() if self.stream else nullcontext():
            earlier, self.feed = self.feed, feed
        if earlier:
            earlier.close()
        if feed is None and self.stream:
            self._linger.start()

    def close(self) -> None:
        stream, self.stream = self.stream, None
        if stream:
            stream.close()
        self.switch(None)
        self._linger.stop()
        self._watchdog.stop()

    def _strayed(self, output: Output | None) -> bool:
        if output and self._needs_no_asking(output):
            self._agreed = output
        return not (output and self._agreed and output.same_as(self._agreed))

    def _needs_no_asking(self, output: Output) -> bool:
        """The chosen device, or a headset that has just been plugged in. Never what an unplugging leaves."""
        agreed = self._agreed
        if agreed and output.device == agreed.device:
            return output.on_headphone_port
        if chosen := self.chosen:
            # The name tells a device's ports apart.
            same_port = not output.port or output.name == chosen.name or output.on_headphone_port
            return output.device == chosen.device and same_port
        new = self._present is not None and output.device not in self._present
        return new and output.named_as_headset and not (agreed and agreed.named_as_headset)

    def _rerouted(self, now: Output | None) -> Rerouted:
        return Rerouted(self._agreed or self.chosen or Output("", "The sound device"), now)

    def _fill(self, out: "memoryview[float]", sounds_at: float) -> bool:
        """Falls silent by itself, without waiting for the window's thread to notice."""
        feed, stream = self.feed, self.stream
        if feed is None or stream is None or self._strayed(stream.output):
            return True
        return feed.copy(out, sounds_at)

    def _inspect(self) -> None:
        if not self.stream:
            return
        alive, output = self.stream.alive, self.stream.output
        if not alive or self._strayed(output):
            if self.feed:
                self.broke.emit(self._rerouted(output if alive else None))
            self.close()
