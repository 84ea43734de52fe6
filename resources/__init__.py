"""Data that ships with Earmark."""

from pathlib import Path

FOLDER = Path(__file__).parent
