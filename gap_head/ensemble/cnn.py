"""The MLP with a multi-channel CNN, on Clark and Manning's features."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from e2e_coref.backend import tf
from e2e_coref.layers.basic import Block, Dropout, Embedding, Linear, Standardise
from e2e_coref.ops import Tensor
from gap_head.ensemble.mention_features import SLOTS
from gap_head.ensemble.network import Chooser, Network, batch_normalisation, with_rivals
from gap_head.ensemble.reading import Reader, Reading
from gap_head.ensemble.settings import EnsembleSettings


class Channels(NamedTuple):
    slots: np.ndarray  # [R, 3, S, D]
    measures: np.ndarray  # [R, 3, F]


class Convolutions(Block):
    """Kim (2014): filters of several widths, each max-pooled over the places of a sequence."""

    def __init__(self, inputs: int, widths: Sequence[int], filters: int):
        super().__init__()
        self.filters = [Linear(width * inputs, filters) for width in widths]
        self._widths = tuple(widths)

    def call(self, sequence: Tensor) -> Tensor:
        """[R, widths * filters], from [R, places, inputs]."""
        pooled = []
        for width, filters in zip(self._widths, self.filters, strict=True):
            places = sequence.shape[1] - width + 1
            windows = tf.concat([sequence[:, shift : shift + places] for shift in range(width)], axis=2)
            pooled.append(tf.reduce_max(tf.nn.relu(filters(windows)), axis=1))
        return tf.concat(pooled, axis=1)


class MultiChannelCnn(Network):
    """The convolutions run along three mentions: a candidate, the pronoun, and the other candidate."""

    def __init__(self, ensemble: EnsembleSettings, reader: Reader):
        super().__init__()
        settings = ensemble.cnn
        self.size = len(SLOTS) * settings.slot_size + settings.measure_size
        self.standardise = Standardise(len(SLOTS), reader.vector_size)
        self.feature_dropout = Dropout(settings.feature_dropout)
        self.slot_map = Linear(reader.vector_size, settings.slot_size)
        self.measure_map = Linear(reader.measure_size, settings.measure_size)
        self.normalise = batch_normalisation(self.size)
        self.dropout = Dropout(settings.dropout)
        self.places = Embedding(3, self.size, spread=0.5)  # Or pooling would forget which mention is which.
        self.convolutions = Convolutions(self.size, settings.widths, settings.filters)
        self.chooser = Chooser(ensemble.chooser, len(settings.widths) * settings.filters, reader.measure_size)

    def batch(self, readings: Sequence[Reading]) -> Channels:
        return Channels(np.stack([r.slots for r in readings]), np.stack([r.measures for r in readings]))

    def adapt(self, readings: Sequence[Reading]) -> None:
        super().adapt(readings)
        self.standardise.adapt(
            np.concatenate([reading.slots for reading in readings[:: 1 + len(readings) // 500]])
        )

    def call(self, batch: Channels, training: bool) -> Tensor:
        slots = tf.reshape(self.standardise(batch.slots), (-1, *self.standardise.mean.shape))  # [3R, S, D]
        words = tf.nn.relu(self.slot_map(self.feature_dropout(slots, training)))
        measures = tf.nn.relu(self.measure_map(self.chooser.standardised(batch.measures)))
        joined = tf.concat(
            [tf.reshape(channel, (tf.shape(slots)[0], -1)) for channel in (words, measures)], 1
        )
        joined = self.normalise(tf.ensure_shape(joined, (None, self.size)), training=training)
        mentions = tf.reshape(self.dropout(joined, training), (-1, 3, self.size))
        pairs = self.convolutions(with_rivals(mentions) + self.places.table)
        return self.chooser(pairs, batch.measures, training)
