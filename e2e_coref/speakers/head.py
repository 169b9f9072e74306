"""The network that ranks each quotation's candidates, as its speaker and as its addressee."""

import numpy as np

from e2e_coref import ops
from e2e_coref.layers.basic import Dropout, Embedding, FeedForwardTail, Linear, Standardise
from e2e_coref.ops import Tensor
from e2e_coref.scores import IMPOSSIBLE
from e2e_coref.settings import EncoderSettings
from e2e_coref.side_heads import SideHead
from e2e_coref.speakers.candidates import CANDIDATE_WORDS, FEATURES, OWN_WORDS, VALUES, Questions
from e2e_coref.speakers.exchanges import MOVES
from e2e_coref.speakers.settings import SpeakerSettings


class SpeakerHead(SideHead):
    name, settings_type = "speakers", SpeakerSettings

    def __init__(self, settings: SpeakerSettings, encoder: EncoderSettings, width: int):
        super().__init__(settings, encoder, width)
        self.standardise = Standardise(len(settings.layers), width)
        self.projection = Linear(len(settings.layers) * width, settings.word_size, initializer=0.005)
        self.quotation = Linear(OWN_WORDS * settings.word_size, settings.size)
        self.candidate = Linear(CANDIDATE_WORDS * settings.word_size, settings.size, bias=False)
        self.features = Embedding(FEATURES * VALUES, settings.size)
        self._outputs = 2, (2 + MOVES) * settings.exchanges
        self.scores = FeedForwardTail(settings.size, 2, sum(self._outputs), settings.dropout)
        self.input_dropout, self.dropout = Dropout(settings.input_dropout), Dropout(settings.dropout)

    def states(self, vectors: np.ndarray, training: bool) -> Tensor:
        """[N, word_size], from the head's own layers."""
        joined = ops.reshape(self.standardise(vectors), (-1, self.projection.kernel.shape[0]))
        return self.dropout(ops.tanh(self.projection(self.input_dropout(joined, training))), training)

    def call(self, states: Tensor, questions: Questions, training: bool) -> tuple[Tensor, Tensor]:
        """[Q, 1 + C, 2] for each quotation by itself, and the scores of a `Field`, if the head has them."""

        def read(words: Tensor, layer: Linear) -> Tensor:
            shape = (ops.size(words, 0), -1, layer.kernel.shape[0])
            return layer(ops.reshape(ops.to_float32(ops.gather(states, words)), shape))

        hidden = (
            read(questions.own_words, self.quotation)
            + read(questions.words, self.candidate)
            + ops.reduce_sum(self.features(questions.features), 2)
        )  # [Q, 1 + C, size]
        alone, in_exchange = ops.split(self.scores(hidden, training), self._outputs, 2)
        return ops.where(questions.allowed, alone, IMPOSSIBLE), in_exchange
