"""Shortens the imports that a first answer waits for."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager
from importlib import import_module
from typing import Any

from gapcoref.data_prep.grouping import collector_paused


@contextmanager
def imports_unsearched() -> Iterator[None]:
    """Imports make a million objects and no garbage, and Python would search them again and again."""
    collecting = gc.isenabled()
    with collector_paused():
        yield
        if collecting and not gc.get_freeze_count():
            gc.freeze()
            gc.unfreeze()  # The two move every object to the oldest generation, unsearched.


class _ImportedOnUse:
    def __init__(self, name: str):
        self._name = name

    def __getattr__(self, attribute: str) -> Any:
        return getattr(import_module(self._name), attribute)


@contextmanager
def scipy_signal_deferred() -> Iterator[None]:
    """Keras takes scipy.signal, and with it most of SciPy, only to read audio. It gets it on first use."""
    import scipy

    stand_in = _ImportedOnUse("scipy.signal")
    vars(scipy).setdefault("signal", stand_in)
    try:
        yield
    finally:
        if vars(scipy).get("signal") is stand_in:
            del scipy.signal
