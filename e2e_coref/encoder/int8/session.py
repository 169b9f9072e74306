"""Runs a LiteRT graph on inputs of any size."""

import threading

import numpy as np
from ai_edge_litert.interpreter import Interpreter

from e2e_coref.cores import thread_count
from e2e_coref.native_noise import native_stderr_held


class Session:
    """Threads may share it. They take turns, since one call keeps every core busy."""

    def __init__(self, graph: bytes):
        with native_stderr_held():
            self._interpreter = Interpreter(model_content=graph, num_threads=thread_count())
            self._interpreter.allocate_tensors()
        self._inputs = [details["index"] for details in self._interpreter.get_input_details()]
        self._outputs = [details["index"] for details in self._interpreter.get_output_details()]
        self._turn = threading.Lock()

    def __call__(self, *inputs: np.ndarray) -> list[np.ndarray]:
        interpreter = self._interpreter
        with self._turn:
            for slot, array in zip(self._inputs, inputs, strict=True):
                interpreter.resize_tensor_input(slot, array.shape)
            interpreter.allocate_tensors()
            for slot, array in zip(self._inputs, inputs, strict=True):
                interpreter.set_tensor(slot, array)
            interpreter.invoke()
            return [interpreter.get_tensor(slot) for slot in self._outputs]
