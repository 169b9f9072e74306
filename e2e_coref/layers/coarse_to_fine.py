"""The second pruning: each span's most promising antecedents, by a cheap bilinear score."""

from typing import NamedTuple

from e2e_coref import ops
from e2e_coref.batching import Batch
from e2e_coref.layers.basic import (
    DISTANCE_BUCKETS,
    Block,
    Dropout,
    Embedding,
    Linear,
    distance_bucket,
)
from e2e_coref.layers.spans import KeptSpans
from e2e_coref.ops import Tensor
from e2e_coref.scores import IMPOSSIBLE
from e2e_coref.settings import RankerSettings


class Candidates(NamedTuple):
    antecedents: Tensor  # [K, C] indices of kept spans
    real: Tensor  # [K, C] False where a span has fewer than C earlier spans in its document
    coarse_scores: (
        Tensor  # [K, K] what they were chosen by; IMPOSSIBLE for a span that cannot be an antecedent
    )


class CoarseToFine(Block):
    """Switched off, the candidates are the nearest spans and s_c is 0."""

    def __init__(self, settings: RankerSettings, span_size: int):
        super().__init__()
        self.max_antecedents = settings.max_antecedents
        on = settings.coarse_to_fine
        self.bilinear = Linear(span_size, span_size, bias=False, initializer=0.1 / span_size) if on else None
        self.prior = Embedding(2 * DISTANCE_BUCKETS, 1) if on and settings.match_features else None
        self.dropout = Dropout(settings.ffnn_dropout)

    def call(
        self, spans: Tensor, mention_scores: Tensor, kept: KeptSpans, batch: Batch, training: bool
    ) -> Tensor:
        """[K, K] s_m(i) + s_m(j) + s_c(i, j)."""
        scores = mention_scores[:, None] + mention_scores
        if self.bilinear:
            projected = self.dropout(self.bilinear(spans), training)
            scores += projected @ ops.transpose(self.dropout(spans, training))
        if self.prior:
            last_word = ops.gather(batch.word_hash, kept.ends)
            same_ending = ops.cast_to((last_word[:, None] == last_word), "int32")
            kinds = 2 * distance_bucket(_distances(kept)) + same_ending
            # Scaled, so that these few weights learn as fast as the bilinear term's many.
            scores += ops.gather(10 * self.prior.table[:, 0], kinds)
        return scores

    def choose(self, scores: Tensor, kept: KeptSpans, batch: Batch) -> Candidates:
        distances, document = _distances(kept), ops.gather(batch.document, kept.starts)
        allowed = (distances > 0) & (document[:, None] == document)
        coarse_scores = ops.where(
            allowed, scores if self.bilinear else -ops.cast_to(distances, "float32"), IMPOSSIBLE
        )
        antecedents = ops.top_k(coarse_scores, self.max_antecedents)
        return Candidates(antecedents, ops.gather_in_rows(allowed, antecedents), coarse_scores)


def _distances(kept: KeptSpans) -> Tensor:
    order = ops.arange(ops.size(kept.starts, 0))
    return order[:, None] - order
