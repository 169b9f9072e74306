"""The encoder's attention between a pronoun and another span, as features of the pair."""

from e2e_coref.backend import Tensor, keras, tf
from e2e_coref.batching import Batch
from e2e_coref.encoder.encoder import BAND, WORDS_BEFORE
from e2e_coref.layers.basic import Block, Linear
from e2e_coref.layers.spans import KeptSpans

_SUMMARY_SIZE = 16


class PronounAttention(Block):
    """Sums up all heads for each pronoun and word, and reads that at a span's first, head and last word."""

    size = 2 * 3 * _SUMMARY_SIZE

    def __init__(self, heads: int):
        super().__init__()
        self.summary = Linear(
            2 * heads, _SUMMARY_SIZE, initializer=keras.initializers.RandomNormal(stddev=0.02)
        )

    def call(self, batch: Batch, kept: KeptSpans, antecedents: Tensor) -> Tensor:
        """[K, C, size]: first where the anaphor is the pronoun, then where the antecedent is; else zero."""
        # Zero for no attention, and close to a logarithm above a thousandth.
        strength = tf.math.log(1 + 1000 * tf.cast(batch.attention, tf.float32))
        summaries = tf.reshape(self.summary(strength), (-1, _SUMMARY_SIZE))
        summaries = tf.pad(summaries, [(1, 0), (0, 0)])  # [1 + P * B, D]; row 0 is for no attention

        row = tf.where(tf.equal(kept.starts, kept.ends), tf.gather(batch.pronoun, kept.starts), -1)  # [K]
        words = tf.stack([kept.starts, kept.heads, kept.ends], axis=1)  # [K, 3]

        def cells(pronoun_row: Tensor, pronoun_word: Tensor, other_words: Tensor) -> Tensor:
            place = other_words - pronoun_word[..., None] + WORDS_BEFORE
            known = (pronoun_row[..., None] >= 0) & (place >= 0) & (place < BAND)
            return tf.where(known, 1 + pronoun_row[..., None] * BAND + place, 0)  # [K, C, 3]

        backward = cells(row[:, None], kept.starts[:, None], tf.gather(words, antecedents))
        forward = cells(tf.gather(row, antecedents), tf.gather(kept.starts, antecedents), words[:, None])
        found = tf.gather(summaries, tf.concat([backward, forward], axis=2))
        return tf.reshape(found, (tf.shape(antecedents)[0], tf.shape(antecedents)[1], self.size))
