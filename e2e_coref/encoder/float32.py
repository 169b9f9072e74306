"""The encoder in float32 on a CPU, where ONNX Runtime is faster than TensorFlow."""

from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

import numpy as np

from e2e_coref.encoder.files import Architecture
from e2e_coref.encoder.onnx_graphs.blocks import Blocks, norm_graph, with_scaled_queries
from e2e_coref.encoder.onnx_graphs.graph import Graph, Value
from e2e_coref.encoder.onnx_graphs.session import Session
from e2e_coref.encoder.readings import Reading, Request, reading_of
from e2e_coref.encoder.tensors import Affine, input_norm, layer_weights, open_weights, position_vectors
from e2e_coref.runtime import thread_count
from e2e_coref.settings import EncoderSettings

_WINDOWS_A_CORE = 2
"""With this many, each core reads windows of its own, and none waits for another within a layer."""


class Float32Transformer:
    """One graph serves every layer and takes the weights as inputs, so memory holds them once."""

    def __init__(
        self, folder: Path, architecture: Architecture, table: np.ndarray, settings: EncoderSettings
    ):
        self._table, self._kept = table, settings.layers
        with open_weights(folder) as read:
            self._positions = position_vectors(read, architecture)
            self._normalise = Session(norm_graph(architecture, input_norm(read)), one_thread=True)
        self._layers = [_layer_arrays(folder, architecture, index) for index in range(settings.depth)]
        graph = _layer_graph(architecture, self._layers[0])
        self._on_all_cores, self._on_one_core = Session(graph), Session(graph, one_thread=True)

    def __call__(self, requests: Sequence[Request]) -> Iterator[Reading]:
        cores = thread_count()
        if len(requests) < _WINDOWS_A_CORE * cores:
            yield from map(partial(self._read, self._on_all_cores), requests)
            return
        with ThreadPoolExecutor(cores) as pool:
            yield from pool.map(partial(self._read, self._on_one_core), requests)

    def _read(self, run_layer: Session, request: Request) -> Reading:
        ids, focus = request.ids, request.focus.astype(np.int32)
        states, around = self._normalise(self._table[ids] + self._positions[: len(ids)]), []
        for layer in self._layers:
            arrays = (array for affine in layer.values() for array in affine)
            state, *attention = run_layer(states[-1], focus, *arrays)
            states.append(state)
            around += attention
        return reading_of([states[layer] for layer in self._kept], around)


def _layer_arrays(folder: Path, architecture: Architecture, index: int) -> dict[str, Affine]:
    with open_weights(folder) as read:  # Opened anew, so that only one layer's pages are resident.
        return with_scaled_queries(layer_weights(read, index), architecture)


def _layer_graph(architecture: Architecture, example: dict[str, Affine]) -> bytes:
    """From a state, the focus and a layer's arrays to the next state and the attention around the focus."""
    graph = Graph()
    blocks = Blocks(graph, architecture)
    state, focus = graph.input("pieces", architecture.width), graph.input("focus", dtype=np.int32)
    weights = {
        name: (graph.input(*weight.shape), graph.input(*bias.shape))
        for name, (weight, bias) in example.items()
    }

    def dense(name: str, values: Value) -> Value:
        return graph.dense(values, *weights[name])

    attention = blocks.attend(state, dense)
    following = blocks.update(state, attention, dense, weights)
    return graph.serialised([following, *blocks.around(attention, focus)])
