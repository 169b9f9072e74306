"""The whole of GAP fine-tuning: the ranker, then the funnel, then how much the funnel counts in decoding."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple, Protocol

import numpy as np

from e2e_coref.backend import keras, tf
from e2e_coref.features import Remembering
from e2e_coref.ops import Tensor
from e2e_coref.ranker import WORDS_A_BATCH
from e2e_coref.training.ranker_task import Clusterer, RankerTask
from e2e_coref.training.trainer import Step, Trainer, Verdict, steps_of
from e2e_coref.weights import Arrays, get_weights, set_weights
from gap_head.answering import answers_from, score_questions
from gap_head.calibration import Calibration
from gap_head.funnel import fit_wide_path
from gap_head.questions import Row, labels_of
from gap_head.ranker_tuning import RankerTuningTask, detected_answers
from gap_head.scorer import PronounScorer
from gap_head.settings import GapSettings
from gapcoref.data_prep.core.gap import GapAnswer, GapExample
from gapcoref.data_prep.english.words import FEMININE, MASCULINE, NEUTER, PLURAL
from gapcoref.data_prep.utilities.grouping import groups_of
from gapcoref.data_prep.utilities.progress import log
from gapcoref.eval.evaluation import HistoryPoint
from gapcoref.eval.metrics.gap_scores import score_answers

_Answered = tuple[Row, dict[float, GapAnswer]]
"""A row, and the pipeline's answer under each rescoring weight."""
_FEWEST_ROWS_TO_RETUNE = 200
"""Fewer held-out rows cannot tell two rescoring weights apart, so a model keeps the one that it has."""


class RowEvidence(NamedTuple):
    rows: Sequence[Row]
    evidence: np.ndarray  # [rows, 2, size]

    @property
    def examples(self) -> list[GapExample]:
        return [row.example for row in self.rows]

    def where(self, chosen: np.ndarray) -> "RowEvidence":
        return RowEvidence(
            [self.rows[index] for index in np.flatnonzero(chosen).tolist()], self.evidence[chosen]
        )

    def answers(self, scorer: PronounScorer, calibration: Calibration) -> list[GapAnswer]:
        return answers_from(self.examples, calibration.distribution(scorer.logits(self.evidence)))


class FunnelTask:
    """Training the funnel on evidence that was read beforehand."""

    unit = "row"

    def __init__(self, scorer: PronounScorer, train: RowEvidence, dev: RowEvidence, batch_rows: int):
        self._scorer, self._train, self._dev, self._batch_rows = scorer, train, dev, batch_rows
        self._labels = labels_of(train.examples).astype(np.float32)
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
            self._scorer.logits(self._dev.evidence), labels_of(self._dev.examples)
        )

    def evaluate(self) -> Verdict:
        """The calibrated log loss decides, since F1 on a few hundred rows is too noisy."""
        calibration = self.calibration()
        scores = {
            split: score_answers(data.examples, data.answers(self._scorer, calibration))
            for split, data in (("train", self._train), ("dev", self._dev))
            if data.rows
        }
        loss = scores["dev"].log_loss if "dev" in scores else None
        values = {f"{split}/gap": found.overall.f1 for split, found in scores.items()}
        return Verdict(None, values) if loss is None else Verdict(-loss, values | {"dev/loss": loss})


class Outcome(NamedTuple):
    history: list[HistoryPoint]
    out_of_fold: dict[str, list[GapAnswer]]
    """By setting, `given` and `detected`: each training row's answer from a model that never saw it."""


class Rescorer(Clusterer, Protocol):
    scorer: PronounScorer | None


