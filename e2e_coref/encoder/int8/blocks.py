"""The encoder's layer as ONNX operations, on one window [pieces, D]."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from e2e_coref.encoder.files import Architecture
from e2e_coref.encoder.int8.graph import Graph, Value
from e2e_coref.encoder.tensors import Affine

Dense = Callable[[str, Value, Affine], Value]
"""Applies the named weights, which are [outputs, inputs]."""


class Attention(NamedTuple):
    shares: Value  # [heads, pieces, pieces]
    value: Value  # [heads, pieces, D]


class Blocks:
    def __init__(self, graph: Graph, architecture: Architecture):
        self._graph, self._architecture = graph, architecture

    def normalise(self, values: Value, norm: Affine) -> Value:
        return self._graph.apply("LayerNormalization", values, *norm, epsilon=self._architecture.epsilon)

    def attend(self, state: Value, weights: dict[str, Affine], dense: Dense) -> Attention:
        graph, heads, width = self._graph, self._architecture.heads, self._architecture.width
        factors = np.repeat(np.array([(width // heads) ** -0.5, 1, 1], np.float32), width)
        weight, bias = weights["attend"]
        joined = dense("attend", state, Affine(weight * factors[:, None], bias * factors))
        parts = graph.transpose(graph.reshape(joined, -1, 3, heads, width // heads), 1, 2, 0, 3)
        query, key, value = (graph.apply("Gather", parts, np.array(index)) for index in range(3))
        scores = graph.apply("MatMul", query, graph.transpose(key, 0, 2, 1))
        return Attention(graph.apply("Softmax", scores), value)

    def around(self, attention: Attention, focus: Value) -> list[Value]:
        """The attention that the focus pieces pay [heads, focus, pieces], and get [heads, pieces, focus]."""
        return [self._graph.apply("Gather", attention.shares, focus, axis=axis) for axis in (1, 2)]

    def update(self, state: Value, attention: Attention, weights: dict[str, Affine], dense: Dense) -> Value:
        def through(name: str, values: Value) -> Value:
            return dense(name, values, weights[name])

        graph = self._graph
        by_head = graph.transpose(graph.apply("MatMul", attention.shares, attention.value), 1, 0, 2)
        merged = through("merge", graph.reshape(by_head, -1, self._architecture.width))
        state = self.normalise(graph.apply("Add", state, merged), weights["merge_norm"])
        narrowed = through("narrow", graph.apply("Gelu", through("widen", state)))
        return self.normalise(graph.apply("Add", state, narrowed), weights["narrow_norm"])
