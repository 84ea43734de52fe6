"""PulseAudio and PipeWire move a stream to the speakers without a word, so we ask them where it is."""

import contextlib
import os
import threading
from collections.abc import Callable
from typing import Any

from gui.playback.output import Output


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
        self._thread = threading.Thread(target=self._listen, name="sound-server", daemon=True)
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

    def _listen(self) -> None:
        try:
            while not self._closed:
                if self._changed:
                    self._look()
                else:
                    self._server.event_listen(timeout=0.2)
        except self._failures:
            self._report(None)
