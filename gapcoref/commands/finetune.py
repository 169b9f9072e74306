from dataclasses import replace
from pathlib import Path
from typing import Annotated

import typer

from gapcoref import model_options as options


def finetune(
    experiment: options.ExperimentName = "base",
    start_from: Annotated[
        str | None,
        typer.Option("--from", metavar="MODEL", help="The model to fine-tune. The GAP ensemble needs none."),
    ] = None,
    train_data: options.TrainFile = None,
    dev_data: options.DevFile = None,
    out: options.Out = None,
    config: options.Config = None,
    overrides: options.Overrides = None,
    restart: options.Restart = False,
) -> None:
    """Fine-tune a model on GAP-style data.

    Prints the new model's folder. Run the same command again to go on from the last checkpoint.
    """
    from data_prep.errors import InputError
    from gapcoref.experiments import load_experiment

    settings = load_experiment(experiment, config=config, overrides=overrides or (), start_from=start_from)
    if train_data or dev_data:
        gap = replace(settings.gap, train=train_data or settings.gap.train, dev=dev_data or "")
        settings = replace(settings, gap=gap)

    if settings.system == "ranker" and not settings.start_from:
        raise InputError("name the model to fine-tune with --from, as in --from base")
    out = out or Path("runs", experiment, "finetune")

    from gapcoref import stages
    from gapcoref.ensemble import stages as ensemble_stages
    from gapcoref.ensemble.workbench import Workbench

    if settings.system == "ranker":
        typer.echo(stages.finetune(settings, out, restart=restart).model)
    else:
        typer.echo(ensemble_stages.finetune(Workbench(settings), out, restart=restart).model)


def register(app: typer.Typer) -> None:
    app.command()(finetune)
