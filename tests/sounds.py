"""Signals whose pitch, loudness and timing are known."""

import numpy as np

RATE = 16000


def tone(seconds, hertz=220, level=0.3):
    return level * np.sin(2 * np.pi * hertz * np.arange(round(seconds * RATE)) / RATE)


def hiss(seconds, level=0.002):
    return np.random.default_rng(0).normal(0, level, round(seconds * RATE))


def pcm(*parts):
    return (np.concatenate(parts) * 32767).astype(np.int16)


def pitch(samples, rate=RATE):
    return np.argmax(np.abs(np.fft.rfft(samples * np.hanning(len(samples))))) * rate / len(samples)
