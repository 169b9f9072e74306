"""The encoder's attention between a pronoun and another span, as features of the pair."""

from e2e_coref import ops
from e2e_coref.batching import Batch
from e2e_coref.encoder.joining import BAND, WORDS_BEFORE
from e2e_coref.layers.basic import Block, Linear
from e2e_coref.layers.spans import KeptSpans
from e2e_coref.ops import Tensor

_SUMMARY_SIZE = 16


class PronounAttention(Block):
    """Sums up all heads for each pronoun and word, and reads that at a span's first, head and last word."""

    size = 2 * 3 * _SUMMARY_SIZE

    def __init__(self, heads: int):
        super().__init__()
        self.summary = Linear(2 * heads, _SUMMARY_SIZE, initializer=0.02)

    def call(self, batch: Batch, kept: KeptSpans, antecedents: Tensor) -> Tensor:
        """[K, C, size]: first where the anaphor is the pronoun, then where the antecedent is; else zero."""
        summaries = ops.by_rows(self._summarise, BAND * self.summary.kernel.shape[0], batch.attention)
        # [1 + P * B, D]; row 0 is for no attention
        summaries = ops.prepend_zeros(ops.reshape(summaries, (-1, _SUMMARY_SIZE)), axis=0)

        row = ops.where((kept.starts == kept.ends), ops.gather(batch.pronoun, kept.starts), -1)  # [K]
        words = ops.stack([kept.starts, kept.heads, kept.ends], axis=1)  # [K, 3]

        def cells(pronoun_row: Tensor, pronoun_word: Tensor, other_words: Tensor) -> Tensor:
            place = other_words - pronoun_word[..., None] + WORDS_BEFORE
            known = (pronoun_row[..., None] >= 0) & (place >= 0) & (place < BAND)
            return ops.where(known, 1 + pronoun_row[..., None] * BAND + place, 0)  # [K, C, 3]

        backward = cells(row[:, None], kept.starts[:, None], ops.gather(words, antecedents))
        forward = cells(ops.gather(row, antecedents), ops.gather(kept.starts, antecedents), words[:, None])
        found = ops.gather(summaries, ops.concat([backward, forward], axis=2))
        return ops.reshape(found, (ops.size(antecedents, 0), ops.size(antecedents, 1), self.size))

    def _summarise(self, attention: Tensor) -> Tensor:
        return self.summary(ops.to_float32(attention, _strength))


def _strength(attention: Tensor) -> Tensor:
    """Zero for no attention, and close to a logarithm above a thousandth."""
    return ops.log(1 + 1000 * attention)
