"""Turns the encoder's float weights into one int8 graph."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path

import numpy as np

from e2e_coref.encoder.files import Architecture
from e2e_coref.encoder.int8.rounding import rounded_product
from e2e_coref.encoder.onnx_graphs.blocks import Blocks, norm_graph, with_scaled_queries
from e2e_coref.encoder.onnx_graphs.graph import Graph, Value
from e2e_coref.encoder.onnx_graphs.session import Session
from e2e_coref.encoder.tensors import Affine, input_norm, layer_weights, open_weights
from e2e_coref.settings import EncoderSettings

_EVENED_OUT = ("attend", "merge", "widen")
"""The input of "narrow" is sparse, and its outliers are whole pieces, which have scales of their own."""


def convert(
    folder: Path, architecture: Architecture, settings: EncoderSettings, samples: Sequence[np.ndarray]
) -> bytes:
    """`samples` are embedded windows of typical text.

    The graph takes an embedded window and its focus. It gives the states of the distinct `settings.layers`,
    lowest first, and then for each layer what the focus pays and receives.
    """
    graph = Graph()
    blocks = Blocks(graph, architecture)
    with open_weights(folder) as read:
        norm = input_norm(read)
    states = [blocks.normalise(graph.input("pieces", architecture.width), norm)]
    focus, normalise = graph.input("focus", dtype=np.int32), Session(norm_graph(architecture, norm))
    samples = [normalise(sample)[0] for sample in samples]
    around: list[Value] = []
    for index in range(settings.depth):
        with open_weights(folder) as read:  # Opened anew, so that only one layer's pages are resident.
            weights = with_scaled_queries(layer_weights(read, index), architecture)
        samples, typical = _observe(architecture, weights, samples)
        dense = partial(_rounded, graph, weights, typical)
        attention = blocks.attend(states[-1], dense)
        around += blocks.around(attention, focus)
        # Of the last layer, often only the attention is used.
        if index + 1 < settings.depth or settings.depth in settings.layers:
            states.append(blocks.update(states[-1], attention, dense, weights))
    return graph.serialised([*(states[layer] for layer in sorted(set(settings.layers))), *around])


def _rounded(
    graph: Graph, weights: dict[str, Affine], typical: dict[str, np.ndarray], name: str, values: Value
) -> Value:
    return rounded_product(graph, values, weights[name], typical.get(name))


def _observe(
    architecture: Architecture, weights: dict[str, Affine], samples: Sequence[np.ndarray]
) -> tuple[list[np.ndarray], dict[str, np.ndarray]]:
    """Runs one layer in float32. Gives its output for each sample, and all that each product was given."""
    graph, given = Graph(), {}

    def dense(name: str, values: Value) -> Value:
        given[name] = values
        return graph.dense(values, *weights[name])

    blocks, state = Blocks(graph, architecture), graph.input("pieces", architecture.width)
    output = blocks.update(state, blocks.attend(state, dense), dense, weights)
    session = Session(
        graph.serialised([output, *(graph.apply("Identity", given[name]) for name in _EVENED_OUT)])
    )
    outputs, *inputs = zip(*map(session, samples), strict=True)
    return list(outputs), dict(zip(_EVENED_OUT, map(np.concatenate, inputs), strict=True))
