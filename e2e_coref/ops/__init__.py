"""The array operations that the networks are written in, so that their equations stand once.

Each is defined here in NumPy, which predicts. Given a tensor or a variable, it is instead the function of the
same name in `tensorflow.py`, which trains. Arithmetic, comparisons, `@` and slices are the arrays' own.
"""

from collections.abc import Callable, Sequence
from functools import cache, wraps
from itertools import accumulate, pairwise
from typing import Any, TypeAlias, TypeVar, cast

import numpy as np

from e2e_coref.jobs import map_on_idle_cores

Tensor: TypeAlias = Any
"""A NumPy array, or a TensorFlow tensor or variable."""
_Operation = TypeVar("_Operation", bound=Callable[..., Any])
_VALUES_A_CHUNK = 300_000
"""A few arrays of this size fit a processor's cache."""
_PRODUCTS_A_CHUNK, _ROWS_A_PRODUCT = 30_000_000, 128


def _is_tensorflows(value: Any) -> bool:
    if isinstance(value, list | tuple):
        return any(map(_is_tensorflows, value))
    return type(value) is not np.ndarray and (
        hasattr(value, "numpy") or type(value).__module__.startswith("tensorflow")
    )


def _operation(in_numpy: _Operation) -> _Operation:
    @wraps(in_numpy)
    def apply(*arguments: Any, **options: Any) -> Any:
        if not _is_tensorflows(arguments):
            return in_numpy(*arguments, **options)
        from e2e_coref.ops import tensorflow

        return getattr(tensorflow, in_numpy.__name__)(*arguments, **options)

    return cast(_Operation, apply)


# Shapes and types


@_operation
def size(values: Tensor, axis: int) -> Tensor:
    return values.shape[axis]


@_operation
def arange(count: Tensor) -> Tensor:
    return np.arange(count, dtype=np.int32)


@_operation
def zeros_like(values: Tensor) -> Tensor:
    return np.zeros_like(values)


@_operation
def cast_to(values: Tensor, dtype: str) -> Tensor:
    return values.astype(dtype, copy=False)


@_operation
def to_float32(values: Tensor, function: Callable[[Tensor], Tensor] | None = None) -> Tensor:
    """And through a function of one number. For float16, a table of all 65,536 is faster than a cast."""
    if values.dtype != np.float16:
        return function(values.astype(np.float32)) if function else values.astype(np.float32, copy=False)
    return _float16_table(function).take(values.view(np.uint16))


@cache
def _float16_table(function: Callable[[Tensor], Tensor] | None) -> np.ndarray:
    with np.errstate(all="ignore"):
        every = np.arange(2**16, dtype=np.uint16).view(np.float16).astype(np.float32)
        return function(every) if function else every


@_operation
def reshape(values: Tensor, shape: Sequence[Tensor]) -> Tensor:
    return values.reshape(shape)


@_operation
def transpose(matrix: Tensor) -> Tensor:
    return matrix.T


@_operation
def concat(parts: Sequence[Tensor], axis: int) -> Tensor:
    return np.concatenate(parts, axis)


@_operation
def stack(parts: Sequence[Tensor], axis: int) -> Tensor:
    return np.stack(parts, axis)


@_operation
def split(values: Tensor, sizes: Sequence[int], axis: int) -> list[Tensor]:
    bounds = pairwise(accumulate(sizes, initial=0))
    return [values[(slice(None),) * axis + (slice(*ends),)] for ends in bounds]


@_operation
def prepend_zeros(values: Tensor, axis: int) -> Tensor:
    return np.insert(values, 0, 0, axis)


# Selection


@_operation
def gather(values: Tensor, indices: Tensor) -> Tensor:
    """Rows of `values`, in the shape of `indices`."""
    return values.take(indices, axis=0)


@_operation
def gather_in_rows(matrix: Tensor, columns: Tensor) -> Tensor:
    return np.take_along_axis(matrix, columns, axis=1)


@_operation
def following_rows(values: Tensor, count: int) -> Tensor:
    """[rows, count, D]: each row and those after it. The last row stands for any beyond the end."""
    padded = np.concatenate([values, np.repeat(values[-1:], count - 1, axis=0)])
    return np.lib.stride_tricks.sliding_window_view(padded, count, axis=0).swapaxes(1, 2)


