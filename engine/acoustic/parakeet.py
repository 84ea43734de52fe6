"""Builds either Parakeet as int8 ONNX graphs, straight from its published weights.

Both have a FastConformer encoder. One ends in a CTC head, and the other in a transducer's decoder.
"""

import json
from pathlib import Path
from typing import Any

import numpy as np

from engine.acoustic.checkpoint import Checkpoint
from engine.acoustic.graph import Graph
from engine.acoustic.speaker_adapter import SpeakerAdapter
from engine.audio.segmentation import MAX_PIECE_FRAMES
from engine.progress import Progress

_ENCODING_STEP = 0.02  # Of the int8 encodings, whose spread is about 0.23.
_END = 1 << 30


def build(source: Path, target: Path, progress: Progress) -> None:
    """Reads the model in the folder `source`; writes model.onnx, weights.bin and tokens.json to `target`.

    A transducer's model.onnx is its encoder, and it also gets a decoder.onnx.
    """
    vocabulary = json.loads((source / "tokenizer.json").read_bytes())["model"]["vocab"]
    (target / "tokens.json").write_text(json.dumps(sorted(vocabulary, key=vocabulary.get)), "utf-8")
    checkpoint = Checkpoint(source)
    with (target / "weights.bin").open("wb") as weights:
        graph = Graph(weights)
        hidden = _Encoder(graph, checkpoint).encoded(progress)
        if checkpoint.is_transducer:
            projected = graph.op("Gemm", hidden, *checkpoint.affine("encoder_projector"), transB=1)
            result = graph.op("QuantizeLinear", projected, _ENCODING_STEP, np.int8(0))
            decoder = Graph(weights)
            decoder.save(target / "decoder.onnx", *_decoder_step(decoder, checkpoint))
        else:
            logits = graph.op("Gemm", hidden, *checkpoint.affine("ctc_head"), transB=1)
            result = graph.op("LogSoftmax", logits, axis=-1)
    graph.save(target / "model.onnx", result)


def _decoder_step(graph: Graph, checkpoint: Checkpoint) -> tuple[str, str, str]:
    """Feeds a token to each LSTM state, and joins each row's encoding with the result for its owner.

    Gives each row's probabilities of the next token and of its duration, and the new states.
    """
    op, config, tensor = graph.op, checkpoint.config, checkpoint.tensor
    width, layers = config["decoder_hidden_size"], config["num_decoder_layers"]
    embeddings = tensor("decoder.embedding.weight").astype(np.float16)
    hidden = op("Cast", op("Gather", embeddings, graph.input("tokens", ["prefixes"], np.int64)), to=1)
    before = op("Split", graph.input("states", ["prefixes", 2 * layers * width]), axis=1, outputs=2 * layers)
    after = []
    for layer in range(layers):
        from_input, from_state = (
            graph.linear_by_row(
                source,
                tensor(f"decoder.lstm.weight_{kind}_l{layer}"),
                tensor(f"decoder.lstm.bias_{kind}_l{layer}"),
            )
            for source, kind in ((hidden, "ih"), (before[2 * layer], "hh"))
        )
        admit, keep, news, show = op("Split", op("Add", from_input, from_state), axis=1, outputs=4)
        kept = op("Mul", op("Sigmoid", keep), before[2 * layer + 1])
        cell = op("Add", kept, op("Mul", op("Sigmoid", admit), op("Tanh", news)))
        hidden = op("Mul", op("Sigmoid", show), op("Tanh", cell))
        after += [hidden, cell]
    predicted = graph.linear_by_row(hidden, *checkpoint.affine("decoder.decoder_projector"))
    predicted = op("Gather", predicted, graph.input("owners", ["rows"], np.int64))
    encoded = op("DequantizeLinear", graph.input("encodings", ["rows", width], np.int8), _ENCODING_STEP)
    joined = op("Relu", op("Add", predicted, encoded))
    logits = graph.linear_by_row(joined, *checkpoint.affine("joint.head"), signed=False)
    tokens, durations = op(
        "Split", logits, [config["vocab_size"], len(config["durations"])], axis=1, outputs=2
    )
    return op("Softmax", tokens, axis=1), op("Softmax", durations, axis=1), op("Concat", *after, axis=1)


