"""What the trainer needs to teach the tagger: batches of sentences, a loss and dev scores."""

from bisect import bisect_left
from collections.abc import Iterator, Mapping, Sequence
from itertools import accumulate, pairwise
from typing import NamedTuple

import numpy as np

from e2e_coref.backend import compiled, tf
from e2e_coref.ops import Tensor
from e2e_coref.tagging.tagger import (
    HEAD_WITHIN,
    PARENT_WITHIN,
    SpanInputs,
    Tagger,
    Words,
    capitals_of,
    spans_of,
    words_of,
)
from e2e_coref.training.trainer import Step, Verdict, steps_of
from gapcoref.data_prep.core.tags import ENTITY_TYPES, NUMBERS, UPOS, XPOS
from gapcoref.data_prep.corpora.tagged_corpora import TaggedDocument
from gapcoref.data_prep.utilities.grouping import groups_of

UNKNOWN = -1
_SAMPLE_SENTENCES = 1000


class Sentence(NamedTuple):
    vectors: np.ndarray  # [N, L, D]
    capitals: np.ndarray  # [N]
    word_labels: np.ndarray  # [N, 4] as WORD_LABELS
    spans: np.ndarray  # [K, 2]
    span_labels: np.ndarray  # [K, 2] the head, counted from the span's start; the type


class _SentenceBatch(NamedTuple):
    words: Words
    spans: SpanInputs
    word_labels: Tensor
    span_labels: Tensor


def labelled_sentences(text: TaggedDocument, vectors: np.ndarray) -> Iterator[Sentence]:
    """A mention that crosses sentences is left out."""
    document, tags = text
    word_labels = np.full((len(vectors), 4), UNKNOWN, np.int32)
    for column, (own, names) in enumerate(((tags.upos, UPOS), (tags.xpos, XPOS), (tags.number, NUMBERS))):
        word_labels[: len(own), column] = [names.index(name) if name in names else UNKNOWN for name in own]
    for word, parent in enumerate(document.parents or ()):
        if parent is not None:
            distance = 0 if parent < 0 else max(-PARENT_WITHIN, min(PARENT_WITHIN, parent - word))
            word_labels[word, 3] = PARENT_WITHIN + distance
    heads = {span: head - span[0] for span, head in tags.heads.items() if head - span[0] < HEAD_WITHIN}
    types = {span: ENTITY_TYPES.index(kind) for span, kind in tags.types.items()}
    mentions = sorted(heads.keys() | types.keys())
    for start, stop in pairwise(accumulate(map(len, filter(None, document.sentences)), initial=0)):
        begun = mentions[bisect_left(mentions, (start,)) : bisect_left(mentions, (stop,))]
        rows = [
            (*span, heads.get(span, UNKNOWN), types.get(span, UNKNOWN)) for span in begun if span[1] < stop
        ]
        table = np.array(rows, np.int32).reshape(-1, 4)
        words, capitals = slice(start, stop), capitals_of(document.words[start:stop])
        yield Sentence(vectors[words], capitals, word_labels[words], table[:, :2] - start, table[:, 2:])


def _batch_of(sentences: Sequence[Sentence]) -> _SentenceBatch:
    lengths = [len(sentence.vectors) for sentence in sentences]
    starts = accumulate(lengths, initial=0)
    return _SentenceBatch(
        words_of(
            np.concatenate([sentence.vectors for sentence in sentences]),
            np.concatenate([sentence.capitals for sentence in sentences]),
            lengths,
        ),
        spans_of(np.concatenate([own.spans + start for own, start in zip(sentences, starts, strict=False)])),
        np.concatenate([sentence.word_labels for sentence in sentences]),
        np.concatenate([sentence.span_labels for sentence in sentences]),
    )


def _words(sentence: Sentence) -> int:
    return len(sentence.vectors)


class TaggerTask:
    unit = "word"

    def __init__(
        self,
        network: Tagger,
        train: Sequence[tuple[Sequence[Sentence], float]],
        dev: Sequence[Sentence],
        batch_words: int,
    ):
        """Each part of `train` comes with the share of its sentences that an epoch reads."""
        self.network, self._train, self._dev, self._batch_words = network, train, dev, batch_words
        self._choices = compiled(lambda batch: [tf.argmax(own, 1) for own in self._scores(batch, False)])
        everything = [sentence.vectors for sentences, _ in train for sentence in sentences]
        network.standardise.adapt(np.concatenate(everything[:: 1 + len(everything) // _SAMPLE_SENTENCES]))

    def epoch(self, random: np.random.Generator) -> list[Step]:
        chosen = [own for sentences, share in self._train for own in sentences if random.random() < share]
        return steps_of(chosen, self._batch_words, _words, _batch_of, random)

    def loss(self, batch: _SentenceBatch) -> Tensor:
        total = 0.0
        labels = tf.unstack(batch.word_labels, 4, axis=1) + tf.unstack(batch.span_labels, 2, axis=1)
        for scores, own in zip(self._scores(batch, True), labels, strict=True):
            known = tf.cast(own != UNKNOWN, tf.float32)
            losses = tf.nn.sparse_softmax_cross_entropy_with_logits(tf.maximum(own, 0), scores)
            total += tf.reduce_sum(known * losses) / tf.maximum(1.0, tf.reduce_sum(known))
        return total

    def evaluate(self) -> Verdict:
        right: Mapping[str, list[bool]] = {name: [] for name in ("UPOS", "XPOS", "number", "heads", "types")}
        for batch in map(_batch_of, groups_of(self._dev, self._batch_words, _words)):
            *classes, _, heads, types = self._choices(batch)
            labels = [*batch.word_labels.T[:3], *batch.span_labels.T]
            # A mention of one word has no choice of head.
            labels[3] = np.where(batch.spans.starts < batch.spans.ends, labels[3], UNKNOWN)
            for found, chosen, own in zip(right.values(), [*classes, heads, types], labels, strict=True):
                found += (chosen == own)[own != UNKNOWN].tolist()
        values = {f"dev {name}": 100 * float(np.mean(found)) for name, found in right.items() if found}
        return Verdict(float(np.mean(list(values.values()))) if values else None, values)

    def _scores(self, batch: _SentenceBatch, training: bool) -> list[Tensor]:
        states = self.network(batch.words, training)
        return [*self.network.word_scores(states), *self.network.span_scores(states, batch.spans)]
