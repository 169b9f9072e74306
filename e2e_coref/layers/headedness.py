"""a_t: how much each word counts as its span's head."""

import numpy as np

from e2e_coref import ops
from e2e_coref.layers.basic import Block, FeedForwardTail, Linear
from e2e_coref.ops import Tensor
from e2e_coref.scores import IMPOSSIBLE
from e2e_coref.settings import RankerSettings


class Headedness(Block):
    """Switched off, every word of a span counts the same."""

    def __init__(self, settings: RankerSettings, inputs: int):
        super().__init__()
        self.width = settings.max_span_width
        deep = settings.head_attention == "ffnn"
        self.first = (
            None if settings.head_attention == "off" else Linear(inputs, settings.ffnn_size if deep else 1)
        )
        self.tail = (
            FeedForwardTail(settings.ffnn_size, settings.ffnn_depth, 1, settings.ffnn_dropout)
            if deep
            else None
        )

    def call(self, context: Tensor, training: bool) -> Tensor:
        """[N, W, W]: for each start and width, a distribution over the span's words."""
        scores = self.first(context) if self.first else ops.zeros_like(context[:, :1])
        if self.tail:
            scores = self.tail(scores, training)
        band = ops.following_rows(scores, self.width)[:, :, 0]  # [N, W]
        outside = np.triu(np.full((self.width, self.width), IMPOSSIBLE, np.float32), k=1)
        return ops.by_rows(lambda rows: ops.softmax(rows[:, None, :] + outside), outside.size, band)
