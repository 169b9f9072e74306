"""The same operations in TensorFlow, for training. `e2e_coref.ops` says what each does."""

from collections.abc import Callable
from typing import Any

from e2e_coref.backend import tf
from e2e_coref.ops import Tensor

arange, zeros_like, cast_to, reshape, transpose = tf.range, tf.zeros_like, tf.cast, tf.reshape, tf.transpose
concat, stack, split, where = tf.concat, tf.stack, tf.split, tf.where
reduce_sum, reduce_max, cumsum, clip = tf.reduce_sum, tf.reduce_max, tf.cumsum, tf.clip_by_value
log, relu, tanh, sigmoid, softmax = tf.math.log, tf.nn.relu, tf.tanh, tf.sigmoid, tf.nn.softmax


def size(values: Tensor, axis: int) -> Tensor:
    return tf.shape(values)[axis]


def prepend_zeros(values: Tensor, axis: int) -> Tensor:
    return tf.pad(values, [(int(each == axis), 0) for each in range(len(values.shape))])


def gather(values: Tensor, indices: Tensor) -> Tensor:
    return tf.gather(tf.convert_to_tensor(values), indices)


def gather_in_rows(matrix: Tensor, columns: Tensor) -> Tensor:
    return tf.gather(matrix, columns, batch_dims=1)


def following_rows(values: Tensor, count: int) -> Tensor:
    rows = size(values, 0)
    return tf.gather(values, tf.minimum(tf.range(rows)[:, None] + tf.range(count), rows - 1))


def top_k(matrix: Tensor, count: int) -> Tensor:
    return tf.math.top_k(matrix, tf.minimum(count, size(matrix, 1))).indices


def argmax(values: Tensor, axis: int) -> Tensor:
    return tf.argmax(values, axis, output_type=tf.int32)


def matmul(values: Tensor, matrix: Tensor, bias: Tensor = None) -> Tensor:
    inputs, outputs = matrix.shape
    flat = tf.matmul(tf.reshape(values, (-1, inputs)), matrix)
    if bias is not None:
        flat = tf.nn.bias_add(flat, bias)
    return tf.reshape(flat, [*(size(values, axis) for axis in range(len(values.shape) - 1)), outputs])


def scan(step: Callable[[Any, Any], Any], inputs: tuple[Tensor, ...], state: tuple[Tensor, ...]) -> Tensor:
    return tf.scan(step, inputs, state)[0]


def by_rows(function: Callable[..., Tensor], values_a_row: int, *arrays: Tensor) -> Tensor:
    return function(*arrays)


def indices_from(function: Callable[..., Any], *arrays: Tensor) -> Tensor:
    chosen = tf.numpy_function(function, list(map(tf.stop_gradient, arrays)), tf.int32, stateful=False)
    return tf.ensure_shape(chosen, [None])


def to_float32(values: Tensor, function: Callable[[Tensor], Tensor] | None = None) -> Tensor:
    return function(tf.cast(values, tf.float32)) if function else tf.cast(values, tf.float32)
