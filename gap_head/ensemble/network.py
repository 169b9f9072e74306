"""What the three networks share: frozen vectors going in, and the choice of A, B or neither coming out."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from e2e_coref.backend import keras, tf
from e2e_coref.layers.basic import Block, Dropout, Linear, Standardise
from e2e_coref.ops import Tensor
from gap_head.ensemble.batches import Direction, sequences_of
from gap_head.ensemble.reading import Reading
from gap_head.ensemble.settings import ChooserSettings

_SAMPLE_ROWS = 300
_MOST_DEVIATIONS = 5.0
"""Or a measure that was nearly always 0 in training would outweigh all the others."""


def batch_normalisation(size: int) -> Any:
    """For inputs of [any, size]. Keras's own momentum is too slow for a few hundred steps."""
    layer = keras.layers.BatchNormalization(momentum=0.95)
    layer.build((None, size))
    return layer


def with_rivals(mentions: Tensor) -> Tensor:
    """From [R, 3, D] to [2R, 3, D]: each candidate, the pronoun, and the other candidate."""
    return tf.reshape(tf.gather(mentions, [1, 0, 2, 2, 0, 1], axis=1), (-1, 3, mentions.shape[-1]))


class Lstm(Block):
    def __init__(self, inputs: int, size: int, *, weight_dropout: float = 0.0):
        super().__init__()
        self.size = size
        # The gates are in the order input, candidate, forget, output.
        self.kernel = self.add_weight(shape=(inputs, 4 * size), initializer="glorot_uniform", name="kernel")
        self.recurrent = self.add_weight(shape=(size, 4 * size), initializer="orthogonal", name="recurrent")
        self.bias = self.add_weight(shape=(4 * size,), initializer="zeros", name="bias")
        self.drop_connect = Dropout(weight_dropout)

    def call(self, words: Tensor, direction: Direction, training: bool) -> Tensor:
        """[N, size]. One DropConnect mask serves every step of every row in the batch."""
        recurrent = self.drop_connect(tf.identity(self.recurrent), training)
        steps, rows = tf.unstack(tf.shape(direction.words, tf.int64), 2)
        start, no_peephole = tf.zeros((rows, self.size)), tf.zeros(self.size)
        # TensorFlow's fused kernel runs the whole recurrence, where Keras's LSTM loops over small ops.
        # Not BlockLSTMV2, whose registered gradient takes the gates in the wrong order.
        states = tf.raw_ops.BlockLSTM(
            seq_len_max=steps,
            x=tf.gather(words, direction.words),
            cs_prev=start,
            h_prev=start,
            w=tf.concat([self.kernel, recurrent], axis=0),
            wci=no_peephole,
            wcf=no_peephole,
            wco=no_peephole,
            b=tf.identity(self.bias),
            forget_bias=1.0,
            cell_clip=-1.0,
        ).h
        return tf.gather(tf.reshape(states, (-1, self.size)), direction.places)


class LockedDropout(Block):
    """Variational dropout: all the words of a row lose the same features."""

    def __init__(self, rate: float):
        super().__init__()
        self.dropout = Dropout(rate)

    def call(self, words: Tensor, rows: Tensor, training: bool) -> Tensor:
        if not training:
            return words
        masks = self.dropout(tf.ones((rows[-1] + 1, tf.shape(words, tf.int64)[1])), training)
        return words * tf.gather(masks, rows)


class WordProjection(Block):
    def __init__(self, inputs: int, size: int, dropout: float):
        super().__init__()
        self.standardise = Standardise(inputs)
        self.dropout = LockedDropout(dropout)
        self.linear = Linear(inputs, size, initializer=keras.initializers.VarianceScaling(0.25))

    def adapt(self, vectors: Sequence[np.ndarray]) -> None:
        self.standardise.adapt(np.concatenate(vectors[:: 1 + len(vectors) // _SAMPLE_ROWS]))

    def call(self, vectors: Tensor, rows: Tensor, training: bool) -> Tensor:
        return self.linear(self.dropout(self.standardise(vectors), rows, training))


class Chooser(Block):
    """An MLP that scores each candidate against "neither". A and B share it, so their order cannot matter."""

    def __init__(self, settings: ChooserSettings, inputs: int, measures: int):
        super().__init__()
        self.standardise = Standardise(2, measures)  # The pronoun's, and a candidate's.
        self.measure_dropout, self.dropout = Dropout(settings.measure_dropout), Dropout(settings.dropout)
        self.hidden = Linear(inputs + 2 * measures, settings.size)
        self.last = Linear(settings.size + measures, 1)

    def adapt(self, readings: Sequence[Reading]) -> None:
        self.standardise.adapt(np.concatenate([reading.measures[[[0, 1], [0, 2]]] for reading in readings]))

    def standardised(self, measures: Tensor) -> Tensor:
        mean, spread = (tf.gather(own, [0, 1, 1]) for own in (self.standardise.mean, self.standardise.spread))
        return tf.clip_by_value((measures - mean) / spread, -_MOST_DEVIATIONS, _MOST_DEVIATIONS)  # [R, 3, F]

    def call(self, pairs: Tensor, measures: Tensor, training: bool) -> Tensor:
        """[R, 2] logits, from [2R, inputs] for each row's A and then its B."""
        own, pronouns, _ = tf.unstack(with_rivals(self.standardised(measures)), 3, axis=1)
        own, pronouns = (self.measure_dropout(values, training) for values in (own, pronouns))
        hidden = self.dropout(tf.nn.relu(self.hidden(tf.concat([pairs, own, pronouns], axis=1))), training)
        return tf.reshape(self.last(tf.concat([hidden, own], axis=1)), (-1, 2))


class Network(Block):
    """`call` takes a batch, and gives the chooser's logits."""

    chooser: Chooser

    def batch(self, readings: Sequence[Reading]) -> Any:
        return sequences_of(readings)

    def adapt(self, readings: Sequence[Reading]) -> None:
        """Fits the fixed scaling of the inputs to the training rows."""
        self.chooser.adapt(readings)


def pair_vectors(mentions: Tensor) -> Tensor:
    """From [R, 3, D] to [2R, 3D]: each candidate, the pronoun, and their product."""
    candidates, pronouns, _ = tf.unstack(with_rivals(mentions), 3, axis=1)
    return tf.concat([candidates, pronouns, candidates * pronouns], axis=1)
