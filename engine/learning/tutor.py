"""Trains a voice with torch. The speech model's own weights never change."""

import math
import os
import threading
from collections import deque
from collections.abc import Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from functools import partial
from pathlib import Path

import numpy as np
import torch
from tokenizers import Tokenizer
from transformers import ParakeetForCTC
from transformers.utils import logging

from engine.acoustic.voice import Voice, norm_statistics
from engine.audio.pieces import MAX_PIECE_FRAMES
from engine.learning.lessons import Lesson
from engine.progress import SILENT, Progress

_RANK = 8
_RATES = 0.005, 0.005, 0.0002, 0.001  # For each of `Voice.KINDS`.
_WARMING_UP = 15  # Steps.
_FRAME = 8  # Rows of features.
# Two lessons side by side waste less time waiting than one on twice the threads. Each lags a step behind.
_AT_ONCE = 2


class Tutor:
    def __init__(self, published: Path) -> None:
        logging.disable_progress_bar()
        torch.set_num_threads(max(1, min(4, (os.cpu_count() or 1) // _AT_ONCE)))
        self._halved = torch.cpu._is_avx512_bf16_supported()
        dtype = torch.bfloat16 if self._halved else torch.float32
        self._model = ParakeetForCTC.from_pretrained(published, dtype=dtype, attn_implementation="eager")
        self._model.eval().requires_grad_(False)
        self._tokenizer = Tokenizer.from_file(str(published / "tokenizer.json"))
        self._thread = threading.local()
        self._statistics = norm_statistics()
        distances = self._model.encoder.encode_positions(torch.zeros(1, MAX_PIECE_FRAMES, dtype=dtype))
        for name, layer in self._model.named_modules():
            if isinstance(layer, torch.nn.LayerNorm):
                layer.float()
            if name in self._statistics:
                layer.register_forward_hook(
                    partial(self._adapted, name, *map(torch.tensor, self._statistics[name]))
                )
            elif "pointwise_conv" in name:
                layer.forward = partial(_pointwise, layer)
            elif name.endswith("relative_k_proj"):
                layer.forward = partial(_middle, layer(distances))
        self._model.encoder.subsampling.register_forward_hook(lambda _, __, output: output.float())

    def teach(
        self, lessons: Sequence[Lesson], passes: float, start: Voice | None, progress: Progress = SILENT
    ) -> Voice:
        """The same lessons give the same voice."""
        random = np.random.default_rng(0)
        changes = {
            name: torch.tensor(array) for name, array in (start or Voice.untrained(_RANK)).changes.items()
        }
        groups = [
            {"params": [value for name, value in changes.items() if name.endswith(kind)], "lr": rate}
            for kind, rate in zip(Voice.KINDS, _RATES, strict=True)
        ]
        optimizer = torch.optim.Adam(groups, betas=(0.85, 0.99), fused=True)
        steps = math.ceil(passes * len(lessons))
        schedule = torch.optim.lr_scheduler.LambdaLR(
            optimizer, lambda step: min((step + 1) / _WARMING_UP, 1, 1.5 * (1 - step / steps))
        )
        order = np.concatenate([random.permutation(len(lessons)) for _ in range(math.ceil(passes))])
        running: deque[Future[Sequence[torch.Tensor]]] = deque()
        with ThreadPoolExecutor(_AT_ONCE) as pool:
            for step in range(1 - _AT_ONCE, steps):
                progress.update("", max(0, step), steps)
                if step + _AT_ONCE <= steps:
                    lesson = lessons[order[step + _AT_ONCE - 1]]
                    frozen = {name: value.clone().requires_grad_() for name, value in changes.items()}
                    running.append(
                        pool.submit(self._gradients, frozen, _masked(lesson.features, random), lesson.text)
                    )
                if step >= 0:
                    for value, gradient in zip(changes.values(), running.popleft().result(), strict=True):
                        value.grad = gradient
                    torch.nn.utils.clip_grad_norm_(changes.values(), 1.0)
                    optimizer.step()
                    schedule.step()
        return Voice.of({name: value.numpy() for name, value in changes.items()})

    def _gradients(
        self, changes: dict[str, torch.Tensor], features: np.ndarray, text: str
    ) -> Sequence[torch.Tensor]:
        self._thread.changes = changes
        tokens = torch.tensor(self._tokenizer.encode(text, add_special_tokens=False).ids)
        with torch.autocast("cpu", torch.bfloat16, enabled=self._halved):
            logits = self._model(input_features=torch.tensor(features)[None]).logits[0]
        scores = logits.float().log_softmax(-1)
        blank = scores.shape[1] - 1
        frames, length = torch.tensor(len(scores)), torch.tensor(len(tokens))
        loss = torch.nn.functional.ctc_loss(scores, tokens, frames, length, blank, "sum", zero_infinity=True)
        return torch.autograd.grad(loss, list(changes.values()))

    def _adapted(
        self, norm: str, mean: torch.Tensor, spread: torch.Tensor, _: object, __: object, output: torch.Tensor
    ) -> torch.Tensor:
        gain, shift, down, up = (self._thread.changes[f"{norm}.{kind}"] for kind in Voice.KINDS)
        standard = torch.addcmul(shift, output - mean, (1 + gain) / spread)
        return torch.addcmul(mean, standard + standard @ down @ up, spread)


def _pointwise(layer: torch.nn.Conv1d, hidden: torch.Tensor) -> torch.Tensor:
    """As a matrix product, which takes half the time."""
    return torch.nn.functional.linear(hidden.transpose(1, 2), layer.weight[..., 0], layer.bias).transpose(
        1, 2
    )


def _middle(keys: torch.Tensor, distances: torch.Tensor) -> torch.Tensor:
    """The keys of distances are the same for every lesson, so they are worked out once."""
    return keys.narrow(1, (keys.shape[1] - distances.shape[1]) // 2, distances.shape[1])


def _masked(features: np.ndarray, random: np.random.Generator) -> np.ndarray:
    """A light SpecAugment, after a shift by part of a frame."""
    rows = np.roll(features, random.integers(_FRAME), axis=0).astype(np.float32)
    band = random.integers(rows.shape[1])
    rows[:, band : band + random.integers(10)] = 0
    for start in random.integers(len(rows), size=len(rows) // 400):
        rows[start : start + random.integers(12)] = 0
    return rows
