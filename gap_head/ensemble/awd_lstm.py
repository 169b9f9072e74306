"""The AWD-LSTM (Merity et al. 2018): a language model in each direction, with ULMFiT's head on both."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from e2e_coref.backend import compiled, keras, tf
from e2e_coref.layers.basic import Block, Dropout, Embedding, Linear
from e2e_coref.ops import Tensor
from e2e_coref.training.trainer import Step, Verdict
from gap_head.ensemble.batches import Packing, Sequences, layout_of, shuffled_steps
from gap_head.ensemble.mention_features import TAGS
from gap_head.ensemble.network import (
    Chooser,
    LockedDropout,
    Lstm,
    Network,
    WordProjection,
    batch_normalisation,
    pair_vectors,
)
from gap_head.ensemble.reading import Reader, Reading
from gap_head.ensemble.settings import AwdLstmSettings, EnsembleSettings
from gapcoref.data_prep.utilities.grouping import groups_of

_LONGEST_SEQUENCE = 100
_ACTIVATION_PENALTY, _CHANGE_PENALTY = 2.0, 1.0
"""Merity et al.'s alpha and beta."""


class Backbone(Block):
    """What pretraining teaches. The two directions never meet, or a word could see itself."""

    def __init__(self, settings: AwdLstmSettings, inputs: int):
        super().__init__()
        size = settings.size
        self.words = WordProjection(inputs, size, settings.word_dropout)
        self.forward, self.backward = (
            [Lstm(size, size, weight_dropout=settings.weight_dropout) for _ in range(settings.layers)]
            for _ in "fb"
        )
        self.dropout = LockedDropout(settings.dropout)

    def call(self, words: Tensor, layout: Packing, training: bool) -> list[Tensor]:
        """The last layer's states [N, size], forward and backward."""
        outputs = []
        for lstms, direction in ((self.forward, layout.forward), (self.backward, layout.backward)):
            states = lstms[0](words, direction, training)
            for lstm in lstms[1:]:
                states = lstm(self.dropout(states, layout.rows, training), direction, training)
            outputs.append(states)
        return outputs


class AwdLstm(Network):
    """Tags and the encoder's vectors know the next word, so they join the input only after pretraining."""

    def __init__(self, ensemble: EnsembleSettings, reader: Reader):
        super().__init__()
        settings, size = ensemble.awd_lstm, 2 * ensemble.awd_lstm.size
        self.backbone = Backbone(settings, reader.static_size)
        self.tags = Embedding(TAGS, settings.size, spread=0.3)
        self.contextual = None
        if reader.settings.encoder_vectors:
            self.contextual = WordProjection(reader.vector_size, settings.size, settings.word_dropout)
        self.normalise = batch_normalisation(size)
        self.summary = Linear(2 * size, size)
        self.dropout = Dropout(settings.dropout)
        self.chooser = Chooser(ensemble.chooser, 4 * size, reader.measure_size)

    def adapt(self, readings: Sequence[Reading]) -> None:
        super().adapt(readings)
        self.backbone.words.adapt([reading.static for reading in readings])
        if self.contextual:
            self.contextual.adapt([reading.vectors for reading in readings])

    def call(self, batch: Sequences, training: bool) -> Tensor:
        rows = batch.layout.rows
        words = self.backbone.words(batch.static, rows, training) + tf.reduce_sum(
            self.tags(batch.tags), axis=1
        )
        if self.contextual:
            words += self.contextual(batch.vectors, rows, training)
        states = self.normalise(tf.concat(self.backbone(words, batch.layout, training), 1), training=training)
        pooled = tf.concat([tf.math.segment_mean(states, rows), tf.math.segment_max(states, rows)], axis=1)
        text = tf.repeat(tf.tanh(self.summary(pooled)), 2, axis=0)  # [2R, size]
        pairs = tf.concat([pair_vectors(tf.gather(states, batch.heads)), text], axis=1)
        return self.chooser(self.dropout(pairs, training), batch.measures, training)


class WordInput(NamedTuple):
    static: np.ndarray  # [words, D]
    ids: np.ndarray  # [words]


