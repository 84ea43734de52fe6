"""Recordings as 16 kHz mono samples, and where in them someone speaks."""

SAMPLE_RATE = 16_000
