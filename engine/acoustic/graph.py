"""Writes an ONNX graph node by node, with the weights streamed to a file beside it."""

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
    """Inputs to `op` are the names of earlier outputs, or arrays and lists that become constants."""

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
