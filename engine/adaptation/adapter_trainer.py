"""Trains a voice with torch. The speech model's own weights never change."""

import os
import threading
from collections import deque
from collections.abc import Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from functools import partial
from pathlib import Path

import numpy as np
import torch
from safetensors import safe_open
from tokenizers import Tokenizer
from transformers import AutoConfig, ParakeetForCTC
from transformers.utils import logging

from engine.acoustic.foreign import has_bfloat16
from engine.acoustic.speaker_adapter import SpeakerAdapter, norm_statistics
from engine.adaptation.segments import TrainingSegment
from engine.audio.segmentation import MAX_PIECE_FRAMES
from engine.progress import SILENT, Progress

_RANK = 8
_RATES = 0.005, 0.005, 0.0002, 0.001  # For each of `SpeakerAdapter.KINDS`.
_WARMING_UP = 15  # Steps.
# Training learns the segments by heart. This share of its changes drafts new dictations best.
_KEPT = 0.6
_LENGTH_STEP = 64  # Rows of features. torch compiles and keeps kernels for each length that it meets.
_AT_ONCE = 2


class AdapterTrainer:
    """The published speech model in torch, with a `SpeakerAdapter` hooked onto its layer norms."""

    def __init__(self, published: Path) -> None:
        logging.disable_progress_bar()
        torch.set_num_threads(max(1, min(4, (os.cpu_count() or 1) // _AT_ONCE)))
        self._bfloat16 = has_bfloat16()
        dtype = torch.bfloat16 if self._bfloat16 else torch.float32
        self._model = _loaded(published, dtype).eval().requires_grad_(False)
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

    def train(
        self,
        segments: Sequence[TrainingSegment],
        passes: int,
        start: SpeakerAdapter | None,
        progress: Progress = SILENT,
    ) -> SpeakerAdapter:
        """The same segments give the same voice. From a `start`, only the gains and shifts move."""
        began = (start or SpeakerAdapter.untrained(_RANK)).changes
        changes = {name: torch.tensor(array) for name, array in began.items()}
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
                name: began[name] + (1 if name.endswith("down") else _KEPT) * (value.numpy() - began[name])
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
        with ThreadPoolExecutor(_AT_ONCE) as pool:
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
        self._thread.changes = changes
        tokens = torch.tensor(self._tokenizer.encode(text, add_special_tokens=False).ids)
        with torch.autocast("cpu", torch.bfloat16, enabled=self._bfloat16):
            logits = self._model(input_features=torch.tensor(features)[None]).logits[0]
        scores = logits.float().log_softmax(-1)
        blank = scores.shape[1] - 1
        frames, length = torch.tensor(len(scores)), torch.tensor(len(tokens))
        loss = torch.nn.functional.ctc_loss(scores, tokens, frames, length, blank, "sum", zero_infinity=True)
        return torch.autograd.grad(loss, [changes[name] for name in moving])

    def _adapted(
        self, norm: str, mean: torch.Tensor, spread: torch.Tensor, _: object, __: object, output: torch.Tensor
    ) -> torch.Tensor:
        gain, shift, down, up = (self._thread.changes[f"{norm}.{kind}"] for kind in SpeakerAdapter.KINDS)
        standard = torch.addcmul(shift, output - mean, (1 + gain) / spread)
        return torch.addcmul(mean, standard + standard @ down @ up, spread)


def _loaded(published: Path, dtype: torch.dtype) -> ParakeetForCTC:
    """From copies of the weights, since transformers would keep their 2.4 GB file mapped as well."""
    with safe_open(published / "model.safetensors", "pt") as file:
        weights = {name: file.get_tensor(name).to(dtype, copy=True) for name in file.keys()}  # noqa: SIM118
    config = AutoConfig.from_pretrained(published)
    return ParakeetForCTC.from_pretrained(
        None, config=config, state_dict=weights, dtype=dtype, attn_implementation="eager"
    )


def _pointwise(layer: torch.nn.Conv1d, hidden: torch.Tensor) -> torch.Tensor:
    """As a matrix product, which takes half the time."""
    return torch.nn.functional.linear(hidden.transpose(1, 2), layer.weight[..., 0], layer.bias).transpose(
        1, 2
    )


def _middle(keys: torch.Tensor, distances: torch.Tensor) -> torch.Tensor:
    """The keys of distances are the same for every segment, so they are worked out once."""
    return keys.narrow(1, (keys.shape[1] - distances.shape[1]) // 2, distances.shape[1])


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
