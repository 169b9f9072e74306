"""What the trainer needs to teach the parser: batches of trees, a loss and attachment scores."""

from collections.abc import Iterator, Sequence
from itertools import accumulate, pairwise
from typing import NamedTuple

import numpy as np

from e2e_coref.backend import compiled, tf
from e2e_coref.ops import Tensor
from e2e_coref.tagging.parser import Arcs, Parser, arcs_of
from e2e_coref.tagging.tagger import Words, capitals_of, words_of
from e2e_coref.training.trainer import Step, Verdict, steps_of
from gapcoref.data_prep.core.tags import RELATIONS
from gapcoref.data_prep.corpora.tagged_corpora import TaggedDocument
from gapcoref.data_prep.utilities.grouping import groups_of

_SAMPLE_SENTENCES = 1000


class Tree(NamedTuple):
    vectors: np.ndarray  # [N, L, D]
    capitals: np.ndarray  # [N]
    offsets: np.ndarray  # [N] from each word to its parent; 0 for the root
    relations: np.ndarray  # [N]


class _TreeBatch(NamedTuple):
    words: Words
    arcs: Arcs
    parents: Tensor
    relations: Tensor


def trees_of(text: TaggedDocument, vectors: np.ndarray) -> Iterator[Tree]:
    """A sentence without a tree is left out."""
    document, tags = text
    for start, stop in pairwise(accumulate(map(len, filter(None, document.sentences)), initial=0)):
        parents = [parent for parent in (document.parents or ())[start:stop] if parent is not None]
        if len(parents) == stop - start:
            yield Tree(
                vectors[start:stop],
                capitals_of(document.words[start:stop]),
                np.array([0 if parent < 0 else parent - at for at, parent in enumerate(parents, start)]),
                np.array([RELATIONS.index(name) for name in tags.relations[start:stop]], np.int32),
            )


def _batch_of(trees: Sequence[Tree]) -> _TreeBatch:
    vectors, capitals, offsets, relations = map(np.concatenate, zip(*trees, strict=True))
    lengths, parents = list(map(_words, trees)), (np.arange(len(offsets)) + offsets).astype(np.int32)
    return _TreeBatch(words_of(vectors, capitals, lengths), arcs_of(lengths), parents, relations)


def _words(tree: Tree) -> int:
    return len(tree.vectors)


class ParserTask:
    unit = "word"

    def __init__(self, network: Parser, train: Sequence[Tree], dev: Sequence[Tree], batch_words: int):
        self.network, self._train, self._dev, self._batch_words = network, train, dev, batch_words
        self._choices = compiled(lambda batch: [tf.argmax(own, 1) for own in self._scores(batch, False)])
        sample = train[:: 1 + len(train) // _SAMPLE_SENTENCES]
        network.standardise.adapt(np.concatenate([tree.vectors for tree in sample]))

    def epoch(self, random: np.random.Generator) -> list[Step]:
        return steps_of(self._train, self._batch_words, _words, _batch_of, random)

    def loss(self, batch: _TreeBatch) -> Tensor:
        labels, scores = (batch.parents, batch.relations), self._scores(batch, True)
        return tf.reduce_mean(sum(map(tf.nn.sparse_softmax_cross_entropy_with_logits, labels, scores)))

    def evaluate(self) -> Verdict:
        attached, labelled = [], []
        for batch in map(_batch_of, groups_of(self._dev, self._batch_words, _words)):
            parents, relations = self._choices(batch)
            attached += (parents == batch.parents).tolist()
            labelled += ((parents == batch.parents) & (relations == batch.relations)).tolist()
        if not attached:
            return Verdict(None, {})
        values = {"dev UAS": 100 * float(np.mean(attached)), "dev LAS": 100 * float(np.mean(labelled))}
        return Verdict(values["dev LAS"], values)

    def _scores(self, batch: _TreeBatch, training: bool) -> list[Tensor]:
        """The relations are scored for the true parents, since any other arc is wrong anyway."""
        states = self.network(batch.words, training)
        return [
            self.network.parent_scores(states, batch.arcs),
            self.network.relation_scores(states, batch.arcs, batch.parents),
        ]
