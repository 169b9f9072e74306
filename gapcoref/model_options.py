"""The arguments and options that the training and prediction commands share."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from gapcoref.score_options import SpanSetting


class SchemeName(StrEnum):
    ontonotes = "ontonotes"
    litbank = "litbank"


ExperimentName = Annotated[
    str, typer.Argument(metavar="EXPERIMENT", help="An experiment of experiments.conf or of --config.")
]
Config = Annotated[
    Path | None, typer.Option("--config", metavar="FILE", help="Your own experiments, in HOCON.")
]
Overrides = Annotated[
    list[str] | None, typer.Option("--set", metavar="KEY=VALUE", help="Change one setting. May be repeated.")
]
Restart = Annotated[bool, typer.Option("--restart", help="Discard the folder's checkpoints and begin again.")]
Out = Annotated[
    Path | None, typer.Option("--out", metavar="DIR", help="The folder to fill. [default: in runs/]")
]
TrainFile = Annotated[
    str | None, typer.Option("--train", metavar="DATA", help="Train on this file, folder or dataset instead.")
]
DevFile = Annotated[
    str | None, typer.Option("--dev", metavar="DATA", help="Choose the best weights on this file or dataset.")
]
ModelName = Annotated[
    str, typer.Option("--model", metavar="M", help="A shipped model's name, or a model folder.")
]
Spans = Annotated[
    SpanSetting | None,
    typer.Option(
        "--spans",
        help="For GAP: `given` shows the model A and B; `detected` shows it the text alone. [default: given]",
    ),
]
Scheme = Annotated[
    SchemeName | None,
    typer.Option(
        "--scheme",
        help="`ontonotes`: all entities, no singletons. `litbank`: people and places, with singletons.",
    ),
]
