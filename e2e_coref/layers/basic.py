"""Building blocks."""

from typing import Any

import numpy as np

from e2e_coref import ops
from e2e_coref.ops import Tensor
from e2e_coref.weights import Block


class Linear(Block):
    def __init__(self, inputs: int, outputs: int, *, bias: bool = True, initializer: Any = "glorot_uniform"):
        super().__init__()
        self.kernel = self.add_weight(shape=(inputs, outputs), initializer=initializer, name="kernel")
        self.bias = self.add_weight(shape=(outputs,), initializer="zeros", name="bias") if bias else None

    def call(self, values: Tensor) -> Tensor:
        return ops.matmul(values, self.kernel, self.bias)


class Embedding(Block):
    def __init__(self, count: int, size: int, *, spread: float = 0.1):
        super().__init__()
        self.table = self.add_weight(shape=(count, size), initializer=spread, name="table")

    def call(self, ids: Tensor) -> Tensor:
        return ops.gather(self.table, ids)


class Dropout(Block):
    """On a rank-3 input one mask serves the middle axis, so a span's candidates compete on equal terms."""

    def __init__(self, rate: float):
        super().__init__()
        self.rate = rate
        if not self.frozen:
            from e2e_coref.backend import keras

            self.seeds = keras.random.SeedGenerator()

    def call(self, values: Tensor, training: bool) -> Tensor:
        if not training or not self.rate:
            return values
        from e2e_coref.backend import tf

        shape = tf.shape(values)
        noise = tf.random.stateless_uniform(
            (shape[0], 1, shape[2]) if len(values.shape) == 3 else shape, tf.cast(self.seeds.next(), tf.int32)
        )
        return values * (tf.cast(noise >= self.rate, tf.float32) / (1 - self.rate))


class Standardise(Block):
    """A fixed shift and scale. A few of an encoder's features are a hundred times larger than the rest."""

    def __init__(self, *shape: int):
        super().__init__()
        self.mean = self.add_weight(shape=shape, initializer="zeros", trainable=False, name="mean")
        self.spread = self.add_weight(shape=shape, initializer="ones", trainable=False, name="spread")

    def adapt(self, sample: np.ndarray) -> None:
        spread = sample.std(axis=0, dtype=np.float32)
        self.mean.assign(sample.mean(axis=0, dtype=np.float32))
        self.spread.assign(np.where(spread > 1e-3, spread, 1))

    def call(self, values: Tensor) -> Tensor:
        return (ops.to_float32(values) - self.mean) * (1 / self.spread)


class FeedForwardTail(Block):
    """A ReLU network after its first linear map, which its owner computes in factorised form."""

    def __init__(self, size: int, depth: int, outputs: int, dropout: float):
        super().__init__()
        self.later = [*(Linear(size, size) for _ in range(depth - 1)), Linear(size, outputs)]
        self.dropout = Dropout(dropout)

    def call(self, values: Tensor, training: bool) -> Tensor:
        for linear in self.later:
            values = linear(self.dropout(ops.relu(values), training))
        return values


BUCKET_STARTS = (1, 2, 3, 4, 5, 8, 16, 32, 64)
DISTANCE_BUCKETS = len(BUCKET_STARTS) + 1


def distance_bucket(distances: Tensor) -> Tensor:
    """0, 1, 2, 3, 4, 5-7, 8-15, 16-31, 32-63, 64+."""
    table = np.digitize(np.arange(65), BUCKET_STARTS).astype(np.int32)
    return ops.gather(table, ops.clip(distances, 0, 64))
