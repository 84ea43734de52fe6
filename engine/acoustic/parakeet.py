"""Builds Parakeet's FastConformer as an int8 ONNX graph, straight from its published weights."""

import json
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
import onnx
from onnx import helper, numpy_helper
from safetensors import safe_open

from engine.acoustic.features import BANDS
from engine.acoustic.speaker_adapter import SpeakerAdapter, norm_statistics
from engine.audio.segmentation import MAX_PIECE_FRAMES
from engine.progress import Progress

# Without VNNI, x86 adds two byte products in 16 bits. Weights within ±64 can never saturate that sum,
# so every processor computes the same result.
_WEIGHT_RANGE = 64
_PAGE = 4096

_END = 1 << 30


class Graph:
    """An ONNX graph being built, with its large constants in a file of their own.

    Inputs to `op` are the names of earlier outputs, or arrays and lists that become constants.
    """

    def __init__(self, weights: BinaryIO) -> None:
        self._weights = weights
        self._nodes: list[onnx.NodeProto] = []
        self._constants: list[onnx.TensorProto] = []
        self._adjustable: list[onnx.ValueInfoProto] = []

    def op(self, kind: str, *inputs: Any, outputs: int = 1, **attributes: Any) -> Any:
        names = [f"{kind}{len(self._nodes)}.{number}" for number in range(outputs)]
        sources = [item if isinstance(item, str) else self._constant(np.asarray(item)) for item in inputs]
        self._nodes.append(helper.make_node(kind, sources, names, **attributes))
        return names[0] if outputs == 1 else names

    def linear(self, source: str, weight: np.ndarray, bias: np.ndarray) -> str:
        """`source @ weight.T + bias` in integers, with one scale for each output."""
        scale = np.maximum(np.abs(weight).max(axis=1), 1e-12) / _WEIGHT_RANGE
        integers = np.rint(weight / scale[:, None]).astype(np.int8).T
        return self.op("DynamicQuantizeMatMul", source, integers, scale, "", bias, domain="com.microsoft")

    def adjustable(self, name: str, shape: list[int | str]) -> str:
        """An input that is zeros unless a run supplies it. A named dimension then has the length one."""
        zeros = np.zeros([1 if isinstance(size, str) else size for size in shape], np.float32)
        self._constants.append(numpy_helper.from_array(zeros, name))
        self._adjustable.append(helper.make_tensor_value_info(name, onnx.TensorProto.FLOAT, shape))
        return name

    def save(self, path: Path, source: str, source_shape: list[Any], result: str) -> None:
        inputs = [
            helper.make_tensor_value_info(source, onnx.TensorProto.FLOAT, source_shape),
            *self._adjustable,
        ]
        outputs = [helper.make_tensor_value_info(result, onnx.TensorProto.FLOAT, None)]
        graph = helper.make_graph(self._nodes, path.stem, inputs, outputs, self._constants)
        versions = [helper.make_opsetid("", 17), helper.make_opsetid("com.microsoft", 1)]
        path.write_bytes(helper.make_model(graph, opset_imports=versions, ir_version=8).SerializeToString())

    def _constant(self, array: np.ndarray) -> str:
        array = array.astype(np.float32) if array.dtype == np.float64 else array
        tensor = numpy_helper.from_array(array, f"constant{len(self._constants)}")
        if array.nbytes > _PAGE:
            self._weights.write(bytes(-self._weights.tell() % _PAGE))
            place = {"location": Path(self._weights.name).name, "offset": self._weights.tell()}
            self._weights.write(tensor.raw_data)
            stored = onnx.TensorProto(name=tensor.name, dims=tensor.dims, data_type=tensor.data_type)
            stored.data_location = onnx.TensorProto.EXTERNAL
            for key, value in {**place, "length": array.nbytes}.items():
                stored.external_data.add(key=key, value=str(value))
            tensor = stored
        self._constants.append(tensor)
        return tensor.name


def build(source: Path, target: Path, progress: Progress) -> None:
    """Reads the model in the folder `source`; writes model.onnx, weights.bin and tokens.json to `target`."""
    vocabulary = json.loads((source / "tokenizer.json").read_bytes())["model"]["vocab"]
    (target / "tokens.json").write_text(json.dumps(sorted(vocabulary, key=vocabulary.get)), "utf-8")
    with (target / "weights.bin").open("wb") as weights:
        graph = Graph(weights)
        result = _Parakeet(graph, source).emissions("features", progress)
    graph.save(target / "model.onnx", "features", [1, 1, "time", BANDS], result)


