"""What the fine score knows of a pair of spans besides their vectors."""

from e2e_coref import ops
from e2e_coref.batching import Batch
from e2e_coref.layers.basic import DISTANCE_BUCKETS, Block, Embedding, Linear, distance_bucket
from e2e_coref.layers.pronoun_attention import PronounAttention
from e2e_coref.layers.spans import KeptSpans
from e2e_coref.ops import Tensor
from e2e_coref.settings import RankerSettings
from gapcoref.data_prep.core.documents import SCHEMES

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
        self._values_a_span = settings.max_antecedents * self.size

    def call(self, batch: Batch, kept: KeptSpans, antecedents: Tensor, projection: Linear) -> Tensor:
        """The features [K, C, size], through `projection`."""

        def at_start(values: Tensor) -> tuple[Tensor, Tensor]:
            own = ops.gather(values, kept.starts)
            return own[:, None], ops.gather(own, antecedents)

        order = ops.arange(ops.size(antecedents, 0))
        distance = self.distance(distance_bucket(order[:, None] - antecedents))
        text_kind = self.genre(at_start(batch.genre)[0]) + self.scheme(at_start(batch.scheme)[0])
        features = [distance, text_kind + ops.zeros_like(distance)]
        if self.speaker:
            own, other = at_start(batch.speaker)
            unknown = (own == 0) & (other == 0)
            features.append(self.speaker(ops.where(unknown, 0, ops.where((own == other), 1, 2))))
        if self.sentences:
            own, other = at_start(batch.sentence)
            features += [self.sentences(distance_bucket(own - other)), _matches(batch, kept, antecedents)]
        if self.attention:
            features.append(self.attention(batch, kept, antecedents))
        return ops.by_rows(lambda *rows: projection(ops.concat(rows, axis=2)), self._values_a_span, *features)


def _matches(batch: Batch, kept: KeptSpans, antecedents: Tensor) -> Tensor:
    """[K, C, _MATCHES]: equal words among the two spans' first, head and last; all words equal; nesting."""
    words = ops.gather(batch.word_hash, ops.stack([kept.starts, kept.heads, kept.ends], axis=1))  # [K, 3]
    equal = words[:, None, :, None] == ops.gather(words, antecedents)[:, :, None, :]
    running = ops.prepend_zeros(ops.cumsum(batch.word_hash), axis=0)
    whole = ops.gather(running, kept.ends + 1) - ops.gather(running, kept.starts)
    flags = [
        ops.reshape(equal, (ops.size(antecedents, 0), ops.size(antecedents, 1), 9)),
        (whole[:, None] == ops.gather(whole, antecedents))[..., None],
        (kept.starts[:, None] <= ops.gather(kept.ends, antecedents))[..., None],
    ]
    return ops.cast_to(ops.concat(flags, axis=2), "float32")
