"""What the fine score knows of a pair of spans besides their vectors."""

from e2e_coref.backend import Tensor, tf
from e2e_coref.batching import Batch
from e2e_coref.layers.basic import DISTANCE_BUCKETS, Block, Embedding, distance_bucket
from e2e_coref.layers.pronoun_attention import PronounAttention
from e2e_coref.layers.spans import KeptSpans
from e2e_coref.settings import RankerSettings
from gapcoref.data_prep.documents import SCHEMES

_MATCHES = 11


class PairFeatures(Block):
    def __init__(self, settings: RankerSettings, heads: int):
        super().__init__()
        size = settings.feature_size
        self.distance = Embedding(DISTANCE_BUCKETS, size)
        self.genre = Embedding(len(settings.genres) + 1, size)
        self.scheme = Embedding(len(SCHEMES), size)
        self.speaker = Embedding(3, size) if settings.speakers else None
        self.sentences = Embedding(DISTANCE_BUCKETS, size) if settings.match_features else None
        self.attention = PronounAttention(heads) if settings.reads_attention else None
        self.size = (
            2 * size
            + (size if self.speaker else 0)
            + (size + _MATCHES if self.sentences else 0)
            + (PronounAttention.size if self.attention else 0)
        )

    def call(self, batch: Batch, kept: KeptSpans, antecedents: Tensor) -> Tensor:
        """[K, C, size]."""

        def at_start(values: Tensor) -> tuple[Tensor, Tensor]:
            own = tf.gather(values, kept.starts)
            return own[:, None], tf.gather(own, antecedents)

        order = tf.range(tf.shape(antecedents)[0])
        distance = self.distance(distance_bucket(order[:, None] - antecedents))
        text_kind = self.genre(at_start(batch.genre)[0]) + self.scheme(at_start(batch.scheme)[0])
        features = [distance, tf.broadcast_to(text_kind, tf.shape(distance))]
        if self.speaker:
            own, other = at_start(batch.speaker)
            unknown = tf.equal(own, 0) & tf.equal(other, 0)
            features.append(self.speaker(tf.where(unknown, 0, tf.where(tf.equal(own, other), 1, 2))))
        if self.sentences:
            own, other = at_start(batch.sentence)
            features += [self.sentences(distance_bucket(own - other)), _matches(batch, kept, antecedents)]
        if self.attention:
            features.append(self.attention(batch, kept, antecedents))
        return tf.concat(features, axis=2)


def _matches(batch: Batch, kept: KeptSpans, antecedents: Tensor) -> Tensor:
    """[K, C, _MATCHES]: equal words among the two spans' first, head and last; all words equal; nesting."""
    words = tf.gather(batch.word_hash, tf.stack([kept.starts, kept.heads, kept.ends], axis=1))  # [K, 3]
    equal = tf.equal(words[:, None, :, None], tf.gather(words, antecedents)[:, :, None, :])
    running = tf.pad(tf.cumsum(batch.word_hash), [(1, 0)])
    whole = tf.gather(running, kept.ends + 1) - tf.gather(running, kept.starts)
    flags = [
        tf.reshape(equal, (tf.shape(antecedents)[0], tf.shape(antecedents)[1], 9)),
        tf.equal(whole[:, None], tf.gather(whole, antecedents))[..., None],
        (kept.starts[:, None] <= tf.gather(kept.ends, antecedents))[..., None],
    ]
    return tf.cast(tf.concat(flags, axis=2), tf.float32)
