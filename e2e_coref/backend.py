"""TensorFlow and Keras, imported without their start-up noise. Import them from here."""

import sys
from typing import Any, TypeAlias

from e2e_coref.cores import usable_cores
from e2e_coref.native_noise import native_stderr_held

_first_to_import = "tensorflow" not in sys.modules
with native_stderr_held():
    import keras
    import tensorflow as tf

    _gpus = tf.config.list_physical_devices("GPU")
if _first_to_import:
    tf.get_logger().setLevel("ERROR")

Tensor: TypeAlias = Any

__all__ = ["Tensor", "device_name", "has_gpu", "keras", "tf"]


def has_gpu() -> bool:
    return bool(_gpus)


def device_name() -> str:
    if _gpus:
        return f"GPU ({tf.config.experimental.get_device_details(_gpus[0]).get('device_name', 'unnamed')})"
    return f"CPU ({usable_cores()} cores)"
