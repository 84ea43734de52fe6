"""A want of memory is named, and is never taken for a damaged cache."""

import io

import numpy as np
import onnxruntime
import pytest

from engine.acoustic import installation
from engine.acoustic.emissions import Emissions
from engine.acoustic.model import AcousticModel
from engine.errors import EarmarkError


def no_memory(*_, **__):
    raise MemoryError


def test_the_speech_model_is_kept(tmp_path, monkeypatch):
    monkeypatch.setenv("EARMARK_CACHE", str(tmp_path))
    installation.CTC.folder.mkdir(parents=True)
    (weights := installation.CTC.folder / "weights.bin").write_bytes(b"weights")
    monkeypatch.setattr(onnxruntime, "InferenceSession", no_memory)
    with pytest.raises(EarmarkError, match="too little memory"):
        AcousticModel()
    assert weights.read_bytes() == b"weights"


def test_cached_emissions_are_not_called_damaged(monkeypatch):
    np.savez(stored := io.BytesIO(), format=1)
    monkeypatch.setattr(np, "load", no_memory)
    with pytest.raises(MemoryError):
        Emissions.from_bytes(stored.getvalue())
