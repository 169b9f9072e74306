from dataclasses import replace
from pathlib import Path
from typing import Annotated

import typer

from gapcoref import model_options as options


def train(
    experiment: options.ExperimentName = "base",
    start_from: Annotated[
        str | None, typer.Option("--from", metavar="MODEL", help="Adapt this model instead of starting anew.")
    ] = None,
    train_data: options.TrainFile = None,
    dev_data: options.DevFile = None,
    scheme: options.Scheme = None,
    out: options.Out = None,
    config: options.Config = None,
    overrides: options.Overrides = None,
    restart: options.Restart = False,
) -> None:
    """Train the span-ranking model on CoNLL-style data.

    Prints the model's folder. Run the same command again to go on from the last checkpoint. Without
    --scheme, data that marks singletons is taken as `litbank`.
    """
    from data_prep.errors import InputError
    from e2e_coref.settings import Corpus
    from gapcoref.experiments import load_experiment

    settings = load_experiment(experiment, config=config, overrides=overrides or (), start_from=start_from)
    if settings.system != "ranker":
        raise InputError(f"the {settings.system} model learns from GAP rows alone; use `gapcoref finetune`")
    if train_data:
        corpus = Corpus(train_data, dev_data or "", scheme.value if scheme else "auto", "")
        settings = replace(settings, training=replace(settings.training, corpora=(corpus,)))
    elif dev_data or scheme:
        raise InputError("--dev and --scheme describe the data of --train, so pass that too")

    from gapcoref import stages

    typer.echo(stages.train(settings, out or Path("runs", experiment, "train"), restart=restart).model)


def register(app: typer.Typer) -> None:
    app.command()(train)
