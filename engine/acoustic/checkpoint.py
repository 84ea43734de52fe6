"""A published Parakeet's weights, folded into the form that drafting and training both multiply by."""

import json
from pathlib import Path
from typing import NamedTuple

import numpy as np
from safetensors import safe_open

from engine.acoustic.speaker_adapter import norm_statistics
from engine.audio.segmentation import MAX_PIECE_FRAMES

Affine = tuple[np.ndarray, np.ndarray]  # A matrix [output, input] and its bias.


class EvenNorm(NamedTuple):
    """A layer norm whose output is `spread` times its standardized channels."""

    gain: np.ndarray
    shift: np.ndarray
    spread: np.ndarray


class Checkpoint:
    """A published model's configuration and weights."""

    def __init__(self, source: Path) -> None:
        self.config = json.loads((source / "config.json").read_bytes())
        self.is_transducer = "durations" in self.config
        self.encoder = self.config["encoder_config"]
        self.width, self.heads = self.encoder["hidden_size"], self.encoder["num_attention_heads"]
        self._file = source / "model.safetensors"
        with safe_open(self._file, "np") as file:
            self._names = set(file.keys())

    def tensor(self, name: str) -> np.ndarray:
        # Opened anew each time, or all 2.4 GB would stay mapped.
        with safe_open(self._file, "np") as file:
            return file.get_tensor(name).astype(np.float32, copy=False)

    def affine(self, name: str, factor: float = 1.0) -> Affine:
        """A layer's matrix and its bias, which is zeros where it has none."""
        weight = self.tensor(f"{name}.weight")
        biased = f"{name}.bias" in self._names
        bias = self.tensor(f"{name}.bias") if biased else np.zeros(len(weight), np.float32)
        return weight.reshape(len(bias), -1) * factor, bias * factor

    def subsampling_output(self) -> Affine:
        factor = self.width**0.5 if self.encoder["scale_input"] else 1.0
        return self.affine("encoder.subsampling.linear", factor)

    def evened(self, norm: str, weight: np.ndarray, bias: np.ndarray) -> tuple[EvenNorm, Affine]:
        """A few channels sit so far from zero that they would use up the eight bits of all the others.

        So the norm also centres and rescales each channel, and the linear layer after it undoes that.
        """
        mean, spread = norm_statistics(self.is_transducer)[norm]
        scale = np.sqrt(spread / (weight.std(axis=0) + 0.1 * weight.std()))
        gain, shift = self.affine(norm)
        even = EvenNorm(gain.ravel() / scale, (shift - mean) / scale, spread / scale)
        return even, (weight * scale, bias + weight @ mean)

    def attention_inputs(self, name: str) -> tuple[Affine, np.ndarray]:
        """Scaled queries, keys and values in one, and what turns those queries into the distances'."""
        scale = (self.width // self.heads) ** -0.5
        content, position = (self.tensor(f"{name}.bias_{kind}") * scale for kind in "uv")
        parts = [self.affine(f"{name}.{kind}_proj", scale if kind == "q" else 1.0) for kind in "qkv"]
        weight, bias = (np.concatenate(arrays) for arrays in zip(*parts, strict=True))
        bias[: self.width] += content.ravel()
        return (weight, bias), (position - content)[:, None]

    def distance_keys(self, name: str) -> np.ndarray:
        """[head, size, distance], from `MAX_PIECE_FRAMES` down. They are the same for every segment."""
        distances = np.arange(MAX_PIECE_FRAMES, -MAX_PIECE_FRAMES, -1)
        angles = np.outer(distances, 10_000.0 ** -(np.arange(0, self.width, 2) / self.width))
        waves = np.stack([np.sin(angles), np.cos(angles)], axis=-1).reshape(len(distances), -1)
        keys = waves.astype(np.float32) @ self.tensor(f"{name}.relative_k_proj.weight").T
        return keys.reshape(len(distances), self.heads, -1).transpose(1, 2, 0)

    def depthwise(self, name: str) -> Affine:
        """Taps [channel, 1, 1, time] and their bias, with the batch norm after them folded in."""
        weight, bias = self.affine(f"{name}.depthwise_conv")
        gain, shift = self.affine(f"{name}.norm")
        gain = gain.ravel() / np.sqrt(self.tensor(f"{name}.norm.running_var") + np.float32(1e-5))
        bias = (bias - self.tensor(f"{name}.norm.running_mean")) * gain + shift
        return (weight * gain[:, None])[:, None, None], bias
