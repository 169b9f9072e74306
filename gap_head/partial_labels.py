"""GAP's labels as a loss for the span ranker: the pronoun joins the TRUE name's entity and no FALSE one's.

Nothing is assumed of any other span. The loss is on the probability of sharing a cluster, so any chain of
links may carry the pronoun to its name, before it or after it.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from e2e_coref.backend import Tensor, tf
from e2e_coref.batching import Batch, span_indices
from e2e_coref.network import Ranking
from gap_head.questions import stands_for
from gap_head.rows import Row, labels_of

_MOST_EXTRA_WORDS = 6
_SMOOTHING = 1e-3
"""Bounds the loss of a row whose label is wrong."""


class PartialLabels(NamedTuple):
    """Over the batch's candidate spans, with Q = 2 * rows."""

    pronoun: Tensor  # [Q] its span
    name: Tensor  # [Q, spans] True for each span that stands for the name
    label: Tensor  # [Q]


def make_partial_labels(batch: Batch, rows: Sequence[Row]) -> PartialLabels:
    """The rows are the batch's first documents."""
    pronouns, names = [], np.zeros((len(rows), 2, len(batch.starts)), bool)
    for index, row in enumerate(rows):
        offset, words = int(np.searchsorted(batch.document, index)), row.text.document.words
        pronouns.append(span_indices(batch, [row.question.pronoun], offset)[0])
        for side, name in enumerate(row.question.candidates):
            around = [
                (start, end)
                for start in range(max(0, name[0] - _MOST_EXTRA_WORDS), name[0] + 1)
                for end in range(name[1], min(len(words), name[1] + _MOST_EXTRA_WORDS + 1))
                if stands_for((start, end), name, words)
            ]
            found = span_indices(batch, around, offset)
            names[index, side, found[found >= 0]] = True
    return PartialLabels(
        np.repeat(np.array(pronouns, np.int32), 2),
        names.reshape(-1, len(batch.starts)),
        labels_of(rows).ravel(),
    )


def same_entity(ranking: Ranking) -> Tensor:
    """[K, K], as `SpanScores.same_entity` but differentiable."""
    count = tf.shape(ranking.kept)[0]
    owners = tf.broadcast_to(tf.range(count)[:, None], tf.shape(ranking.antecedents))
    beliefs = tf.nn.softmax(ranking.scores)[:, 1:]
    links = tf.scatter_nd(tf.stack([owners, ranking.antecedents], axis=2), beliefs, (count, count))
    reach = tf.linalg.triangular_solve(tf.eye(count) - links, tf.eye(count))
    weights = tf.linalg.triangular_solve(tf.square(reach), tf.ones((count, 1)))
    return tf.matmul(reach * tf.transpose(weights), reach, transpose_b=True)


def partial_label_loss(ranking: Ranking, labels: PartialLabels) -> Tensor:
    """The pronouns must have been forced through pruning. A name that it dropped costs nothing."""
    is_name = tf.gather(labels.name, ranking.kept, axis=1)  # [Q, K]
    with_pronoun = tf.gather(same_entity(ranking), tf.searchsorted(ranking.kept, labels.pronoun))
    belief = tf.reduce_max(tf.where(is_name, with_pronoun, 0), axis=1)
    right = tf.maximum(tf.where(labels.label, belief, 1 - belief), 0)
    return -tf.reduce_sum(tf.where(tf.reduce_any(is_name, axis=1), tf.math.log(right + _SMOOTHING), 0))
