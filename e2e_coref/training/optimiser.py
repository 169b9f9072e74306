"""AdamW on a schedule, or SGD at a constant rate, with a running average of the weights."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

import numpy as np

from e2e_coref.backend import compiled, tf
from e2e_coref.ops import Tensor
from e2e_coref.settings import NtAsgd, Schedule
from e2e_coref.weights import Arrays, get_weights, named_variables, set_weights

_BETA1, _BETA2 = 0.9, 0.999


def learning_rate(schedule: Schedule, step: int, done: float) -> float:
    """`done` is the share of the training that lies behind."""
    warm = min(1.0, (done + 1e-3) / schedule.warmup) if schedule.warmup else 1.0
    decay = max(0.0, 1 - done) if schedule.decay == "linear" else 0.999 ** (step // 100)
    return schedule.learning_rate * warm * decay


class Optimiser:
    def __init__(
        self,
        network: Any,
        loss: Callable[[Any], Tensor],
        schedule: Schedule,
        nt_asgd: NtAsgd | None = None,
        adapter_rate: float = 0.0,
    ):
        """`nt_asgd` takes the place of Adam, and of the schedule's rate, warm-up, decay and averaging."""
        self._network, self._loss, self._schedule, self._nt_asgd = network, loss, schedule, nt_asgd
        self._adapter_schedule = replace(schedule, learning_rate=adapter_rate)
        self._variables = [variable for _, variable in named_variables(network) if variable.trainable]
        with_moments = [] if nt_asgd else self._variables
        self._means, self._squares = ([tf.Variable(tf.zeros(v.shape)) for v in with_moments] for _ in "ms")
        averaged = self._variables if schedule.averaging or nt_asgd else []
        self._averages = [tf.Variable(v.numpy()) for v in averaged]
        self._update = compiled(self._update_graph)

    def step(self, batch: Any, step: int, done: float, averaging_from: int | None = None) -> float:
        """Under NT-ASGD the average is the plain mean of the weights since the step `averaging_from`."""
        if self._nt_asgd:
            averaged = 0 if averaging_from is None else step + 1 - averaging_from
            rate, memory = self._nt_asgd.learning_rate, averaged / (averaged + 1)
        else:
            rate = learning_rate(self._schedule, step, done)
            # The average forgets quickly at first, so that the initial weights leave no trace.
            memory = min(self._schedule.averaging, step / (step + 9))
        adapter_rate = learning_rate(self._adapter_schedule, step, done)
        return float(self._update((batch, np.array([step + 1, rate, adapter_rate, memory], np.float32))))

    def _update_graph(self, arguments: tuple[Any, Tensor]) -> Tensor:
        batch, (count, rate, adapter_rate, memory) = arguments[0], tf.unstack(arguments[1], 4)
        with tf.GradientTape() as tape:
            loss = self._loss(batch)
        values = [variable.value for variable in self._variables]
        gradients = list(map(tf.convert_to_tensor, tape.gradient(loss, values, unconnected_gradients="zero")))
        if self._schedule.clip_norm:
            gradients, _ = tf.clip_by_global_norm(gradients, self._schedule.clip_norm)
        for index, (variable, value) in enumerate(zip(self._variables, values, strict=True)):
            if variable.name == "kernel" and self._schedule.weight_decay:
                value.assign(value * (1 - rate * self._schedule.weight_decay))
            if self._nt_asgd:
                value.assign_sub(rate * gradients[index])
            else:
                self._apply_adam(
                    index, gradients[index], adapter_rate if variable.name == "adapter" else rate, count
                )
            if self._averages:
                self._averages[index].assign_add((1 - memory) * (value - self._averages[index]))
        return loss

    def _apply_adam(self, index: int, gradient: Tensor, rate: Tensor, count: Tensor) -> None:
        # TensorFlow's fused kernel makes one pass over the weights, where Keras's Adam makes a dozen.
        tf.raw_ops.ResourceApplyAdam(
            var=self._variables[index].value.handle,
            m=self._means[index].handle,
            v=self._squares[index].handle,
            beta1_power=_BETA1**count,
            beta2_power=_BETA2**count,
            lr=rate,
            beta1=_BETA1,
            beta2=_BETA2,
            epsilon=1e-8,
            grad=gradient,
        )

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
