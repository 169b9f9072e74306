"""Second order: each span's vector takes in its expected antecedent's."""

from e2e_coref import ops
from e2e_coref.layers.basic import Block, Linear
from e2e_coref.ops import Tensor


class Refinement(Block):
    def __init__(self, span_size: int):
        super().__init__()
        self.gate = Linear(2 * span_size, span_size)

    def call(self, spans: Tensor, antecedents: Tensor, scores: Tensor) -> Tensor:
        """New g [K, D], from the antecedents [K, C] and their scores [K, 1 + C]."""
        probabilities = ops.softmax(scores)
        expected = probabilities[:, :1] * spans + ops.weighted_rows(spans, antecedents, probabilities[:, 1:])
        keep = ops.sigmoid(self.gate(ops.concat([spans, expected], axis=1)))
        return keep * spans + (1 - keep) * expected
