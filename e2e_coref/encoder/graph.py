"""Writes an ONNX graph directly, which takes a moment where a converter takes minutes."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import onnx
from onnx import helper, numpy_helper

Value = str
"""The name of a tensor in the graph."""

_RUNTIME = "com.microsoft"
_OPERATOR_SETS = {"": 20, _RUNTIME: 1}
_FILE_VERSION = 9


class Graph:
    def __init__(self, *, feed_weights: bool = False):
        """With `feed_weights`, matrices are inputs, kept in `fed`, so that memory holds them only once."""
        self._feed_weights = feed_weights
        self.fed: dict[Value, np.ndarray] = {}
        versions = [helper.make_opsetid(*entry) for entry in _OPERATOR_SETS.items()]
        self._model = onnx.ModelProto(ir_version=_FILE_VERSION, opset_import=versions)
        self._graph, self._values = self._model.graph, 0
        self._graph.name = "encoder"

    def input(self, *shape: int | str, dtype: type = np.float32) -> Value:
        """A name in `shape` stands for a size that varies."""
        kind, name = helper.np_dtype_to_tensor_dtype(np.dtype(dtype)), self._name()
        self._graph.input.append(helper.make_tensor_value_info(name, kind, shape))
        return name

    def apply(self, operator: str, *inputs: Value | np.ndarray, **attributes: Any) -> Value:
        """An array becomes a constant, and "" leaves an optional input out."""
        names = [value if isinstance(value, str) else self._constant(value) for value in inputs]
        self._graph.node.append(helper.make_node(operator, names, [output := self._name()], **attributes))
        return output

    def reshape(self, value: Value, *shape: int) -> Value:
        return self.apply("Reshape", value, np.array(shape, np.int64))

    def transpose(self, value: Value, *axes: int) -> Value:
        return self.apply("Transpose", value, perm=axes)

    def dense(self, value: Value, weight: np.ndarray, bias: np.ndarray) -> Value:
        """`weight` is [outputs, inputs]."""
        if not self._feed_weights:
            return self.apply("Gemm", value, weight, bias, transB=1)
        self.fed[name := self.input(*weight.shape)] = weight
        return self.apply("Gemm", value, name, bias, transB=1)

    def int8_dense(self, value: Value, weight: np.ndarray, scales: np.ndarray, *bias: np.ndarray) -> Value:
        """`weight` is int8 [outputs, inputs], with a scale a row. All of `value` is rounded on one scale."""
        return self.apply("DynamicQuantizeMatMul", value, weight.T, scales, "", *bias, domain=_RUNTIME)

    def serialised(self, outputs: Sequence[Value]) -> bytes:
        for name in (self.apply("Identity", output) for output in outputs):  # One may be asked for twice.
            self._graph.output.append(helper.make_tensor_value_info(name, onnx.TensorProto.FLOAT, None))
        return self._model.SerializeToString()

    def _constant(self, array: np.ndarray) -> Value:
        self._graph.initializer.append(numpy_helper.from_array(array, name := self._name()))
        return name

    def _name(self) -> Value:
        self._values += 1
        return f"v{self._values}"
