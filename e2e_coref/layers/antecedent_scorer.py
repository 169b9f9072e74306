"""s_a = FFNN([g_i, g_j, g_i * g_j, features]), where only the product is computed for each pair."""

from e2e_coref import ops
from e2e_coref.layers.basic import Block, FeedForwardTail, Linear
from e2e_coref.ops import Tensor
from e2e_coref.settings import RankerSettings


class AntecedentScorer(Block):
    def __init__(self, settings: RankerSettings, span_size: int, feature_size: int):
        super().__init__()
        size = settings.ffnn_size
        self._values_a_span = settings.max_antecedents * span_size
        self.anaphor = Linear(span_size, size)
        self.antecedent = Linear(span_size, size, bias=False)
        self.product = Linear(span_size, size, bias=False)
        self.features = Linear(feature_size, size, bias=False)
        self.tail = FeedForwardTail(size, settings.ffnn_depth, 1, settings.ffnn_dropout)

    def call(self, spans: Tensor, antecedents: Tensor, projected_features: Tensor, training: bool) -> Tensor:
        """[K, C]. `self.features` does the projecting."""
        as_antecedent = self.antecedent(spans)

        def score(own: Tensor, anaphor: Tensor, antecedents: Tensor, features: Tensor) -> Tensor:
            products = ops.gather(spans, antecedents)  # [K, C, D]
            products *= own[:, None]
            hidden = self.product(products)
            hidden += ops.gather(as_antecedent, antecedents)
            hidden += features
            hidden += anaphor[:, None]
            return self.tail(hidden, training)[..., 0]

        return ops.by_rows(
            score, self._values_a_span, spans, self.anaphor(spans), antecedents, projected_features
        )
