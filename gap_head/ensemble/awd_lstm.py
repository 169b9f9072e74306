"""The AWD-LSTM (Merity et al. 2018): a language model in each direction, with ULMFiT's head on both."""

from collections.abc import Sequence

from e2e_coref.backend import Tensor, tf
from e2e_coref.layers.basic import Block, Dropout, Embedding, Linear
from gap_head.ensemble.batches import Layout, Sequences, sequences_of
from gap_head.ensemble.lstm import LockedDropout, Lstm
from gap_head.ensemble.mention_features import TAGS
from gap_head.ensemble.network import Chooser, Network, WordProjection, batch_normalisation, pair_vectors
from gap_head.ensemble.reading import Reader, Reading
from gap_head.ensemble.settings import AwdLstmSettings, EnsembleSettings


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

    def call(self, words: Tensor, layout: Layout, training: bool) -> list[Tensor]:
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

    def batch(self, readings: Sequence[Reading]) -> Sequences:
        return sequences_of(readings)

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
