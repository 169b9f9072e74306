"""A frozen BERT or RoBERTa in plain TensorFlow, read from its safetensors file."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

import numpy as np
from safetensors import SafetensorError, safe_open

from data_prep.errors import ModelError
from e2e_coref.backend import Tensor, tf
from e2e_coref.encoder.files import Architecture


class TransformerOutput(NamedTuple):
    hidden: np.ndarray  # [windows, pieces, L, D]
    paid: np.ndarray  # [windows, focus, pieces, H] the attention that each focus piece pays
    received: np.ndarray  # [windows, focus, pieces, H] and is paid


@contextmanager
def open_weights(folder: Path) -> Iterator[Callable[[str], np.ndarray]]:
    """Yields a reader of tensors by name, whatever the task prefix or the spelling of the norms."""
    path = folder / "model.safetensors"
    try:
        with safe_open(path, "np") as file:
            keys = {
                key.removeprefix("roberta.")
                .removeprefix("bert.")
                .replace(".gamma", ".weight")
                .replace(".beta", ".bias"): key
                for key in file.keys()  # noqa: SIM118 (not a mapping)
            }
            yield lambda name: file.get_tensor(keys[name]).astype(np.float32, copy=False)
    except (SafetensorError, KeyError) as error:
        raise ModelError(f"{path}: the encoder's weights are damaged ({error})") from error


def _layer_weights(read: Callable[[str], np.ndarray], index: int) -> dict[str, tuple[Tensor, Tensor]]:
    def part(*names: str) -> tuple[Tensor, Tensor]:
        weight, bias = (
            np.concatenate([read(f"encoder.layer.{index}.{name}.{kind}") for name in names])
            for kind in ("weight", "bias")
        )
        return tf.transpose(weight), tf.constant(bias)

    return {
        "attend": part("attention.self.query", "attention.self.key", "attention.self.value"),
        "merge": part("attention.output.dense"),
        "merge_norm": part("attention.output.LayerNorm"),
        "widen": part("intermediate.dense"),
        "narrow": part("output.dense"),
        "narrow_norm": part("output.LayerNorm"),
    }


class Transformer:
    """The encoder's first `depth` layers. `table` is its input table, which the static vectors share."""

    def __init__(self, folder: Path, architecture: Architecture, table: np.ndarray, depth: int):
        self._architecture, self._table = architecture, table
        with open_weights(folder) as read:
            self._positions = (
                read("embeddings.position_embeddings.weight")[architecture.first_position :]
                + read("embeddings.token_type_embeddings.weight")[0]
            )
            self._input_norm = read("embeddings.LayerNorm.weight"), read("embeddings.LayerNorm.bias")
            self._layers = [_layer_weights(read, index) for index in range(depth)]
        # The weights are arguments, so one trace serves every layer and every length.
        self._run_layer = tf.function(self._layer, autograph=False).get_concrete_function(
            tf.TensorSpec([None, architecture.width]),
            tf.TensorSpec([None, None]),
            tf.TensorSpec([None, None], tf.int32),
            tf.nest.map_structure(tf.TensorSpec.from_tensor, self._layers[0]),
        )

    def __call__(
        self, ids: np.ndarray, lengths: np.ndarray, focus: np.ndarray, layers: Sequence[int]
    ) -> TransformerOutput:
        """Reads padded windows `ids`. Layer 1 is the first block's output; `focus` is [windows, focus]."""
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
        hidden = np.stack([states[layer].numpy() for layer in layers], axis=1)
        return TransformerOutput(
            hidden.reshape(count, length, len(layers), -1),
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
