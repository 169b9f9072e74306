"""How alike two spans are, in the words that they share and in the encoder's view of their heads."""

from e2e_coref.backend import Tensor, keras, tf
from e2e_coref.batching import Batch
from e2e_coref.layers.basic import Block, Linear
from e2e_coref.layers.spans import KeptSpans


class Likeness(Block):
    """The measures hold for words never seen in training, which a learned product of vectors does not."""

    def __init__(self, word_size: int, views: int):
        super().__init__()
        self.size = 3 + views
        self.importance = Linear(word_size, 1, initializer="zeros")
        self.coarse = Linear(self.size, 1, bias=False, initializer=keras.initializers.Constant(0.02))

    def call(self, words: Tensor, views: list[Tensor], kept: KeptSpans, batch: Batch) -> Tensor:
        """[K, K, size]. Each view is [K, D], a frozen vector of each span's head."""
        places = tf.range(tf.shape(words)[0])
        inside = tf.cast(
            (kept.starts[:, None] <= places) & (places <= kept.ends[:, None]), tf.float32
        )  # [K, N]
        forms, form = tf.unique(batch.word_hash)
        holds = tf.minimum(
            tf.math.unsorted_segment_sum(tf.transpose(inside), form, tf.size(forms)), 1
        )  # [V, K]
        weighted = inside * tf.sigmoid(self.importance(words)[:, 0])
        own = tf.math.unsorted_segment_sum(tf.transpose(weighted), form, tf.size(forms))  # [V, K]
        shared = tf.matmul(own, holds, transpose_a=True)  # [K, K] the weight of i's words that j has too
        share = shared / (tf.reduce_sum(weighted, axis=1, keepdims=True) + 1e-3)
        directions = [tf.math.l2_normalize(view, axis=1) for view in views]
        cosines = [tf.matmul(direction, direction, transpose_b=True) for direction in directions]
        return tf.stack([share, tf.transpose(share), tf.math.log1p(shared), *cosines], axis=2)

    def coarse_scores(self, measures: Tensor) -> Tensor:
        """[K, K]. Scaled, so that these few weights learn as fast as the bilinear term's many."""
        return 10 * self.coarse(measures)[..., 0]
