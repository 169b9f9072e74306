"""s_m = FFNN(g), for every candidate span and without building g."""

from e2e_coref import ops
from e2e_coref.batching import Batch
from e2e_coref.layers.basic import Block, FeedForwardTail, Linear
from e2e_coref.layers.spans import SpanParts
from e2e_coref.ops import Tensor
from e2e_coref.settings import RankerSettings
from gapcoref.data_prep.core.documents import SCHEMES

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
        first = parts.through(self.first, summed=self.summed)
        size = first.width.shape[-1]
        following = ops.following_rows(first.head, self.max_width)  # [N, W, D]

        def score(starts: Tensor, ends: Tensor) -> Tensor:
            words = slice(starts[0], starts[-1] + 1)
            heads = ops.reshape(head_weights[words] @ following[words], (-1, size))  # by first word and width
            hidden = ops.gather(heads, (starts - starts[0]) * self.max_width + ends - starts)
            hidden += ops.gather(first.width, ends - starts)
            hidden += ops.gather(first.start, starts)
            hidden += ops.gather(first.end, ends)
            return self.tail(hidden, training)

        return ops.by_rows(score, size, batch.starts, batch.ends)

    def of_vectors(self, spans: Tensor, training: bool) -> Tensor:
        return self.tail(self.first(spans), training)
