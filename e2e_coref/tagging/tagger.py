"""The tagger's network. N counts words, K spans, T the words of all spans, and W those of the widest."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from e2e_coref import ops
from e2e_coref.layers.basic import DISTANCE_BUCKETS, Dropout, Embedding, Linear, Standardise, distance_bucket
from e2e_coref.ops import Tensor
from e2e_coref.scores import IMPOSSIBLE
from e2e_coref.settings import EncoderSettings
from e2e_coref.side_heads import SideHead
from e2e_coref.tagging.settings import TaggerSettings
from gapcoref.data_prep.core.documents import Span
from gapcoref.data_prep.core.tags import ENTITY_TYPES, NUMBERS, UPOS, XPOS

HEAD_WITHIN = 48
"""A head is sought among a span's first words, so that an enormous span costs no more than another."""
PARENT_WITHIN = 8
WORD_LABELS = (len(UPOS), len(XPOS), len(NUMBERS), 2 * PARENT_WITHIN + 1)
"""The last is how far off a word's parent lies. Only training asks, as it teaches what heads need."""


class Words(NamedTuple):
    vectors: Tensor  # [N, L, D]
    neighbours: Tensor  # [N, 2] 1 + the word before, and after; 0 at the edge of a sentence
    capitals: Tensor  # [N]


class SpanInputs(NamedTuple):
    starts: Tensor  # [K]
    ends: Tensor  # [K]
    span: Tensor  # [T]
    word: Tensor  # [T]
    places: Tensor  # [K, W] 1 + where each of a span's words stands among the T; 0 past its end


def capitals_of(words: Iterable[str]) -> np.ndarray:
    """0 for "it", 1 for "iPod", 2 for "It" and 3 for "IT"."""
    return np.array([2 * word[:1].isupper() + (word[1:] != word[1:].lower()) for word in words], np.int32)


def words_of(vectors: np.ndarray, capitals: np.ndarray, sentence_lengths: Sequence[int]) -> Words:
    sentence = np.pad(np.repeat(np.arange(len(sentence_lengths)), sentence_lengths), 1, constant_values=-1)
    own = np.arange(1, len(vectors) + 1, dtype=np.int32)[:, None]
    neighbours = own + np.array([-1, 1], np.int32)
    return Words(vectors, neighbours * (sentence[neighbours] == sentence[own]), capitals)


def spans_of(spans: Sequence[Span] | np.ndarray) -> SpanInputs:
    starts, ends = np.array(spans, np.int32).reshape(-1, 2).T
    widths = np.minimum(ends - starts + 1, HEAD_WITHIN)
    inside = np.arange(widths.max(initial=1)) < widths[:, None]
    span, offset = np.array(np.nonzero(inside), np.int32)
    places = inside * inside.cumsum().reshape(inside.shape)
    return SpanInputs(starts, ends, span, starts[span] + offset, places.astype(np.int32))


class WordEncoder(SideHead):
    """The layers that give each word a state. The tagger and the parser each have their own."""

    settings_type = TaggerSettings

    def __init__(self, settings: TaggerSettings, encoder: EncoderSettings, width: int):
        super().__init__(settings, encoder, width)
        size = settings.size
        self.standardise = Standardise(len(settings.layers), width)
        self.projection = Linear(len(settings.layers) * width, size)
        self.capitals = Embedding(4, size) if settings.capitals else None
        self.convolutions = [Linear(3 * size, size) for _ in range(settings.convolutions)]
        self.input_dropout, self.dropout = Dropout(settings.input_dropout), Dropout(settings.dropout)

    def call(self, words: Words, training: bool) -> Tensor:
        """Each word's state, [N, size]."""
        joined = ops.reshape(self.standardise(words.vectors), (-1, self.projection.kernel.shape[0]))
        states = self.projection(self.input_dropout(joined, training))
        if self.capitals:
            states += self.capitals(words.capitals)
        states = self.dropout(ops.relu(states), training)
        for convolution in self.convolutions:
            around = ops.gather(ops.prepend_zeros(states, 0), words.neighbours)  # [N, 2, size]
            window = ops.concat([states, ops.reshape(around, (-1, 2 * self.settings.size))], axis=1)
            states = states + self.dropout(ops.relu(convolution(window)), training)
        return states


class Tagger(WordEncoder):
    name = "tagger"

    def __init__(self, settings: TaggerSettings, encoder: EncoderSettings, width: int):
        super().__init__(settings, encoder, width)
        size, span_size = settings.size, settings.span_size
        self.classes = Linear(size, sum(WORD_LABELS))
        self.head_word, self.head_edges = Linear(size, span_size), Linear(2 * size, span_size)
        self.from_start, self.to_end = (Embedding(DISTANCE_BUCKETS, span_size) for _ in range(2))
        self.head_score = Linear(span_size, 1, bias=False)
        self.type_hidden, self.types = Linear(3 * size, span_size), Linear(span_size, len(ENTITY_TYPES))

    def word_scores(self, states: Tensor) -> list[Tensor]:
        """[N, labels] for each of WORD_LABELS."""
        return ops.split(self.classes(states), WORD_LABELS, axis=1)

    def span_scores(self, states: Tensor, spans: SpanInputs) -> tuple[Tensor, Tensor]:
        """Of each word as the head [K, W], and of each entity type given the best head [K, types]."""

        def at(words: Tensor) -> Tensor:
            return ops.to_float32(ops.gather(states, words))

        edges = ops.concat([at(spans.starts), at(spans.ends)], axis=1)  # [K, 2 size]
        hidden = (
            self.head_word(at(spans.word))
            + ops.gather(self.head_edges(edges), spans.span)
            + self.from_start(distance_bucket(spans.word - ops.gather(spans.starts, spans.span)))
            + self.to_end(distance_bucket(ops.gather(spans.ends, spans.span) - spans.word))
        )  # [T, span_size]
        scores = ops.prepend_zeros(self.head_score(ops.relu(hidden))[:, 0], 0)
        heads = ops.where(spans.places > 0, ops.gather(scores, spans.places), IMPOSSIBLE)
        joined = ops.concat([at(spans.starts + ops.argmax(heads, 1)), edges], axis=1)
        return heads, self.types(ops.relu(self.type_hidden(joined)))
