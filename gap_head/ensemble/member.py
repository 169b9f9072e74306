"""One network of the ensemble, with its calibration, and its training on labelled rows."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from e2e_coref.backend import compiled, tf
from e2e_coref.ops import Tensor
from e2e_coref.scores import IMPOSSIBLE
from e2e_coref.training.trainer import Step, Task, Trainer, Verdict
from e2e_coref.weights import named_variables
from gap_head.answering import answers_from
from gap_head.calibration import Calibration, with_none
from gap_head.ensemble.attention_rnn import AttentionRnn
from gap_head.ensemble.awd_lstm import AwdLstm, LanguageModelTask
from gap_head.ensemble.batches import shuffled_steps
from gap_head.ensemble.cnn import MultiChannelCnn
from gap_head.ensemble.reading import Reader, Reading
from gap_head.ensemble.settings import EnsembleSettings, Training
from gap_head.questions import labels_of
from gapcoref.data_prep.utilities.grouping import groups_of
from gapcoref.eval.evaluation import HistoryPoint
from gapcoref.eval.metrics.gap_scores import score_answers

_NETWORKS = {"attention_rnn": AttentionRnn, "cnn": MultiChannelCnn, "awd_lstm": AwdLstm}
_WORDS_A_BATCH = 3000


class Member:
    def __init__(self, name: str, settings: EnsembleSettings, reader: Reader):
        self.name, self._settings = name, getattr(settings, name)
        self.network = _NETWORKS[name](settings, reader)
        self.calibration = Calibration()
        self._logits = compiled(lambda batch: self.network(batch, training=False))

    def logits(self, readings: Sequence[Reading]) -> np.ndarray:
        """[R, 2] uncalibrated, of A and of B against "neither"."""
        logits = np.zeros((len(readings), 2))
        by_length = sorted(range(len(readings)), key=lambda row: readings[row].length)
        for rows in groups_of(by_length, _WORDS_A_BATCH, lambda row: readings[row].length):
            logits[rows] = self._logits(self.network.batch([readings[row] for row in rows]))
        return logits

    def distributions(self, readings: Sequence[Reading]) -> np.ndarray:
        return self.calibration.distribution(self.logits(readings))

    def train(
        self, train: Sequence[Reading], dev: Sequence[Reading], *, folder: Path, seed: int, anew: bool
    ) -> list[HistoryPoint]:
        """Unless `anew`, the network has been trained before, and keeps its input scaling and pretraining."""

        def fit(task: Task, training: Training, stage: str) -> list[HistoryPoint]:
            nt_asgd = training.nt_asgd if training.optimiser == "nt_asgd" else None
            trainer = Trainer(task, training.schedule, folder=folder, stage=stage, seed=seed, nt_asgd=nt_asgd)
            return trainer.train().history

        history, settings = [], self._settings
        if anew:
            self.network.adapt(train)
        if anew and isinstance(self.network, AwdLstm):
            pretraining = LanguageModelTask(self.network.backbone, settings, train, dev)
            history += fit(pretraining, settings.pretraining, f"{self.name}-pretraining")
            _reseed(self.network, seed)
        task = ChoiceTask(self, train, dev, settings.training.batch_rows)
        history += fit(task, settings.training, self.name)
        self.calibration, _ = task.calibrated()
        return history


def _reseed(network: Any, seed: int) -> None:
    """A finished stage's checkpoint holds no dropout state, so a resumed run would draw other masks."""
    weights = dict(named_variables(network))
    for index, (name, state) in enumerate(named_variables(network, seeds=True)):
        if name not in weights:
            state.assign(np.array([seed, index << 20], state.dtype))


class ChoiceTask:
    unit = "row"

    def __init__(self, member: Member, train: Sequence[Reading], dev: Sequence[Reading], batch_rows: int):
        self._member, self._train, self._dev, self._batch_rows = member, train, dev, batch_rows
        self._outcomes = with_none(labels_of(reading.passage.example for reading in train))
        self._key = [reading.passage.example for reading in dev]
        self.network = member.network

    def epoch(self, random: np.random.Generator) -> list[Step]:
        return shuffled_steps([row.length for row in self._train], self._batch_rows, self._load, random)

    def _load(self, chosen: list[int]) -> tuple[Any, np.ndarray]:
        return self.network.batch([self._train[row] for row in chosen]), self._outcomes[chosen]

    def loss(self, labelled: tuple[Any, Tensor]) -> Tensor:
        chances = tf.nn.log_softmax(tf.pad(self.network(labelled[0], training=True), [[0, 0], [0, 1]]))
        return -tf.reduce_mean(tf.reduce_logsumexp(tf.where(labelled[1], chances, IMPOSSIBLE), axis=1))

    def calibrated(self) -> tuple[Calibration, np.ndarray]:
        """The calibration that fits the dev rows, and their distributions under it."""
        logits = self._member.logits(self._dev)
        calibration = self._member.calibration.fitted(logits, labels_of(self._key))
        return calibration, calibration.distribution(logits)

    def evaluate(self) -> Verdict:
        if not self._key:
            return Verdict(None, {})
        scores = score_answers(self._key, answers_from(self._key, self.calibrated()[1]))
        assert scores.log_loss is not None
        return Verdict(-scores.log_loss, {"dev/loss": scores.log_loss, "dev/gap": scores.overall.f1})
