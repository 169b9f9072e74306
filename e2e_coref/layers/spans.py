"""g = [x*_start, x*_end, x^, width], held as parts so that it is built only for the spans that are kept."""

from typing import NamedTuple

from e2e_coref import ops
from e2e_coref.layers.basic import Block, Embedding, Linear
from e2e_coref.ops import Tensor
from e2e_coref.settings import RankerSettings

UNPROJECTED_HEAD_SCALE = 0.1
"""Brings standardised word vectors to the size of LSTM outputs. Left whole, they make g_i' W g_j diverge."""


class SpanParts(NamedTuple):
    start: Tensor  # [N, D] what a word gives to a span that it starts
    end: Tensor  # [N, D] or ends
    head: Tensor  # [N, D] or heads
    width: Tensor  # [W, D]

    def through(self, linear: Linear, *, summed: bool) -> "SpanParts":
        """The parts whose sum is `linear(g)`, where g is the sum of these parts or else their join."""
        sizes = [part.shape[-1] for part in self]
        kernels = [linear.kernel] * len(self) if summed else ops.split(linear.kernel, sizes, axis=0)
        start, end, head, width = map(ops.matmul, self, kernels)
        return SpanParts(start, end, head, width + linear.bias)


class SpanVectors(Block):
    """With `span_size`, g is a linear projection of the join, and so a sum of projected parts."""

    def __init__(self, settings: RankerSettings, context_size: int, head_size: int):
        super().__init__()
        self.max_width = settings.max_span_width
        self.width = Embedding(settings.max_span_width, settings.feature_size)
        joined = 2 * context_size + head_size + settings.feature_size
        self.size = settings.span_size or joined
        self.projection = Linear(joined, self.size) if settings.span_size else None

    def parts(self, context: Tensor, heads: Tensor) -> SpanParts:
        parts = SpanParts(context, context, heads, self.width.table)
        if self.projection:
            return parts.through(self.projection, summed=False)
        return parts._replace(head=heads * UNPROJECTED_HEAD_SCALE)

    def call(self, parts: SpanParts, head_weights: Tensor, starts: Tensor, ends: Tensor) -> Tensor:
        """g [K, size] of the given spans, whose `head_weights` are [K, W]."""
        words = ops.clip(starts[:, None] + ops.arange(self.max_width), 0, ops.size(parts.head, 0) - 1)
        chosen = [
            ops.gather(parts.start, starts),
            ops.gather(parts.end, ends),
            ops.weighted_rows(parts.head, words, head_weights),
            ops.gather(parts.width, ends - starts),
        ]
        return sum(chosen[1:], chosen[0]) if self.projection else ops.concat(chosen, axis=1)


class KeptSpans(NamedTuple):
    """The spans that survive the first pruning, in the order of the text."""

    starts: Tensor  # [K]
    ends: Tensor  # [K]
    heads: Tensor  # [K] the word with the most head attention
