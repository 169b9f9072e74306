"""What int8 costs: a model's scores on the dev sets in float32 and in int8."""

import argparse
from typing import Any

from e2e_coref.precision import PRECISIONS
from gapcoref.data_prep.corpora import datasets
from gapcoref.eval.evaluation import Evaluation
from gapcoref.eval.metrics.cluster_scores import score_document_pairs
from gapcoref.eval.metrics.gap_scores import score_gap_pairs
from gapcoref.evaluating.prediction import predict
from gapcoref.model import Model
from gapcoref.store.models import load_model

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--model", default="base")
parser.add_argument("--data", nargs="+", default=["gap:validation", "ontogum:dev"], help="named datasets")
arguments = parser.parse_args()


def measure(model: Model, dataset: str, spans: Any) -> tuple[dict[str, float], list[object]]:
    """The scores, and the decision for each row or document."""
    key: Any = datasets.load(dataset)
    scheme = "litbank" if dataset.startswith("litbank") else "ontonotes"
    response: Any = predict(model, key, spans=spans, scheme=scheme, cache_as=dataset).response
    evaluation = Evaluation(dataset, key, response)
    if not evaluation.is_gap:
        scores = score_document_pairs(evaluation.document_pairs).to_json()
        return {"CoNLL F1": scores["conll_f1"]}, [document.clusters for document in response]
    scores = score_gap_pairs(evaluation.gap_pairs).to_json()
    # One row moves F1 by about 0.2, while the log loss moves smoothly.
    loss = {"log loss": scores["log_loss"]} if spans == "given" else {}
    return {f"F1, {spans}": scores["overall"]["f1"], **loss}, [answer.labels for answer in response]


models = {precision: load_model(arguments.model, precision=precision, cache=True) for precision in PRECISIONS}
print("| Data | float32 | int8 | Change | Rows or documents that differ |\n|---|---|---|---|---|")
for dataset in arguments.data:
    for spans in ("given", "detected") if dataset.startswith("gap") else ("detected",):
        reference, before = measure(models["float32"], dataset, spans)
        rounded, after = measure(models["int8"], dataset, spans)
        changed = sum(one != other for one, other in zip(before, after, strict=True))
        for name, figure in reference.items():
            places = 3 if name == "log loss" else 2
            cells = f"{figure:.{places}f} | {rounded[name]:.{places}f} | {rounded[name] - figure:+.{places}f}"
            print(f"| {dataset}, {name} | {cells} | {changed} of {len(before)} |", flush=True)
