import subprocess
import sys
from pathlib import Path

# Qt is called at every count that None passes through near zero, as sooner or later it is in a window.
SOAK = """
import io, sys
import numpy as np, soundfile
from engine.audio.recording import SAMPLE_RATE, Recording
from PySide6.QtCore import QObject

spare = [None] * 2000
thing = QObject()

def use_qt():
    from os.path import join  # PySide6 hooks every import.
    thing.setObjectName("")

file = io.BytesIO()
soundfile.write(file, np.zeros(600 * SAMPLE_RATE, np.int16), SAMPLE_RATE, "PCM_U8", format="WAV")
samples = 0
for _ in range(60):
    for block in Recording(file.getvalue()).blocks():
        samples += len(block)
        use_qt()
        while spare and sys.getrefcount(None) % 2**32 < 1000:
            spare.pop()
            use_qt()
print(samples / SAMPLE_RATE / 3600)
"""

# What a library that was compiled for immortal objects does to them.
LEAK = """
import ctypes
import engine

for singleton in (None, True, False, NotImplemented, Ellipsis):
    for _ in range(50_000):
        ctypes.pythonapi.Py_DecRef(ctypes.py_object(singleton))
print("alive")
"""


def output_of(script):
    root = Path(__file__).parents[2]
    done = subprocess.run([sys.executable, "-c", script], cwd=root, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout.strip()


def test_ten_hours_are_decoded_in_one_process_with_qt_loaded():
    assert output_of(SOAK) == "10.0"


def test_no_library_can_free_a_singleton():
    assert output_of(LEAK) == "alive"
