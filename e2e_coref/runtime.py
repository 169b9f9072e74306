"""What the native libraries share: their threads, and silence as they start."""

import os
import tempfile
import threading
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from typing import TypeVar

import joblib

_Value = TypeVar("_Value")
_LIMITS = ("TF_NUM_INTRAOP_THREADS", "OMP_NUM_THREADS")


def thread_count() -> int:
    """Never more than the usable cores: idle threads spin, and would starve the busy ones."""
    cores = joblib.cpu_count()  # Within the affinity mask and a container's quota.
    for variable in _LIMITS:
        # OpenMP allows a list, with one number for each level of nesting.
        asked = os.environ.get(variable, "").partition(",")[0].strip()
        if asked.isdecimal() and int(asked):
            return min(int(asked), cores)
    return cores


def once_a_process(make: Callable[[], _Value]) -> Callable[[], _Value]:
    """Makes the value on first use, and again in a forked child, where its threads do not exist."""
    locks: dict[int, threading.Lock] = {}
    values: dict[int, _Value] = {}

    def value() -> _Value:
        with locks.setdefault(process := os.getpid(), threading.Lock()):
            if process not in values:
                values[process] = make()
            return values[process]

    return value


_one_at_a_time = threading.RLock()


@contextmanager
def native_stderr_held() -> Iterator[None]:
    """They log before they read their log level, or have none. What was said is shown only on failure."""
    with _one_at_a_time, ExitStack() as stack:
        try:
            original = os.dup(2)
            stack.callback(os.close, original)
            held = stack.enter_context(tempfile.TemporaryFile())
        except OSError:  # There is no standard error to protect, or no folder that can be written.
            held = None
        if held is None:
            yield
            return
        os.dup2(held.fileno(), 2)
        stack.callback(os.dup2, original, 2)
        try:
            yield
        except BaseException:
            held.seek(0)
            os.write(original, held.read())
            raise
