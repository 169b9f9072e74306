"""Fine-tuning the span ranker on GAP's partial labels, mixed with CoNLL documents so that it forgets nothing.

The pronoun joins the TRUE name's entity and no FALSE one's, and nothing is assumed of other spans. The loss
is on the probability of sharing a cluster, so any chain of links may carry the pronoun to its name.
"""

from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from e2e_coref.backend import tf
from e2e_coref.batching import Batch, Instance, span_indices
from e2e_coref.network import Ranking
from e2e_coref.ops import Tensor
from e2e_coref.training.losses import Targets, make_targets
from e2e_coref.training.ranker_task import Clusterer, Inputs, RankerTask
from e2e_coref.training.trainer import Step, Verdict, steps_of
from e2e_coref.weights import get_weights, set_weights
from gap_head.answering import GAP_SCHEME, detected_answer
from gap_head.questions import Row, labels_of
from gap_head.settings import RankerTuning
from gapcoref.data_prep.core.gap import GapAnswer
from gapcoref.data_prep.english.phrases import stands_for
from gapcoref.eval.metrics.gap_scores import score_answers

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
        offset, words = int(np.searchsorted(batch.document, index)), row.question.text.document.words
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
        labels_of(row.example for row in rows).ravel(),
    )


def same_entity(ranking: Ranking) -> Tensor:
    """[K, K], as `SpanScores.same_entity` but differentiable."""
    count = tf.shape(ranking.kept)[0]
    owners = tf.broadcast_to(tf.range(count)[:, None], tf.shape(ranking.antecedents))
    probabilities = tf.nn.softmax(ranking.scores)[:, 1:]
    links = tf.scatter_nd(tf.stack([owners, ranking.antecedents], axis=2), probabilities, (count, count))
    reach = tf.linalg.triangular_solve(tf.eye(count) - links, tf.eye(count))
    weights = tf.linalg.triangular_solve(tf.square(reach), tf.ones((count, 1)))
    return tf.matmul(reach * tf.transpose(weights), reach, transpose_b=True)


def partial_label_loss(ranking: Ranking, labels: PartialLabels) -> Tensor:
    """The pronouns must have been forced through pruning. A name that it dropped costs nothing."""
    is_name = tf.gather(labels.name, ranking.kept, axis=1)  # [Q, K]
    with_pronoun = tf.gather(same_entity(ranking), tf.searchsorted(ranking.kept, labels.pronoun))
    probability = tf.reduce_max(tf.where(is_name, with_pronoun, 0), axis=1)
    right = tf.maximum(tf.where(labels.label, probability, 1 - probability), 0)
    return -tf.reduce_sum(tf.where(tf.reduce_any(is_name, axis=1), tf.math.log(right + _SMOOTHING), 0))


def detected_answers(model: Clusterer, rows: Sequence[Row]) -> list[GapAnswer]:
    """The pipeline's answers from the rows' texts alone."""
    found = model.cluster((row.text.document for row in rows), GAP_SCHEME)
    return [detected_answer(row.example, row.text, own) for row, own in zip(rows, found, strict=True)]


_Labelled = tuple[Inputs, Targets, PartialLabels]


class RankerTuningTask:
    unit = "word"

    def __init__(
        self, conll: RankerTask, train: Sequence[Row], dev: Sequence[Row] | None, settings: RankerTuning
    ):
        """Without `dev`, as in a fold, nothing is scored."""
        self._conll, self._train, self._dev, self._settings = conll, train, dev, settings
        self.network = conll.network
        self._start = get_weights(self.network)

    def epoch(self, random: np.random.Generator) -> list[Step]:
        limit = self._conll.settings.batch_words
        steps = steps_of(self._train, limit, lambda row: row.question.words, self._load_rows, random)
        wanted = self._settings.replay * sum(step.size for step in steps)
        for step in self._conll.epoch(random):
            if wanted > 0:
                steps.append(Step(step.size, partial(self._load_documents, step)))
                wanted -= step.size
        return [steps[index] for index in random.permutation(len(steps))]

    def _load_rows(self, rows: Sequence[Row]) -> _Labelled:
        texts = [row.question.text for row in rows]
        features = self._conll.read(texts)
        items = [
            Instance(own, GAP_SCHEME, [row.question.pronoun]) for own, row in zip(features, rows, strict=True)
        ]
        inputs = self._conll.inputs(items, texts, [slice(0, row.question.words) for row in rows])
        unknown = [None] * len(rows)
        return inputs, make_targets(inputs.batch, unknown, unknown), make_partial_labels(inputs.batch, rows)

    def _load_documents(self, step: Step) -> _Labelled:
        inputs, targets = step.load()
        return inputs, targets, make_partial_labels(inputs.batch, [])

    def loss(self, labelled: _Labelled) -> Tensor:
        inputs, targets, labels = labelled
        ranking = self._conll.rank(inputs)
        gap_loss = partial_label_loss(ranking, labels)
        return self._conll.loss_of(ranking, targets) + self._settings.loss_weight * gap_loss

    def blend(self) -> None:
        """Keeps only the share `blend` of the change to the weights."""
        if (share := self._settings.blend) < 1:
            tuned = get_weights(self.network)
            set_weights(
                self.network, {key: old + share * (tuned[key] - old) for key, old in self._start.items()}
            )

    def evaluate(self) -> Verdict:
        """Scores the blended weights, as those are the ones that will be kept."""
        if self._dev is None:
            return Verdict(None, {})
        tuned = get_weights(self.network)
        self.blend()
        values = self._conll.evaluate().values
        if examples := [row.example for row in self._dev]:
            answers = detected_answers(self._conll.model, self._dev)
            values["dev/gap"] = score_answers(examples, answers).overall.f1
        set_weights(self.network, tuned)
        dev_scores = [value for name, value in values.items() if name.startswith("dev/")]
        return Verdict(float(np.mean(dev_scores)) if dev_scores else None, values)
