"""Lets `pickle` find the classes of results that release 0.1.0 pickled, whose modules have moved."""

from functools import partial
from importlib import import_module
from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import Any

_MOVED = {
    "data_prep.documents": "gapcoref.data_prep.documents",
    "data_prep.errors": "gapcoref.data_prep.errors",
    "data_prep.gap": "gapcoref.data_prep.gap",
    "data_prep.tokenising": "gapcoref.data_prep.tokenising",
    "eval.bootstrap": "gapcoref.eval.metrics.counts",
    "eval.counts": "gapcoref.eval.metrics.counts",
    "eval.cluster_scores": "gapcoref.eval.metrics.cluster_scores",
    "eval.gap_scores": "gapcoref.eval.metrics.gap_scores",
    "gapcoref.resolving.rewriting.edits": "gapcoref.rewriting.edits",
}
_PACKAGES = {name.rpartition(".")[0] for name in _MOVED}


class MovedModules:
    """An import finder. It is asked last, so a user's own `eval` or `data_prep` always comes first."""

    def find_spec(self, name: str, *_: Any) -> ModuleSpec | None:
        loader: Any = self
        return ModuleSpec(name, loader, is_package=True) if name in _MOVED or name in _PACKAGES else None

    def create_module(self, spec: ModuleSpec) -> None:
        return None

    def exec_module(self, module: ModuleType) -> None:
        if home := _MOVED.get(module.__name__):
            vars(module)["__getattr__"] = partial(getattr, import_module(home))