class _Parakeet:
    def __init__(self, graph: Graph, source: Path) -> None:
        config = json.loads((source / "config.json").read_bytes())["encoder_config"]
        self._graph, self._op = graph, graph.op
        self._file = source / "model.safetensors"
        self._layers = config["num_hidden_layers"]
        self._width = config["hidden_size"]
        self._heads = config["num_attention_heads"]

    def emissions(self, features: str, progress: Progress) -> str:
        hidden = self._subsampled(features)
        frames = self._op("Shape", hidden, start=0, end=1)
        for number in range(self._layers):
            progress.update("Preparing the speech model", number, self._layers)
            hidden = self._block(hidden, frames, f"encoder.layers.{number}")
        weight, bias = self._affine("ctc_head")
        return self._op("LogSoftmax", self._op("Gemm", hidden, weight, bias, transB=1), axis=-1)

    def _tensor(self, name: str) -> np.ndarray:
        # Opened anew each time, or all 2.4 GB would stay mapped.
        with safe_open(self._file, "np") as file:
            return file.get_tensor(name).astype(np.float32, copy=False)

    def _affine(self, name: str, factor: float = 1.0) -> tuple[np.ndarray, np.ndarray]:
        bias = self._tensor(f"{name}.bias")
        return self._tensor(f"{name}.weight").reshape(len(bias), -1) * factor, bias * factor

    def _linear(self, source: str, name: str) -> str:
        return self._graph.linear(source, *self._affine(name))

    def _norm_then_linear(self, source: str, norm: str, weight: np.ndarray, bias: np.ndarray) -> str:
        """A few channels sit so far from zero that they would use up the eight bits of all the others.

        So the norm also centres and rescales each channel, and the linear layer undoes that.
        """
        mean, spread = norm_statistics()[norm]
        scale = np.sqrt(spread / (weight.std(axis=0) + 0.1 * weight.std()))
        gain, shift = self._affine(norm)
        even = self._adapted(source, norm, gain.ravel() / scale, (shift - mean) / scale, spread / scale)
        return self._graph.linear(even, weight * scale, bias + weight @ mean)

    def _adapted(
        self, source: str, norm: str, gain: np.ndarray, shift: np.ndarray, spread: np.ndarray
    ) -> str:
        """A layer norm with an adapter's changes. Its output is `spread` times the standardized one."""
        op, width = self._op, self._width
        shapes: list[list[int | str]] = [[width], [width], [width, "rank"], ["rank", width]]
        more, moved, down, up = (
            self._graph.adjustable(f"{norm}.{kind}", shape)
            for kind, shape in zip(SpeakerAdapter.KINDS, shapes, strict=True)
        )
        factor = op("Add", more, 1.0)
        shifted = op("Add", op("Mul", factor, shift), op("Mul", moved, spread))
        even = op("LayerNormalization", source, op("Mul", factor, gain), shifted)
        narrow = op("MatMul", even, op("Div", down, spread[:, None]))
        return op("Gemm", narrow, op("Mul", up, spread), even)

    def _swish(self, source: str) -> str:
        return self._op("QuickGelu", source, alpha=1.0, domain="com.microsoft")

    def _subsampled(self, hidden: str) -> str:
        for number in (0, 2, 3, 5, 6):
            name = f"encoder.subsampling.layers.{number}"
            weight, bias = self._tensor(f"{name}.weight"), self._tensor(f"{name}.bias")
            depthwise = number in (2, 5)
            halving: dict[str, Any] = {"strides": [2, 2], "pads": [1] * 4} if weight.shape[-1] > 1 else {}
            hidden = self._op("Conv", hidden, weight, bias, group=len(bias) if depthwise else 1, **halving)
            hidden = hidden if depthwise else self._op("Relu", hidden)
        weight, bias = self._affine("encoder.subsampling.linear", self._width**0.5)
        rows = self._op("Reshape", self._op("Transpose", hidden, perm=[0, 2, 1, 3]), [-1, weight.shape[1]])
        return self._op("Gemm", rows, weight, bias, transB=1)

    def _block(self, hidden: str, frames: str, name: str) -> str:
        hidden = self._op("Add", hidden, self._feed_forward(hidden, name, 1))
        hidden = self._op("Add", hidden, self._attention(hidden, frames, name))
        hidden = self._op("Add", hidden, self._convolution(hidden, name))
        hidden = self._op("Add", hidden, self._feed_forward(hidden, name, 2))
        gain, shift = self._affine(f"{name}.norm_out")
        return self._op("LayerNormalization", hidden, gain.ravel(), shift)

    def _feed_forward(self, hidden: str, block: str, number: int) -> str:
        name = f"{block}.feed_forward{number}"
        wide = self._norm_then_linear(
            hidden, f"{block}.norm_feed_forward{number}", *self._affine(f"{name}.linear1")
        )
        wide = self._swish(wide)
        # Frames differ tenfold in their peaks here, so each gets the whole eight bits to itself.
        peak = self._op("Max", self._op("ReduceMax", wide, axes=[-1]), 0.3)
        weight, bias = self._affine(f"{name}.linear2", 0.5)
        narrow = self._graph.linear(self._op("Div", wide, peak), weight, np.zeros_like(bias))
        return self._op("Add", self._op("Mul", narrow, peak), bias)

    def _attention(self, hidden: str, frames: str, block: str) -> str:
        name = f"{block}.self_attn"
        op, heads, size = self._op, self._heads, self._width // self._heads
        scale = size**-0.5
        content, position = (self._tensor(f"{name}.bias_{kind}") * scale for kind in "uv")
        parts = [self._affine(f"{name}.{kind}_proj", scale if kind == "q" else 1.0) for kind in "qkv"]
        weight, bias = (np.concatenate(arrays) for arrays in zip(*parts, strict=True))
        bias[: self._width] += content.ravel()
        fused = self._norm_then_linear(hidden, f"{block}.norm_self_att", weight, bias)
        fused = op("Reshape", fused, [-1, 3 * heads, size])
        query, key, value = op("Split", op("Transpose", fused, perm=[1, 0, 2]), axis=0, outputs=3)

        by_content = op("FusedMatMul", query, key, transB=1, domain="com.microsoft")
        by_distance = self._by_distance(op("Add", query, (position - content)[:, None]), frames, name)
        mixed = op("MatMul", op("Softmax", op("Add", by_content, by_distance), axis=-1), value)
        rows = op("Reshape", op("Transpose", mixed, perm=[1, 0, 2]), [-1, self._width])
        return self._linear(rows, f"{name}.o_proj")

    def _by_distance(self, query: str, frames: str, name: str) -> str:
        """Scores for each distance, from `frames` down to 1 - `frames`, shifted into query-by-key order."""
        op, heads = self._op, self._heads
        distances = np.arange(MAX_PIECE_FRAMES, -MAX_PIECE_FRAMES, -1)
        angles = np.outer(distances, 10_000.0 ** -(np.arange(0, self._width, 2) / self._width))
        waves = np.stack([np.sin(angles), np.cos(angles)], axis=-1).reshape(len(distances), -1)
        keys = waves.astype(np.float32) @ self._tensor(f"{name}.relative_k_proj.weight").T
        keys = keys.reshape(len(distances), heads, -1).transpose(1, 2, 0)
        near = op(
            "Slice", keys, op("Sub", [MAX_PIECE_FRAMES], frames), op("Add", [MAX_PIECE_FRAMES], frames), [2]
        )
        flat = op("Slice", op("Reshape", op("MatMul", query, near), [heads, -1]), frames, [_END], [1])
        return op("Slice", op("Reshape", flat, op("Concat", [heads], frames, [-1], axis=0)), [0], frames, [2])

    def _convolution(self, hidden: str, block: str) -> str:
        op, name = self._op, f"{block}.conv"
        doubled = self._norm_then_linear(
            hidden, f"{block}.norm_conv", *self._affine(f"{name}.pointwise_conv1")
        )
        value, gate = op("Split", doubled, axis=-1, outputs=2)
        gated = op("Mul", value, op("Sigmoid", gate))

        weight, bias = self._affine(f"{name}.depthwise_conv")
        gain, shift = self._affine(f"{name}.norm")
        gain = gain.ravel() / np.sqrt(self._tensor(f"{name}.norm.running_var") + np.float32(1e-5))
        bias = (bias - self._tensor(f"{name}.norm.running_mean")) * gain + shift
        taps = (weight * gain[:, None])[:, None, None]
        # As a one-row image, which onnxruntime has a fast depthwise kernel for.
        image = op("Transpose", op("Reshape", gated, [1, 1, -1, self._width]), perm=[0, 3, 1, 2])
        image = op("Conv", image, taps, bias, group=self._width, pads=[0, taps.shape[-1] // 2] * 2)
        rows = op("Reshape", op("Transpose", image, perm=[0, 2, 3, 1]), [-1, self._width])
        return self._linear(self._swish(rows), f"{name}.pointwise_conv2")
