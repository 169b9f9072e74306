"""The residual dense funnel: narrowing ReLU layers, each of which also sees the input again."""

import numpy as np

from e2e_coref.backend import Tensor, tf
from e2e_coref.layers.basic import Block, Dropout, Linear, Standardise
from gap_head.settings import FunnelSettings
from gap_head.wide_path import WidePath, relevance


class Funnel(Block):
    def __init__(self, settings: FunnelSettings, inputs: int):
        super().__init__()
        self.standardise = Standardise(inputs)
        self.input_dropout = Dropout(settings.input_dropout)
        carried = (0, *settings.sizes)
        self.hidden = [
            Linear(inputs + before, size) for before, size in zip(carried, settings.sizes, strict=False)
        ]
        self.dropouts = [Dropout(rate) for rate in settings.dropouts]
        self.last = Linear(inputs + carried[-1], 1, initializer="zeros")

    def adapt(self, evidence: np.ndarray, labels: np.ndarray, power: float) -> None:
        """Standardises the inputs, and weighs them by their relevance. `evidence` is [rows, 2, size]."""
        self.standardise.adapt(evidence.reshape(labels.size, -1))
        spread = self.standardise.spread
        spread.assign(spread.numpy() / relevance(self.inputs_of(evidence), labels, power))

    def inputs_of(self, evidence: np.ndarray) -> np.ndarray:
        return self.standardise(evidence).numpy()

    def take_in(self, wide: WidePath, share: float) -> None:
        """The logit becomes a weighted mean with the wide path's, which the last skip connection carries."""
        kernel = (1 - share) * self.last.kernel.numpy()
        kernel[: len(wide.weights), 0] += share * wide.weights
        self.last.kernel.assign(kernel)
        assert self.last.bias is not None
        self.last.bias.assign((1 - share) * self.last.bias.numpy() + share * wide.bias)

    def call(self, evidence: Tensor, training: bool) -> Tensor:
        """[Q] the logit of TRUE."""
        joined = inputs = self.input_dropout(self.standardise(evidence), training)
        for linear, dropout in zip(self.hidden, self.dropouts, strict=True):
            joined = tf.concat([inputs, dropout(tf.nn.relu(linear(joined)), training)], axis=1)
        return self.last(joined)[:, 0]