class LanguageModel(Block):
    """The softmax is tied to the input: a word's output vector is its projected static vector."""

    def __init__(self, backbone: Backbone, table: np.ndarray, counts: np.ndarray):
        super().__init__()
        self.backbone, self._table = backbone, tf.constant(table)
        start = keras.initializers.Constant(np.log(counts / counts.sum()).astype(np.float32))
        self.bias = self.add_weight(shape=counts.shape, initializer=start, name="bias")

    def call(self, layout: Packing, text: WordInput, training: bool) -> tuple[Tensor, Tensor, Tensor]:
        """The summed loss, the number of predictions, and the penalty on large or jumpy states."""
        projection, rows = self.backbone.words, layout.rows
        outputs = projection(self._table, None, training=False)
        forward, backward = self.backbone(projection(text.static, rows, training), layout, training)
        left = tf.where(rows[:-1] == rows[1:])[:, 0]  # Of each pair of neighbours.
        losses, penalty = [], 0.0
        for states, known, unknown in ((forward, left, left + 1), (backward, left + 1, left)):
            dropped = tf.gather(self.backbone.dropout(states, rows, training), known)
            logits = tf.nn.bias_add(tf.matmul(dropped, outputs, transpose_b=True), self.bias)
            losses.append(
                tf.nn.sparse_softmax_cross_entropy_with_logits(tf.gather(text.ids, unknown), logits)
            )
            change = tf.gather(states, unknown) - tf.gather(states, known)
            penalty += tf.reduce_mean(_ACTIVATION_PENALTY * dropped**2 + _CHANGE_PENALTY * change**2) / 2
        return tf.reduce_sum(losses), 2 * tf.cast(tf.size(left), tf.float32), penalty


class LanguageModelTask:
    """Pretraining: each direction predicts its next word in the training rows' own text."""

    unit = "text"

    def __init__(
        self, backbone: Backbone, settings: AwdLstmSettings, train: Sequence[Reading], dev: Sequence[Reading]
    ):
        self._batch_rows = settings.pretraining.batch_rows
        counts = Counter(word for reading in train for word in reading.passage.text.document.words)
        # Id 0 is every word outside the vocabulary.
        self._ids = {word: id for id, (word, _) in enumerate(counts.most_common(settings.vocabulary), 1)}
        self._train, self._dev = self._texts(train), self._texts(dev)
        table = np.zeros((len(self._ids) + 1, train[0].static.shape[1]), np.float32)
        for text in self._train:
            table[text.ids] = text.static
        table[0] = backbone.words.standardise.mean
        seen = np.bincount(np.concatenate([text.ids for text in self._train]), minlength=len(table))
        self.network = LanguageModel(backbone, table, seen + 1)
        self._measure = compiled(lambda batch: self.network(*batch, training=False)[:2])

    def _texts(self, readings: Sequence[Reading]) -> list[WordInput]:
        """Rows may share a text, which counts once. A long one is cut into equal parts."""
        texts: list[WordInput] = []
        for reading in {reading.passage.example.text: reading for reading in readings}.values():
            ids = np.array([self._ids.get(word, 0) for word in reading.passage.text.document.words])
            parts = -(-len(ids) // _LONGEST_SEQUENCE)
            texts += map(WordInput, np.array_split(reading.static, parts), np.array_split(ids, parts))
        return texts

    def epoch(self, random: np.random.Generator) -> list[Step]:
        lengths = [len(text.ids) for text in self._train]
        return shuffled_steps(
            lengths, self._batch_rows, lambda chosen: _batch([self._train[i] for i in chosen]), random
        )

    def loss(self, batch: tuple[Packing, WordInput]) -> Tensor:
        total, count, penalty = self.network(*batch, training=True)
        return total / count + penalty

    def evaluate(self) -> Verdict:
        if not self._dev:
            return Verdict(None, {})
        batches = groups_of(sorted(self._dev, key=lambda text: len(text.ids)), self._batch_rows, lambda _: 1)
        total, count = np.sum([self._measure(_batch(texts)) for texts in batches], axis=0).tolist()
        return Verdict(-total / count, {"dev/loss": total / count})


def _batch(texts: Sequence[WordInput]) -> tuple[Packing, WordInput]:
    return layout_of([len(text.ids) for text in texts]), WordInput(
        *map(np.concatenate, zip(*texts, strict=True))
    )
