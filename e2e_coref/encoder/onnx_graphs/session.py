"""Runs an ONNX graph on inputs of any size."""

import os
import threading
from contextlib import nullcontext

import numpy as np

from e2e_coref.runtime import native_stderr_held, thread_count

# ONNX Runtime reports its use to its maker unless this is set before it starts.
os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
with native_stderr_held():
    import onnxruntime

_ERRORS_ONLY = 3


class Session:
    """Threads may share it. Unless it has `one_thread` they take turns, as a call keeps every core busy."""

    def __init__(self, graph: bytes, *, one_thread: bool = False):
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1 if one_thread else thread_count()
        options.log_severity_level = _ERRORS_ONLY
        options.enable_mem_pattern = False  # It would keep a plan for every length.
        options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_ENABLE_EXTENDED
        options.add_session_config_entry("session.force_spinning_stop", "1")  # The ranker runs next.
        with native_stderr_held():
            self._session = onnxruntime.InferenceSession(graph, options, ["CPUExecutionProvider"])
        self._inputs = [entry.name for entry in self._session.get_inputs()]
        self._turn = nullcontext() if one_thread else threading.Lock()

    def __call__(self, *inputs: np.ndarray) -> list[np.ndarray]:
        with self._turn:
            return self._session.run(None, dict(zip(self._inputs, inputs, strict=True)))
