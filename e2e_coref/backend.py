"""TensorFlow and Keras, imported without their start-up noise. Import them from here."""

import os
import sys
import threading
from collections.abc import Callable
from typing import Any

from numpy._core._multiarray_umath import __cpu_features__

from e2e_coref.runtime import native_stderr_held, thread_count
from gapcoref.data_prep.utilities.errors import GapcorefError

_first_to_import, _process = "tensorflow" not in sys.modules, os.getpid()
with native_stderr_held():
    try:
        import tensorflow as tf  # isort: skip
        import keras
    except ModuleNotFoundError as error:
        raise GapcorefError(
            f"training, the GAP ensemble and extra scorers need {error.name}; "
            "install it with `pip install tensorflow keras tensorboard`"
        ) from error

    _gpus = tf.config.list_physical_devices("GPU")
if _first_to_import:
    tf.get_logger().setLevel("ERROR")
    # By itself TensorFlow heeds neither OMP_NUM_THREADS nor a container's quota.
    tf.config.threading.set_intra_op_parallelism_threads(thread_count())
    if "TF_NUM_INTEROP_THREADS" not in os.environ:
        tf.config.threading.set_inter_op_parallelism_threads(thread_count())


__all__ = ["compiled", "device_name", "has_bfloat16", "keras", "tf"]


def device_name() -> str:
    if _gpus:
        return f"GPU ({tf.config.experimental.get_device_details(_gpus[0]).get('device_name', 'unnamed')})"
    return f"CPU ({thread_count()} cores)"


def has_bfloat16() -> bool:
    """Whether the processor multiplies in bfloat16. Elsewhere TensorFlow imitates it, slowly."""
    return not _gpus and bool(__cpu_features__.get("AVX512BF16"))


def compiled(function: Callable[[Any], Any]) -> Callable[[Any], Any]:
    """`function` takes nested arrays. The first call traces it, fixing only their ranks and types."""
    graph, tracing = None, threading.Lock()

    def run(batch: Any) -> Any:
        nonlocal graph
        if os.getpid() != _process:
            raise GapcorefError("this model runs in TensorFlow, which hangs after a fork; use `spawn`")
        with tracing:
            if graph is None:
                shapes = tf.nest.map_structure(lambda a: tf.TensorSpec([None] * a.ndim, a.dtype), batch)
                graph = tf.function(function, autograph=False).get_concrete_function(shapes)
        outputs = graph(tf.nest.map_structure(tf.constant, batch))
        return tf.nest.map_structure(lambda tensor: tensor.numpy(), outputs)

    return run
