"""TensorFlow and Keras, imported without their start-up noise. Import them from here."""

import os
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, TypeAlias


@contextmanager
def _native_stderr_held() -> Iterator[None]:
    """TensorFlow's C++ logs before it reads its log level. What it said is shown only if the import fails."""
    try:
        original = os.dup(2)
    except OSError:  # There is no standard error to protect.
        yield
        return
    with tempfile.TemporaryFile() as held:
        os.dup2(held.fileno(), 2)
        try:
            yield
        except BaseException:
            held.seek(0)
            os.write(original, held.read())
            raise
        finally:
            os.dup2(original, 2)
            os.close(original)


_first_to_import = "tensorflow" not in sys.modules
with _native_stderr_held():
    import keras
    import tensorflow as tf

    _gpus = tf.config.list_physical_devices("GPU")
if _first_to_import:
    tf.get_logger().setLevel("ERROR")

Tensor: TypeAlias = Any

__all__ = ["Tensor", "device_name", "keras", "tf"]


def device_name() -> str:
    if _gpus:
        return f"GPU ({tf.config.experimental.get_device_details(_gpus[0]).get('device_name', 'unnamed')})"
    return f"CPU ({os.cpu_count()} cores)"