class FineTuning:
    def __init__(
        self,
        conll: RankerTask,
        model: Rescorer,
        settings: GapSettings,
        *,
        folder: Path,
        seed: int,
    ):
        """`conll` is the task of the model's ranker. Any funnel that the model has is the start."""
        self._model, scorer = model, model.scorer
        self._ranker, self._conll, self._settings = conll.ranker, conll, settings
        self._folder, self._seed = folder, seed
        self._start_ranker = get_weights(conll.network)
        self._start_scorer = scorer if scorer and scorer.settings == settings.funnel else None
        self._evidence = self._new_scorer().evidence

    def run(self, train: Sequence[Row], dev: Sequence[Row]) -> Outcome:
        """Changes the model in place."""
        folds = self._settings.folds
        fold_of = np.array([row.fold(folds or 1) for row in train])
        if len(set(fold_of.tolist())) < folds:
            log.info("There are too few texts for %d folds, so there are no out-of-fold scores.", folds)
            folds = 0
        # Without folds, the only ranker that has not fitted the rows is the one that we start from.
        evidence = RowEvidence(train, np.zeros((len(train), 2, self._evidence.size), np.float32))
        if not folds:
            evidence = self._read_evidence(train)
        fold_rankers: list[Arrays] = []
        for fold in range(folds):
            inside = fold_of == fold
            self._tune_ranker(evidence.where(~inside).rows, None, f"gap-ranker-fold-{fold + 1}")
            fold_rankers.append(get_weights(self._conll.network))
            evidence.evidence[inside] = self._read_evidence(evidence.where(inside).rows).evidence

        history = self._tune_ranker(train, dev, "gap-ranker")
        tuned, dev_evidence = get_weights(self._conll.network), self._read_evidence(dev)
        scorer, funnel_history = self._train_scorer(evidence, dev_evidence, "funnel")
        weights = self._weights_to_try(len(dev) + (len(train) if folds else 0))
        answered_dev = self._answer(scorer, dev, weights)

        given, answered = [], []
        for fold, fold_ranker in enumerate(fold_rankers):
            held_out = evidence.where((fold_of == fold) & np.array([row.twin_of is None for row in train]))
            own, _ = self._train_scorer(
                evidence.where(fold_of != fold), dev_evidence, f"funnel-fold-{fold + 1}"
            )
            set_weights(self._conll.network, fold_ranker)
            given += held_out.answers(own, own.calibration)
            answered += self._answer(own, held_out.rows, weights)
        set_weights(self._conll.network, tuned)

        scorer.rescoring_weight = _best_weight(answered + answered_dev, weights)
        self._model.scorer = scorer
        detected = [answers[scorer.rescoring_weight] for _, answers in answered]
        out_of_fold = {"given": given, "detected": detected} if folds else {}
        return Outcome(history + funnel_history, out_of_fold)

    def _tune_ranker(self, train: Sequence[Row], dev: Sequence[Row] | None, stage: str) -> list[HistoryPoint]:
        settings = self._settings.ranker
        set_weights(self._conll.network, self._start_ranker)
        task = RankerTuningTask(self._conll, train, dev, settings)
        progress = Trainer(
            task,
            settings.schedule,
            folder=self._folder,
            stage=stage,
            seed=self._seed,
            adapter_rate=settings.adapter_learning_rate,
            quiet=dev is None,
        ).train()
        task.blend()
        return progress.history

    def _read_evidence(self, rows: Sequence[Row]) -> RowEvidence:
        scored = score_questions(self._ranker, (row.question for row in rows))
        evidence = [
            self._evidence.read(features, scores, q.pronoun, q.candidates) for q, features, scores in scored
        ]
        return RowEvidence(rows, np.array(evidence, np.float32).reshape(len(rows), 2, self._evidence.size))

    def _new_scorer(self) -> PronounScorer:
        keras.utils.set_random_seed(self._seed)
        return PronounScorer(self._settings.funnel, self._ranker.reader)

    def _train_scorer(
        self, train: RowEvidence, dev: RowEvidence, stage: str
    ) -> tuple[PronounScorer, list[HistoryPoint]]:
        scorer, settings, labels = self._new_scorer(), self._settings, labels_of(train.examples)
        if start := self._start_scorer:
            set_weights(scorer.funnel, get_weights(start.funnel))
            scorer.calibration, scorer.pronouns = start.calibration, start.pronouns
        else:
            scorer.funnel.adapt(train.evidence, labels, settings.relevance)
        scorer.calibration = scorer.calibration._replace(doubt=settings.doubt)
        scorer.pronouns |= _pronouns_like({own.text_of(own.pronoun).lower() for own in train.examples})
        task = FunnelTask(scorer, train, dev, settings.batch_rows)
        progress = Trainer(
            task, settings.schedule, folder=self._folder, stage=stage, seed=self._seed, quiet="fold" in stage
        ).train()
        # A trained funnel has its wide path, and one fitted to the new rows alone would forget the old.
        if settings.wide.share and not start:
            wide = fit_wide_path(scorer.funnel.inputs_of(train.evidence), labels, settings.wide.penalty)
            scorer.funnel.take_in(wide, settings.wide.share)
        scorer.calibration = task.calibration()
        return scorer, progress.history

    def _weights_to_try(self, rows: int) -> Sequence[float]:
        weights, start = self._settings.rescoring_weights, self._start_scorer
        if start and rows < _FEWEST_ROWS_TO_RETUNE and start.rescoring_weight in weights:
            return [start.rescoring_weight]
        return weights if rows else weights[:1]

    def _answer(
        self, scorer: PronounScorer, rows: Sequence[Row], weights: Sequence[float]
    ) -> list[_Answered]:
        self._model.scorer, reader, answered = scorer, self._ranker.reader, list[_Answered]()
        source = reader.source
        for group in groups_of(rows, WORDS_A_BATCH, lambda row: row.question.words):
            reader.source, by_weight = Remembering(source), {}
            for scorer.rescoring_weight in weights:
                by_weight[scorer.rescoring_weight] = detected_answers(self._model, group)
            answered += [
                (row, {weight: by_weight[weight][at] for weight in weights}) for at, row in enumerate(group)
            ]
        reader.source = source
        return answered


def _best_weight(answered: Sequence[_Answered], weights: Sequence[float]) -> float:
    if len(weights) == 1:
        return weights[0]
    # Rows are numbered afresh, because the train and dev files may use the same IDs.
    key = [replace(row.example, id=str(number)) for number, (row, _) in enumerate(answered)]
    f1 = {}
    for weight in weights:
        answers = [replace(own[weight], id=str(number)) for number, (_, own) in enumerate(answered)]
        f1[weight] = score_answers(key, answers).overall.f1
    log.info(
        "Held-out detected F1 by rescoring weight: %s", ", ".join(f"{w:g}: {f:.1f}" for w, f in f1.items())
    )
    return max(weights, key=f1.__getitem__)


def _pronouns_like(seen: set[str]) -> frozenset[str]:
    """Every non-reflexive form of each kind of pronoun that was seen."""
    kinds = [kind for kind in (MASCULINE, FEMININE, PLURAL, NEUTER) if kind & seen]
    return frozenset(form for kind in kinds for form in kind if not form.endswith(("self", "selves")))
