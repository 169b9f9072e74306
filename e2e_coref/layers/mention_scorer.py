"""s_m = FFNN(g), for every candidate span and without building g."""

from e2e_coref.backend import Tensor, tf
from e2e_coref.batching import Batch
from e2e_coref.layers.basic import Block, FeedForwardTail, Linear
from e2e_coref.layers.headedness import following_words
from e2e_coref.layers.spans import SpanParts
from e2e_coref.settings import RankerSettings
from gapcoref.data_prep.documents import SCHEMES

EXTRA_MENTIONS = len(SCHEMES)
"""There is one output a scheme, and then this one, which only a corpus's `extra_mentions` trains."""


class MentionScorer(Block):
    def __init__(self, settings: RankerSettings, span_size: int):
        super().__init__()
        self.summed, self.max_width = bool(settings.span_size), settings.max_span_width
        self.first = Linear(span_size, settings.ffnn_size)
        self.tail = FeedForwardTail(
            settings.ffnn_size, settings.mention_depth, EXTRA_MENTIONS + 1, settings.ffnn_dropout
        )

    def call(self, parts: SpanParts, head_weights: Tensor, batch: Batch, training: bool) -> Tensor:
        """[spans, outputs]. The first layer is linear in g's parts, so each word is projected once."""
        first, words = parts.through(self.first, summed=self.summed), tf.shape(parts.start)[0]
        band = following_words(tf.range(words), self.max_width, words)
        grid = head_weights @ tf.gather(first.head, band) + first.width  # [N, W, D]
        cells = batch.starts * self.max_width + batch.ends - batch.starts
        hidden = tf.add_n(
            [
                tf.gather(tf.reshape(grid, (-1, first.width.shape[-1])), cells),
                tf.gather(first.start, batch.starts),
                tf.gather(first.end, batch.ends),
            ]
        )
        return self.tail(hidden, training)

    def of_vectors(self, spans: Tensor, training: bool) -> Tensor:
        return self.tail(self.first(spans), training)
