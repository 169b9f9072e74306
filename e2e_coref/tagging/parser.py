"""A dependency parser in which each word chooses its parent by itself. N counts words."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from e2e_coref import ops
from e2e_coref.layers.basic import DISTANCE_BUCKETS, Embedding, Linear, distance_bucket
from e2e_coref.ops import Tensor
from e2e_coref.scores import IMPOSSIBLE
from e2e_coref.settings import EncoderSettings
from e2e_coref.tagging.settings import TaggerSettings
from e2e_coref.tagging.tagger import WordEncoder, Words
from gapcoref.data_prep.core.tags import RELATIONS
from gapcoref.data_prep.utilities.grouping import groups_of

_OFFSETS = 2 * DISTANCE_BUCKETS - 1
_MOST_WORDS = 150
"""A longer sentence is parsed in parts, since the cost grows with the square of its length."""


class Arcs(NamedTuple):
    offsets: Tensor  # [N, N] the bucket of the signed distance from a word to its parent
    allowed: Tensor  # [N, N] whether the two share a sentence


def arcs_of(sentence_lengths: Sequence[int]) -> Arcs:
    sentence = np.repeat(np.arange(len(sentence_lengths)), sentence_lengths)
    words = np.arange(len(sentence), dtype=np.int32)
    distances = words - words[:, None]
    offsets = DISTANCE_BUCKETS - 1 + np.sign(distances) * distance_bucket(abs(distances))
    return Arcs(offsets, sentence == sentence[:, None])


class Parser(WordEncoder):
    """A root is its own parent. Nothing forbids a cycle, so the result need not be a tree."""

    name = "parser"

    def __init__(self, settings: TaggerSettings, encoder: EncoderSettings, width: int):
        super().__init__(settings, encoder, width)
        size, arc_size = settings.size, settings.span_size
        self.as_child, self.as_parent = Linear(size, arc_size), Linear(size, arc_size)
        self.bilinear = Linear(arc_size, arc_size, initializer="zeros")
        self.offset_scores = Linear(arc_size, _OFFSETS)
        self.pair, self.offsets = Linear(2 * size, arc_size), Embedding(_OFFSETS, arc_size)
        self.relations = Linear(arc_size, len(RELATIONS))

    def parent_scores(self, states: Tensor, arcs: Arcs) -> Tensor:
        """[N, N]"""
        children, parents = ops.relu(self.as_child(states)), ops.relu(self.as_parent(states))
        scores = self.bilinear(children) @ ops.transpose(parents)
        scores += ops.gather_in_rows(self.offset_scores(children), arcs.offsets)
        return ops.where(arcs.allowed, scores, IMPOSSIBLE)

    def relation_scores(self, states: Tensor, arcs: Arcs, parents: Tensor) -> Tensor:
        """[N, relations], given each word's parent."""
        hidden = self.pair(ops.concat([states, ops.gather(states, parents)], axis=1))
        hidden += self.offsets(ops.gather_in_rows(arcs.offsets, parents[:, None])[:, 0])
        return self.relations(ops.relu(hidden))

    def parse(self, words: Words, sentence_lengths: Sequence[int]) -> Iterator[tuple[int, str]]:
        """Each word's parent, or -1 for a root, and its relation. The parser must be frozen."""
        states, start = self(words, training=False), 0
        parts = (min(_MOST_WORDS, n - at) for n in sentence_lengths for at in range(0, n, _MOST_WORDS))
        for lengths in groups_of(parts, _MOST_WORDS, int):
            own, arcs = states[start : start + sum(lengths)], arcs_of(lengths)
            parents = self.parent_scores(own, arcs).argmax(1)
            relations = self.relation_scores(own, arcs, parents).argmax(1).tolist()
            for word, parent in enumerate(parents.tolist()):
                yield (-1, "root") if parent == word else (start + parent, RELATIONS[relations[word]])
            start += len(own)
