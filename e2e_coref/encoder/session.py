"""Runs an ONNX graph on inputs of any size."""

import ctypes
import os
import threading
from collections.abc import Mapping
from contextlib import nullcontext
from pathlib import Path
from typing import Any
from weakref import WeakSet

import numpy as np

from e2e_coref.runtime import native_stderr_held, thread_count

# ONNX Runtime reports its use to its maker unless this is set before it starts.
os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")

with native_stderr_held():
    import onnxruntime

_ERRORS_ONLY = 3
_GPU, _CPU = "CUDAExecutionProvider", "CPUExecutionProvider"


_open_sessions: WeakSet[Any] = WeakSet()


def _abandon_sessions() -> None:
    """Freeing one waits for its threads, which a forked child lacks. So the child keeps them for ever."""
    for session in _open_sessions:
        ctypes.pythonapi.Py_IncRef(ctypes.py_object(session))


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_abandon_sessions)


def has_gpu() -> bool:
    return _GPU in onnxruntime.get_available_providers()


class Session:
    """Threads may share it. Unless it has `one_thread` they take turns, as a call keeps every core busy."""

    def __init__(
        self,
        graph: Path | bytes,
        fed: Mapping[str, np.ndarray] | None = None,
        *,
        one_thread: bool = False,
        gpu: bool = False,
    ):
        """`fed` are inputs that are the same in every call."""
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1 if one_thread else thread_count()
        options.log_severity_level = _ERRORS_ONLY
        options.enable_mem_pattern = False  # It would keep a plan for every length.
        options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_ENABLE_EXTENDED
        options.add_session_config_entry("session.force_spinning_stop", "1")  # The ranker runs next.
        with native_stderr_held():
            self._session = onnxruntime.InferenceSession(graph, options, [_GPU, _CPU] if gpu else [_CPU])
        _open_sessions.add(self._session)
        self._fed = dict(fed or {})
        self._inputs = [entry.name for entry in self._session.get_inputs() if entry.name not in self._fed]
        self._turn = nullcontext() if one_thread else threading.Lock()

    def __call__(self, *inputs: np.ndarray) -> list[np.ndarray]:
        with self._turn:
            return self._session.run(None, self._fed | dict(zip(self._inputs, inputs, strict=True)))
