from typing import Annotated

import typer


def info() -> None:
    """Show what is kept on disk, and where.

    GAPCOREF_HOME moves the corpora and the features. HF_HOME moves the encoders.
    """
    from gapcoref.disk_use import disk_use_text

    typer.echo(disk_use_text())


def clear(
    corpora: Annotated[
        bool, typer.Option("--corpora", help="Delete the downloaded corpora as well.")
    ] = False,
) -> None:
    """Delete the encoder's cached output, which training makes again when it needs it.

    Your prepared OntoNotes and Hugging Face's cache are never deleted.
    """
    from gapcoref.disk_use import clear_cache, size_text

    typer.echo(f"Freed {size_text(clear_cache(corpora=corpora))}.")


def register(app: typer.Typer) -> None:
    cache = typer.Typer(no_args_is_help=True, help="Show or free the disk space in use.")
    cache.command()(info)
    cache.command()(clear)
    app.add_typer(cache, name="cache")
