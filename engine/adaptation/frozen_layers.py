"""Linear layers that pass gradients back and learn nothing: in int8 on a processor, in float32 on a GPU."""

import io
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import onnxruntime
import torch
from torch import Tensor

from engine.acoustic.graph import Graph

# Most frames are recognized well already. The faintest, with this share of a gradient's energy, are left out.
_NEGLIGIBLE = 0.01


def float_layer(device: str, weight: np.ndarray, bias: np.ndarray) -> Callable[[Tensor], Tensor]:
    on_device = partial(torch.tensor, dtype=torch.float32, device=device)
    return partial(torch.nn.functional.linear, weight=on_device(weight), bias=on_device(bias))


def int8_layer(threads: int, weight: np.ndarray, bias: np.ndarray) -> Callable[[Tensor], Tensor]:
    there, back = _product(weight, bias, threads), _product(weight.T, np.zeros(1, np.float32), threads)
    return lambda rows: _Int8Linear.apply(rows, there, back)


class _Int8Linear(torch.autograd.Function):
    """One product for the way there, and one for the way back."""

    @staticmethod
    def forward(context: Any, rows: Tensor, there: Callable, back: Callable) -> Tensor:
        context.back, context.shape = back, rows.shape
        return there(rows)

    @staticmethod
    def backward(context: Any, gradient: Tensor) -> tuple[Tensor, None, None]:
        energies, frames = torch.linalg.vector_norm(gradient, dim=1).square().sort()
        kept = frames[energies.cumsum(0) >= _NEGLIGIBLE * energies.sum()]
        return torch.zeros(context.shape).index_copy_(0, kept, context.back(gradient[kept])), None, None


def _product(weight: np.ndarray, bias: np.ndarray, threads: int) -> Callable[[Tensor], Tensor]:
    """By onnxruntime, since torch has no public int8 product that is fast on every processor."""
    graph = Graph(stored := _Weights())
    model = graph.serialized(
        "product", graph.linear_by_row(graph.input("rows", ["frames", weight.shape[1]]), weight, bias)
    )
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads, options.log_severity_level = threads, 4
    options.enable_cpu_mem_arena = options.enable_mem_pattern = False  # Each layer would keep its own.
    options.add_session_config_entry("session.intra_op.allow_spinning", "0")
    data = np.frombuffer(stored.getbuffer(), np.uint8)
    options.add_external_initializers_from_files_in_memory([stored.name], [data], [len(data)])
    session = onnxruntime.InferenceSession(model, options, ["CPUExecutionProvider"])
    return lambda rows: torch.from_numpy(session.run(None, {"rows": rows.detach().numpy()})[0])


class _Weights(io.BytesIO):
    """A graph's large constants, in memory."""

    name = "weights.bin"
