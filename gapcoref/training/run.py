"""The whole job: data, train, fine-tune, score, report."""

import json
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from gapcoref.data_prep import corpora
from gapcoref.data_prep.atomic import write_text
from gapcoref.data_prep.errors import InputError
from gapcoref.data_prep.reading import read_answers
from gapcoref.eval.evaluation import Evaluation, HistoryPoint
from gapcoref.eval.metrics.cluster_scores import ClusterScores, score_document_pairs
from gapcoref.eval.metrics.gap_scores import GapScores, score_gap_pairs
from gapcoref.eval.report import write_report
from gapcoref.evaluating.prediction import predict
from gapcoref.model import Model
from gapcoref.store.files import require_replaceable
from gapcoref.store.manifest import MANIFEST
from gapcoref.store.models import copy_model, load_model
from gapcoref.store.resumable import OtherRun
from gapcoref.training import stages
from gapcoref.training.data import load_corpora, load_labelled_rows, locate, public_name
from gapcoref.training.experiments import Experiment
from gapcoref.training.folder import StageFolder, require_start_kept


class Result(NamedTuple):
    task: str
    """`clusters`, `gap_given` or `gap_detected`: scores of different tasks are never mixed."""
    dataset: str
    evaluation: Evaluation

    @property
    def scores(self) -> ClusterScores | GapScores:
        if self.evaluation.is_gap:
            return score_gap_pairs(self.evaluation.gap_pairs)
        return score_document_pairs(self.evaluation.document_pairs)


def run(experiment: Experiment, out: Path, *, name: str, test: bool, restart: bool) -> list[Result]:
    """Ends with `model/`, `scores.json` and `report.html` in `out`."""
    stages.finetuning_rows(experiment)  # A fault here must not wait for hours of training to show.
    require_start_kept(experiment.start_from, out)
    require_replaceable(out / "model")
    if (out / MANIFEST).exists() or ((out / "model" / MANIFEST).exists() and not (out / "pretrain").exists()):
        raise InputError("this holds a model that is not from this command; name another --out", out)
    if restart:  # Now, or going on after a Ctrl-C would meet the old fine-tuning and ask for --restart again.
        StageFolder(out / "finetune").discard()
    pretrained = stages.train(experiment, out / "pretrain", restart=restart)
    try:
        tuned = stages.finetune(replace(experiment, start_from=str(pretrained.model)), out / "finetune")
    except OtherRun as error:
        raise OtherRun(
            f"{error}\n"
            f"--restart discards {pretrained.path} too; to keep that, delete {out / 'finetune'} instead."
        ) from None
    copy_model(tuned.model, out / "model")

    model = load_model(out / "model", cache=True)  # Scored as stored, in float16.
    results = [*_score_corpora(model, experiment, test), *_score_gap(model, experiment, tuned, test)]
    write_results(out, results, pretrained.history() + tuned.history(), name=name)
    return results


def write_results(
    out: Path, results: Sequence[Result], history: Sequence[HistoryPoint], *, name: str
) -> None:
    scores: dict[str, dict[str, object]] = {"clusters": {}, "gap_given": {}, "gap_detected": {}}
    for result in results:
        scores[result.task][result.dataset] = result.scores.to_json()
    write_text(out / "scores.json", json.dumps(scores, indent=2) + "\n")
    evaluations = [result.evaluation for result in results]
    write_report(out / "report.html", evaluations, title=f"gapcoref run {name}", history=history)


def scored_splits(dev: str, test: bool) -> list[str]:
    """The dev set, and if wanted the test split of a named dataset."""
    has_test = test and corpora.is_dataset_name(dev)
    return [source for source in (dev, f"{dev.partition(':')[0]}:test" if has_test else "") if source]


def _score_corpora(model: Model, experiment: Experiment, test: bool) -> Iterator[Result]:
    names: Counter[str] = Counter()
    for corpus in load_corpora(experiment.training.corpora):
        for source in scored_splits(corpus.source.dev, test):
            key, dataset = corpora.load_documents(locate(source)), public_name(source)
            names[dataset] += 1
            if names[dataset] > 1:  # As for a/dev.conll and b/dev.conll.
                dataset = f"{dataset}-{names[dataset]}"
            prediction = predict(model, key, scheme=corpus.scheme, cache_as=dataset, explain=True)
            yield Result("clusters", dataset, Evaluation(dataset, key, *prediction))


def _score_gap(model: Model, experiment: Experiment, tuned: StageFolder, test: bool) -> Iterator[Result]:
    for spans in ("given", "detected"):
        for source in scored_splits(experiment.gap.dev, test):
            key, dataset = load_labelled_rows(source), public_name(source)
            answers = predict(model, key, spans=spans, cache_as=dataset).response
            yield Result(f"gap_{spans}", dataset, Evaluation(f"{dataset}, spans {spans}", key, answers))
        if tuned.out_of_fold(spans).exists():
            key, answers = load_labelled_rows(experiment.gap.train), read_answers(tuned.out_of_fold(spans))
            dataset = f"{public_name(experiment.gap.train)} out of fold"
            yield Result(f"gap_{spans}", dataset, Evaluation(f"{dataset}, spans {spans}", key, answers))
