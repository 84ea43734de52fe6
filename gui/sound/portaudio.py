"""The real sound system: PortAudio through sounddevice, and the sound server's routes behind it."""

import contextlib
import os
import threading
import time
from collections.abc import Callable
from typing import Any

from gui.sound.output import Fill, NoSound, Output

# The callback needs the interpreter's lock, so the device must hold more than the window's longest task.
# It is also the delay of each key, so it grows only on a machine that has run dry.
LATENCY_SECONDS = 0.12
MOST_LATENCY_SECONDS = 0.3
BLOCK_SECONDS = 0.02

_STALLED_SECONDS = 3.0
_WASAPI = "Windows WASAPI"
_NO_DEVICE = "No sound device was found. You can still edit."


def connect() -> Any:
    """A connection to the sound server, or None on a system without one."""
    try:
        import pulsectl
    except (ImportError, OSError):
        return None
    server = pulsectl.Pulse("Earmark", connect=False)
    try:
        server.connect()
    except pulsectl.PulseError:
        server.close()
        return None
    return server


def server_outputs() -> list[Output] | None:
    if not (server := connect()):
        return None
    with contextlib.closing(server):
        return [_output(sink) for sink in server.sink_list()]


def _output(sink: Any) -> Output:
    port = sink.port_active
    if port is None:
        return Output(sink.name, sink.description)
    return Output(sink.name, f"{port.description} – {sink.description}", port.name)


class RouteWatch:
    """Sends this process's stream to `device`, and calls `report` with its output at every change."""

    def __init__(self, server: Any, device: str, report: Callable[[Output | None], None]) -> None:
        import pulsectl

        self._server, self._report = server, report
        self._failures = (pulsectl.PulseError, pulsectl.PulseDisconnected)
        self._closed = self._changed = False
        with contextlib.suppress(*self._failures):
            server.event_mask_set("sink", "sink_input", "card", "server")
            server.event_callback_set(self._notice)
            chosen = next((sink for sink in server.sink_list() if sink.name == device), None)
            if chosen and (stream := self._stream()):
                server.sink_input_move(stream.index, chosen.index)
        self._look()
        self._thread = threading.Thread(target=self._follow, name="sound-server", daemon=True)
        self._thread.start()

    def close(self) -> None:
        self._closed = True
        self._server.event_listen_stop()
        self._thread.join()
        self._server.close()

    def _notice(self, _event: object) -> None:
        self._changed = True
        self._server.event_listen_stop()

    def _stream(self) -> Any:
        streams, ours = self._server.sink_input_list(), str(os.getpid())
        return next((one for one in streams if one.proplist.get("application.process.id") == ours), None)

    def _look(self) -> None:
        self._changed = False
        try:
            stream = self._stream()
            sink = self._server.sink_info(stream.sink) if stream else self._server.sink_default_get()
            self._report(_output(sink))
        except self._failures:
            self._report(None)

    def _follow(self) -> None:
        try:
            while not self._closed:
                if self._changed:
                    self._look()
                else:
                    self._server.event_listen(timeout=0.2)
        except self._failures:
            self._report(None)


class PortAudio:
    """The `SoundSystem` of a real PC."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._stream: PortAudioStream | None = None
        self._latency = LATENCY_SECONDS

    def outputs(self) -> list[Output]:
        with self._lock:
            served = server_outputs()
            devices = self._devices(served is not None)
            return served or [Output(name, name) for name in devices]

    def open(self, device: str, fill: Fill) -> "PortAudioStream":
        with self._lock, contextlib.ExitStack() as undo:
            if server := connect():
                undo.callback(server.close)
            devices = self._devices(server is not None)
            default = _library().query_hostapis(_host(_library()))["default_output_device"]
            found = devices.get("pulse" if server else device) or next(
                (each for each in devices.values() if each["index"] == default), next(iter(devices.values()))
            )
            if self._stream and self._stream.dropouts:
                self._latency = min(1.5 * self._latency, MOST_LATENCY_SECONDS)
            stream = self._stream = PortAudioStream(found, fill, self._latency)
            if server:
                stream.watch = RouteWatch(server, device, lambda output: setattr(stream, "output", output))
            undo.pop_all()
            return stream

    def _devices(self, served: bool) -> dict[str, dict[str, Any]]:
        library = _library()
        try:
            devices = _listed(library)
            # PortAudio lists devices only as it starts, and their numbers shift when one is unplugged.
            # The way to a sound server stays the same.
            if not (served and "pulse" in devices) and not (self._stream and self._stream.open):
                _restart(library)
                devices = _listed(library)
        except library.PortAudioError as error:
            raise NoSound(_NO_DEVICE) from error
        if not devices:
            raise NoSound(_NO_DEVICE)
        return devices


def _restart(library: Any) -> None:
    """sounddevice has no public way. Without these two, a new device shows when Earmark next starts."""
    if hasattr(library, "_terminate") and hasattr(library, "_initialize"):
        library._terminate()
        library._initialize()


def _host(library: Any) -> int:
    """Windows' default, MME, cuts names short, and its "Sound Mapper" moves to the speakers unasked."""
    names = [host["name"] for host in library.query_hostapis()]
    return names.index(_WASAPI) if _WASAPI in names else library.default.hostapi


