"""The whole job: data, train, fine-tune, score, report."""

import json
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import groupby
from pathlib import Path
from typing import NamedTuple

from gap_head.answering import Answerer, Explained, Spans
from gapcoref.data_prep.core.gap import GapExample
from gapcoref.data_prep.corpora import datasets
from gapcoref.data_prep.formats.reading import read_answers
from gapcoref.data_prep.utilities.atomic import write_text
from gapcoref.data_prep.utilities.errors import InputError
from gapcoref.data_prep.utilities.messages import number
from gapcoref.eval.evaluation import Evaluation
from gapcoref.eval.metrics.gap_scores import score_gap_pairs
from gapcoref.eval.report import write_report
from gapcoref.eval.tables import Table, scores_text
from gapcoref.evaluating.prediction import predict
from gapcoref.evaluating.scoring import scores_of
from gapcoref.store.manifest import MANIFEST
from gapcoref.store.models import copy_model, load_any_model
from gapcoref.store.own_data import SAMPLE_PREFIX
from gapcoref.store.resumable import OtherRun
from gapcoref.training import ensemble, stages
from gapcoref.training.confidence import fit_confidence
from gapcoref.training.data import load_corpora, locate, public_name
from gapcoref.training.experiments import Experiment
from gapcoref.training.folder import StageFolder
from gapcoref.training.gap_rows import divided, finetuning_rows, load_labelled_rows, mixed_in_rows
from gapcoref.training.plan import EARLIER_STAGES, is_finetuning
from gapcoref.training.side_heads import train_side_head, wanted_stages


class Result(NamedTuple):
    task: str
    """`clusters`, `gap_given` or `gap_detected`: scores of different tasks are never mixed."""
    dataset: str
    evaluation: Evaluation


def run(plan: Mapping[str, Experiment], out: Path, *, name: str, test: bool, restart: bool) -> str:
    """Leaves `model/`, `scores.json` and `report.html` in `out`, and gives the closing summary.

    `plan` has each stage's settings.
    """
    *_, experiment = plan.values()
    baselines = experiment.ensemble.baselines if experiment.system == "ensemble" else ()
    if is_ranker := experiment.system == "ranker":
        heads = wanted_stages(experiment)
        _prepare(plan, [head.name for head in heads], out, restart)
        done = _train_stages(plan, out, restart)
        side = [train_side_head(head, experiment, out / "model", out / head.name) for head in heads]
        fit_confidence(experiment, out / "model")
    else:
        done, side = [ensemble.finetune(experiment, out, restart=restart, baselines=baselines)], []
    model = load_any_model(out / "model", cache=True)  # Scored as stored, in float16.
    models: dict[str, Answerer] = {experiment.system: model}
    models |= {rule: load_any_model(out / rule, cache=True) for rule in baselines}
    results = list(_score_corpora(model, experiment, test)) if is_ranker else []
    # After an earlier fine-tuning the ranker has seen every row, so none is truly out of fold.
    is_out_of_fold = not any(map(is_finetuning, list(plan)[:-1]))
    results += _score_gap(models, experiment, done[-1] if is_out_of_fold else None, test)

    scores: dict[str, dict[str, object]] = {"clusters": {}, "gap_given": {}, "gap_detected": {}}
    for task, dataset, evaluation in results:
        scores[task][dataset] = scores_of(evaluation).to_json()
    write_text(out / "scores.json", json.dumps(scores, indent=2) + "\n")
    evaluations = [result.evaluation for result in results]
    history = [
        replace(point, stage=f"{stage.path.name} {point.stage}")
        if stage in done[1:] and stage.path.name != "finetune"
        else point
        for stage in (*done, *side)
        for point in stage.curves()
    ]
    judged = {key: own for key, stage in zip(plan, done, strict=True) if (own := stage.result())}
    write_report(
        out / "report.html", evaluations, title=f"gapcoref run {name}", history=history, results=judged
    )
    blocks = list(_sections(results) if is_ranker else map(str, _tables(results)))
    blocks += [f"== Stage {stage}\n{result}" for stage, result in judged.items()]
    if experiment.gap.dev.startswith(SAMPLE_PREFIX):
        blocks.append("The samples are small and model-labelled: these scores show the job, not the model.")
    files = f"Model:  {out / 'model'}\nScores: {out / 'scores.json'}\nReport: {out / 'report.html'}"
    return "\n\n".join([*blocks, files])


