"""x_t: static vectors, a CharCNN and a learned mix of the language model's layers."""

import math

from e2e_coref import ops
from e2e_coref.batching import WORD_BYTES, Batch
from e2e_coref.features import FeatureSizes
from e2e_coref.layers.basic import Block, Dropout, Embedding, Linear, Standardise
from e2e_coref.ops import Tensor
from e2e_coref.settings import RankerSettings
from gapcoref.data_prep.core.documents import SCHEMES


class CharCnn(Block):
    def __init__(self, settings: RankerSettings):
        super().__init__()
        self.widths = tuple(settings.char_widths)
        self.size = settings.char_filters * len(self.widths)
        self.embedding = Embedding(256, settings.char_size, spread=0.5)
        self.filters = [Linear(width * settings.char_size, settings.char_filters) for width in self.widths]

    def call(self, spellings: Tensor) -> Tensor:
        return ops.by_rows(self._convolve, WORD_BYTES * self.size, spellings)

    def _convolve(self, spellings: Tensor) -> Tensor:
        characters = self.embedding(spellings)  # [words, bytes, D]
        pooled = []
        for width, filters in zip(self.widths, self.filters, strict=True):
            places = WORD_BYTES - width + 1
            patches = ops.concat([characters[:, shift : shift + places] for shift in range(width)], axis=2)
            pooled.append(ops.relu(ops.reduce_max(filters(patches), axis=1)))
        return ops.concat(pooled, axis=1)  # [words, size]


class LayerMix(Block):
    def __init__(self, sizes: FeatureSizes, *, per_feature: bool):
        super().__init__()
        self.standardise = Standardise(sizes.layers, sizes.width)
        shape = (sizes.layers, sizes.width if per_feature else 1)
        self.logits = self.add_weight(shape=shape, initializer="zeros", name="logits")
        self.gain = self.add_weight(shape=(1,), initializer="ones", name="gain")

    def call(self, vectors: Tensor) -> Tensor:
        shares = ops.softmax(self.logits, axis=0) * self.gain

        def mix(words: Tensor) -> Tensor:
            return ops.reduce_sum(self.standardise(words) * shares, axis=1)

        return ops.by_rows(mix, math.prod(self.standardise.mean.shape), vectors)  # [N, D]


class WordVectors(Block):
    def __init__(self, settings: RankerSettings, sizes: FeatureSizes):
        super().__init__()
        self.static = Standardise(sizes.static) if sizes.static else None
        self.char_cnn = CharCnn(settings) if settings.char_cnn else None
        self.mix = LayerMix(sizes, per_feature=settings.layer_mix == "per_feature") if sizes.layers else None
        self.lexical_size = sizes.static + (self.char_cnn.size if self.char_cnn else 0)
        joined = self.lexical_size + (sizes.width if self.mix else 0)
        self.size = settings.word_size or joined
        self.projection = Linear(joined, self.size) if settings.word_size else None
        self.scheme = Embedding(len(SCHEMES), self.size)
        self.dropout = Dropout(settings.word_dropout)

    def adapt(self, sample: Batch) -> None:
        if self.static:
            self.static.adapt(sample.static)
        if self.mix:
            self.mix.standardise.adapt(sample.vectors)

    def call(self, batch: Batch, training: bool) -> tuple[Tensor, Tensor]:
        """x_t [N, size], and its static and character part alone [N, lexical_size]."""
        parts = []
        if self.static:
            # Halved, so that a word's identity does not drown its context at the start of training.
            parts.append(self.static(batch.static) / 2)
        if self.char_cnn:
            parts.append(ops.gather(self.char_cnn(batch.spellings), batch.spelling))
        if self.mix:
            parts.append(self.mix(batch.vectors))
        joined = self.dropout(ops.concat(parts, axis=1), training)
        words = self.projection(joined) if self.projection else joined
        return words + self.scheme(batch.scheme), joined[:, : self.lexical_size]
