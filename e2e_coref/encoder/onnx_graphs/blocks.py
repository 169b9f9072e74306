"""The encoder's layer as ONNX operations, on one window [pieces, D]."""

from collections.abc import Callable, Mapping
from typing import NamedTuple

import numpy as np

from e2e_coref.encoder.files import Architecture
from e2e_coref.encoder.onnx_graphs.graph import Graph, Operand, Value
from e2e_coref.encoder.tensors import Affine

Dense = Callable[[str, Value], Value]
"""Applies the layer's product of that name, with the weights of `with_scaled_queries`."""


class Attention(NamedTuple):
    shares: Value  # [heads, pieces, pieces]
    value: Value  # [heads, pieces, D]


def with_scaled_queries(weights: dict[str, Affine], architecture: Architecture) -> dict[str, Affine]:
    """Folds the attention's scale into the weights, which saves a pass over the scores."""
    heads, width = architecture.heads, architecture.width
    factors = np.repeat(np.array([(width // heads) ** -0.5, 1, 1], np.float32), width)
    weight, bias = weights["attend"]
    return weights | {"attend": Affine(weight * factors[:, None], bias * factors)}


class Blocks:
    def __init__(self, graph: Graph, architecture: Architecture):
        self._graph, self._architecture = graph, architecture

    def normalise(self, values: Value, norm: tuple[Operand, Operand]) -> Value:
        return self._graph.apply("LayerNormalization", values, *norm, epsilon=self._architecture.epsilon)

    def attend(self, state: Value, dense: Dense) -> Attention:
        graph, heads, width = self._graph, self._architecture.heads, self._architecture.width
        joined = dense("attend", state)
        parts = graph.transpose(graph.reshape(joined, -1, 3, heads, width // heads), 1, 2, 0, 3)
        query, key, value = (graph.apply("Gather", parts, np.array(index)) for index in range(3))
        scores = graph.apply("MatMul", query, graph.transpose(key, 0, 2, 1))
        return Attention(graph.apply("Softmax", scores), value)

    def around(self, attention: Attention, focus: Value) -> list[Value]:
        """The attention that the focus pieces pay [heads, focus, pieces], and get [heads, pieces, focus]."""
        return [self._graph.apply("Gather", attention.shares, focus, axis=axis) for axis in (1, 2)]

    def update(
        self, state: Value, attention: Attention, dense: Dense, norms: Mapping[str, tuple[Operand, Operand]]
    ) -> Value:
        graph = self._graph
        by_head = graph.transpose(graph.apply("MatMul", attention.shares, attention.value), 1, 0, 2)
        merged = dense("merge", graph.reshape(by_head, -1, self._architecture.width))
        state = self.normalise(graph.apply("Add", state, merged), norms["merge_norm"])
        narrowed = dense("narrow", graph.apply("Gelu", dense("widen", state)))
        return self.normalise(graph.apply("Add", state, narrowed), norms["narrow_norm"])


def norm_graph(architecture: Architecture, norm: Affine) -> bytes:
    graph = Graph()
    pieces = graph.input("pieces", architecture.width)
    return graph.serialised([Blocks(graph, architecture).normalise(pieces, norm)])
