"""Coreference resolution for English. The names in `__all__` are the public API."""

from importlib import import_module
from typing import Any

__version__ = "0.1.0"

# Looked up on first use, so that `import gapcoref` is instant.
_HOMES = {
    "GapcorefError": "data_prep.errors",
    "GapcorefWarning": "data_prep.errors",
    "InputError": "data_prep.errors",
    "score": "gapcoref.scoring",
}
__all__ = ["GapcorefError", "GapcorefWarning", "InputError", "score"]


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'gapcoref' has no attribute {name!r}")
    return getattr(import_module(_HOMES[name]), name)
