"""A frozen BERT or RoBERTa in plain TensorFlow, which can use a GPU."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np

from e2e_coref.backend import Tensor, tf
from e2e_coref.encoder.files import Architecture
from e2e_coref.encoder.readings import Reading, Request
from e2e_coref.encoder.tensors import input_norm, layer_weights, open_weights, position_vectors
from e2e_coref.settings import EncoderSettings

_PIECES_A_BATCH = 1024


class GpuTransformer:
    """In float32. `table` is the encoder's input table, which the static vectors share."""

    def __init__(
        self, folder: Path, architecture: Architecture, table: np.ndarray, settings: EncoderSettings
    ):
        self._architecture, self._table, self._kept = architecture, table, settings.layers
        with open_weights(folder) as read:
            self._positions, self._input_norm = position_vectors(read, architecture), input_norm(read)
        self._layers = [_layer_tensors(folder, index) for index in range(settings.depth)]
        # The weights are arguments, so one trace serves every layer and every length.
        self._run_layer = tf.function(self._layer, autograph=False).get_concrete_function(
            tf.TensorSpec([None, architecture.width]),
            tf.TensorSpec([None, None]),
            tf.TensorSpec([None, None], tf.int32),
            tf.nest.map_structure(tf.TensorSpec.from_tensor, self._layers[0]),
        )

    def __call__(self, requests: Sequence[Request]) -> Iterator[Reading]:
        """`requests` come longest first, so that those in a batch are of like length."""
        while requests:
            size = max(1, _PIECES_A_BATCH // len(requests[0].ids))
            batch, requests = requests[:size], requests[size:]
            ids, focus = (_padded(rows) for rows in zip(*batch, strict=True))
            yield from self._read(ids, np.array([len(request.ids) for request in batch]), focus)

    def _read(self, ids: np.ndarray, lengths: np.ndarray, focus: np.ndarray) -> Iterator[Reading]:
        """Layer 1 is the first block's output."""
        count, length = ids.shape
        embedded = (self._table[ids] + self._positions[:length]).reshape(count * length, -1)
        state = self._normalise(tf.constant(embedded), *self._input_norm)
        padding = tf.constant(np.where(np.arange(length) < lengths[:, None], 0, -1e9), tf.float32)
        focus_pieces = tf.constant(focus, tf.int32)
        states, paid, received = [state], [], []
        for weights in self._layers:
            state, rows, columns = self._run_layer(state, padding, focus_pieces, weights)
            states.append(state)
            paid.append(rows)
            received.append(columns)
        hidden = np.stack([states[layer].numpy() for layer in self._kept], axis=1)
        return map(
            Reading,
            hidden.reshape(count, length, len(self._kept), -1),
            tf.transpose(tf.concat(paid, 1), (0, 2, 3, 1)).numpy(),
            tf.transpose(tf.concat(received, 1), (0, 3, 2, 1)).numpy(),
        )

    def _normalise(self, values: Tensor, scale: Tensor, shift: Tensor) -> Tensor:
        centred = values - tf.reduce_mean(values, -1, keepdims=True)
        variance = tf.reduce_mean(tf.square(centred), -1, keepdims=True)
        return centred * tf.math.rsqrt(variance + self._architecture.epsilon) * scale + shift

    def _layer(
        self, state: Tensor, padding: Tensor, focus: Tensor, weights: dict[str, tuple[Tensor, Tensor]]
    ) -> tuple[Tensor, Tensor, Tensor]:
        def dense(values: Tensor, name: str) -> Tensor:
            return tf.nn.bias_add(values @ weights[name][0], weights[name][1])

        heads, width = self._architecture.heads, self._architecture.width
        split = tf.reshape(dense(state, "attend"), (tf.shape(padding)[0], -1, 3, heads, width // heads))
        query, key, value = tf.unstack(tf.transpose(split, (2, 0, 3, 1, 4)))  # [windows, heads, pieces, D]
        scores = tf.matmul(query * (width // heads) ** -0.5, key, transpose_b=True)
        attention = tf.nn.softmax(scores + padding[:, None, None])
        attended = tf.reshape(tf.transpose(attention @ value, (0, 2, 1, 3)), (-1, width))
        state = self._normalise(state + dense(attended, "merge"), *weights["merge_norm"])
        widened = tf.nn.gelu(dense(state, "widen"))
        state = self._normalise(state + dense(widened, "narrow"), *weights["narrow_norm"])
        rows, columns = (tf.gather(attention, focus, axis=axis, batch_dims=1) for axis in (2, 3))
        return state, rows, columns


def _layer_tensors(folder: Path, index: int) -> dict[str, tuple[Tensor, Tensor]]:
    with open_weights(folder) as read:  # Opened anew, so that only one layer's pages are resident.
        parts = layer_weights(read, index)
    return {name: (tf.transpose(weight), tf.constant(bias)) for name, (weight, bias) in parts.items()}


def _padded(rows: Sequence[np.ndarray]) -> np.ndarray:
    padded = np.zeros((len(rows), max(1, *map(len, rows))), np.int32)
    for target, row in zip(padded, rows, strict=True):
        target[: len(row)] = row
    return padded
