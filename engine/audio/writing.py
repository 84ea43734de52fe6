"""Samples back into a file's bytes."""

import io

import numpy as np
import soundfile

from engine.audio.reading import SAMPLE_RATE


def flac_bytes(samples: np.ndarray) -> bytes:
    file = io.BytesIO()
    soundfile.write(file, samples, SAMPLE_RATE, format="FLAC")
    return file.getvalue()
