"""The whole job for the ensemble: its networks, their average and the baselines, with scores and a report."""

from collections.abc import Iterator, Sequence
from itertools import groupby
from pathlib import Path

from gap_head.ensemble.averaging import answers_from
from gap_head.ensemble.baselines import SETTINGS, Baseline
from gap_head.ensemble.model import Ensemble
from gap_head.ensemble.parsing import parse
from gapcoref.data_prep.gap import GapAnswer, GapExample
from gapcoref.data_prep.wording import number
from gapcoref.eval.evaluation import Evaluation
from gapcoref.eval.metrics.gap_scores import score_gap_pairs
from gapcoref.eval.tables import Table
from gapcoref.store.ensemble import load_gap_model
from gapcoref.training import ensemble_stages as stages
from gapcoref.training.data import load_labelled_rows, public_name
from gapcoref.training.ensemble_stages import Workbench
from gapcoref.training.experiments import Experiment
from gapcoref.training.run import Result, scored_splits, write_results


def run(experiment: Experiment, out: Path, *, name: str, test: bool, restart: bool) -> list[Result]:
    """Ends with `model/`, `scores.json` and `report.html` in `out`."""
    baselines = experiment.ensemble.baselines if experiment.system == "ensemble" else ()
    history = stages.finetune(Workbench(experiment), out, restart=restart, baselines=baselines).history()
    models = [
        load_gap_model(folder, cache=True) for folder in (out, *(out / rule for rule in baselines))
    ]  # As stored.
    results = []
    for source in scored_splits(experiment.gap.dev, test):
        key, dataset = load_labelled_rows(source), public_name(source)
        for system, spans, answers in _answers(models, key, dataset):
            evaluation = Evaluation(f"{system} on {dataset}, spans {spans}", key, answers)
            entry = dataset if system == experiment.system else f"{dataset} {system}"
            results.append(Result(f"gap_{spans}", entry, evaluation))
    results.sort(key=lambda result: result.task != "gap_given")
    write_results(out, results, history, name=name)
    return results


def tables(results: Sequence[Result]) -> Iterator[Table]:
    """One for each of GAP's settings, with a row for each system and dataset."""
    for task, own in groupby(results, lambda result: result.task):
        rows = []
        for result in own:
            scores = score_gap_pairs(result.evaluation.gap_pairs)
            figures = number(scores.overall.f1), number(scores.bias, ".3f"), number(scores.log_loss, ".4f")
            rows.append([result.evaluation.title.rpartition(",")[0], *figures])
        yield Table([f"Spans {task.removeprefix('gap_')}", "F1", "Bias (F/M)", "Log loss"], rows)


def _answers(
    models: Sequence[Ensemble | Baseline], key: Sequence[GapExample], dataset: str
) -> Iterator[tuple[str, str, list[GapAnswer]]]:
    """Of each system in each setting that it has. The members of an ensemble share one reading."""
    passages = parse(key, cached=True)
    for model in models:
        if isinstance(model, Baseline):
            for spans in SETTINGS:
                yield model.system, spans, [model.answer_passage(passage, spans) for passage in passages]
            continue
        model.fill_cache(key, dataset)
        found = model.distributions(key)
        for system, distributions in ({model.system: model.average(found)} | found).items():
            yield system, "given", answers_from(key, distributions)
