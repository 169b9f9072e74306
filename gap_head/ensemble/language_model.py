"""Pretraining the AWD-LSTM: each direction predicts its next word in the training rows' own text."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from e2e_coref.backend import Tensor, compiled, keras, tf
from e2e_coref.layers.basic import Block
from e2e_coref.training.trainer import Step, Verdict
from gap_head.ensemble.awd_lstm import Backbone
from gap_head.ensemble.batches import Layout, layout_of, shuffled_steps
from gap_head.ensemble.reading import Reading
from gap_head.ensemble.settings import AwdLstmSettings
from gapcoref.data_prep.grouping import groups_of

_LONGEST_SEQUENCE = 100
_ACTIVATION_PENALTY, _CHANGE_PENALTY = 2.0, 1.0
"""Merity et al.'s alpha and beta."""


class Text(NamedTuple):
    static: np.ndarray  # [words, D]
    ids: np.ndarray  # [words]


class LanguageModel(Block):
    """The softmax is tied to the input: a word's output vector is its projected static vector."""

    def __init__(self, backbone: Backbone, table: np.ndarray, counts: np.ndarray):
        super().__init__()
        self.backbone, self._table = backbone, tf.constant(table)
        start = keras.initializers.Constant(np.log(counts / counts.sum()).astype(np.float32))
        self.bias = self.add_weight(shape=counts.shape, initializer=start, name="bias")

    def call(self, layout: Layout, text: Text, training: bool) -> tuple[Tensor, Tensor, Tensor]:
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

    def _texts(self, readings: Sequence[Reading]) -> list[Text]:
        """Rows may share a text, which counts once. A long one is cut into equal parts."""
        texts: list[Text] = []
        for reading in {reading.passage.example.text: reading for reading in readings}.values():
            ids = np.array([self._ids.get(word, 0) for word in reading.passage.text.document.words])
            parts = -(-len(ids) // _LONGEST_SEQUENCE)
            texts += map(Text, np.array_split(reading.static, parts), np.array_split(ids, parts))
        return texts

    def epoch(self, random: np.random.Generator) -> list[Step]:
        lengths = [len(text.ids) for text in self._train]
        return shuffled_steps(
            lengths, self._batch_rows, lambda chosen: _batch([self._train[i] for i in chosen]), random
        )

    def loss(self, batch: tuple[Layout, Text]) -> Tensor:
        total, count, penalty = self.network(*batch, training=True)
        return total / count + penalty

    def evaluate(self) -> Verdict:
        if not self._dev:
            return Verdict(None, {})
        batches = groups_of(sorted(self._dev, key=lambda text: len(text.ids)), self._batch_rows, lambda _: 1)
        total, count = np.sum([self._measure(_batch(texts)) for texts in batches], axis=0).tolist()
        return Verdict(-total / count, {"dev/loss": total / count})


def _batch(texts: Sequence[Text]) -> tuple[Layout, Text]:
    return layout_of([len(text.ids) for text in texts]), Text(*map(np.concatenate, zip(*texts, strict=True)))
