"""Writes a LiteRT graph directly, which takes a moment where TensorFlow's converter takes minutes."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import flatbuffers
import numpy as np
from ai_edge_litert import schema_py_generated as schema

_TYPES = {
    "float32": schema.TensorType.FLOAT32,
    "int32": schema.TensorType.INT32,
    "int8": schema.TensorType.INT8,
}
_ROOM_FOR_STRUCTURE = 2_000_000


class Value(NamedTuple):
    slot: int
    shape: tuple[int, ...]
    """For an input of one piece. LiteRT works out the true shapes at each call."""


class Graph:
    def __init__(self) -> None:
        self._graph = schema.SubGraphT(tensors=[], inputs=[], outputs=[], operators=[])
        self._model = schema.ModelT(
            version=3, subgraphs=[self._graph], buffers=[schema.BufferT()], operatorCodes=[]
        )

    def input(self, *shape: int) -> Value:
        value = self._tensor(shape)
        self._graph.inputs.append(value.slot)
        return value

    def constant(self, array: np.ndarray, scales: np.ndarray | None = None) -> Value:
        """An int8 matrix comes with a scale for each row."""
        self._model.buffers.append(schema.BufferT(data=np.ascontiguousarray(array).ravel().view(np.uint8)))
        fields = {"buffer": len(self._model.buffers) - 1, "type": _TYPES[array.dtype.name]}
        if scales is not None:
            fields["quantization"] = schema.QuantizationParametersT(
                scale=scales, zeroPoint=np.zeros(len(scales), np.int64)
            )
        return self._tensor(array.shape, **fields)

    def add(self, left: Value, right: Value | np.ndarray) -> Value:
        return self._elementwise("ADD", schema.AddOptionsT(), left, right)

    def subtract(self, left: Value, right: Value | np.ndarray) -> Value:
        return self._elementwise("SUB", schema.SubOptionsT(), left, right)

    def multiply(self, left: Value, right: Value | np.ndarray) -> Value:
        return self._elementwise("MUL", schema.MulOptionsT(), left, right)

    def inverse_root(self, value: Value) -> Value:
        return self._apply("RSQRT", None, [value], value.shape)

    def gelu(self, value: Value) -> Value:
        return self._apply("GELU", schema.GeluOptionsT(), [value], value.shape)

    def softmax(self, value: Value) -> Value:
        return self._apply("SOFTMAX", schema.SoftmaxOptionsT(beta=1.0), [value], value.shape)

    def row_mean(self, value: Value) -> Value:
        options = schema.ReducerOptionsT(keepDims=True)
        return self._apply("MEAN", options, [value, self._integers(1)], (value.shape[0], 1))

    def reshape(self, value: Value, *shape: int) -> Value:
        """-1 stands for the number of pieces."""
        return self._apply("RESHAPE", None, [value, self._integers(*shape)], tuple(map(abs, shape)))

    def transpose(self, value: Value, *axes: int) -> Value:
        shape = tuple(value.shape[axis] for axis in axes)
        return self._apply("TRANSPOSE", None, [value, self._integers(*axes)], shape)

    def product(self, left: Value, right: Value, *, transposed: bool = False) -> Value:
        """Of two stacks of matrices. A stack of one serves every matrix of the other."""
        shape = max(left.shape[0], right.shape[0]), left.shape[1], right.shape[1 if transposed else 2]
        return self._apply("BATCH_MATMUL", schema.BatchMatMulOptionsT(adjY=transposed), [left, right], shape)

    def dense(self, value: Value, weight: Value, bias: np.ndarray) -> Value:
        """With int8 weights, each row of `value` is rounded to int8 on a scale of its own."""
        options = schema.FullyConnectedOptionsT(asymmetricQuantizeInputs=True)
        inputs = [value, weight, self.constant(bias)]
        return self._apply("FULLY_CONNECTED", options, inputs, (value.shape[0], len(bias)))

    def serialised(self, outputs: Sequence[Value]) -> bytes:
        self._graph.outputs = [value.slot for value in outputs]
        size = sum(len(buffer.data) for buffer in self._model.buffers[1:])
        builder = flatbuffers.Builder(size + size // 20 + _ROOM_FOR_STRUCTURE)
        builder.Finish(self._model.Pack(builder), b"TFL3")
        return bytes(memoryview(builder.Bytes)[builder.Head() :])

    def _tensor(self, shape: tuple[int, ...], **fields: Any) -> Value:
        slot = len(self._graph.tensors)
        self._graph.tensors.append(schema.TensorT(shape=list(shape), name=str(slot), **fields))
        return Value(slot, shape)

    def _integers(self, *numbers: int) -> Value:
        return self.constant(np.array(numbers, np.int32))

    def _elementwise(self, name: str, options: Any, left: Value, right: Value | np.ndarray) -> Value:
        other = right if isinstance(right, Value) else self.constant(right)
        return self._apply(name, options, [left, other], np.broadcast_shapes(left.shape, other.shape))

    def _apply(self, name: str, options: Any, inputs: Sequence[Value], shape: tuple[int, ...]) -> Value:
        code, codes = getattr(schema.BuiltinOperator, name), self._model.operatorCodes
        codes.append(schema.OperatorCodeT(builtinCode=code, deprecatedBuiltinCode=min(code, 127)))
        output = self._tensor(shape)
        operator = schema.OperatorT(
            opcodeIndex=len(codes) - 1, inputs=[value.slot for value in inputs], outputs=[output.slot]
        )
        if options:
            kind = getattr(schema.BuiltinOptions, type(options).__name__.removesuffix("T"))
            operator.builtinOptionsType, operator.builtinOptions = kind, options
        self._graph.operators.append(operator)
        return output
