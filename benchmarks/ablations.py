"""What each part of the model is worth, at one short schedule on OntoGUM alone. Run again, it resumes."""

import argparse
from dataclasses import replace
from pathlib import Path
from typing import cast

from gapcoref.cli import run_as_command
from gapcoref.data_prep.core.documents import Document
from gapcoref.data_prep.core.gap import GapAnswer
from gapcoref.data_prep.corpora import datasets
from gapcoref.eval.metrics.cluster_scores import score_documents
from gapcoref.eval.metrics.gap_scores import score_answers
from gapcoref.evaluating.prediction import predict
from gapcoref.store.models import load_model
from gapcoref.training import stages
from gapcoref.training.experiments import load_experiment

RANKERS = {
    "whole": [],
    "whole with another seed": ["seed=2"],
    "no CharCNN": ["ranker.char_cnn=false"],
    "no headedness": ["ranker.head_attention=off"],
    "no coarse-to-fine": ["ranker.coarse_to_fine=false"],
    "no coarse loss": ["training.coarse_loss=0"],
    "no second order": ["ranker.refinements=0"],
    "no language model": ["ranker.language_model=false"],
}
FUNNELS = {"evidence": "base", "clusters": "paper"}
"""Each input with the experiment whose funnel settings it takes."""


def ranker_row(name: str, folder: Path, epochs: int) -> str:
    schedule = [f"training.schedule.{key}={epochs}" for key in ("epochs", "evaluate_every")]
    experiment = load_experiment("base", overrides=[*schedule, *RANKERS[name]])
    training = replace(experiment.training, corpora=experiment.training.corpora[:1])
    stage = stages.train(replace(experiment, training=training), folder / name.replace(" ", "-"))
    key = datasets.load_documents("ontogum:dev")
    response = predict(load_model(stage.model, cache=True), key, cache_as="ontogum:dev").response
    return f"| {name} | {score_documents(key, cast(list[Document], response)).conll_f1:.1f} |"


def funnel_row(name: str, folder: Path) -> str:
    alone = ["gap.folds=0", "gap.ranker.schedule.epochs=0", "gap.rescoring_weights=[0]"]
    experiment = load_experiment(FUNNELS[name], overrides=alone, start_from=str(folder / "whole"))
    stage = stages.finetune(experiment, folder / f"funnel-{name}")
    key = datasets.load_examples("gap:validation")
    response = predict(load_model(stage.model, cache=True), key, cache_as="gap:validation").response
    scores = score_answers(key, cast(list[GapAnswer], response))
    return f"| {name} | {scores.overall.f1:.1f} | {scores.log_loss:.3f} |"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--epochs", type=int, default=3)
    parser.add_argument("--out", type=Path, default=Path("runs", "ablations"))
    arguments = parser.parse_args()
    print("| Ranker | OntoGUM dev |\n|---|---|")
    for name in RANKERS:
        print(ranker_row(name, arguments.out, arguments.epochs), flush=True)
    print("\n| Funnel's input | gap:validation F1, given | Log loss |\n|---|---|---|")
    for name in FUNNELS:
        print(funnel_row(name, arguments.out), flush=True)


if __name__ == "__main__":
    run_as_command(main)
