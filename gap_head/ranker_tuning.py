"""Fine-tuning the span ranker on GAP, mixed with CoNLL documents so that it forgets nothing."""

from collections.abc import Sequence
from functools import partial

import numpy as np

from e2e_coref.backend import Tensor
from e2e_coref.batching import Batch, Item, make_batch
from e2e_coref.grouping import groups_of
from e2e_coref.losses import Targets, make_targets
from e2e_coref.training.ranker_task import RankerTask
from e2e_coref.training.trainer import Step, Verdict
from eval.gap_scores import score_answers
from gap_head.model import GAP_SCHEME, Model
from gap_head.partial_labels import PartialLabels, make_partial_labels, partial_label_loss
from gap_head.rows import Row
from gap_head.settings import RankerTuning

_Labelled = tuple[Batch, Targets, PartialLabels]


class RankerTuningTask:
    unit = "word"

    def __init__(
        self, conll: RankerTask, train: Sequence[Row], dev: Sequence[Row] | None, settings: RankerTuning
    ):
        """Without `dev`, as in a fold, nothing is scored."""
        self._conll, self._train, self._dev, self._settings = conll, train, dev, settings
        self.network = conll.network

    def epoch(self, random: np.random.Generator) -> list[Step]:
        rows = [self._train[index] for index in random.permutation(len(self._train))]
        steps = [
            Step(sum(row.question.words for row in group), partial(self._load_rows, group))
            for group in groups_of(rows, self._conll.settings.batch_words, lambda row: row.question.words)
        ]
        wanted = self._settings.replay * sum(step.size for step in steps)
        for step in self._conll.epoch(random):
            if wanted > 0:
                steps.append(Step(step.size, partial(self._load_documents, step)))
                wanted -= step.size
        return [steps[index] for index in random.permutation(len(steps))]

    def _load_rows(self, rows: Sequence[Row]) -> _Labelled:
        ranker = self._conll.ranker
        features = ranker.reader.read([row.question.text for row in rows], cached=True)
        items = [
            Item(own, GAP_SCHEME, [row.question.pronoun]) for own, row in zip(features, rows, strict=True)
        ]
        batch, unknown = make_batch(items, ranker.settings), [None] * len(rows)
        return batch, make_targets(batch, unknown, unknown), make_partial_labels(batch, rows)

    def _load_documents(self, step: Step) -> _Labelled:
        batch, targets = step.load()
        return batch, targets, make_partial_labels(batch, [])

    def loss(self, labelled: _Labelled) -> Tensor:
        batch, targets, labels = labelled
        ranking = self.network(batch, training=True)
        gap_loss = partial_label_loss(ranking, labels)
        return self._conll.loss_of(ranking, targets) + self._settings.loss_weight * gap_loss

    def evaluate(self) -> Verdict:
        if self._dev is None:
            return Verdict(None, {})
        values = self._conll.evaluate().values
        if examples := [row.example for row in self._dev]:
            answers = Model(self._conll.ranker).answer(examples, "detected", cached=True)
            values["dev/gap"] = score_answers(examples, answers).overall.f1
        dev_scores = [value for name, value in values.items() if name.startswith("dev/")]
        return Verdict(float(np.mean(dev_scores)) if dev_scores else None, values)