class _Encoder:
    """The FastConformer. Only that of the CTC model takes a speaker adapter."""

    def __init__(self, graph: Graph, checkpoint: Checkpoint) -> None:
        self._checkpoint, self._config = checkpoint, checkpoint.encoder
        self._graph, self._op = graph, graph.op
        self._tensor, self._affine = checkpoint.tensor, checkpoint.affine
        self._width, self._heads = checkpoint.width, checkpoint.heads

    def encoded(self, progress: Progress) -> str:
        hidden = self._subsampled(self._graph.input("features", [1, 1, "time", self._config["num_mel_bins"]]))
        frames, layers = self._op("Shape", hidden, start=0, end=1), self._config["num_hidden_layers"]
        for number in range(layers):
            progress.update("Preparing the speech model", number, layers)
            hidden = self._block(hidden, frames, f"encoder.layers.{number}")
        return hidden

    def _linear(self, source: str, name: str) -> str:
        return self._graph.linear(source, *self._affine(name))

    def _norm_then_linear(self, source: str, norm: str, weight: np.ndarray, bias: np.ndarray) -> str:
        (gain, shift, spread), affine = self._checkpoint.evened(norm, weight, bias)
        if self._checkpoint.is_transducer:
            even = self._op("LayerNormalization", source, gain, shift)
        else:
            even = self._adapted(source, norm, gain, shift, spread)
        return self._graph.linear(even, *affine)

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

    def _subsampled(self, features: str) -> str:
        def convolved(hidden: str, number: int, channels: slice = slice(None)) -> str:
            name = f"encoder.subsampling.layers.{number}"
            weight, bias = self._tensor(f"{name}.weight")[channels], self._tensor(f"{name}.bias")[channels]
            depthwise = number in (2, 5)
            halving: dict[str, Any] = {"strides": [2, 2], "pads": [1] * 4} if weight.shape[-1] > 1 else {}
            hidden = self._op("Conv", hidden, weight, bias, group=len(bias) if depthwise else 1, **halving)
            return hidden if depthwise else self._op("Relu", hidden)

        # A few channels at a time, since the first layer's whole output would take 100 MB.
        groups = [slice(at, at + 32) for at in range(0, self._config["subsampling_conv_channels"], 32)]
        hidden = self._op(
            "Concat", *(convolved(convolved(features, 0, own), 2, own) for own in groups), axis=1
        )
        for number in (3, 5, 6):
            hidden = convolved(hidden, number)
        weight, bias = self._checkpoint.subsampling_output()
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
        affine, for_distance = self._checkpoint.attention_inputs(name)
        fused = self._norm_then_linear(hidden, f"{block}.norm_self_att", *affine)
        fused = op("Reshape", fused, [-1, 3 * heads, size])
        query, key, value = op("Split", op("Transpose", fused, perm=[1, 0, 2]), axis=0, outputs=3)

        by_content = op("FusedMatMul", query, key, transB=1, domain="com.microsoft")
        by_distance = self._by_distance(op("Add", query, for_distance), frames, name)
        mixed = op("MatMul", op("Softmax", op("Add", by_content, by_distance), axis=-1), value)
        rows = op("Reshape", op("Transpose", mixed, perm=[1, 0, 2]), [-1, self._width])
        return self._linear(rows, f"{name}.o_proj")

    def _by_distance(self, query: str, frames: str, name: str) -> str:
        """Scores for each distance, from `frames` down to 1 - `frames`, shifted into query-by-key order."""
        op, heads, keys = self._op, self._heads, self._checkpoint.distance_keys(name)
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

        taps, bias = self._checkpoint.depthwise(name)
        # As a one-row image, which onnxruntime has a fast depthwise kernel for.
        image = op("Transpose", op("Reshape", gated, [1, 1, -1, self._width]), perm=[0, 3, 1, 2])
        image = op("Conv", image, taps, bias, group=self._width, pads=[0, taps.shape[-1] // 2] * 2)
        rows = op("Reshape", op("Transpose", image, perm=[0, 2, 3, 1]), [-1, self._width])
        return self._linear(self._swish(rows), f"{name}.pointwise_conv2")
