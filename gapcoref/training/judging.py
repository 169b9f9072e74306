"""Scores a stage's starting model and its result as `evaluate` would, and keeps the better of the two."""

import warnings
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from gap_head.answering import Spans
from gapcoref.data_prep.core.documents import Document
from gapcoref.data_prep.core.gap import GapExample
from gapcoref.data_prep.corpora.datasets import public_name
from gapcoref.data_prep.utilities.errors import GapcorefWarning
from gapcoref.data_prep.utilities.messages import counted
from gapcoref.data_prep.utilities.progress import log
from gapcoref.eval.comparison import compare
from gapcoref.eval.evaluation import Evaluation, HistoryPoint
from gapcoref.eval.metrics.gap_scores import GapScores
from gapcoref.eval.stage_results import DevScore, StageResult
from gapcoref.evaluating.prediction import predict
from gapcoref.evaluating.scoring import scores_of
from gapcoref.model import Model
from gapcoref.store.fingerprints import Records
from gapcoref.store.manifest import read_any_manifest
from gapcoref.store.models import copy_model, load_any_model
from gapcoref.training import entity_types
from gapcoref.training.data import LoadedCorpus
from gapcoref.training.experiments import Experiment, architecture_of
from gapcoref.training.folder import StageFolder

_FEWEST_TO_RESAMPLE = 10
"""A bootstrap over fewer documents or rows gives intervals that are far too narrow."""


class DevSet(NamedTuple):
    label: str
    records: Records
    curve: tuple[str, str]
    spans: Spans = "detected"
    scheme: str | None = None
    decides: bool = True
    """Whether it counts in the choice between the start and the result."""


def dev_documents(corpus: LoadedCorpus, stage: str, *, decides: bool = True) -> list[DevSet]:
    documents: Sequence[Document] = corpus.dev
    label = f"{public_name(corpus.source.dev)}, {counted(len(documents), 'document')}, {corpus.scheme} scheme"
    curve = stage, f"dev/{corpus.name}"
    return [DevSet(label, documents, curve, scheme=corpus.scheme, decides=decides)] if documents else []


def dev_rows(source: str, rows: Sequence[GapExample], spans: Spans, stage: str) -> list[DevSet]:
    label = f"{public_name(source)}, {counted(len(rows), 'row')}, spans {spans}"
    return [DevSet(label, rows, (stage, "dev/gap"), spans)] if rows else []


class _Trial(NamedTuple):
    evaluations: list[Evaluation]
    found: entity_types.Found | None


class Judge:
    def __init__(
        self,
        experiment: Experiment,
        stage: StageFolder,
        dev_sets: Sequence[DevSet],
        sample: Sequence[Document] = (),
    ):
        """Scores the starting model. The types of entity that the two models find are counted in `sample`."""
        start = stage.start_of(experiment.start_from)
        # A span ranker only lends its encoder to the ensemble.
        self._start = start if start and read_any_manifest(start).system == experiment.system else None
        self._stage, self._dev_sets, self._sample = stage, dev_sets, sample if self._start else ()
        self._before = self._try(self._start, "before") if self._start else _Trial([], None)
        for own, evaluation in zip(dev_sets, self._before.evaluations, strict=False):
            log.info("Before training, %s: F1 %.2f", own.label, _f1(evaluation))

    def conclude(self, history: Sequence[HistoryPoint]) -> None:
        """Scores the saved model, puts the start in its place unless it is better, and records why."""
        stage, start, before = self._stage, self._start, self._before
        after = self._try(stage.model, "after")
        scores = tuple(
            _dev_score(own, before.evaluations[index] if start else None, after.evaluations[index])
            for index, own in enumerate(self._dev_sets)
        )
        changes = [
            score.after - score.before
            for score, own in zip(scores, self._dev_sets, strict=True)
            if own.decides and score.before is not None
        ]
        is_no_better = bool(changes) and sum(changes) <= 0
        if start and is_no_better and architecture_of(start) == architecture_of(stage.model):
            copy_model(start, stage.model)
            dev = "the dev set" if all(own.decides for own in self._dev_sets) else "the dev rows"
            note = f"Kept: the start. Nothing beat the starting model on {dev}, so this is a copy of it."
            stage.record(StageResult(scores, True, (note,)))
            return
        notes = [_steps_kept(history)]
        if is_no_better:
            notes.append("The starting model scored as well or better, but it has another architecture.")
        elif not any(own.decides for own in self._dev_sets):
            notes.append(
                "There is no dev set, so nothing shows whether training helped; name one with --dev."
            )
        if before.found and after.found:
            notes += entity_types.changes(before.found, after.found)
        stage.record(StageResult(scores, False, tuple(notes)))

    def _try(self, folder: Path, title: str) -> _Trial:
        if not self._dev_sets and not self._start:
            return _Trial([], None)
        model = load_any_model(folder, cache=True)
        evaluations = [
            predict(model, own.records, title=title, spans=own.spans, scheme=own.scheme)
            for own in self._dev_sets
        ]
        return _Trial(
            evaluations, entity_types.found_by(model, self._sample) if isinstance(model, Model) else None
        )


def _f1(evaluation: Evaluation) -> float:
    with warnings.catch_warnings(action="ignore", category=GapcorefWarning):
        scores = scores_of(evaluation)
    return scores.overall.f1 if isinstance(scores, GapScores) else scores.conll_f1


def _dev_score(dev: DevSet, before: Evaluation | None, after: Evaluation) -> DevScore:
    f1, interval = _f1(after), None
    old = _f1(before) if before else None
    if before and old != f1 and len(dev.records) >= _FEWEST_TO_RESAMPLE:
        interval = compare([before, after]).differences[0].interval
    return DevScore(dev.label, dev.curve, old, f1, interval)


def _steps_kept(history: Sequence[HistoryPoint]) -> str:
    last = {point.stage: point.step for point in history}
    steps = [f"step {own.step:,} of {last[own.stage]:,} ({own.stage})" for own in history if own.kept]
    return f"Kept: {', '.join(steps)}." if steps else "There were no training steps."
