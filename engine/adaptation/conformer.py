"""The first speech model in torch, with gradients for a speaker adapter alone."""

from collections.abc import Callable, Mapping
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

import numpy as np
import torch
from threadpoolctl import threadpool_limits
from torch import Tensor
from torch.nn import functional

from engine.acoustic.checkpoint import Affine, Checkpoint
from engine.acoustic.speaker_adapter import SpeakerAdapter
from engine.audio.segmentation import MAX_PIECE_FRAMES

Linear = Callable[[Tensor], Tensor]
Changes = Mapping[str, Tensor]  # As in `SpeakerAdapter.changes`.


class Conformer:
    """What `acoustic.parakeet` builds. `frozen(weight, bias)` makes each of its large linear layers."""

    def __init__(
        self, published: Path, device: str, frozen: Callable[[np.ndarray, np.ndarray], Linear], threads: int
    ) -> None:
        checkpoint = Checkpoint(published)
        self._tensor = tensor = partial(torch.tensor, dtype=torch.float32, device=device)
        self._subsampling = [
            [
                tensor(checkpoint.tensor(f"encoder.subsampling.layers.{number}.{kind}"))
                for kind in ("weight", "bias")
            ]
            for number in (0, 2, 3, 5, 6)
        ]
        self._projection = [*map(tensor, checkpoint.subsampling_output())]
        self._head = [*map(tensor, checkpoint.affine("ctc_head"))]
        names = (f"encoder.layers.{number}" for number in range(checkpoint.encoder["num_hidden_layers"]))
        with threadpool_limits(1, "blas"), ThreadPoolExecutor(threads) as pool:
            self._blocks = list(pool.map(partial(_Block, checkpoint, tensor, frozen), names))

    def scores(self, features: np.ndarray, changes: Changes) -> Tensor:
        """Log probabilities by frame and token, with the blank last."""
        hidden = self._subsampled(self._tensor(features)[None, None])
        for block in self._blocks:
            hidden = block(hidden, changes)
        return functional.linear(hidden, *self._head).log_softmax(-1)

    def _subsampled(self, image: Tensor) -> Tensor:
        first, *others = self._subsampling
        image = functional.conv2d(
            image, first[0].to(memory_format=torch.channels_last), first[1], 2, 1
        ).relu_()
        for (taps, bias), (mixing, shift) in zip(others[::2], others[1::2], strict=True):
            image = functional.conv2d(image, taps, bias, 2, 1, groups=len(bias))
            image = functional.conv2d(image, mixing, shift).relu_()
        return functional.linear(image[0].transpose(0, 1).flatten(1), *self._projection)


class _Block:
    """One layer. Hidden states are [frame, channel]."""

    def __init__(
        self,
        checkpoint: Checkpoint,
        tensor: Callable[[np.ndarray], Tensor],
        frozen: Callable[[np.ndarray, np.ndarray], Linear],
        name: str,
    ) -> None:
        def adapted(norm: str, affine: Affine) -> Callable[[Tensor, Changes], Tensor]:
            even, affine = checkpoint.evened(f"{name}.{norm}", *affine)
            return partial(_adapted, f"{name}.{norm}", [*map(tensor, even)], frozen(*affine))

        def affine(part: str, factor: float = 1.0) -> Affine:
            return checkpoint.affine(f"{name}.{part}", factor)

        self._widen = [
            adapted(f"norm_feed_forward{at}", affine(f"feed_forward{at}.linear1")) for at in (1, 2)
        ]
        self._narrow = [frozen(*affine(f"feed_forward{at}.linear2", 0.5)) for at in (1, 2)]
        fused, for_distance = checkpoint.attention_inputs(f"{name}.self_attn")
        self._fused, self._for_distance = adapted("norm_self_att", fused), tensor(for_distance)
        self._distance_keys = tensor(np.ascontiguousarray(checkpoint.distance_keys(f"{name}.self_attn")))
        self._mixed = frozen(*affine("self_attn.o_proj"))
        self._doubled = adapted("norm_conv", affine("conv.pointwise_conv1"))
        self._taps, self._taps_bias = map(tensor, checkpoint.depthwise(f"{name}.conv"))
        self._convolved = frozen(*affine("conv.pointwise_conv2"))
        self._gain, self._shift = (tensor(array.ravel()) for array in affine("norm_out"))

    def __call__(self, hidden: Tensor, changes: Changes) -> Tensor:
        hidden = hidden + self._narrow[0](functional.silu(self._widen[0](hidden, changes)))
        hidden = hidden + self._mixed(self._attention(self._fused(hidden, changes)))
        hidden = hidden + self._convolved(self._convolution(self._doubled(hidden, changes)))
        hidden = hidden + self._narrow[1](functional.silu(self._widen[1](hidden, changes)))
        return functional.layer_norm(hidden, hidden.shape[1:], self._gain, self._shift)

    def _attention(self, fused: Tensor) -> Tensor:
        frames, heads = len(fused), len(self._distance_keys)
        query, key, value = (part.transpose(0, 1) for part in fused.view(frames, 3, heads, -1).unbind(1))
        near = self._distance_keys[..., MAX_PIECE_FRAMES - frames : MAX_PIECE_FRAMES + frames]
        by_distance = ((query + self._for_distance) @ near).flatten(1)[:, frames:]
        scores = torch.baddbmm(by_distance.view(heads, frames, -1)[..., :frames], query, key.mT)
        return (scores.softmax(-1) @ value).transpose(0, 1).flatten(1)

    def _convolution(self, doubled: Tensor) -> Tensor:
        # As a one-row image with its channels last, which needs no copy.
        image = functional.glu(doubled)[None, None].permute(0, 3, 1, 2)
        padding = 0, self._taps.shape[-1] // 2
        image = functional.conv2d(image, self._taps, self._taps_bias, padding=padding, groups=len(self._taps))
        return functional.silu(image.permute(0, 2, 3, 1).flatten(0, 2))


def _adapted(norm: str, even: list[Tensor], linear: Linear, hidden: Tensor, changes: Changes) -> Tensor:
    gain, shift, spread = even
    more, moved, down, up = (changes[f"{norm}.{kind}"] for kind in SpeakerAdapter.KINDS)
    factor = 1 + more
    rows = functional.layer_norm(hidden, gain.shape, factor * gain, factor * shift + moved * spread)
    return linear(torch.addmm(rows, rows @ (down / spread[:, None]), up * spread))
