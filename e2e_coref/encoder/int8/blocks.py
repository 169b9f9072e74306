"""The encoder's layer as LiteRT operations, on one window [pieces, D]."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from e2e_coref.encoder.files import Architecture
from e2e_coref.encoder.int8.graph import Graph, Value
from e2e_coref.encoder.tensors import Affine

Dense = Callable[[str, Value, Affine], list[Value]]
"""Applies the named weights, which are [parts, outputs, inputs], and gives one result a part."""


class Attention(NamedTuple):
    query: Value  # [heads, pieces, D]
    key: Value
    value: Value
    shares: Value  # [heads, pieces, pieces]


class Blocks:
    def __init__(self, graph: Graph, architecture: Architecture):
        self._graph, self._architecture = graph, architecture

    def normalise(self, values: Value, norm: Affine) -> Value:
        graph, epsilon = self._graph, np.array([self._architecture.epsilon], np.float32)
        centred = graph.subtract(values, graph.row_mean(values))
        variance = graph.row_mean(graph.multiply(centred, centred))
        standard = graph.multiply(centred, graph.inverse_root(graph.add(variance, epsilon)))
        return graph.add(graph.multiply(standard, norm.weight), norm.bias)

    def attend(self, state: Value, weights: dict[str, Affine], dense: Dense) -> Attention:
        graph, heads, width = self._graph, self._architecture.heads, self._architecture.width
        factors = np.array([[(width // heads) ** -0.5], [1], [1]], np.float32)
        weight, bias = weights["attend"]
        parts = Affine(weight.reshape(3, width, width) * factors[..., None], bias.reshape(3, width) * factors)
        query, key, value = (
            graph.transpose(graph.reshape(part, -1, heads, width // heads), 1, 0, 2)
            for part in dense("attend", state, parts)
        )
        return Attention(query, key, value, graph.softmax(graph.product(query, key, transposed=True)))

    def around(self, attention: Attention, focus: Value) -> tuple[Value, Value]:
        """The attention that the focus pieces pay [heads, focus, pieces], and get [heads, pieces, focus].

        `focus` [1, focus, pieces] is one-hot, as LiteRT's fast kernels have products and no gather.
        """
        graph = self._graph
        scores = graph.product(graph.product(focus, attention.query), attention.key, transposed=True)
        return graph.softmax(scores), graph.product(attention.shares, focus, transposed=True)

    def update(self, state: Value, attention: Attention, weights: dict[str, Affine], dense: Dense) -> Value:
        def through(name: str, values: Value) -> Value:
            return dense(name, values, Affine(*(array[None] for array in weights[name])))[0]

        graph = self._graph
        by_head = graph.transpose(graph.product(attention.shares, attention.value), 1, 0, 2)
        merged = through("merge", graph.reshape(by_head, -1, self._architecture.width))
        state = self.normalise(graph.add(state, merged), weights["merge_norm"])
        narrowed = through("narrow", graph.gelu(through("widen", state)))
        return self.normalise(graph.add(state, narrowed), weights["narrow_norm"])
