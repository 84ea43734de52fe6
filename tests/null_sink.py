"""A private PulseAudio daemon with silent outputs, and a recorder for what reaches them."""

import contextlib
import os
import subprocess
import tempfile
import threading
import time
from pathlib import Path

import numpy as np

RATE = 48000
SINKS = {"speakers": "Speakers", "headset": "USB-Headset"}


@contextlib.contextmanager
def sound_server():
    """Yields the environment that leads to it. Sound goes to the headset."""
    with tempfile.TemporaryDirectory() as folder:
        socket = Path(folder, "socket")
        modules = [f"module-native-protocol-unix auth-anonymous=1 socket={socket}"]
        modules += [sink_module(name) for name in SINKS]
        command = ["pulseaudio", "-n", "--exit-idle-time=-1", "--use-pid-file=no", "--realtime=no"]
        private = {"PATH": os.environ["PATH"], "HOME": folder, "XDG_RUNTIME_DIR": folder}
        private["DBUS_SESSION_BUS_ADDRESS"] = private["DBUS_SYSTEM_BUS_ADDRESS"] = "disabled:"
        daemon = subprocess.Popen(
            command + [f"--load={module}" for module in modules], env=private, stderr=subprocess.DEVNULL
        )
        try:
            while not socket.exists() and daemon.poll() is None:
                time.sleep(0.02)
            environment = {"PULSE_SERVER": f"unix:{socket}"}
            pactl(environment, "set-default-sink", "headset")
            yield environment
        finally:
            daemon.terminate()
            daemon.wait()


def sink_module(name):
    # Without norewinds, an idle null sink sleeps for two seconds at a time.
    described = f"sink_properties=device.description={SINKS[name]}"
    return f"module-null-sink sink_name={name} rate={RATE} channels=1 norewinds=1 {described}"


def pactl(environment, *arguments):
    command = ["pactl", *arguments]
    return subprocess.run(
        command, env=os.environ | environment, check=True, capture_output=True, text=True
    ).stdout


def unplug(environment, name):
    modules = pactl(environment, "list", "short", "modules").splitlines()
    pactl(environment, "unload-module", next(line.split()[0] for line in modules if f"={name} " in line))


class Recorder:
    """Records one sink, in a `with` block. `arrivals` holds (clock time, samples so far)."""

    def __init__(self, environment, sink):
        command = ["parec", f"--device={sink}.monitor", "--format=s16le", f"--rate={RATE}", "--channels=1"]
        self._process = subprocess.Popen(
            [*command, "--latency-msec=20"], env=os.environ | environment, stdout=subprocess.PIPE
        )
        self._bytes = bytearray()
        self.arrivals = []
        self._thread = threading.Thread(target=self._read)

    def __enter__(self):
        self._thread.start()
        while not self.arrivals and self._process.poll() is None:
            time.sleep(0.01)
        return self

    def __exit__(self, *_):
        self._process.terminate()
        self._thread.join()
        self._process.communicate()

    @property
    def samples(self):
        return np.frombuffer(self._bytes[: len(self._bytes) // 2 * 2], np.int16) / 32768

    def _read(self):
        while block := self._process.stdout.read1():
            self._bytes += block
            self.arrivals.append((time.perf_counter(), len(self._bytes) // 2))
