"""A word's vector from its spelling: convolutions over its bytes, max-pooled."""

from e2e_coref.backend import Tensor, tf
from e2e_coref.batching import WORD_BYTES
from e2e_coref.layers.basic import Block, Embedding, Linear
from e2e_coref.settings import RankerSettings


class CharCnn(Block):
    def __init__(self, settings: RankerSettings):
        super().__init__()
        self.widths = tuple(settings.char_widths)
        self.size = settings.char_filters * len(self.widths)
        self.embedding = Embedding(256, settings.char_size, spread=0.5)
        self.filters = [Linear(width * settings.char_size, settings.char_filters) for width in self.widths]

    def call(self, spellings: Tensor) -> Tensor:
        characters = self.embedding(spellings)  # [words, bytes, D]
        pooled = []
        for width, filters in zip(self.widths, self.filters, strict=True):
            places = WORD_BYTES - width + 1
            patches = tf.concat([characters[:, shift : shift + places] for shift in range(width)], axis=2)
            pooled.append(tf.nn.relu(tf.reduce_max(filters(patches), axis=1)))
        return tf.concat(pooled, axis=1)  # [words, size]
