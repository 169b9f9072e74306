from pathlib import Path
from typing import Annotated

import typer


def export(
    name: Annotated[str, typer.Argument(metavar="M", help="A shipped model's name, or a model folder.")],
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="The folder to write.")],
) -> None:
    """Copy a model with its encoder, for a machine that has no network.

    Prints the folder. There, pass it as --model or to gapcoref.load; it may be read-only.
    """
    from gapcoref.manifest import system_of

    system = system_of(name)  # A wrong name is refused before TensorFlow's slow import.

    from gapcoref.ensemble.store import export_gap_model
    from gapcoref.model_store import export_model

    (export_model if system == "ranker" else export_gap_model)(name, folder)
    typer.echo(folder)


def register(app: typer.Typer) -> None:
    model = typer.Typer(no_args_is_help=True, help="Export a model for use with no network.")
    model.command()(export)
    app.add_typer(model, name="model")
