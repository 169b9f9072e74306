"""a_t: how much each word counts as its span's head."""

import numpy as np

from e2e_coref.backend import Tensor, tf
from e2e_coref.decoding import IMPOSSIBLE
from e2e_coref.layers.basic import Block, FeedForwardTail, Linear
from e2e_coref.settings import RankerSettings


def following_words(starts: Tensor, width: int, words: Tensor) -> Tensor:
    """[starts, W] the indices from each start on, held within the text."""
    return tf.minimum(starts[:, None] + tf.range(width), words - 1)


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
        scores = self.first(context) if self.first else tf.zeros_like(context[:, :1])
        if self.tail:
            scores = self.tail(scores, training)
        words = tf.shape(context)[0]
        band = tf.gather(scores[:, 0], following_words(tf.range(words), self.width, words))  # [N, W]
        outside = np.triu(np.full((self.width, self.width), IMPOSSIBLE, np.float32), k=1)
        return tf.nn.softmax(band[:, None, :] + outside)
