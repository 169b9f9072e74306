"""Shares NumPy's work among the cores.

BLAS's own threads would serve only the products, spin while the encoder needs the cores, and round
differently on another number of cores. So BLAS gets one thread, and ours take chunks of a fixed size.
"""

import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from typing import Any

from threadpoolctl import ThreadpoolController

from e2e_coref.runtime import once_a_process, thread_count

_NAME = "gapcoref-ops"
_pool = once_a_process(lambda: ThreadPoolExecutor(thread_count(), _NAME))
_blas = once_a_process(lambda: (ThreadpoolController(), threading.Lock()))


@contextmanager
def single_threaded_blas() -> Iterator[None]:
    """The setting is the whole process's, so callers take turns."""
    controller, turn = _blas()
    with turn, controller.limit(limits=1, user_api="blas"):
        yield


def map_on_all_cores(function: Callable[[Any], Any], chunks: Sequence[Any]) -> list[Any]:
    is_nested = threading.current_thread().name.startswith(_NAME)
    return list((map if is_nested or len(chunks) == 1 else _pool().map)(function, chunks))