@_operation
def where(condition: Tensor, if_true: Tensor, if_false: Tensor) -> Tensor:
    return np.where(condition, if_true, if_false)


@_operation
def top_k(matrix: Tensor, count: int) -> Tensor:
    """The columns of each row's largest values, at most `count`, the largest first."""
    count = min(count, matrix.shape[1])
    columns = np.sort(np.argpartition(-matrix, count - 1, axis=1)[:, :count], axis=1)
    return gather_in_rows(columns, np.argsort(-gather_in_rows(matrix, columns), axis=1, kind="stable"))


@_operation
def argmax(values: Tensor, axis: int) -> Tensor:
    return values.argmax(axis)


# Arithmetic


@_operation
def matmul(values: Tensor, matrix: Tensor, bias: Tensor = None) -> Tensor:
    """Over the last axis of `values`, as one product."""
    flat = values.reshape(-1, matrix.shape[0])
    product = np.empty((len(flat), matrix.shape[1]), np.result_type(flat, matrix))

    def fill(first: int) -> None:
        rows = slice(first, first + step)
        np.matmul(flat[rows], matrix, out=product[rows])
        if bias is not None:
            product[rows] += bias

    step = max(_ROWS_A_PRODUCT, _PRODUCTS_A_CHUNK // matrix.size)
    map_on_idle_cores(fill, range(0, max(1, len(flat)), step))
    return product.reshape(*values.shape[:-1], matrix.shape[1])


@_operation
def reduce_sum(values: Tensor, axis: int) -> Tensor:
    return values.sum(axis)


@_operation
def reduce_max(values: Tensor, axis: int) -> Tensor:
    return values.max(axis)


@_operation
def cumsum(values: Tensor) -> Tensor:
    return values.cumsum()


@_operation
def clip(values: Tensor, least: Tensor, most: Tensor) -> Tensor:
    return np.clip(values, least, most)


@_operation
def log(values: Tensor) -> Tensor:
    return np.log(values)


@_operation
def relu(values: Tensor) -> Tensor:
    return values.clip(0, np.inf)  # Faster than `maximum` with a scalar.


@_operation
def tanh(values: Tensor) -> Tensor:
    return np.tanh(values)


@_operation
def sigmoid(values: Tensor) -> Tensor:
    return 0.5 * np.tanh(0.5 * values) + 0.5  # Unlike the exponential, it cannot overflow.


@_operation
def softmax(values: Tensor, axis: int = -1) -> Tensor:
    powers = np.exp(values - values.max(axis, keepdims=True))
    return powers / powers.sum(axis, keepdims=True)


# Control


@_operation
def scan(step: Callable[[Any, Any], Any], inputs: tuple[Tensor, ...], state: tuple[Tensor, ...]) -> Tensor:
    """The first part of every state that `step(state, input)` gives, along the first axis of `inputs`."""
    return np.stack([(state := step(state, now))[0] for now in zip(*inputs, strict=True)])


@_operation
def by_rows(function: Callable[..., Tensor], values_a_row: int, *arrays: Tensor) -> Tensor:
    """`function(*arrays)`, where rows do not affect each other. Chunks are smaller, and run side by side."""
    rows = max(1, _VALUES_A_CHUNK // values_a_row)
    chunks = [[array[at : at + rows] for array in arrays] for at in range(0, max(1, len(arrays[0])), rows)]
    parts = map_on_idle_cores(lambda chunk: function(*chunk), chunks)
    return np.concatenate(parts) if parts[1:] else parts[0]


@_operation
def indices_from(function: Callable[..., np.ndarray], *arrays: Tensor) -> Tensor:
    """A list of int32 indices that NumPy code chooses. No gradient passes through."""
    return function(*arrays)


def weighted_rows(values: Tensor, indices: Tensor, weights: Tensor) -> Tensor:
    """[K, D]: for each row of `indices` and `weights` [K, C], the weighted sum of those rows of `values`."""

    def weighted(indices: Tensor, weights: Tensor) -> Tensor:
        return (weights[:, None] @ gather(values, indices))[:, 0]

    return by_rows(weighted, (indices.shape[-1] or 1) * values.shape[-1], indices, weights)
