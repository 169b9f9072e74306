"""The Attention RNN: embeddings, a BiLSTM, batch normalisation, and attention over each mention's words."""

from collections.abc import Sequence

from e2e_coref.backend import tf
from e2e_coref.layers.basic import Block, Dropout, Embedding, Linear
from e2e_coref.ops import Tensor
from e2e_coref.scores import IMPOSSIBLE
from gap_head.ensemble.batches import Sequences
from gap_head.ensemble.mention_features import TAGS
from gap_head.ensemble.network import (
    Chooser,
    Lstm,
    Network,
    WordProjection,
    batch_normalisation,
    pair_vectors,
)
from gap_head.ensemble.reading import Reader, Reading
from gap_head.ensemble.settings import EnsembleSettings


class WordAttention(Block):
    """u = tanh(W h + b), a = softmax(u . u_w), s = sum a h."""

    def __init__(self, size: int):
        super().__init__()
        self.projection = Linear(size, size)
        self.context = Linear(size, 1, bias=False)

    def call(self, states: Tensor, words: Tensor) -> Tensor:
        """[..., D], from states [N, D] and the words [..., W] to attend to, padded with -1."""
        scores, known = self.context(tf.tanh(self.projection(states))), tf.maximum(words, 0)
        weights = tf.nn.softmax(tf.where(words[..., None] < 0, IMPOSSIBLE, tf.gather(scores, known)), axis=-2)
        return tf.reduce_sum(weights * tf.gather(states, known), axis=-2)


class AttentionRnn(Network):
    def __init__(self, ensemble: EnsembleSettings, reader: Reader):
        super().__init__()
        settings = ensemble.attention_rnn
        self.size = 2 * settings.lstm_size
        self.words = WordProjection(reader.vector_size, settings.word_size, settings.word_dropout)
        self.tags = Embedding(TAGS, settings.word_size, spread=0.5)
        self.forward, self.backward = (Lstm(settings.word_size, settings.lstm_size) for _ in "fb")
        self.normalise = batch_normalisation(self.size)
        self.attention = WordAttention(self.size)
        self.dropout = Dropout(settings.dropout)
        self.chooser = Chooser(ensemble.chooser, 3 * 2 * self.size, reader.measure_size)

    def adapt(self, readings: Sequence[Reading]) -> None:
        super().adapt(readings)
        self.words.adapt([reading.vectors for reading in readings])

    def call(self, batch: Sequences, training: bool) -> Tensor:
        layout = batch.layout
        words = self.words(batch.vectors, layout.rows, training) + tf.reduce_sum(
            self.tags(batch.tags), axis=1
        )
        both = [
            self.forward(words, layout.forward, training),
            self.backward(words, layout.backward, training),
        ]
        states = self.normalise(tf.concat(both, axis=1), training=training)  # [N, size]
        mentions = tf.concat([tf.gather(states, batch.heads), self.attention(states, batch.nearby)], axis=2)
        return self.chooser(self.dropout(pair_vectors(mentions), training), batch.measures, training)
