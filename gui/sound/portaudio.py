"""The real sound system: PortAudio, and the sound server's routes behind it."""

import contextlib
import os
import threading
import time
from collections import deque
from collections.abc import Callable, Iterator
from typing import Any

from gui.sound.output import Fill, NoSound, Output

# The device must hold more than the longest wait for a core. It is also the delay of each key, so it grows
# only on a machine that has run dry.
LATENCY_SECONDS = 0.12
MOST_LATENCY_SECONDS = 0.3
BLOCK_SECONDS = 0.02
QUEUED_SECONDS = 0.5  # At least. So long may the window keep the interpreter, or wait for a core with it.

_STALLED_SECONDS = 3.0
_TOP_UP_SECONDS = 0.05
_ORDERS = 512  # That may wait for the callback: more than keys give before it counts as stalled.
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
                stream.watch = RouteWatch(server, device, stream.rerouted)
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
    """The `Stream` of a real device. Its callback is rtmixer's, which needs no interpreter.

    A thread keeps a queue full for it. The clock counts what has left that queue.
    """

    def __init__(self, device: dict[str, Any], fill: Fill, latency: float) -> None:
        library = _library()
        import rtmixer

        self.rate = int(device["default_samplerate"])
        self.output: Output | None = Output(device["name"], device["name"])
        self.permits: Callable[[Output | None], bool] = lambda _: True
        self.watch: RouteWatch | None = None
        self._fill, self._block = fill, round(self.rate * BLOCK_SECONDS)
        self._channels = min(2, device["max_output_channels"])
        frames = 1 << round(self.rate * QUEUED_SECONDS).bit_length()
        self._new_queue = lambda: rtmixer.RingBuffer(4 * self._channels, frames)
        self._queue, self._written = self._new_queue(), 0
        self._playing: Any = None
        self._ended: deque[Any] = deque(maxlen=_ORDERS)  # The callback may still look at them.
        self._underflows = 0
        self._last_move = 0, time.monotonic()
        self._lock, self._closed = threading.RLock(), threading.Event()
        wasapi = library.query_hostapis(device["hostapi"])["name"] == _WASAPI
        try:
            with contextlib.ExitStack() as undo:
                self._stream = rtmixer.Mixer(
                    samplerate=self.rate,
                    blocksize=self._block,
                    device=device["index"],
                    channels=self._channels,
                    latency=latency,
                    # Or it refuses two channels on a device that has more.
                    extra_settings=library.WasapiSettings(auto_convert=True) if wasapi else None,
                    qsize=_ORDERS,
                )
                undo.callback(self._stream.close)
                self.latency = self._stream.latency
                self._stream.start()
                undo.pop_all()
        except library.PortAudioError as error:
            raise NoSound(f"“{device['name']}” cannot play: {error.args[0]}. You can still edit.") from error
        self._thread = threading.Thread(target=self._keep_full, name="sound", daemon=True)
        self._thread.start()

    @property
    def open(self) -> bool:
        return not self._stream.closed

    @property
    def alive(self) -> bool:
        """An unplugged device ends its stream on some systems, and just stops asking on others."""
        if (taken := self._taken()) != self._last_move[0] or not self._playing:
            self._last_move = taken, time.monotonic()
        return self._stream.active and time.monotonic() - self._last_move[1] < _STALLED_SECONDS

    @property
    def dropouts(self) -> int:
        with self._lock:
            return self._underflows + (self._playing.stats.output_underflows if self._playing else 0)

    def now(self) -> float:
        return self._taken() / self.rate - self.latency

    @contextlib.contextmanager
    def afresh(self) -> Iterator[None]:
        with self._lock:
            self._stop_playing()
            self._written, self._queue = self._taken(), self._new_queue()
            yield
            self._top_up()

    def rerouted(self, output: Output | None) -> None:
        self.output = output
        self._top_up()

    def close(self) -> None:
        self._closed.set()
        self._thread.join()
        self._stream.abort()
        if self.watch:
            self.watch.close()
        self._stream.close()

    def _taken(self) -> int:
        with self._lock:
            return self._written - self._queue.read_available

    def _keep_full(self) -> None:
        while not self._closed.wait(_TOP_UP_SECONDS):
            self._top_up()

    def _top_up(self) -> None:
        with self._lock:
            if not self.permits(self.output):
                self._stop_playing()
                return
            self._queue.write(self._filled(self._queue.write_available // self._block))
            if (playing := self._playing) and playing not in self._stream.actions:  # The queue ran dry.
                self._stop_playing()
            elif playing and 0 < playing.done_frames < self.rate:  # Later, the two clocks drift apart.
                with contextlib.suppress(_library().PortAudioError):  # The device is gone.
                    ahead = playing.actual_time + playing.done_frames / self.rate - self._stream.time
                    self.latency = ahead if 0 < ahead < _STALLED_SECONDS else self.latency
            if not self._playing and len(self._stream.actions) < _ORDERS - 1:
                self._playing = self._stream.play_ringbuffer(self._queue)

    def _filled(self, blocks: int) -> bytes:
        """Up to so many. No numpy here: it lets go of the interpreter's lock, and each return is a wait."""
        filled = []
        for _ in range(blocks):
            mono = memoryview(bytearray(4 * self._block)).cast("f")
            if not self._fill(mono, self._written / self.rate):
                break
            filled.append(out := memoryview(bytearray(mono.nbytes * self._channels)).cast("f"))
            for channel in range(self._channels):
                out[channel :: self._channels] = mono
            self._written += self._block
        return b"".join(filled)

    def _stop_playing(self) -> None:
        """What is queued stays so."""
        if self._playing:
            self._stream.cancel(self._playing)
            self._ended.append(self._playing)
            self._underflows, self._playing = self.dropouts, None
