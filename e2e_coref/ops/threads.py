"""Keeps BLAS to one thread.

BLAS's own threads would serve only the products, spin while the encoder needs the cores, and round
differently on another number of cores. Our own threads take chunks of a fixed size instead.
"""

import threading
from collections.abc import Iterator
from contextlib import contextmanager

from threadpoolctl import ThreadpoolController

from e2e_coref.runtime import once_a_process

_blas = once_a_process(lambda: (ThreadpoolController(), threading.Lock()))


@contextmanager
def single_threaded_blas() -> Iterator[None]:
    """The setting is the whole process's, so callers take turns."""
    controller, turn = _blas()
    with turn, controller.limit(limits=1, user_api="blas"):
        yield
