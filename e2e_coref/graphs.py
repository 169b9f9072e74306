"""Compiles a function of a batch once, for batches of any size."""

import threading
from collections.abc import Callable
from typing import Any

from e2e_coref.backend import tf


def compiled(function: Callable[[Any], Any]) -> Callable[[Any], Any]:
    """`function` takes nested arrays. The first call traces it, fixing only their ranks and types."""
    graph, tracing = None, threading.Lock()

    def run(batch: Any) -> Any:
        nonlocal graph
        with tracing:
            if graph is None:
                shapes = tf.nest.map_structure(lambda a: tf.TensorSpec([None] * a.ndim, a.dtype), batch)
                graph = tf.function(function, autograph=False).get_concrete_function(shapes)
        outputs = graph(tf.nest.map_structure(tf.constant, batch))
        return tf.nest.map_structure(lambda tensor: tensor.numpy(), outputs)

    return run
