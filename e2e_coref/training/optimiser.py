"""AdamW on a schedule, with a running average of the weights."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np

from e2e_coref.backend import Tensor, tf
from e2e_coref.graphs import compiled
from e2e_coref.settings import Schedule
from e2e_coref.weights import Arrays, get_weights, named_variables, set_weights

_BETA1, _BETA2 = 0.9, 0.999


def learning_rate(schedule: Schedule, step: int, done: float) -> float:
    """`done` is the share of the training that lies behind."""
    warm = min(1.0, (done + 1e-3) / schedule.warmup) if schedule.warmup else 1.0
    decay = max(0.0, 1 - done) if schedule.decay == "linear" else 0.999 ** (step // 100)
    return schedule.learning_rate * warm * decay


class Optimiser:
    def __init__(self, network: Any, loss: Callable[[Any], Tensor], schedule: Schedule):
        self._network, self._loss, self._schedule = network, loss, schedule
        self._variables = network.trainable_variables
        self._means, self._squares = ([tf.Variable(tf.zeros(v.shape)) for v in self._variables] for _ in "ms")
        self._averages = [tf.Variable(v.numpy()) for v in self._variables] if schedule.averaging else []
        self._update = compiled(self._update_graph)

    def step(self, batch: Any, step: int, done: float) -> float:
        # The average forgets quickly at first, so that the initial weights leave no trace.
        memory = min(self._schedule.averaging, step / (step + 9))
        numbers = np.array([step + 1, learning_rate(self._schedule, step, done), memory], np.float32)
        return float(self._update((batch, numbers)))

    def _update_graph(self, arguments: tuple[Any, Tensor]) -> Tensor:
        batch, (count, rate, memory) = arguments[0], tf.unstack(arguments[1], 3)
        with tf.GradientTape() as tape:
            loss = self._loss(batch)
        values = [variable.value for variable in self._variables]
        gradients = list(map(tf.convert_to_tensor, tape.gradient(loss, values, unconnected_gradients="zero")))
        if self._schedule.clip_norm:
            gradients, _ = tf.clip_by_global_norm(gradients, self._schedule.clip_norm)
        for index, (variable, value) in enumerate(zip(self._variables, values, strict=True)):
            if variable.name == "kernel" and self._schedule.weight_decay:
                value.assign(value * (1 - rate * self._schedule.weight_decay))
            # TensorFlow's fused kernel makes one pass over the weights, where Keras's Adam makes a dozen.
            tf.raw_ops.ResourceApplyAdam(
                var=value.handle,
                m=self._means[index].handle,
                v=self._squares[index].handle,
                beta1_power=_BETA1**count,
                beta2_power=_BETA2**count,
                lr=rate,
                beta1=_BETA1,
                beta2=_BETA2,
                epsilon=1e-8,
                grad=gradients[index],
            )
            if self._averages:
                self._averages[index].assign_add((1 - memory) * (value - self._averages[index]))
        return loss

    @contextmanager
    def averaged(self) -> Iterator[None]:
        """The network holds the averaged weights inside this block."""
        trained = get_weights(self._network)
        for variable, average in zip(self._variables, self._averages, strict=False):
            variable.assign(average)
        try:
            yield
        finally:
            set_weights(self._network, trained)

    def _state(self) -> dict[str, Any]:
        """Named by us, not by Keras's order, so that a checkpoint outlives an upgrade of Keras."""
        state = dict(named_variables(self._network, "network", seeds=True))
        names = {id(variable): name for name, variable in state.items()}
        for kind, slots in (("mean", self._means), ("square", self._squares), ("average", self._averages)):
            state |= {f"{kind}.{names[id(v)]}": slot for v, slot in zip(self._variables, slots, strict=False)}
        return state

    def get_state(self) -> Arrays:
        return {name: np.asarray(variable.numpy()) for name, variable in self._state().items()}

    def set_state(self, arrays: Arrays) -> None:
        for name, variable in self._state().items():
            variable.assign(arrays[name])