def _listed(library: Any) -> dict[str, dict[str, Any]]:
    """By name. Namesakes are numbered, so that none takes the name of one that has been unplugged."""
    host = _host(library)
    devices = [
        each for each in library.query_devices() if each["max_output_channels"] and each["hostapi"] == host
    ]
    names, listed = [device["name"] for device in devices], {}
    for at, (name, device) in enumerate(zip(names, devices, strict=True)):
        if (namesakes := names.count(name)) > 1:
            name = f"{name} ({names[: at + 1].count(name)} of {namesakes})"
        listed[name] = device | {"name": name}
    return listed


def _library() -> Any:
    try:
        import sounddevice
    except OSError as error:
        remedy = "on Debian and Ubuntu, install libportaudio2"
        raise NoSound(f"Sound needs the PortAudio library ({remedy}). You can still edit.") from error
    except Exception as error:  # Its own error class cannot be named while the import fails.
        raise NoSound(f"The sound system did not start: {error}. You can still edit.") from error
    return sounddevice


class PortAudioStream:
    """The `Stream` of a real device."""

    def __init__(self, device: dict[str, Any], fill: Fill, latency: float) -> None:
        library = _library()
        self.rate = int(device["default_samplerate"])
        self.output: Output | None = Output(device["name"], device["name"])
        self.dropouts = 0
        self.watch: RouteWatch | None = None
        self._fill = fill
        self._channels = min(2, device["max_output_channels"])
        self._called = self.now()
        wasapi = library.query_hostapis(device["hostapi"])["name"] == _WASAPI
        try:
            with contextlib.ExitStack() as undo:
                self._stream = library.RawOutputStream(
                    samplerate=self.rate,
                    blocksize=round(self.rate * BLOCK_SECONDS),
                    device=device["index"],
                    channels=self._channels,
                    dtype="float32",
                    latency=latency,
                    # Or it refuses two channels on a device that has more.
                    extra_settings=library.WasapiSettings(auto_convert=True) if wasapi else None,
                    callback=self._callback,
                )
                undo.callback(self._stream.close)
                self.latency = self._stream.latency
                self._stream.start()
                undo.pop_all()
        except library.PortAudioError as error:
            raise NoSound(f"“{device['name']}” cannot play: {error.args[0]}. You can still edit.") from error

    @property
    def open(self) -> bool:
        return not self._stream.closed

    @property
    def alive(self) -> bool:
        """An unplugged device ends its stream on some systems, and just stops asking on others."""
        return self._stream.active and self.now() - self._called < _STALLED_SECONDS

    def now(self) -> float:
        return time.perf_counter()

    def close(self) -> None:
        self._stream.abort()
        self._stream.close()
        if self.watch:
            self.watch.close()

    def _callback(self, buffer: Any, frames: int, times: Any, status: Any) -> None:
        """No numpy here: it lets go of the interpreter's lock, and each return to it is a wait."""
        self._called = self.now()
        self.dropouts += status.output_underflow
        ahead = times.outputBufferDacTime - times.currentTime
        mono = memoryview(bytearray(4 * frames)).cast("f")
        self._fill(mono, self._called + (ahead if 0 < ahead < _STALLED_SECONDS else self.latency))
        out = memoryview(buffer).cast("f")
        for channel in range(self._channels):
            out[channel :: self._channels] = mono
