"""An ONNX graph being built, with its large matrices in int8."""

from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
import onnx
from onnx import helper, numpy_helper

# Without VNNI, x86 adds two byte products in 16 bits. Weights within ±64 can never saturate that sum,
# so every processor computes the same result.
_WEIGHT_RANGE = 64
_PAGE = 4096


class Graph:
    """An ONNX graph being built, with its large constants in a file of their own.

    Inputs to `op` are the names of earlier outputs, or arrays and lists that become constants.
    """

    def __init__(self, weights: BinaryIO) -> None:
        self._weights = weights
        self._nodes: list[onnx.NodeProto] = []
        self._constants: list[onnx.TensorProto] = []
        self._inputs: list[onnx.ValueInfoProto] = []

    def op(self, kind: str, *inputs: Any, outputs: int = 1, **attributes: Any) -> Any:
        names = [f"{kind}{len(self._nodes)}.{number}" for number in range(outputs)]
        sources = [item if isinstance(item, str) else self._constant(np.asarray(item)) for item in inputs]
        self._nodes.append(helper.make_node(kind, sources, names, **attributes))
        return names[0] if outputs == 1 else names

    def linear(self, source: str, weight: np.ndarray, bias: np.ndarray) -> str:
        """`source @ weight.T + bias` in integers, with one scale for each output."""
        return self.op("DynamicQuantizeMatMul", source, *_quantized(weight), "", bias, domain="com.microsoft")

    def linear_by_row(self, source: str, weight: np.ndarray, bias: np.ndarray, signed: bool = True) -> str:
        """The same, with each row rounded on its own scale, so that no result depends on the other rows."""
        peak = self.op("Max", self.op("ReduceMax", self.op("Abs", source), axes=[-1]), 1e-6)
        step, zero = (1 / 127, np.uint8(128)) if signed else (1 / 255, np.uint8(0))
        rows = self.op("QuantizeLinear", self.op("Div", source, peak), step, zero)
        integers, scale = _quantized(weight)
        product = self.op("MatMulIntegerToFloat", rows, integers, step, scale, zero, domain="com.microsoft")
        return self.op("Add", self.op("Mul", product, peak), bias)

    def input(self, name: str, shape: list[int | str], kind: type = np.float32) -> str:
        element = helper.np_dtype_to_tensor_dtype(np.dtype(kind))
        self._inputs.append(helper.make_tensor_value_info(name, element, shape))
        return name

    def adjustable(self, name: str, shape: list[int | str]) -> str:
        """An input that is zeros unless a run supplies it. A named dimension then has the length one."""
        zeros = np.zeros([1 if isinstance(size, str) else size for size in shape], np.float32)
        self._constants.append(numpy_helper.from_array(zeros, name))
        return self.input(name, shape)

    def save(self, path: Path, *results: str) -> None:
        path.write_bytes(self.serialized(path.stem, *results))

    def serialized(self, name: str, *results: str) -> bytes:
        outputs = [helper.make_empty_tensor_value_info(result) for result in results]
        graph = helper.make_graph(self._nodes, name, self._inputs, outputs, self._constants)
        versions = [helper.make_opsetid("", 17), helper.make_opsetid("com.microsoft", 1)]
        return helper.make_model(graph, opset_imports=versions, ir_version=8).SerializeToString()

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


def unpacked(source: Path, target: Path) -> None:
    """The same graph, with its int8 matrices as inputs that keep their values. onnxruntime packs no input.

    Its switch for packing would do this for float matrices too, and those would then round differently.
    """
    model = onnx.load(source, load_external_data=False)
    for tensor in model.graph.initializer:
        if tensor.data_type == onnx.TensorProto.INT8 and len(tensor.dims) == 2:
            model.graph.input.append(
                helper.make_tensor_value_info(tensor.name, tensor.data_type, tensor.dims)
            )
    target.write_bytes(model.SerializeToString())


def _quantized(weight: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    scale = np.maximum(np.abs(weight).max(axis=1), 1e-12) / _WEIGHT_RANGE
    return np.rint(weight / scale[:, None]).astype(np.int8).T, scale
