"""Trains a voice with torch. The speech model's own weights never change."""

import os
from collections import deque
from collections.abc import Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from functools import partial
from pathlib import Path

import numpy as np
import torch
from tokenizers import Tokenizer

from engine.acoustic.speaker_adapter import SpeakerAdapter
from engine.adaptation.conformer import Conformer
from engine.adaptation.frozen_layers import float_layer, int8_layer
from engine.adaptation.segments import TrainingSegment
from engine.progress import SILENT, Progress

_RANK = 8
_RATES = 0.005, 0.005, 0.0002, 0.001  # For each of `SpeakerAdapter.KINDS`.
_WARMING_UP = 15  # Steps.
# Training learns the segments by heart. This share of its changes drafts new dictations best.
_KEPT = 0.6
_LENGTH_STEP = 64  # Rows of features. torch compiles and keeps kernels for each length that it meets.
_AT_ONCE = 2
_THREADS = max(1, min(4, (os.cpu_count() or 1) // _AT_ONCE))  # For each of those.
_GPU_BYTES = 6 << 30


def training_device() -> str:
    """An NVIDIA GPU with room for the model, if torch was built for one."""
    return "cuda" if torch.cuda.is_available() and torch.cuda.mem_get_info()[0] >= _GPU_BYTES else "cpu"


class AdapterTrainer:
    """Fits a `SpeakerAdapter` to segments of speech, by their CTC loss."""

    def __init__(self, published: Path) -> None:
        torch.set_num_threads(_THREADS)
        self.device = device = training_device()
        frozen = partial(int8_layer, _THREADS) if device == "cpu" else partial(float_layer, device)
        self._model = Conformer(published, device, frozen, _THREADS * _AT_ONCE)
        self._tokenizer = Tokenizer.from_file(str(published / "tokenizer.json"))

    def train(
        self,
        segments: Sequence[TrainingSegment],
        passes: int,
        start: SpeakerAdapter | None,
        progress: Progress = SILENT,
    ) -> SpeakerAdapter:
        """The same segments give the same voice. From a `start`, only the gains and shifts move."""
        began = (start or SpeakerAdapter.untrained(_RANK)).changes
        changes = {name: torch.tensor(array, device=self.device) for name, array in sorted(began.items())}
        rates = list(zip(SpeakerAdapter.KINDS, _RATES, strict=True))[: 2 if start else None]
        groups = {kind: [name for name in changes if name.endswith(kind)] for kind, _ in rates}
        optimizer = torch.optim.Adam(
            [{"params": [changes[name] for name in groups[kind]], "lr": rate} for kind, rate in rates],
            betas=(0.85, 0.99),
            fused=True,
        )
        steps = passes * len(segments)
        schedule = torch.optim.lr_scheduler.LambdaLR(
            optimizer, lambda step: min((step + 1) / _WARMING_UP, 1, 1.5 * (1 - step / steps))
        )
        moving = [name for names in groups.values() for name in names]
        for step, gradients in enumerate(self._lagging_gradients(segments, passes, changes, moving)):
            progress.update("", step, steps)
            for name, gradient in zip(moving, gradients, strict=True):
                changes[name].grad = gradient
            torch.nn.utils.clip_grad_norm_(changes.values(), 1.0)
            optimizer.step()
            schedule.step()
        return SpeakerAdapter.of(
            {
                name: began[name]
                + (1 if name.endswith("down") else _KEPT) * (value.cpu().numpy() - began[name])
                for name, value in changes.items()
            }
        )

    def _lagging_gradients(
        self,
        segments: Sequence[TrainingSegment],
        passes: int,
        changes: dict[str, torch.Tensor],
        moving: list[str],
    ) -> Iterator[Sequence[torch.Tensor]]:
        """Two segments side by side waste less time than one on twice the threads. Each lags two steps."""
        random = np.random.default_rng(0)
        running: deque[Future[Sequence[torch.Tensor]]] = deque()
        with ThreadPoolExecutor(_AT_ONCE, initializer=torch.set_num_threads, initargs=(_THREADS,)) as pool:
            for chosen in np.concatenate([random.permutation(len(segments)) for _ in range(passes)]):
                now = changes | {name: changes[name].clone().requires_grad_() for name in moving}
                features, text = _varied(segments[chosen].features, random), segments[chosen].text
                running.append(pool.submit(self._gradients, now, moving, features, text))
                if len(running) > _AT_ONCE:
                    yield running.popleft().result()
            yield from (coming.result() for coming in running)

    def _gradients(
        self, changes: dict[str, torch.Tensor], moving: list[str], features: np.ndarray, text: str
    ) -> Sequence[torch.Tensor]:
        tokens = torch.tensor(self._tokenizer.encode(text, add_special_tokens=False).ids)
        scores = self._model.scores(features, changes).cpu()  # A GPU's CTC loss differs from run to run.
        blank = scores.shape[1] - 1
        frames, length = torch.tensor(len(scores)), torch.tensor(len(tokens))
        loss = torch.nn.functional.ctc_loss(scores, tokens, frames, length, blank, "sum", zero_infinity=True)
        return torch.autograd.grad(loss, [changes[name] for name in moving])


def _varied(features: np.ndarray, random: np.random.Generator) -> np.ndarray:
    """A little faster or slower, with a few bands masked. Masking time would teach it to guess words."""
    length = round(len(features) * random.uniform(0.93, 1.07))
    if length > 8 * _LENGTH_STEP:
        length = _LENGTH_STEP * round(length / _LENGTH_STEP)
    times = np.linspace(0, len(features) - 1, length)
    rows = features[times.round().astype(int)].astype(np.float32)
    for band in random.integers(rows.shape[1], size=2):
        rows[:, band : band + random.integers(8)] = 0
    return rows
