"""The residual dense funnel: narrowing ReLU layers, each of which also sees the input again."""

from e2e_coref.backend import Tensor, tf
from e2e_coref.layers.basic import Block, Dropout, Linear, Standardise
from gap_head.settings import FunnelSettings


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

    def call(self, evidence: Tensor, training: bool) -> Tensor:
        """[Q] the logit of TRUE."""
        joined = inputs = self.input_dropout(self.standardise(evidence), training)
        for linear, dropout in zip(self.hidden, self.dropouts, strict=True):
            joined = tf.concat([inputs, dropout(tf.nn.relu(linear(joined)), training)], axis=1)
        return self.last(joined)[:, 0]
