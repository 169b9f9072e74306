"""Training the funnel on evidence that was read beforehand."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from e2e_coref.backend import Tensor, tf
from e2e_coref.training.trainer import Step, Verdict, steps_of
from gap_head.calibration import Calibration
from gap_head.questions import Row, labels_of
from gap_head.scorer import PronounScorer
from gapcoref.data_prep.gap import GapAnswer
from gapcoref.eval.metrics.gap_scores import score_answers


class RowEvidence(NamedTuple):
    rows: Sequence[Row]
    evidence: np.ndarray  # [rows, 2, size]

    def where(self, chosen: np.ndarray) -> "RowEvidence":
        return RowEvidence(
            [self.rows[index] for index in np.flatnonzero(chosen).tolist()], self.evidence[chosen]
        )

    def answers(self, scorer: PronounScorer, calibration: Calibration) -> list[GapAnswer]:
        distributions = calibration.distribution(scorer.logits(self.evidence)).tolist()
        return [
            GapAnswer.from_probabilities(row.example.id, (a, b, neither))
            for row, (a, b, neither) in zip(self.rows, distributions, strict=True)
        ]


class FunnelTask:
    unit = "row"

    def __init__(self, scorer: PronounScorer, train: RowEvidence, dev: RowEvidence, batch_rows: int):
        self._scorer, self._train, self._dev, self._batch_rows = scorer, train, dev, batch_rows
        self._labels = labels_of(train.rows).astype(np.float32)
        self.network = scorer.funnel

    def epoch(self, random: np.random.Generator) -> list[Step]:
        return steps_of(range(len(self._labels)), self._batch_rows, lambda _: 1, self._load, random)

    def _load(self, chosen: list[int]) -> tuple[np.ndarray, np.ndarray]:
        return self._train.evidence[chosen].reshape(2 * len(chosen), -1), self._labels[chosen].ravel()

    def loss(self, labelled: tuple[Tensor, Tensor]) -> Tensor:
        logits = self.network(labelled[0], training=True)
        return tf.reduce_mean(tf.nn.sigmoid_cross_entropy_with_logits(labelled[1], logits))

    def calibration(self) -> Calibration:
        return self._scorer.calibration.fitted(
            self._scorer.logits(self._dev.evidence), labels_of(self._dev.rows)
        )

    def evaluate(self) -> Verdict:
        """The calibrated log loss decides, since F1 on a few hundred rows is too noisy."""
        calibration = self.calibration()
        scores = {
            split: score_answers([row.example for row in data.rows], data.answers(self._scorer, calibration))
            for split, data in (("train", self._train), ("dev", self._dev))
            if data.rows
        }
        loss = scores["dev"].log_loss if "dev" in scores else None
        values = {f"{split}/gap": found.overall.f1 for split, found in scores.items()}
        return Verdict(None if loss is None else -loss, values)
