"""BERT's equations as ONNX operations on one window [subwords, D]. A precision supplies only the products."""

from collections.abc import Callable

import numpy as np

from e2e_coref.encoder.adapters import Adapters
from e2e_coref.encoder.graph import Graph, Value
from e2e_coref.encoder.weights import Affine, Architecture, EncoderWeights, Layer
from e2e_coref.settings import EncoderSettings

Dense = Callable[[str, Value], Value]
"""Applies a layer's product of that name."""


def transformer_graph(
    graph: Graph,
    weights: EncoderWeights,
    settings: EncoderSettings,
    adapters: Adapters | None,
    products: Callable[[Layer], Dense],
) -> bytes:
    """Takes an embedded window and the focus: the subwords whose attention is wanted.

    Gives the states of `settings.layers`, and then for each layer the attention that the focus pays
    [heads, focus, subwords] and receives [heads, subwords, focus].
    """
    blocks = Blocks(graph, weights.architecture)
    states = [blocks.normalise(blocks.subwords, weights.input_norm())]
    focus, attention = graph.input("focus", dtype=np.int32), []
    for index in range(settings.depth):
        layer = adapters.merged(index, weights.layer(index)) if adapters else weights.layer(index)
        dense = products(layer)
        shares, values = blocks.attend(states[-1], dense)
        attention += [graph.apply("Gather", shares, focus, axis=1), _columns(graph, shares, focus)]
        # Of the last layer, often only the attention is used.
        if index + 1 < settings.depth or settings.depth in settings.layers:
            states.append(blocks.update(states[-1], shares, values, dense, layer))
    return graph.serialised([*(states[layer] for layer in settings.layers), *attention])


def _columns(graph: Graph, shares: Value, focus: Value) -> Value:
    """`Gather` on the last axis copies one number a call, and takes over twice as long."""
    shape = graph.apply("Concat", graph.apply("Shape", shares, end=2), graph.apply("Shape", focus), axis=0)
    return graph.apply("GatherElements", shares, graph.apply("Expand", focus, shape), axis=2)


def float32_products(graph: Graph, layer: Layer) -> Dense:
    return lambda name, values: graph.dense(values, *layer[name])


class Blocks:
    def __init__(self, graph: Graph, architecture: Architecture):
        self._graph, self._architecture = graph, architecture
        self.subwords = graph.input("pieces", architecture.width)

    def normalise(self, values: Value, norm: Affine) -> Value:
        return self._graph.apply("LayerNormalization", values, *norm, epsilon=self._architecture.epsilon)

    def attend(self, state: Value, dense: Dense) -> tuple[Value, Value]:
        """The attention [heads, subwords, subwords], and the values [heads, subwords, D]."""
        graph, heads, width = self._graph, self._architecture.heads, self._architecture.width
        parts = graph.transpose(graph.reshape(dense("qkv", state), -1, 3, heads, width // heads), 1, 2, 0, 3)
        query, key, value = (graph.apply("Gather", parts, np.array(index)) for index in range(3))
        return graph.apply("Softmax", graph.apply("MatMul", query, graph.transpose(key, 0, 2, 1))), value

    def update(self, state: Value, shares: Value, values: Value, dense: Dense, layer: Layer) -> Value:
        graph = self._graph
        by_head = graph.transpose(graph.apply("MatMul", shares, values), 1, 0, 2)
        attended = dense("attention_output", graph.reshape(by_head, -1, self._architecture.width))
        state = self.normalise(graph.apply("Add", state, attended), layer["attention_norm"])
        output = dense("output", graph.apply("Gelu", dense("intermediate", state)))
        return self.normalise(graph.apply("Add", state, output), layer["output_norm"])