def _prepare(plan: Mapping[str, Experiment], heads: Sequence[str], out: Path, restart: bool) -> None:
    """Refuses a fault now, and not after hours of training or after a restart has discarded the old work."""
    first, *later = plan
    for name, experiment in plan.items():
        if is_finetuning(name):
            finetuning_rows(experiment)
        elif name != first or restart:
            load_corpora(experiment.training.corpora)
            mixed_in_rows(experiment)
    for folder in (out, *(out / name for name in (*plan, *heads))):
        StageFolder(folder).require_writable([model for own in plan.values() for model in own.models_read])
    if (out / MANIFEST).exists() or ((out / "model" / MANIFEST).exists() and not (out / first).exists()):
        raise InputError("this holds a model that is not from this command; name another --out", out)
    if restart:  # Now, or resuming after a Ctrl-C would meet the old stages and ask for --restart again.
        for name in {*later, *heads, *EARLIER_STAGES} - {first}:
            StageFolder(out / name).discard()


def _train_stages(plan: Mapping[str, Experiment], out: Path, restart: bool) -> list[StageFolder]:
    done: list[StageFolder] = []
    for name, experiment in plan.items():
        command = stages.finetune if is_finetuning(name) else stages.train
        if not done:
            done.append(command(experiment, out / name, restart=restart))
            continue
        try:
            done.append(command(replace(experiment, start_from=str(done[-1].model)), out / name))
        except OtherRun as error:
            raise OtherRun(
                f"{error}\n--restart discards {done[-1].path} too; to keep that, delete {out / name} instead."
            ) from None
    copy_model(done[-1].model, out / "model")
    return done


def _sections(results: Sequence[Result]) -> Iterator[str]:
    return (f"== {own.title}\n{scores_text(scores_of(own))}" for _, _, own in results)


def _tables(results: Sequence[Result]) -> Iterator[Table]:
    """One for each of GAP's settings, with a row for each system and dataset."""
    for task, own in groupby(results, lambda result: result.task):
        rows = []
        for result in own:
            scores = score_gap_pairs(result.evaluation.gap_pairs)
            figures = number(scores.overall.f1), number(scores.bias, ".3f"), number(scores.log_loss, ".4f")
            rows.append([result.evaluation.title.rpartition(",")[0], *figures])
        yield Table([f"Spans {task.removeprefix('gap_')}", "F1", "Bias (F/M)", "Log loss"], rows)


def _scored_splits(dev: str, test: bool) -> list[str]:
    """The dev set, and if wanted the test split of a named dataset."""
    own_test = f"{dev.partition(':')[0]}:test"
    has_test = test and datasets.is_dataset_name(dev) and own_test in datasets.DATASETS
    return [source for source in (dev, own_test if has_test else "") if source]


def _score_corpora(model: Answerer, experiment: Experiment, test: bool) -> Iterator[Result]:
    names: Counter[str] = Counter()
    for corpus in load_corpora([own for own in experiment.training.corpora if own.dev]):
        for source in _scored_splits(corpus.source.dev, test):
            key, dataset = datasets.load_documents(locate(source)), public_name(source)
            names[dataset] += 1
            if names[dataset] > 1:  # As for a/dev.conll and b/dev.conll.
                dataset = f"{dataset}-{names[dataset]}"
            predicted = predict(
                model, key, title=dataset, scheme=corpus.scheme, cache_as=dataset, explain=True
            )
            yield Result("clusters", dataset, predicted)


def _score_gap(
    models: Mapping[str, Answerer], experiment: Experiment, tuned: StageFolder | None, test: bool
) -> Iterator[Result]:
    for spans in ("given", "detected"):
        for source in _scored_splits(experiment.gap.dev, test):
            key, dataset = load_labelled_rows(source), public_name(source)
            for system, explained in _answers(models, key, spans, dataset):
                title = f"{dataset}, spans {spans}"
                title = title if system == "ranker" else f"{system} on {title}"
                entry = dataset if system == experiment.system else f"{dataset} {system}"
                yield Result(f"gap_{spans}", entry, Evaluation(title, key, *explained))
        if tuned and tuned.out_of_fold(spans).exists():
            _, key = divided(load_labelled_rows(experiment.gap.train), experiment.training.gap_share)
            answers = read_answers(tuned.out_of_fold(spans))
            dataset = f"{public_name(experiment.gap.train)} out of fold"
            yield Result(f"gap_{spans}", dataset, Evaluation(f"{dataset}, spans {spans}", key, answers))


def _answers(
    models: Mapping[str, Answerer], key: Sequence[GapExample], spans: Spans, dataset: str
) -> Iterator[tuple[str, Explained]]:
    """Of each system that has this setting, an ensemble's members included."""
    for system, model in models.items():
        if not hasattr(model, "answers_by_system"):
            model.fill_cache(key, dataset)
            yield system, model.explain(key, spans)
        elif spans == "given":
            model.fill_cache(key, dataset)
            yield from model.answers_by_system(key).items()
