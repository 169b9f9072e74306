"""The marginal likelihood of all correct antecedents, and a loss for each of the two prunings."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from e2e_coref.backend import tf
from e2e_coref.batching import Batch, span_indices
from e2e_coref.layers.mention_scorer import EXTRA_MENTIONS
from e2e_coref.network import Ranking
from e2e_coref.ops import Tensor
from e2e_coref.scores import IMPOSSIBLE
from gapcoref.data_prep.core.documents import Document


class Targets(NamedTuple):
    """One entry for each candidate span. -1 is unknown, and costs nothing."""

    entity: Tensor  # 0 for no mention
    extra_mention: Tensor  # 0 or 1


def make_targets(batch: Batch, gold: Sequence[Document | None], extra: Sequence[Document | None]) -> Targets:
    """`gold` and `extra` hold each document of the batch with its clusters, or None where there are none."""
    offsets = np.searchsorted(batch.document, np.arange(len(gold)))
    owner = batch.document[batch.starts]

    def entities(documents: Sequence[Document | None]) -> np.ndarray:
        ids = np.full(len(batch.starts), -1, np.int32)
        for index, document in enumerate(documents):
            if document is not None:
                ids[owner == index] = 0
                spans = [span for cluster in document.clusters for span in cluster]
                numbers = np.repeat(
                    np.arange(len(document.clusters)) + 1, [len(c) for c in document.clusters]
                )
                found = span_indices(batch, spans, offsets[index])
                ids[found[found >= 0]] = numbers[found >= 0]
        return ids

    return Targets(entities(gold), np.minimum(entities(extra), 1))


def marginal_losses(scores: Tensor, correct: Tensor) -> Tensor:
    """For each row, the negative log of the probability that its correct columns have together."""
    gold = tf.reduce_logsumexp(tf.where(correct, scores, IMPOSSIBLE), axis=1)
    return tf.reduce_logsumexp(scores, axis=1) - gold


def antecedent_loss(ranking: Ranking, targets: Targets) -> Tensor:
    entity = tf.gather(targets.entity, ranking.kept)[:, None]  # [K, 1]
    real = ranking.scores[:, 1:] > IMPOSSIBLE / 2
    correct = real & (entity > 0) & tf.equal(entity, tf.gather(entity[:, 0], ranking.antecedents))
    correct = tf.concat([~tf.reduce_any(correct, axis=1, keepdims=True), correct], axis=1)
    return tf.reduce_sum(tf.where(entity[:, 0] >= 0, marginal_losses(ranking.scores, correct), 0))


def coarse_loss(ranking: Ranking, targets: Targets) -> Tensor:
    """Ranks the correct antecedents among all earlier spans, as `antecedent_loss` sees no pruned pair."""
    entity = tf.gather(targets.entity, ranking.kept)[:, None]  # [K, 1]
    correct = (ranking.coarse_scores > IMPOSSIBLE / 2) & (entity > 0) & tf.equal(entity, entity[:, 0])
    anaphoric = tf.reduce_any(correct, axis=1)
    coarse_scores, correct = (
        tf.boolean_mask(ranking.coarse_scores, anaphoric),
        tf.boolean_mask(correct, anaphoric),
    )
    return tf.reduce_sum(marginal_losses(coarse_scores, correct))


def mention_loss(ranking: Ranking, targets: Targets) -> Tensor:
    def binary(logits: Tensor, labels: Tensor) -> Tensor:
        losses = tf.nn.sigmoid_cross_entropy_with_logits(tf.cast(labels > 0, tf.float32), logits)
        return tf.reduce_sum(tf.where(labels >= 0, losses, 0))

    extra = ranking.mention_outputs[:, EXTRA_MENTIONS]
    return binary(ranking.mention_scores, targets.entity) + binary(extra, targets.extra_mention)
