"""`train`, `finetune` and `run`."""

from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from gapcoref.cli import options
from gapcoref.data_prep.utilities.errors import InputError

if TYPE_CHECKING:
    from gapcoref.training.folder import StageFolder


def _show_outcome(stage: "StageFolder") -> None:
    """Standard output holds the model's folder alone, for scripts."""
    if result := stage.result():
        typer.echo(f"\n{result}\n", err=True)
    typer.echo(stage.model)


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

    Shows the dev scores before and after, and prints the model's folder. Run the same command again to
    resume from the last checkpoint. Without --scheme, data that marks singletons is taken as `litbank`.
    """
    from e2e_coref.settings import Corpus
    from gapcoref.training.plan import Plan

    out = out or Path("runs", experiment, "train")
    plan = Plan(experiment, config, overrides or (), start_from)
    settings = plan.alone(["pretrain"], None if restart else out)
    if settings.system != "ranker":
        raise InputError(f"the {settings.system} model learns from GAP rows alone; use `gapcoref finetune`")
    if train_data:
        corpus = Corpus(train_data, dev_data or "", scheme or "auto", "")
        settings = replace(settings, training=replace(settings.training, corpora=(corpus,)))
    elif dev_data or scheme:
        raise InputError("--dev and --scheme describe the data of --train, so pass that too")

    from gapcoref.training import stages
    from gapcoref.training.confidence import fit_confidence

    stage = stages.train(settings, out, restart=restart)
    fit_confidence(settings, stage.model)
    _show_outcome(stage)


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

    Shows the dev scores before and after, and prints the new model's folder. Run the same command again
    to resume from the last checkpoint.
    """
    from gapcoref.training.plan import Plan

    out = out or Path("runs", experiment, "finetune")
    plan = Plan(experiment, config, overrides or (), start_from)
    settings = plan.alone(["pretrain", "finetune"], None if restart else out)
    if train_data or dev_data:
        gap = replace(settings.gap, train=train_data or settings.gap.train, dev=dev_data or "")
        settings = replace(settings, gap=gap)

    if settings.system == "ranker" and not settings.start_from:
        raise InputError("name the model to fine-tune with --from, as in --from base")

    from gapcoref.training import ensemble, stages

    command = stages.finetune if settings.system == "ranker" else ensemble.finetune
    _show_outcome(command(settings, out, restart=restart))


def run(
    experiment: options.ExperimentName,
    out: options.Out = None,
    test: Annotated[bool, typer.Option("--test", help="Score the test splits too.")] = False,
    config: options.Config = None,
    overrides: options.Overrides = None,
    restart: options.Restart = False,
) -> None:
    """Do the whole job: data, train, fine-tune, score.

    Ends with DIR/model, DIR/scores.json and DIR/report.html. Run it again to resume where it stopped.
    """
    from gapcoref.training.plan import Plan

    out = out or Path("runs", experiment)
    stages = Plan(experiment, config, overrides or ()).stages(None if restart else out)

    from gapcoref.training import run as job

    options.show(job.run(stages, out, name=experiment, test=test, restart=restart))
